package certs

import (
	"crypto/sha3"
	"encoding/base64"
	"slices"
	"time"

	"playc/ir/value"
	"playc/ir/value/hashlib"
	"playc/modules/internal/extended/pki/der"
	"playc/modules/internal/extended/pki/keys"
	"playc/modules/internal/extended/pki/names"
	"playc/modules/module"
)

// Style says how things are described in results.
type Style struct {
	Spelling names.Spelling
	Brief    bool // one fingerprint is enough, as in a diff
}

// Fingerprints gives the checksums that every Python has.
func (s Style) Fingerprints(data []byte) *value.Dict {
	algorithms := []string{"sha256", "blake2b", "blake2s", "md5", "sha1", "sha224", "sha384", "sha3_224", "sha3_256", "sha3_384", "sha3_512", "sha512"}
	sums := module.Fields()
	for _, algorithm := range algorithms {
		hash := hashlib.New(algorithm)
		hash.Write(data)
		if module.Add(sums, algorithm, names.Hex(hash.Sum(nil))); s.Brief {
			return sums
		}
	}
	return module.Add(sums, "shake_128", names.Hex(sha3.SumSHAKE128(data, 32)), "shake_256", names.Hex(sha3.SumSHAKE256(data, 32)))
}

// Numbers gives the numbers that a public key consists of.
func Numbers(key *keys.Public) *value.Dict {
	big := value.FromBig
	switch key.Type {
	case keys.RSA:
		return module.Fields("size", key.Size(), "modulus", big(key.N), "exponent", big(key.E))
	case keys.DSA:
		return module.Fields("size", key.Size(), "p", big(key.P), "q", big(key.Q), "g", big(key.G), "y", big(key.Y))
	case keys.ECC:
		x, y := key.Coordinates()
		return module.Fields("curve", key.Curve.Name, "x", big(x), "y", big(y), "exponent_size", key.Size())
	}
	return module.Fields()
}

// Request describes a request, but for its signature.
func (s Style) Request(r *Request) (*value.Dict, error) {
	root := der.Parse(r.raw)
	result, constraints := s.shared(root, r), r.Extensions.Find(NameConstraints)
	module.Add(result, "name_constraints_permitted", nil, "name_constraints_excluded", nil, "name_constraints_critical", constraints.Critical)
	if constraints.OID != "" {
		for i, list := range root.Optional(root.Within(constraints.Value).Items(der.Sequence), der.Wrapped, der.Wrapped|1) {
			var bases []der.Node
			for _, subtree := range list.Items(list.Tag()) {
				bases = append(bases, subtree.Fields(1, 3)[0])
			}
			module.Add(result, [...]string{"name_constraints_permitted", "name_constraints_excluded"}[i], s.general(bases))
		}
	}
	return result, root.Err()
}

// Certificate describes a certificate.
func (s Style) Certificate(c *Certificate) (*value.Dict, error) {
	root := der.Parse(c.raw)
	result := module.Add(s.shared(root, &c.Request), "signature_algorithm", names.Long(c.algorithm), "version", c.version,
		"not_before", FormatTime(c.NotBefore), "not_after", FormatTime(c.NotAfter), "expired", c.NotAfter.Before(time.Now()),
		"fingerprints", s.Fingerprints(c.raw), "serial_number", value.FromBig(c.Serial), "ocsp_uri", nil, "issuer_uri", nil)
	describeName(result, "issuer", c.Issuer)
	if access := c.Extensions.Find(authorityAccess); access.OID != "" {
		for _, item := range slices.Backward(root.Within(access.Value).Items(der.Sequence)) { // the first of a kind wins
			pair := item.Fields(2, 2)
			key := map[string]string{"1.3.6.1.5.5.7.48.1": "ocsp_uri", "1.3.6.1.5.5.7.48.2": "issuer_uri"}[pair[0].OID()]
			if key != "" && pair[1].Tag() == names.TagURI {
				module.Add(result, key, string(pair[1].Body))
			}
		}
	}
	return result, root.Err()
}

