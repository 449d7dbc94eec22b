package pki

import (
	"bytes"
	"crypto/rand"
	"math/big"
	"time"

	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/internal/extended/pki/certs"
	"playc/modules/internal/extended/pki/der"
	"playc/modules/internal/extended/pki/keys"
	"playc/modules/module"
)

type certificateWish struct {
	signingKey
	library
	CSRPath          argspec.Opt[string] `type:"path" doc:"The file of the request."`
	CSRContent       argspec.Opt[string] `doc:"The request itself."`
	IgnoreTimestamps bool                `default:"true" doc:"Keep a certificate whose dates are not those asked for. Without it, a relative time renews it on every run."`

	SelfsignedVersion                    int    `default:"3" choices:"3" is:"inert" doc:"The version of the format."`
	SelfsignedDigest                     string `default:"sha256" doc:"The digest for the signature."`
	SelfsignedNotBefore                  string `default:"+0s" aliases:"selfsigned_notBefore" doc:"When it starts to hold, such as 20300101000000Z or -1d."`
	SelfsignedNotAfter                   string `default:"+3650d" aliases:"selfsigned_notAfter" doc:"When it ends."`
	SelfsignedCreateSubjectKeyIdentifier string `default:"create_if_not_provided" choices:"create_if_not_provided|always_create|never_create" doc:"Whether the key's identifier is derived from the key or taken from the request."`

	OwncaPath                         argspec.Opt[string] `type:"path" doc:"The file of the authority's certificate."`
	OwncaContent                      argspec.Opt[string] `doc:"The authority's certificate itself."`
	OwncaPrivatekeyPath               argspec.Opt[string] `type:"path" doc:"The file of the authority's key."`
	OwncaPrivatekeyContent            argspec.Opt[string] `is:"secret" doc:"The authority's key itself."`
	OwncaPrivatekeyPassphrase         string              `is:"secret" doc:"That key's passphrase."`
	OwncaVersion                      int                 `default:"3" choices:"3" is:"inert" doc:"The version of the format."`
	OwncaDigest                       string              `default:"sha256" doc:"The digest for the signature."`
	OwncaNotBefore                    string              `default:"+0s" doc:"When it starts to hold, such as 20300101000000Z or -1d."`
	OwncaNotAfter                     string              `default:"+3650d" doc:"When it ends."`
	OwncaCreateSubjectKeyIdentifier   string              `default:"create_if_not_provided" choices:"create_if_not_provided|always_create|never_create" doc:"Whether the key's identifier is derived from the key or taken from the request."`
	OwncaCreateAuthorityKeyIdentifier bool                `default:"true" doc:"Name the authority's key, in place of what the request says of it."`
}

type certificateArgs struct {
	file
	certificateWish
	Provider           string `choices:"acme|ownca|selfsigned" refused:"it runs acme-tiny against a public service" only:"acme" doc:"Who signs: its own key, or an authority whose key is at hand."`
	AcmeAccountkeyPath string `type:"path" is:"inert" doc:"For the provider acme."`
	AcmeChallengePath  string `type:"path" is:"inert" doc:"For the provider acme."`
	AcmeChain          bool   `default:"false" is:"inert" doc:"For the provider acme."`
	AcmeDirectory      string `default:"https://acme-v02.api.letsencrypt.org/directory" is:"inert" doc:"For the provider acme."`
}

type certificatePipeArgs struct {
	certificateWish
	Provider string              `is:"required" choices:"ownca|selfsigned" doc:"Who signs: its own key, or an authority whose key is at hand."`
	Force    bool                `default:"false" doc:"Make it anew even if it is as asked."`
	Content  argspec.Opt[string] `doc:"The present certificate."`
}

const certificateFields = "privatekey csr certificate ca_cert ca_privatekey notBefore:str notAfter:str serial_number:int"

var certificateExclusive = [][]string{
	{"csr_path", "csr_content"}, keyParams, {"ownca_path", "ownca_content"}, {"ownca_privatekey_path", "ownca_privatekey_content"},
}

var certificateSpec = module.Spec{
	Name: "community.crypto.x509_certificate", Doc: "Keeps a certificate in a file.",
	Files: true, Check: true, Diff: true, TestedAgainst: testedAgainst,
	Rules: argspec.Rules{
		MutuallyExclusive: certificateExclusive,
		RequiredIf:        []argspec.Requirement{{Param: "state", Value: "present", Needs: []string{"provider"}}},
	},
	Result: record("x509_certificate", certificateFields+fileFields), Main: module.Func[certificateArgs](runCertificate),
}

