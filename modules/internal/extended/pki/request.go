package pki

import (
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"

	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/internal/extended/pki/certs"
	"playc/modules/internal/extended/pki/der"
	"playc/modules/internal/extended/pki/keys"
	"playc/modules/internal/extended/pki/names"
	"playc/modules/module"
)

type subjectWish struct {
	Subject                *value.Dict   `doc:"The subject's attributes, each with a text or a list of texts."`
	SubjectOrdered         []*value.Dict `doc:"The same, one to an item, where their order matters."`
	CountryName            string        `aliases:"C countryName" doc:"The subject's country, in two letters."`
	StateOrProvinceName    string        `aliases:"ST stateOrProvinceName" doc:"The subject's state or province."`
	LocalityName           string        `aliases:"L localityName" doc:"The subject's town."`
	OrganizationName       string        `aliases:"O organizationName" doc:"The subject's organization."`
	OrganizationalUnitName string        `aliases:"OU organizationalUnitName" doc:"The subject's part of that organization."`
	CommonName             string        `aliases:"CN commonName" doc:"The subject's name."`
	EmailAddress           string        `aliases:"E emailAddress" doc:"The subject's mail address."`
}

type requestWish struct {
	signingKey
	library
	subjectWish
	Digest                     string                    `default:"sha256" doc:"The digest for the signature."`
	Version                    int                       `default:"1" choices:"1" is:"inert" doc:"The version of the format."`
	SubjectAltName             []string                  `aliases:"subjectAltName" doc:"Further names, each after DNS:, IP:, email:, URI:, RID:, dirName: or otherName:."`
	SubjectAltNameCritical     bool                      `default:"false" aliases:"subjectAltName_critical" doc:"Mark those names as critical."`
	UseCommonNameForSAN        bool                      `default:"true" aliases:"useCommonNameForSAN" doc:"Without further names, give the common name as a DNS name."`
	KeyUsage                   []string                  `aliases:"keyUsage" doc:"What the key may do, such as digitalSignature."`
	KeyUsageCritical           bool                      `default:"false" aliases:"keyUsage_critical" doc:"Mark the key usage as critical."`
	ExtendedKeyUsage           []string                  `aliases:"extKeyUsage extendedKeyUsage" doc:"What the certificate is for, such as serverAuth."`
	ExtendedKeyUsageCritical   bool                      `default:"false" aliases:"extKeyUsage_critical extendedKeyUsage_critical" doc:"Mark the extended key usage as critical."`
	BasicConstraints           []string                  `aliases:"basicConstraints" doc:"CA:TRUE or CA:FALSE, and pathlen:N."`
	BasicConstraintsCritical   bool                      `default:"false" aliases:"basicConstraints_critical" doc:"Mark the basic constraints as critical."`
	OCSPMustStaple             bool                      `default:"false" aliases:"ocspMustStaple" doc:"Demand a stapled OCSP response."`
	OCSPMustStapleCritical     bool                      `default:"false" aliases:"ocspMustStaple_critical" doc:"Mark that demand as critical."`
	NameConstraintsPermitted   []string                  `doc:"The names that an authority may certify."`
	NameConstraintsExcluded    []string                  `doc:"The names that it may not."`
	NameConstraintsCritical    bool                      `default:"false" doc:"Mark the name constraints as critical."`
	CreateSubjectKeyIdentifier bool                      `default:"false" doc:"Derive the key's identifier from the key."`
	SubjectKeyIdentifier       argspec.Opt[string]       `doc:"The key's identifier, in hexadecimal."`
	AuthorityKeyIdentifier     argspec.Opt[string]       `doc:"The identifier of the authority's key, in hexadecimal."`
	AuthorityCertIssuer        []string                  `doc:"The names of the issuer of the authority's certificate."`
	AuthorityCertSerialNumber  value.Value               `type:"int" doc:"The serial number of that certificate."`
	CRLDistributionPoints      []certs.DistributionPoint `doc:"Where revocation lists are published."`
}

