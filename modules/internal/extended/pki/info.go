package pki

import (
	"fmt"
	"time"

	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/internal/extended/pki/certs"
	"playc/modules/internal/extended/pki/der"
	"playc/modules/internal/extended/pki/keys"
	"playc/modules/internal/extended/pki/names"
	"playc/modules/module"
)

type keyInfoArgs struct {
	library
	Path    argspec.Opt[string] `type:"path" doc:"The file of the key."`
	Content argspec.Opt[string] `is:"secret" doc:"The key itself."`
}

type privateKeyInfoArgs struct {
	keyInfoArgs
	Passphrase           string `is:"secret" doc:"The key's passphrase."`
	ReturnPrivateKeyData bool   `default:"false" doc:"Also return the secret numbers."`
	CheckConsistency     bool   `default:"false" doc:"Also prove that the parts of the key belong together."`
}

type requestInfoArgs struct {
	library
	Path         argspec.Opt[string] `type:"path" doc:"The file to describe."`
	Content      argspec.Opt[string] `doc:"The text to describe."`
	NameEncoding names.Spelling      `default:"ignore" choices:"ignore|idna|unicode" doc:"How international domain names are written."`
}

type certificateInfoArgs struct {
	requestInfoArgs
	ValidAt *value.Dict `doc:"Times, such as +30d, under names of your choice. The result says for each whether the certificate holds then."`
}

var infoRules = argspec.Rules{MutuallyExclusive: [][]string{{"path", "content"}}, RequiredOneOf: [][]string{{"path", "content"}}}

const (
	keyInfoFields = "can_load_key:bool can_parse_key:bool key_is_consistent type:str public_data:dict "
	signedFields  = `subject:dict subject_ordered key_usage key_usage_critical:bool extended_key_usage extended_key_usage_critical:bool
		basic_constraints basic_constraints_critical:bool ocsp_must_staple ocsp_must_staple_critical:bool subject_alt_name subject_alt_name_critical:bool
		public_key:str public_key_type:str public_key_data:dict public_key_fingerprints:dict subject_key_identifier
		authority_key_identifier authority_cert_issuer authority_cert_serial_number extensions_by_oid:dict `
)

var privateKeyInfoSpec = module.Spec{
	Name: "community.crypto.openssl_privatekey_info", Doc: "Describes a private key.", Check: true, TestedAgainst: testedAgainst, Rules: infoRules,
	Result: record("openssl_privatekey_info", keyInfoFields+"public_key:str public_key_fingerprints:dict private_data:dict"),
	Main:   module.Func[privateKeyInfoArgs](runPrivateKeyInfo),
}

var publicKeyInfoSpec = module.Spec{
	Name: "community.crypto.openssl_publickey_info", Doc: "Describes a public key.", Check: true, TestedAgainst: testedAgainst, Rules: infoRules,
	Result: record("openssl_publickey_info", keyInfoFields+"fingerprints:dict"), Main: module.Func[keyInfoArgs](runPublicKeyInfo),
}

var requestInfoSpec = module.Spec{
	Name: "community.crypto.openssl_csr_info", Doc: "Describes a certificate signing request.", Check: true, TestedAgainst: testedAgainst, Rules: infoRules,
	Result: record("openssl_csr_info", signedFields+"name_constraints_permitted name_constraints_excluded name_constraints_critical:bool signature_valid:bool"),
	Main:   module.Func[requestInfoArgs](runRequestInfo),
}

var certificateInfoSpec = module.Spec{
	Name: "community.crypto.x509_certificate_info", Doc: "Describes a certificate.", Check: true, TestedAgainst: testedAgainst, Rules: infoRules,
	Result: record("x509_certificate_info", signedFields+`signature_algorithm:str issuer:dict issuer_ordered version:int not_before:str not_after:str
		expired:bool fingerprints:dict serial_number:int ocsp_uri issuer_uri valid_at:dict`),
	Main: module.Func[certificateInfoArgs](runCertificateInfo),
}

func (s source) readForInfo(h *module.Handle, what string, pairs ...any) []byte {
	content, err := s.read(h)
	if err != nil {
		h.Fail("Error while reading "+what+" file from disk: "+module.ErrorText(err), pairs...)
	}
	return content
}

func unreadKey(loaded bool) []any {
	return []any{"can_load_key", loaded, "can_parse_key", false, "key_is_consistent", nil}
}

