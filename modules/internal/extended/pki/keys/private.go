package keys

import (
	"bytes"
	"crypto/ecdh"
	"crypto/ecdsa"
	"crypto/ed25519"
	"errors"
	"math/big"
	"strings"

	"github.com/cloudflare/circl/dh/x448"
	"github.com/cloudflare/circl/sign/ed448"

	"playc/modules/internal/extended/pki/der"
)

// Private is a private key.
type Private struct {
	Public
	// D is RSA's private exponent, DSA's x, or the multiplier of an elliptic key.
	D *big.Int
	// Factors are RSA's p and q, and then its three numbers for the Chinese remainder theorem.
	Factors [5]*big.Int
	seed    []byte // of a raw type
}

// Format is a way to store a private key.
type Format string

// The formats.
const (
	Traditional Format = "pkcs1"
	PKCS8       Format = "pkcs8"
	Raw         Format = "raw"
	OtherPEM    Format = "unknown-pem"
)

// FormatOf goes by the first block of a file, as the reference does.
func FormatOf(content []byte) Format {
	switch blocks, _ := der.Blocks(content); {
	case len(blocks) == 0:
		return Raw
	case blocks[0].Type == plainLabel || blocks[0].Type == encryptedLabel:
		return PKCS8
	case strings.HasSuffix(blocks[0].Type, " "+plainLabel):
		return Traditional
	}
	return OtherPEM
}

const (
	plainLabel     = "PRIVATE KEY"
	encryptedLabel = "ENCRYPTED PRIVATE KEY"
	rsaLabel       = "RSA PRIVATE KEY"
	dsaLabel       = "DSA PRIVATE KEY"
	ecLabel        = "EC PRIVATE KEY"
	mismatched     = "a private key whose parts do not belong together"
)

// Load reads a private key in PEM. An empty passphrase is none.
func Load(content []byte, passphrase string) (*Private, error) {
	block, err := der.Find(content, plainLabel, encryptedLabel, rsaLabel, dsaLabel, ecLabel)
	if err != nil {
		return nil, err
	}
	plain, err := decrypt(block, passphrase)
	if err != nil {
		return nil, err
	}
	root, key := der.Parse(plain), &Private{}
	switch block.Type {
	case rsaLabel:
		key.readRSA(root)
	case dsaLabel:
		key.readDSA(root)
	case ecLabel:
		key.readEC(root)
	default:
		key.readPKCS8(root)
	}
	return key, root.Err()
}

func (k *Private) readPKCS8(n der.Node) {
	fields := n.Fields(3, 4)
	n.Expect(fields[0].Int().Sign() == 0 && fields[2].Tag() == der.OctetString && (fields[3].Raw == nil || fields[3].Tag() == der.Wrapped))
	k.Public = readAlgorithm(fields[1])
	switch inner := fields[2].Inner(); k.Type {
	case RSA:
		k.readRSA(inner)
	case DSA:
		k.D = readNumber(inner)
		k.Y = k.dsaPublic(n)
	case ECC:
		k.readEC(inner)
	default:
		raw := FromRaw(k.Type, inner.Bytes(der.OctetString))
		if n.Expect(raw != nil); raw != nil {
			*k = *raw
		}
	}
}

func (k *Private) readRSA(n der.Node) {
	fields := n.Fields(9, 9)
	n.Expect(fields[0].Int().Sign() == 0)
	k.Type, k.N, k.E, k.D = RSA, readNumber(fields[1]), readNumber(fields[2]), readNumber(fields[3])
	for i := range k.Factors {
		k.Factors[i] = readNumber(fields[4+i])
	}
	p, q, one := k.Factors[0], k.Factors[1], big.NewInt(1)
	inverse := func(a, b, modulus *big.Int) bool {
		product := new(big.Int).Mul(a, b)
		return modulus.Sign() > 0 && product.Mod(product, modulus).Cmp(one) == 0
	}
	fits := new(big.Int).Mul(p, q).Cmp(k.N) == 0 && inverse(q, k.Factors[4], p)
	for i, prime := range k.Factors[:2] {
		order := new(big.Int).Sub(prime, one)
		fits = fits && inverse(k.E, k.D, order) && inverse(k.E, k.Factors[2+i], order)
	}
	if !fits {
		n.Reject(mismatched)
	}
}

func (k *Private) readDSA(n der.Node) {
	fields := n.Fields(6, 6)
	n.Expect(fields[0].Int().Sign() == 0)
	k.Type, k.P, k.Q, k.G = DSA, readNumber(fields[1]), readNumber(fields[2]), readNumber(fields[3])
	if k.Y, k.D = readNumber(fields[4]), readNumber(fields[5]); k.dsaPublic(n).Cmp(k.Y) != 0 {
		n.Reject(mismatched)
	}
}

