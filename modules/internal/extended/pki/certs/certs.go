// Package certs reads, makes, compares and describes requests and certificates.
//
// It does not use crypto/x509, which rejects much that the reference takes, such as DSA, Ed448 and odd DNS names,
// and drops what it does not know.
package certs

import (
	"bytes"
	"math/big"
	"time"

	"playc/modules/internal/extended/pki/der"
	"playc/modules/internal/extended/pki/keys"
	"playc/modules/internal/extended/pki/names"
	"playc/modules/module"
)

// Name is a distinguished name, in DER.
type Name []byte

// Attributes lists its parts.
func (n Name) Attributes() []names.Attribute { return names.Read(der.Parse(n)) }

// Equal overlooks the kinds of string.
func (n Name) Equal(other Name) bool {
	return bytes.Equal(n, other) || bytes.Equal(der.Parse(n).Canonical(), der.Parse(other).Canonical())
}

func readName(n der.Node) Name {
	names.Read(n)
	return n.Raw
}

// Request is a certificate signing request, and also what a certificate has in common with one.
type Request struct {
	Subject    Name
	Key        *keys.Public
	Extensions Extensions

	raw, signed, signature []byte
	algorithm              string
}

// unseal reads the signature, and returns what it covers.
func (r *Request) unseal(root der.Node) der.Node {
	parts := root.Fields(3, 3)
	r.raw, r.signed, r.algorithm, r.signature = root.Raw, parts[0].Raw, parts[1].Fields(1, 2)[0].OID(), parts[2].Bits()
	return parts[0]
}

// SignedBy reports whether a key made the signature.
func (r *Request) SignedBy(h *module.Handle, key *keys.Public) (bool, error) {
	return key.Verify(h, r.algorithm, r.signed, r.signature)
}

const (
	requestLabel     = "CERTIFICATE REQUEST"
	certificateLabel = "CERTIFICATE"

	oidExtensionRequest          = "1.2.840.113549.1.9.14"
	oidMicrosoftExtensionRequest = "1.3.6.1.4.1.311.2.1.14"
)

// LoadRequest reads a request in PEM.
func LoadRequest(content []byte) (*Request, error) {
	block, err := der.Find(content, requestLabel, "NEW "+requestLabel)
	if err != nil {
		return nil, err
	}
	root, r := der.Parse(block.Bytes), &Request{}
	fields := r.unseal(root).Fields(4, 4)
	root.Expect(fields[0].Int().Sign() == 0)
	r.Subject, r.Key = readName(fields[1]), keys.ReadPublic(fields[2])
	for _, attribute := range fields[3].Items(der.Wrapped) {
		pair := attribute.Fields(2, 2)
		if oid := pair[0].OID(); oid == oidExtensionRequest || oid == oidMicrosoftExtensionRequest {
			r.Extensions = readExtensions(pair[1].Inner())
			break
		}
	}
	return r, root.Err()
}

// Sign gives the request, for the key, in PEM.
func (r *Request) Sign(h *module.Handle, key *keys.Private, digest string) ([]byte, error) {
	var attributes []byte
	if len(r.Extensions) > 0 {
		attributes = der.Seq(der.OID(oidExtensionRequest), der.Encode(der.Set, r.Extensions.encode()))
	}
	sealed, err := key.Seal(h, digest, func([]byte) []byte {
		return der.Seq(der.Small(0), r.Subject, key.DER(), der.Encode(der.Wrapped, attributes))
	})
	return der.PEM(requestLabel, sealed), err
}

// Certificate is an X.509 certificate.
type Certificate struct {
	Request
	Issuer              Name
	Serial              *big.Int
	NotBefore, NotAfter time.Time
	version             int
}

// Load reads the first certificate of a file in PEM.
func Load(content []byte) (*Certificate, error) {
	block, err := der.Find(content, certificateLabel, "X509 "+certificateLabel)
	if err != nil {
		return nil, err
	}
	return Parse(block.Bytes)
}

// Parse reads a certificate in DER.
func Parse(data []byte) (*Certificate, error) {
	root, c := der.Parse(data), &Certificate{version: 1}
	fields := root.Optional(c.unseal(root).Items(der.Sequence), der.Wrapped, der.Integer,
		der.Sequence, der.Sequence, der.Sequence, der.Sequence, der.Sequence, der.Context|1, der.Context|2, der.Wrapped|3)
	if fields[0].Raw != nil {
		c.version = 3
		root.Expect(bytes.Equal(fields[0].Body, der.Small(2)))
	}
	validity := fields[4].Fields(2, 2)
	c.Serial, c.Issuer, c.NotBefore, c.NotAfter = fields[1].Int(), readName(fields[3]), readTime(validity[0]), readTime(validity[1])
	c.Subject, c.Key = readName(fields[5]), keys.ReadPublic(fields[6])
	if fields[9].Raw != nil {
		c.Extensions = readExtensions(fields[9].Inner())
	}
	return c, root.Err()
}

// Sign gives the certificate in PEM.
func (c *Certificate) Sign(h *module.Handle, issuer *keys.Private, digest string) ([]byte, error) {
	var extensions []byte
	if len(c.Extensions) > 0 {
		extensions = der.Encode(der.Wrapped|3, c.Extensions.encode())
	}
	sealed, err := issuer.Seal(h, digest, func(algorithm []byte) []byte {
		return der.Seq(der.Encode(der.Wrapped, der.Small(2)), der.Int(c.Serial), algorithm,
			c.Issuer, der.Seq(encodeTime(c.NotBefore), encodeTime(c.NotAfter)), c.Subject, c.Key.DER(), extensions)
	})
	return der.PEM(certificateLabel, sealed), err
}
