package keys

import (
	"crypto"
	"crypto/dsa" //nolint:staticcheck // tasks may ask for it
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/rsa"
	"errors"
	"slices"

	"github.com/cloudflare/circl/sign/ed448"

	"playc/ir/value/hashlib"
	"playc/modules/internal/extended/pki/der"
	"playc/modules/module"
)

// scheme is a signature algorithm.
type scheme struct {
	oid    string
	kind   Type
	digest string // "" where the algorithm has its own
}

var schemes = []scheme{
	{"1.2.840.113549.1.1.4", RSA, "md5"}, {"1.2.840.113549.1.1.5", RSA, "sha1"}, {"1.2.840.113549.1.1.14", RSA, "sha224"},
	{"1.2.840.113549.1.1.11", RSA, "sha256"}, {"1.2.840.113549.1.1.12", RSA, "sha384"}, {"1.2.840.113549.1.1.13", RSA, "sha512"},
	{"1.2.840.10045.4.1", ECC, "sha1"}, {"1.2.840.10045.4.3.1", ECC, "sha224"},
	{"1.2.840.10045.4.3.2", ECC, "sha256"}, {"1.2.840.10045.4.3.3", ECC, "sha384"}, {"1.2.840.10045.4.3.4", ECC, "sha512"},
	{"1.2.840.10040.4.3", DSA, "sha1"}, {"2.16.840.1.101.3.4.3.1", DSA, "sha224"},
	{"2.16.840.1.101.3.4.3.2", DSA, "sha256"}, {"2.16.840.1.101.3.4.3.3", DSA, "sha384"}, {"2.16.840.1.101.3.4.3.4", DSA, "sha512"},
	{"1.3.101.112", Ed25519, ""}, {"1.3.101.113", Ed448, ""},
}

func (s scheme) hash() crypto.Hash {
	return map[string]crypto.Hash{
		"md5": crypto.MD5, "sha1": crypto.SHA1, "sha224": crypto.SHA224, "sha256": crypto.SHA256, "sha384": crypto.SHA384, "sha512": crypto.SHA512,
	}[s.digest]
}

func (s scheme) sum(key *Public, message []byte) []byte {
	hash := hashlib.New(s.digest)
	hash.Write(message)
	sum := hash.Sum(nil)
	if s.kind == DSA { // crypto/dsa leaves this to its caller
		return sum[:min(len(sum), key.Q.BitLen()/8)]
	}
	return sum
}

// TakesDigest reports whether a task may name a digest for signing with such a key.
func (t Type) TakesDigest(name string) bool {
	return t.IsRaw() || slices.Contains([]string{"md5", "sha1", "sha256", "sha384", "sha512"}, name)
}

// Seal signs what body makes of the AlgorithmIdentifier, and gives the three as one sequence, as requests and certificates are.
func (k *Private) Seal(h *module.Handle, digest string, body func(algorithm []byte) []byte) ([]byte, error) {
	h.NoProbe()
	i := slices.IndexFunc(schemes, func(s scheme) bool { return s.kind == k.Type && (s.digest == digest || s.digest == "") })
	if i < 0 || schemes[i].digest == "md5" {
		return nil, der.Unsupported("signing with " + digest)
	}
	algorithm := der.Seq(der.OID(schemes[i].oid))
	if k.Type == RSA {
		algorithm = der.Seq(der.OID(schemes[i].oid), der.Encode(der.Null))
	}
	message := body(algorithm)
	signature, err := k.sign(h, schemes[i], message)
	if _, unsure := errors.AsType[der.Unsupported](err); err != nil && !unsure {
		err = der.Unsupported("signing with this key: " + err.Error())
	}
	return der.Seq(message, algorithm, der.Bits(signature)), err
}