var certificatePipeSpec = module.Spec{
	Name: "community.crypto.x509_certificate_pipe", Doc: "Returns a certificate: the one given, if it will do.",
	Check: true, Diff: true, TestedAgainst: testedAgainst,
	Rules:  argspec.Rules{MutuallyExclusive: certificateExclusive},
	Result: record("x509_certificate_pipe", certificateFields), Main: module.Func[certificatePipeArgs](runCertificatePipe),
}

func runCertificate(h *module.Handle, a *certificateArgs) *value.Dict {
	result := a.start()
	if a.absent() {
		if a.remove(h, result); a.ReturnContent {
			module.Add(result, "certificate", nil)
		}
		return module.Add(result, "privatekey", a.PrivatekeyPath.Any(), "csr", a.CSRPath.Any())
	}
	needFolder(h, a.Path, "")
	i, old := newIssuer(h, &a.certificateWish, a.Provider), readIfThere(h, a.Path)
	now := a.settle(h, result, a.Force || !i.accepts(old), h.Attributes(), writePublic, i.create)
	return i.report(result, old, now, a.ReturnContent)
}

func runCertificatePipe(h *module.Handle, a *certificatePipeArgs) *value.Dict {
	i, old := newIssuer(h, &a.certificateWish, a.Provider), piped(a.Content)
	var now []byte
	if a.Force || !i.accepts(old) {
		now = i.create()
	}
	return i.report(module.Fields("changed", now != nil), old, now, true)
}

// issuer compares and makes certificates for one task.
type issuer struct {
	*certificateWish
	h         *module.Handle
	key       *keys.Private      // which signs
	authority *certs.Certificate // nil if the certificate is self-signed
	request   *certs.Request
	requested bool // false if request only stands in for one
	digest    string
	keyIDs    string // when to create the subject's
	// draft is the certificate to make; after accepts has said yes, outside check mode, the one that is there.
	draft *certs.Certificate
}

func newIssuer(h *module.Handle, w *certificateWish, provider string) *issuer {
	i := &issuer{certificateWish: w, h: h, draft: &certs.Certificate{}}
	request := source{w.CSRPath, w.CSRContent}
	if provider == "ownca" {
		i.prepareOwnCA(request)
	} else {
		i.prepareSelfSigned(request)
	}
	if !i.key.Type.TakesDigest(i.digest) {
		h.Failf("The digest %s is not supported with the cryptography backend", i.digest)
	}
	if i.requested = request.given(); i.requested {
		i.request = load(h, request, certs.LoadRequest)
	} else {
		i.request = &certs.Request{Subject: der.Seq(), Key: &i.key.Public}
	}
	serial, err := rand.Int(rand.Reader, new(big.Int).Lsh(big.NewInt(1), 159))
	check(h, err)
	i.draft.Serial, i.draft.Subject, i.draft.Extensions = serial, i.request.Subject, i.extensions()
	if i.draft.Issuer, i.draft.Key = i.request.Subject, &i.key.Public; i.authority != nil {
		i.draft.Issuer, i.draft.Key = i.authority.Subject, i.request.Key
	}
	return i
}

func (i *issuer) setDates(provider, notBefore, notAfter string) {
	var err error
	now := time.Now()
	i.draft.NotBefore, err = certs.ParseTime(notBefore, provider+"_not_before", now)
	check(i.h, err)
	i.draft.NotAfter, err = certs.ParseTime(notAfter, provider+"_not_after", now)
	check(i.h, err)
}

func (i *issuer) prepareSelfSigned(request source) {
	if !i.source().given() {
		i.h.Fail("One of privatekey_path and privatekey_content must be specified for the selfsigned provider.")
	}
	i.digest, i.keyIDs = i.SelfsignedDigest, i.SelfsignedCreateSubjectKeyIdentifier
	i.setDates("selfsigned", i.SelfsignedNotBefore, i.SelfsignedNotAfter)
	request.mustExist(i.h, "certificate signing request file")
	i.source().mustExist(i.h, "private key file")
	if i.key = i.loadKey(i.h); !i.key.Type.Signs() {
		i.h.Fail("Private key cannot be used to sign certificates")
	}
}

func (i *issuer) prepareOwnCA(request source) {
	h, authority, key := i.h, source{i.OwncaPath, i.OwncaContent}, source{i.OwncaPrivatekeyPath, i.OwncaPrivatekeyContent}
	if !authority.given() {
		h.Fail("One of ownca_path and ownca_content must be specified for the ownca provider.")
	} else if !key.given() {
		h.Fail("One of ownca_privatekey_path and ownca_privatekey_content must be specified for the ownca provider.")
	}
	i.digest, i.keyIDs = i.OwncaDigest, i.OwncaCreateSubjectKeyIdentifier
	if i.setDates("ownca", i.OwncaNotBefore, i.OwncaNotAfter); !request.given() {
		h.Fail("csr_path or csr_content is required for ownca provider")
	}
	request.mustExist(h, "certificate signing request file")
	authority.mustExist(h, "CA certificate file")
	key.mustExist(h, "CA private key file")
	if i.authority = load(h, authority, certs.Load); !i.authority.Key.Type.Signs() {
		h.Fail("CA certificate's public key cannot be used to sign certificates")
	}
	i.key = loadKey(h, key, i.OwncaPrivatekeyPassphrase)
	if mustSign(h, i.key); !i.authority.Key.Equal(&i.key.Public) {
		h.Fail("The CA private key does not belong to the CA certificate")
	}
}