func (k *Private) dsaPublic(n der.Node) *big.Int {
	if k.D.Cmp(k.Q) >= 0 || k.Q.BitLen() > 512 {
		n.Reject(mismatched)
		return new(big.Int)
	}
	return new(big.Int).Exp(k.G, k.D, k.P)
}

func (k *Private) readEC(n der.Node) {
	fields := n.Optional(n.Items(der.Sequence), der.Integer, der.OctetString, der.Wrapped, der.Wrapped|1)
	n.Expect(bytes.Equal(fields[0].Raw, der.Small(1)))
	k.Type, k.D = ECC, new(big.Int).SetBytes(fields[1].Bytes(der.OctetString))
	if k.Curve == nil {
		k.Curve = readCurve(fields[2].Inner())
	} else if fields[2].Raw != nil {
		n.Expect(readCurve(fields[2].Inner()) == k.Curve)
	}
	var point []byte
	if fields[3].Raw != nil {
		point = fields[3].Inner().Bits()
	}
	if n.Expect(k.D.Sign() > 0 && k.D.BitLen() <= k.Curve.Size); n.Err() == nil && k.Curve.native != nil {
		var derived []byte
		if native, err := k.ecdsa(); err == nil {
			derived, _ = native.PublicKey.Bytes()
		}
		if point == nil {
			point = derived
		} else if k.setPoint(n, point); !bytes.Equal(point, derived) {
			n.Reject(mismatched)
		}
	}
	k.setPoint(n, point)
}

func (k *Private) scalar() []byte { return k.D.FillBytes(make([]byte, (k.Curve.Size+7)/8)) }

func (k *Private) ecdsa() (*ecdsa.PrivateKey, error) {
	return ecdsa.ParseRawPrivateKey(k.Curve.native(), k.scalar())
}

// FromRaw makes a key of a raw type from its bytes, or gives nil if they are not as many as it has.
func FromRaw(kind Type, seed []byte) *Private {
	if !kind.IsRaw() || len(seed) != kind.algorithm().rawSize {
		return nil
	}
	key := &Private{Public: Public{Type: kind}, seed: seed}
	switch kind {
	case Ed25519:
		key.Point = ed25519.NewKeyFromSeed(seed)[len(seed):]
	case Ed448:
		key.Point = ed448.NewKeyFromSeed(seed)[len(seed):]
	case X25519:
		native, err := ecdh.X25519().NewPrivateKey(seed)
		if err != nil {
			return nil
		}
		key.Point = native.PublicKey().Bytes()
	default:
		var public x448.Key
		x448.KeyGen(&public, (*x448.Key)(seed))
		key.Point = public[:]
	}
	return key
}

// ErrFormat is for a format that cannot hold the key, or a passphrase.
var ErrFormat = errors.New("the format does not fit the key")

// Store gives the content of the key's file.
func (k *Private) Store(format Format, passphrase string) ([]byte, error) {
	switch {
	case format == PKCS8:
		return storePKCS8(der.Seq(der.Small(0), k.identifier(), der.Encode(der.OctetString, k.inner(false))), passphrase)
	case format == Raw && k.Type.IsRaw() && passphrase == "":
		return k.seed, nil
	case format == Traditional && !k.Type.IsRaw():
		return storeTraditional(map[Type]string{RSA: rsaLabel, DSA: dsaLabel, ECC: ecLabel}[k.Type], k.inner(true), passphrase)
	}
	return nil, ErrFormat
}

// inner is what PKCS #8 wraps. To stand alone, it needs the parameters too.
func (k *Private) inner(alone bool) []byte {
	switch {
	case k.Type == RSA:
		return der.Seq(der.Small(0), der.Int(k.N, k.E, k.D), der.Int(k.Factors[:]...))
	case k.Type == DSA && alone:
		return der.Seq(der.Small(0), der.Int(k.P, k.Q, k.G, k.Y, k.D))
	case k.Type == DSA:
		return der.Int(k.D)
	case k.Type == ECC:
		var curve []byte
		if alone {
			curve = der.Encode(der.Wrapped, der.OID(k.Curve.oid))
		}
		return der.Seq(der.Small(1), der.Encode(der.OctetString, k.scalar()), curve, der.Encode(der.Wrapped|1, der.Bits(k.Point)))
	}
	return der.Encode(der.OctetString, k.seed)
}