type requestArgs struct {
	file
	requestWish
}

type requestPipeArgs struct {
	requestWish
	Content argspec.Opt[string] `doc:"The present request."`
}

const requestFields = "privatekey subject subjectAltName keyUsage extendedKeyUsage basicConstraints ocspMustStaple:bool name_constraints_permitted name_constraints_excluded csr"

var (
	requestExclusive = [][]string{keyParams, {"subject", "subject_ordered"}}
	requestTogether  = [][]string{{"authority_cert_issuer", "authority_cert_serial_number"}}
)

var requestSpec = module.Spec{
	Name: "community.crypto.openssl_csr", Doc: "Keeps a certificate signing request in a file.",
	Files: true, Check: true, Diff: true, TestedAgainst: testedAgainst,
	Rules: argspec.Rules{
		MutuallyExclusive: requestExclusive, RequiredTogether: requestTogether,
		RequiredIf: []argspec.Requirement{{Param: "state", Value: "present", Needs: keyParams, Any: true}},
	},
	Result: record("openssl_csr", requestFields+fileFields), Main: module.Func[requestArgs](runRequest),
}

var requestPipeSpec = module.Spec{
	Name: "community.crypto.openssl_csr_pipe", Doc: "Returns a certificate signing request: the one given, if it will do.",
	Check: true, Diff: true, TestedAgainst: testedAgainst,
	Rules:  argspec.Rules{MutuallyExclusive: requestExclusive, RequiredTogether: requestTogether, RequiredOneOf: [][]string{keyParams}},
	Result: record("openssl_csr_pipe", requestFields), Main: module.Func[requestPipeArgs](runRequestPipe),
}

func runRequest(h *module.Handle, a *requestArgs) *value.Dict {
	needFolder(h, a.Path, "")
	r, result, old := newRequester(h, &a.requestWish), a.start(), readIfThere(h, a.Path)
	if a.absent() {
		a.remove(h, result)
		return r.report(result, nil, nil, a.ReturnContent)
	}
	now := a.settle(h, result, a.Force || !r.accepts(old), h.Attributes(), writePublic, r.create)
	return r.report(result, old, now, a.ReturnContent)
}

func runRequestPipe(h *module.Handle, a *requestPipeArgs) *value.Dict {
	r, old := newRequester(h, &a.requestWish), piped(a.Content)
	var now []byte
	if !r.accepts(old) {
		now = r.create()
	}
	return r.report(module.Fields("changed", now != nil), old, now, true)
}

// piped is the content that a task gives in place of a file's, or nil.
func piped(content argspec.Opt[string]) []byte {
	if content.Given {
		return append([]byte{}, content.V...)
	}
	return nil
}

// requester compares and makes requests for one task. It loads the key only when it must: in check mode that may be yet to come.
type requester struct {
	*requestWish
	h                     *module.Handle
	attributes            []names.Attribute
	keyID, authorityKeyID []byte
	points                []byte
	key                   *keys.Private
	accepted              bool // the old request
}

func newRequester(h *module.Handle, w *requestWish) *requester {
	if w.CreateSubjectKeyIdentifier && w.SubjectKeyIdentifier.Given {
		h.Fail("subject_key_identifier cannot be specified if create_subject_key_identifier is true")
	}
	r := &requester{requestWish: w, h: h, attributes: w.list(h)}
	named := slices.IndexFunc(r.attributes, func(a names.Attribute) bool { return a.Type == "CN" || a.Type == "commonName" })
	if len(w.SubjectAltName) == 0 && w.UseCommonNameForSAN && named >= 0 {
		w.SubjectAltName = []string{"DNS:" + r.attributes[named].Value}
	}
	r.keyID = parseIdentifier(h, w.SubjectKeyIdentifier, "subject_key_identifier")
	r.authorityKeyID = parseIdentifier(h, w.AuthorityKeyIdentifier, "authority_key_identifier")
	var err error
	r.points, err = certs.EncodeDistributionPoints(w.CRLDistributionPoints)
	check(h, err)
	return r
}