func (i *issuer) namesAuthority() bool {
	return i.authority != nil && i.OwncaCreateAuthorityKeyIdentifier
}

// extensions are the request's, with the identifiers of the two keys as the task wants them.
func (i *issuer) extensions() certs.Extensions {
	all := i.request.Extensions
	if i.keyIDs == "always_create" || i.keyIDs == "create_if_not_provided" && i.request.KeyID() == nil {
		subject := &i.key.Public
		if i.authority != nil {
			subject = i.request.Key
		}
		all = append(all.Without(certs.SubjectKeyID), certs.Extension{OID: certs.SubjectKeyID, Value: der.Encode(der.OctetString, subject.ID())})
	}
	if i.namesAuthority() {
		id := i.authority.KeyID()
		if id == nil {
			id = i.key.ID()
		}
		encoded, err := certs.EncodeAuthorityKeyID(id, nil, nil)
		check(i.h, err)
		all = append(all.Without(certs.AuthorityKeyID), certs.Extension{OID: certs.AuthorityKeyID, Value: encoded})
	}
	return all
}

// accepts reports whether content is a certificate as the task asks for.
func (i *issuer) accepts(content []byte) bool {
	have, err := certs.Load(content)
	if unsure(err) {
		check(i.h, err)
	} else if err != nil {
		return false
	}
	if i.authority != nil && i.source().given() && !have.Key.Equal(&i.loadKey(i.h).Public) {
		return false
	}
	ok := have.Key.Equal(i.draft.Key) && have.Key.Equal(i.request.Key) && have.Subject.Equal(i.draft.Subject) && i.hasExtensions(have) &&
		(i.IgnoreTimestamps || have.NotBefore.Equal(i.draft.NotBefore) && have.NotAfter.Equal(i.draft.NotAfter)) &&
		(i.authority == nil || have.Issuer.Equal(i.draft.Issuer)) &&
		(!i.requested || signedBy(i.h, i.request, i.request.Key)) && signedBy(i.h, &have.Request, &i.key.Public)
	if ok && !i.h.Check {
		i.draft = have
	}
	return ok
}

// hasExtensions does not ask whether an identifier that the task governs is critical.
func (i *issuer) hasExtensions(have *certs.Certificate) bool {
	there, wanted := have.Extensions, i.draft.Extensions
	for oid, governed := range map[string]bool{certs.SubjectKeyID: i.keyIDs != "never_create", certs.AuthorityKeyID: i.namesAuthority()} {
		if governed {
			if !bytes.Equal(there.Find(oid).Value, wanted.Find(oid).Value) {
				return false
			}
			there, wanted = there.Without(oid), wanted.Without(oid)
		}
	}
	return there.Equal(wanted)
}

func (i *issuer) create() []byte {
	if i.draft.NotBefore.Year() < 1950 {
		i.h.Fail("The not valid before date must be on or after 1950 January 1).")
	} else if i.draft.NotAfter.Before(i.draft.NotBefore) {
		i.h.Fail("The not valid after date must be after the not valid before date.")
	}
	content, err := i.draft.Sign(i.h, i.key, i.digest)
	check(i.h, err)
	return content
}

// report takes nil for now if the old certificate stays.
func (i *issuer) report(result *value.Dict, old, now []byte, withContent bool) *value.Dict {
	if withContent {
		module.Add(result, "certificate", textOrNone(latest(old, now)))
	}
	if i.authority != nil {
		module.Add(result, "ca_cert", i.OwncaPath.Any(), "ca_privatekey", i.OwncaPrivatekeyPath.Any())
	}
	return module.Add(result, "privatekey", i.PrivatekeyPath.Any(), "csr", i.CSRPath.Any(),
		"notBefore", certs.FormatTime(i.draft.NotBefore), "notAfter", certs.FormatTime(i.draft.NotAfter), "serial_number", value.FromBig(i.draft.Serial),
		"diff", diffOf(old, now, "can_parse_certificate", func(content []byte) (*value.Dict, error) {
			certificate, err := certs.Load(content)
			if err != nil {
				return nil, err
			}
			return brief.Certificate(certificate)
		}))
}