func (k *Private) sign(h *module.Handle, s scheme, message []byte) ([]byte, error) {
	switch {
	case k.Type == Ed25519:
		return ed25519.Sign(ed25519.NewKeyFromSeed(k.seed), message), nil
	case k.Type == Ed448:
		return ed448.Sign(ed448.NewKeyFromSeed(k.seed), message, ""), nil
	case k.Type == RSA:
		return rsa.SignPKCS1v15(nil, k.rsa(), s.hash(), s.sum(&k.Public, message))
	case k.Type == DSA:
		first, second, err := dsa.Sign(rand.Reader, &dsa.PrivateKey{PublicKey: *k.dsa(), X: k.D}, s.sum(&k.Public, message))
		if err != nil {
			return nil, err
		}
		return der.Seq(der.Int(first, second)), nil
	case k.Curve.native == nil:
		return k.signWithOpenSSL(h, s.digest, message)
	}
	native, err := k.ecdsa()
	if err != nil {
		return nil, err
	}
	return ecdsa.SignASN1(rand.Reader, native, s.sum(&k.Public, message))
}

// Verify reports whether the key made a signature with the algorithm that an OID names.
func (k *Public) Verify(h *module.Handle, oid string, message, signature []byte) (bool, error) {
	i := slices.IndexFunc(schemes, func(s scheme) bool { return s.oid == oid })
	if i < 0 {
		return false, der.Unsupported("signatures of the algorithm " + oid)
	}
	s := schemes[i]
	switch {
	case s.kind != k.Type:
		return false, nil
	case k.Type == Ed25519:
		return ed25519.Verify(k.Point, message, signature), nil
	case k.Type == Ed448:
		return ed448.Verify(k.Point, message, signature, ""), nil
	case k.Type == RSA:
		err := rsa.VerifyPKCS1v15(k.rsaPublic(), s.hash(), s.sum(k, message), signature)
		if err != nil && !errors.Is(err, rsa.ErrVerification) {
			return false, der.Unsupported("this RSA key: " + err.Error())
		}
		return err == nil, nil
	case k.Type == DSA:
		root := der.Parse(signature)
		pair := root.Fields(2, 2)
		first, second := pair[0].Int(), pair[1].Int()
		root.Expect(k.Q.BitLen()%8 == 0 && k.Q.BitLen() <= 512)
		return root.Err() == nil && dsa.Verify(k.dsa(), s.sum(k, message), first, second), root.Err()
	case k.Curve.native == nil:
		return k.verifyWithOpenSSL(h, s.digest, message, signature)
	}
	native, err := ecdsa.ParseUncompressedPublicKey(k.Curve.native(), k.Point)
	if err != nil {
		return false, der.Unsupported("a public key that is not on its curve")
	}
	return ecdsa.VerifyASN1(native, s.sum(k, message), signature), nil
}

// Prove does the slow checks that reading leaves out: the primes are prime, and a signature verifies.
func (k *Private) Prove(h *module.Handle) error {
	sealed, err := k.Seal(h, "sha256", func([]byte) []byte { return der.Seq() })
	if err != nil {
		return err
	}
	parts := der.Parse(sealed).Fields(3, 3)
	valid, err := k.Verify(h, parts[1].Fields(1, 2)[0].OID(), parts[0].Raw, parts[2].Bits())
	switch k.Type {
	case RSA:
		valid = valid && k.Factors[0].ProbablyPrime(0) && k.Factors[1].ProbablyPrime(0)
	case DSA:
		valid = valid && k.P.ProbablyPrime(0) && k.Q.ProbablyPrime(0)
	}
	if err == nil && !valid {
		return der.Unsupported(mismatched)
	}
	return err
}

func (k *Public) rsaPublic() *rsa.PublicKey {
	native := &rsa.PublicKey{N: k.N}
	if k.E.BitLen() < 32 { // crypto/rsa refuses the zero that stays otherwise
		native.E = int(k.E.Int64())
	}
	return native
}

func (k *Private) rsa() *rsa.PrivateKey {
	return &rsa.PrivateKey{
		PublicKey: *k.rsaPublic(), D: k.D, Primes: k.Factors[:2],
		Precomputed: rsa.PrecomputedValues{Dp: k.Factors[2], Dq: k.Factors[3], Qinv: k.Factors[4]},
	}
}

func (k *Public) dsa() *dsa.PublicKey {
	return &dsa.PublicKey{Parameters: dsa.Parameters{P: k.P, Q: k.Q, G: k.G}, Y: k.Y}
}