func (s Style) shared(root der.Node, r *Request) *value.Dict {
	result := module.Fields()
	describeName(result, "subject", r.Subject)
	for _, row := range []struct {
		key, oid string
		read     func(der.Node) any
	}{
		{"key_usage", KeyUsage, func(n der.Node) any { return readKeyUsage(n) }},
		{"extended_key_usage", ExtendedKeyUsage, func(n der.Node) any { return readExtendedKeyUsage(n) }},
		{"basic_constraints", BasicConstraints, func(n der.Node) any { return readBasicConstraints(n) }},
		{"ocsp_must_staple", TLSFeature, func(n der.Node) any { return mustStaple(n) }},
		{"subject_alt_name", SubjectAltName, func(n der.Node) any { return s.general(n.Items(der.Sequence)) }},
	} {
		e := r.Extensions.Find(row.oid)
		if module.Add(result, row.key, nil, row.key+"_critical", e.Critical); e.OID != "" {
			module.Add(result, row.key, row.read(root.Within(e.Value)))
		}
	}
	module.Add(result, "public_key", string(r.Key.PEM()), "public_key_type", string(r.Key.Type), "public_key_data", Numbers(r.Key),
		"public_key_fingerprints", s.Fingerprints(r.Key.DER()),
		"subject_key_identifier", nil, "authority_key_identifier", nil, "authority_cert_issuer", nil, "authority_cert_serial_number", nil)
	if id := r.KeyID(); id != nil {
		module.Add(result, "subject_key_identifier", names.Hex(id))
	}
	if authority := r.Extensions.Find(AuthorityKeyID); authority.OID != "" {
		fields := root.Optional(root.Within(authority.Value).Items(der.Sequence), der.Context, der.Wrapped|1, der.Context|2)
		if fields[0].Raw != nil {
			module.Add(result, "authority_key_identifier", names.Hex(fields[0].Body))
		}
		if fields[1].Raw != nil || fields[2].Raw != nil {
			module.Add(result, "authority_cert_issuer", s.general(fields[1].Items(der.Wrapped|1)),
				"authority_cert_serial_number", value.FromBig(fields[2].As(der.Integer).Int()))
		}
	}
	byOID := module.Fields()
	for _, e := range r.Extensions {
		byOID.Set(e.OID, module.Fields("critical", e.Critical, "value", base64.StdEncoding.EncodeToString(e.Value)))
	}
	return module.Add(result, "extensions_by_oid", byOID)
}

// KeyID is what the extension for it says, or nil if there is none.
func (r *Request) KeyID() []byte { return der.Parse(r.Extensions.Find(SubjectKeyID).Value).Body }

func describeName(result *value.Dict, key string, name Name) {
	last, ordered := module.Fields(), value.NewList()
	for _, attribute := range name.Attributes() {
		kind := names.Long(attribute.Type)
		module.Add(last, kind, attribute.Value)
		ordered.Append(value.Strings([]string{kind, attribute.Value}))
	}
	module.Add(result, key, last, key+"_ordered", ordered)
}

func (s Style) general(nodes []der.Node) (texts []string) {
	for _, n := range nodes {
		texts = append(texts, s.Spelling.Format(n))
	}
	return texts
}

func readKeyUsage(n der.Node) (texts []string) {
	flags := readFlags(n)
	for _, flag := range flags {
		if flag < len(usages) && (flag < encipherOnly || slices.Contains(flags, keyAgreement)) {
			texts = append(texts, usages[flag][0])
		}
	}
	slices.Sort(texts)
	return texts
}

func readExtendedKeyUsage(n der.Node) (texts []string) {
	for _, usage := range n.Items(der.Sequence) {
		texts = append(texts, names.Long(usage.OID()))
	}
	slices.Sort(texts)
	return texts
}

func readBasicConstraints(n der.Node) []string {
	fields, texts := n.Optional(n.Items(der.Sequence), der.Boolean, der.Integer), []string{"CA:FALSE"}
	if fields[0].True() {
		texts[0] = "CA:TRUE"
	}
	if fields[1].Raw != nil {
		texts = append(texts, "pathlen:"+fields[1].Int().String())
	}
	return texts
}