func parseIdentifier(h *module.Handle, text argspec.Opt[string], parameter string) []byte {
	if !text.Given {
		return nil
	}
	id, err := hex.AppendDecode([]byte{}, []byte(strings.ReplaceAll(text.V, ":", "")))
	if err != nil {
		h.Failf("Cannot parse %s: it must be pairs of hexadecimal digits", parameter)
	}
	return id
}

// list gives the subject's attributes, under the names that the task uses.
func (w *subjectWish) list(h *module.Handle) []names.Attribute {
	all := slices.DeleteFunc([]names.Attribute{
		{Type: "C", Value: w.CountryName}, {Type: "ST", Value: w.StateOrProvinceName}, {Type: "L", Value: w.LocalityName},
		{Type: "O", Value: w.OrganizationName}, {Type: "OU", Value: w.OrganizationalUnitName}, {Type: "CN", Value: w.CommonName},
		{Type: "emailAddress", Value: w.EmailAddress},
	}, func(a names.Attribute) bool { return a.Value == "" })
	add := func(entry *value.Dict, parameter, context string) {
		for kind, given := range entry.All() {
			items, what, empty := []value.Value{given}, "Value", "an empty string"
			if list, ok := given.(*value.List); ok {
				items, what, empty = list.Items(), "Values", "empty strings"
			}
			for _, item := range items {
				if text, ok := item.(value.Str); !ok {
					h.Failf("%sValue for %s in %s must be either a string or a list of strings", context, kind, parameter)
				} else if text.Text == "" {
					h.Failf("%s%s for %s in %s must not be %s", context, what, kind, parameter, empty)
				}
				all = append(all, names.Attribute{Type: kind, Value: value.Text(item)})
			}
		}
	}
	if add(w.Subject, "subject", ""); len(w.SubjectOrdered) > 0 && len(all) > 0 {
		h.Fail("subject_ordered cannot be combined with any other subject field")
	}
	for i, entry := range w.SubjectOrdered {
		if entry.Len() != 1 {
			h.Failf("Entry #%d in subject_ordered must be a dictionary with exactly one key-value pair", i+1)
		}
		add(entry, "subject_ordered", fmt.Sprintf("Error while processing entry #%d in subject_ordered: ", i+1))
	}
	return all
}

func (r *requester) signer() *keys.Private {
	if r.key == nil {
		r.key = r.loadKey(r.h)
		mustSign(r.h, r.key)
	}
	return r.key
}

// extensions lists the kinds that any task can ask for, and those that this one does.
func (r *requester) extensions() (oids []string, wanted certs.Extensions) {
	add := func(oid string, asked, critical bool, encode func() ([]byte, error)) {
		if oids = append(oids, oid); asked {
			encoded, err := encode()
			check(r.h, err)
			wanted = append(wanted, certs.Extension{OID: oid, Critical: critical, Value: encoded})
		}
	}
	list := func(oid string, texts []string, critical bool, encode func([]string) ([]byte, error)) {
		add(oid, len(texts) > 0, critical, func() ([]byte, error) { return encode(texts) })
	}
	list(certs.SubjectAltName, r.SubjectAltName, r.SubjectAltNameCritical, certs.EncodeAltNames)
	list(certs.KeyUsage, r.KeyUsage, r.KeyUsageCritical, certs.EncodeKeyUsage)
	list(certs.ExtendedKeyUsage, r.ExtendedKeyUsage, r.ExtendedKeyUsageCritical, certs.EncodeExtendedKeyUsage)
	list(certs.BasicConstraints, r.BasicConstraints, r.BasicConstraintsCritical, certs.EncodeBasicConstraints)
	add(certs.TLSFeature, r.OCSPMustStaple, r.OCSPMustStapleCritical, func() ([]byte, error) { return certs.EncodeMustStaple(), nil })
	add(certs.NameConstraints, len(r.NameConstraintsPermitted)+len(r.NameConstraintsExcluded) > 0, r.NameConstraintsCritical, func() ([]byte, error) {
		return certs.EncodeNameConstraints(r.NameConstraintsPermitted, r.NameConstraintsExcluded)
	})
	if r.CreateSubjectKeyIdentifier {
		r.keyID = r.signer().ID()
	}
	add(certs.SubjectKeyID, r.keyID != nil, false, func() ([]byte, error) { return der.Encode(der.OctetString, r.keyID), nil })
	serial, numbered := value.AsBig(r.AuthorityCertSerialNumber)
	add(certs.AuthorityKeyID, r.authorityKeyID != nil || r.AuthorityCertIssuer != nil || numbered, false, func() ([]byte, error) {
		return certs.EncodeAuthorityKeyID(r.authorityKeyID, r.AuthorityCertIssuer, serial)
	})
	add(certs.DistributionPoints, len(r.CRLDistributionPoints) > 0, false, func() ([]byte, error) { return r.points, nil })
	return oids, wanted
}

