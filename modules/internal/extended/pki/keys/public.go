// Package keys reads, makes, stores and uses the keys that community.crypto knows.
//
// Reading checks what is cheap to check, and never tests a prime. Go's libraries do all arithmetic with secrets;
// for a curve that they lack, the host's openssl does.
package keys

import (
	"bytes"
	"crypto/elliptic"
	"crypto/sha1"
	"math/big"
	"slices"

	"playc/modules/internal/extended/pki/der"
)

// Type is a kind of key, under the name that tasks use.
type Type string

// The types.
const (
	RSA     Type = "RSA"
	DSA     Type = "DSA"
	ECC     Type = "ECC"
	Ed25519 Type = "Ed25519"
	Ed448   Type = "Ed448"
	X25519  Type = "X25519"
	X448    Type = "X448"
)

type algorithm struct {
	kind    Type
	oid     string
	rawSize int // of both halves of a key that is plain bytes
}

var algorithms = []algorithm{
	{RSA, "1.2.840.113549.1.1.1", 0}, {DSA, "1.2.840.10040.4.1", 0}, {ECC, "1.2.840.10045.2.1", 0},
	{X25519, "1.3.101.110", 32}, {X448, "1.3.101.111", 56}, {Ed25519, "1.3.101.112", 32}, {Ed448, "1.3.101.113", 57},
}

func (t Type) algorithm() algorithm {
	return algorithms[slices.IndexFunc(algorithms, func(a algorithm) bool { return a.kind == t })]
}

// IsRaw reports whether such a key is plain bytes, with no traditional format.
func (t Type) IsRaw() bool { return t.algorithm().rawSize > 0 }

// Signs reports whether such a key can sign.
func (t Type) Signs() bool { return t != X25519 && t != X448 }

// Curve is a named elliptic curve.
type Curve struct {
	Name       string
	Size       int // as the reference reports it: the bits of the order
	Deprecated bool
	oid        string
	width      int                   // bytes of a coordinate
	native     func() elliptic.Curve // nil if Go lacks it
}

var curves = []Curve{
	{"secp224r1", 224, false, "1.3.132.0.33", 28, elliptic.P224},
	{"secp256r1", 256, false, "1.2.840.10045.3.1.7", 32, elliptic.P256},
	{"secp384r1", 384, false, "1.3.132.0.34", 48, elliptic.P384},
	{"secp521r1", 521, false, "1.3.132.0.35", 66, elliptic.P521},
	{"secp256k1", 256, false, "1.3.132.0.10", 32, nil},
	{"secp192r1", 192, true, "1.2.840.10045.3.1.1", 24, nil},
	{"brainpoolP256r1", 256, true, "1.3.36.3.3.2.8.1.1.7", 32, nil},
	{"brainpoolP384r1", 384, true, "1.3.36.3.3.2.8.1.1.11", 48, nil},
	{"brainpoolP512r1", 512, true, "1.3.36.3.3.2.8.1.1.13", 64, nil},
	{"sect163k1", 163, true, "1.3.132.0.1", 21, nil},
	{"sect163r2", 163, true, "1.3.132.0.15", 21, nil},
	{"sect233k1", 233, true, "1.3.132.0.26", 30, nil},
	{"sect233r1", 233, true, "1.3.132.0.27", 30, nil},
	{"sect283k1", 283, true, "1.3.132.0.16", 36, nil},
	{"sect283r1", 283, true, "1.3.132.0.17", 36, nil},
	{"sect409k1", 409, true, "1.3.132.0.36", 52, nil},
	{"sect409r1", 409, true, "1.3.132.0.37", 52, nil},
	{"sect571k1", 571, true, "1.3.132.0.38", 72, nil},
	{"sect571r1", 570, true, "1.3.132.0.39", 72, nil},
}

// CurveNamed returns a curve, or nil.
func CurveNamed(name string) *Curve {
	if i := slices.IndexFunc(curves, func(c Curve) bool { return c.Name == name }); i >= 0 {
		return &curves[i]
	}
	return nil
}

func readCurve(n der.Node) *Curve {
	if i := slices.IndexFunc(curves, func(c Curve) bool { return bytes.Equal(der.OID(c.oid), n.Raw) }); i >= 0 {
		return &curves[i]
	}
	n.Reject("this elliptic curve, or one that is spelt out")
	return &curves[0]
}

// Public is a public key. Only the fields of its Type are set.
type Public struct {
	Type       Type
	N, E       *big.Int // RSA
	P, Q, G, Y *big.Int // DSA
	Curve      *Curve
	Point      []byte // uncompressed for ECC; the whole key for a raw type
}