func runPrivateKeyInfo(h *module.Handle, a *privateKeyInfoArgs) *value.Dict {
	key, err := keys.Load(source{a.Path, a.Content}.readForInfo(h, "private key", unreadKey(false)...), a.Passphrase)
	check(h, keyError(err), unreadKey(true)...)
	result := module.Add(describePrivate(key, certs.Style{}), "changed", false, "can_load_key", true)
	if a.ReturnPrivateKeyData {
		secrets := module.Fields()
		switch key.Type {
		case keys.RSA:
			module.Add(secrets, "p", value.FromBig(key.Factors[0]), "q", value.FromBig(key.Factors[1]), "exponent", value.FromBig(key.D))
		case keys.DSA:
			module.Add(secrets, "x", value.FromBig(key.D))
		case keys.ECC:
			module.Add(secrets, "multiplier", value.FromBig(key.D))
		}
		module.Add(result, "private_data", secrets)
	}
	if a.CheckConsistency && key.Type.Signs() {
		check(h, key.Prove(h))
		module.Add(result, "key_is_consistent", true)
	} else if a.CheckConsistency {
		h.Warn("Cannot determine consistency for key of type " + string(key.Type))
	}
	return result
}

func runPublicKeyInfo(h *module.Handle, a *keyInfoArgs) *value.Dict {
	result, err := describePublic(source{a.Path, a.Content}.readForInfo(h, "public key", unreadKey(false)...), certs.Style{})
	if err != nil {
		check(h, fmt.Errorf("Error while deserializing key: %w", err), unreadKey(false)...)
	}
	return module.Add(module.Add(result, "changed", false), unreadKey(false)...) // the reference never sets these
}

func runRequestInfo(h *module.Handle, a *requestInfoArgs) *value.Dict {
	result, err := describeRequest(h, source{a.Path, a.Content}.readForInfo(h, "CSR"), certs.Style{Spelling: a.NameEncoding}, false)
	if check(h, err); !value.Truth(result.At("signature_valid")) {
		h.FailWith(result, "CSR signature is invalid!")
	}
	return module.Add(result, "changed", false)
}

func runCertificateInfo(h *module.Handle, a *certificateInfoArgs) *value.Dict {
	content, parse := source{a.Path, a.Content}.readForInfo(h, "certificate"), certs.Load
	if der.IsSequence(content) {
		parse = certs.Parse
	}
	certificate, err := parse(content)
	check(h, err)
	result, err := certs.Style{Spelling: a.NameEncoding}.Certificate(certificate)
	check(h, err)
	valid, now := module.Fields(), time.Now()
	for name, given := range a.ValidAt.All() {
		if _, ok := given.(value.Str); !ok {
			h.Failf("The value for valid_at.%s must be of type string (got <class '%s'>)", name, given.TypeName())
		}
		at, err := certs.ParseTime(value.Text(given), "valid_at."+name, now)
		check(h, err)
		module.Add(valid, name, !at.Before(certificate.NotBefore) && !at.After(certificate.NotAfter))
	}
	return module.Add(result, "changed", false, "valid_at", valid)
}

// brief is the style of a diff.
var brief = certs.Style{Brief: true}

func describePrivate(key *keys.Private, style certs.Style) *value.Dict {
	return module.Fields("can_parse_key", true, "key_is_consistent", nil, "public_key", string(key.PEM()),
		"public_key_fingerprints", style.Fingerprints(key.DER()), "type", string(key.Type), "public_data", certs.Numbers(&key.Public))
}

func describePublic(content []byte, style certs.Style) (*value.Dict, error) {
	key, err := keys.LoadPublic(content)
	if err != nil {
		return nil, err
	}
	return module.Fields("fingerprints", style.Fingerprints(key.DER()), "type", string(key.Type), "public_data", certs.Numbers(key)), nil
}

// describeRequest spares the test of a signature that is known to be valid.
func describeRequest(h *module.Handle, content []byte, style certs.Style, valid bool) (*value.Dict, error) {
	request, err := certs.LoadRequest(content)
	if err != nil {
		return nil, err
	}
	result, err := style.Request(request)
	if err != nil {
		return nil, err
	}
	if !valid {
		valid, err = request.SignedBy(h, request.Key)
	}
	return module.Add(result, "signature_valid", valid), err
}

// latest is now, unless that is nil because the old content stays.
func latest(old, now []byte) []byte {
	if now != nil {
		return now
	}
	return old
}

// diffOf describes a file's old and latest content. The key parsed says of each whether it could be read.
func diffOf(old, now []byte, parsed string, describe func([]byte) (*value.Dict, error)) *value.Dict {
	summary := func(content []byte) *value.Dict {
		if content == nil {
			return module.Fields()
		} else if result, err := describe(content); err == nil {
			return module.Add(result, parsed, true)
		}
		return module.Fields(parsed, false)
	}
	before := summary(old)
	if now == nil {
		return diff(before, before)
	}
	return diff(before, summary(now))
}