// accepts reports whether content is a request as the task asks for. Extensions of other kinds play no part.
func (r *requester) accepts(content []byte) bool {
	have, err := certs.LoadRequest(content)
	if unsure(err) {
		check(r.h, err)
	} else if err != nil {
		return false
	}
	if key := r.signer(); !r.isSubject(have.Subject.Attributes()) || !have.Key.Equal(&key.Public) {
		return false
	}
	oids, wanted := r.extensions()
	differs := func(oid string) bool { return !have.Extensions.Find(oid).Satisfies(wanted.Find(oid)) }
	r.accepted = !slices.ContainsFunc(oids, differs) && signedBy(r.h, have, have.Key)
	return r.accepted
}

func signedBy(h *module.Handle, signed *certs.Request, key *keys.Public) bool {
	valid, err := signed.SignedBy(h, key)
	check(h, err)
	return valid
}

func (r *requester) isSubject(have []names.Attribute) bool {
	var wanted []names.Attribute
	for _, attribute := range r.attributes {
		dotted, err := attribute.Dotted()
		check(r.h, err)
		wanted = append(wanted, dotted)
	}
	if len(r.SubjectOrdered) > 0 {
		return slices.Equal(have, wanted)
	}
	set := func(attributes []names.Attribute) map[names.Attribute]bool {
		members := map[names.Attribute]bool{}
		for _, attribute := range attributes {
			members[attribute] = true
		}
		return members
	}
	return maps.Equal(set(have), set(wanted))
}

func (r *requester) create() []byte {
	key := r.signer()
	subject, err := names.Distinguished(r.attributes)
	check(r.h, err)
	_, extensions := r.extensions()
	if !key.Type.TakesDigest(r.Digest) {
		r.h.Failf(`Unsupported digest "%s"`, r.Digest)
	}
	content, err := (&certs.Request{Subject: subject, Extensions: extensions}).Sign(r.h, key, r.Digest)
	check(r.h, err)
	return content
}

// report takes nil for now if the old request stays.
func (r *requester) report(result *value.Dict, old, now []byte, withContent bool) *value.Dict {
	subject := value.NewList()
	for _, attribute := range r.attributes {
		subject.Append(value.Strings([]string{attribute.Type, attribute.Value}))
	}
	if withContent {
		module.Add(result, "csr", textOrNone(latest(old, now)))
	}
	return module.Add(result, "privatekey", r.PrivatekeyPath.Any(), "subject", subject, "subjectAltName", listOrNone(r.SubjectAltName),
		"keyUsage", listOrNone(r.KeyUsage), "extendedKeyUsage", listOrNone(r.ExtendedKeyUsage), "basicConstraints", listOrNone(r.BasicConstraints),
		"ocspMustStaple", r.OCSPMustStaple, "name_constraints_permitted", r.NameConstraintsPermitted, "name_constraints_excluded", r.NameConstraintsExcluded,
		"diff", diffOf(old, now, "can_parse_csr", func(content []byte) (*value.Dict, error) { return describeRequest(r.h, content, brief, r.accepted) }))
}