// maxBits bounds the numbers of a key, so that no file makes reading slow.
const maxBits = 16384

func readNumber(n der.Node) *big.Int {
	number := n.Int()
	if number.Sign() <= 0 || number.BitLen() > maxBits {
		n.Reject("a key with a number that is not positive, or has over 16384 bits")
		return big.NewInt(1)
	}
	return number
}

// readAlgorithm starts a key from an AlgorithmIdentifier.
func readAlgorithm(n der.Node) Public {
	fields := n.Fields(1, 2)
	oid := fields[0].OID()
	i := slices.IndexFunc(algorithms, func(a algorithm) bool { return a.oid == oid })
	if i < 0 {
		n.Reject("keys of the algorithm " + oid)
		return Public{Type: RSA}
	}
	key := Public{Type: algorithms[i].kind}
	switch key.Type {
	case RSA:
		n.Expect(fields[1].Raw == nil || fields[1].Tag() == der.Null)
	case DSA:
		numbers := fields[1].Fields(3, 3)
		key.P, key.Q, key.G = readNumber(numbers[0]), readNumber(numbers[1]), readNumber(numbers[2])
	case ECC:
		key.Curve = readCurve(fields[1])
	default:
		n.Expect(fields[1].Raw == nil)
	}
	return key
}

// ReadPublic reads a SubjectPublicKeyInfo. It holds only if the node has no Err afterwards.
func ReadPublic(n der.Node) *Public {
	fields := n.Fields(2, 2)
	key, bits := readAlgorithm(fields[0]), fields[1].Bits()
	switch key.Type {
	case RSA:
		key.readRSA(n.Within(bits))
	case DSA:
		key.Y = readNumber(n.Within(bits))
	case ECC:
		key.setPoint(n, bits)
	default:
		key.Point = bits
		n.Expect(len(bits) == key.Type.algorithm().rawSize)
	}
	return &key
}

func (k *Public) readRSA(n der.Node) {
	numbers := n.Fields(2, 2)
	k.N, k.E = readNumber(numbers[0]), readNumber(numbers[1])
}

func (k *Public) setPoint(n der.Node, point []byte) {
	if k.Point = point; len(point) != 1+2*k.Curve.width || point[0] != 4 {
		n.Reject("an elliptic key whose public point is compressed or left out")
	}
}

// LoadPublic reads a public key in PEM.
func LoadPublic(content []byte) (*Public, error) {
	block, err := der.Find(content, "PUBLIC KEY", "RSA PUBLIC KEY")
	if err != nil {
		return nil, err
	}
	root, key := der.Parse(block.Bytes), &Public{Type: RSA}
	if block.Type == "PUBLIC KEY" {
		key = ReadPublic(root)
	} else {
		key.readRSA(root)
	}
	return key, root.Err()
}

func (k *Public) identifier() []byte {
	var parameters []byte
	switch k.Type {
	case RSA:
		parameters = der.Encode(der.Null)
	case DSA:
		parameters = der.Seq(der.Int(k.P, k.Q, k.G))
	case ECC:
		parameters = der.OID(k.Curve.oid)
	}
	return der.Seq(der.OID(k.Type.algorithm().oid), parameters)
}

func (k *Public) bits() []byte {
	switch k.Type {
	case RSA:
		return der.Seq(der.Int(k.N, k.E))
	case DSA:
		return der.Int(k.Y)
	}
	return k.Point
}

// DER is the key as a SubjectPublicKeyInfo.
func (k *Public) DER() []byte { return der.Seq(k.identifier(), der.Bits(k.bits())) }

// PEM is DER as text.
func (k *Public) PEM() []byte { return der.PEM("PUBLIC KEY", k.DER()) }

// Equal reports whether two keys are the same.
func (k *Public) Equal(other *Public) bool { return bytes.Equal(k.DER(), other.DER()) }

// ID is the key identifier of RFC 5280.
func (k *Public) ID() []byte {
	sum := sha1.Sum(k.bits())
	return sum[:]
}

// Size is the length in bits.
func (k *Public) Size() int {
	switch k.Type {
	case RSA:
		return k.N.BitLen()
	case DSA:
		return k.P.BitLen()
	case ECC:
		return k.Curve.Size
	}
	return 8 * len(k.Point)
}

// Coordinates are those of an elliptic key's point.
func (k *Public) Coordinates() (x, y *big.Int) {
	return new(big.Int).SetBytes(k.Point[1 : 1+k.Curve.width]), new(big.Int).SetBytes(k.Point[1+k.Curve.width:])
}
