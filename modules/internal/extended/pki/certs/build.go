package certs

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"playc/modules/argspec"
	"playc/modules/internal/extended/pki/der"
	"playc/modules/internal/extended/pki/names"
)

// The functions here make the values of extensions from the arguments of tasks.

// usages has the two names of each bit of a key usage.
var usages = [][2]string{
	{"Digital Signature", "digitalSignature"}, {"Non Repudiation", "nonRepudiation"}, {"Key Encipherment", "keyEncipherment"},
	{"Data Encipherment", "dataEncipherment"}, {"Key Agreement", "keyAgreement"}, {"Certificate Sign", "keyCertSign"},
	{"CRL Sign", "cRLSign"}, {"Encipher Only", "encipherOnly"}, {"Decipher Only", "decipherOnly"},
}

const (
	keyAgreement, encipherOnly = 4, 7
	statusRequest              = 5
)

// EncodeKeyUsage takes at least one usage.
func EncodeKeyUsage(texts []string) ([]byte, error) {
	var flags []int
	for _, text := range texts {
		flag := slices.IndexFunc(usages, func(usage [2]string) bool { return slices.Contains(usage[:], text) })
		if flag < 0 {
			return nil, fmt.Errorf(`Unknown key usage "%s"`, text)
		}
		flags = append(flags, flag)
	}
	if slices.Max(flags) >= encipherOnly && !slices.Contains(flags, keyAgreement) {
		return nil, errors.New("encipher_only and decipher_only can only be true when key_agreement is true")
	}
	return encodeFlags(der.BitString, flags), nil
}

// EncodeExtendedKeyUsage takes names and dotted OIDs.
func EncodeExtendedKeyUsage(texts []string) ([]byte, error) {
	var oids [][]byte
	for _, text := range texts {
		oid, err := names.OID(text)
		if err != nil {
			return nil, err
		}
		oids = append(oids, oid)
	}
	return der.Seq(oids...), nil
}

// EncodeAltNames takes names such as DNS:example.com.
func EncodeAltNames(texts []string) ([]byte, error) {
	general, err := names.General(texts, "Subject Alternative Name")
	return der.Seq(general...), err
}

// EncodeBasicConstraints takes CA:TRUE, CA:FALSE and pathlen:N.
func EncodeBasicConstraints(texts []string) ([]byte, error) {
	var authority, length []byte
	for _, text := range texts {
		switch kind, setting, _ := strings.Cut(text, ":"); {
		case text == "CA:TRUE":
			authority = der.True()
		case text == "CA:FALSE":
			authority = nil
		case kind == "CA":
			return nil, fmt.Errorf(`Unknown basic constraint value "%s" for CA`, setting)
		case kind == "pathlen":
			n, err := strconv.Atoi(strings.TrimSpace(setting))
			if err != nil || n < 0 {
				return nil, fmt.Errorf(`Cannot parse path length constraint "%s" (it must be a non-negative integer)`, setting)
			}
			length = der.Small(n)
		default:
			return nil, fmt.Errorf(`Unknown basic constraint "%s"`, text)
		}
	}
	if authority == nil && length != nil {
		return nil, errors.New("path_length must be None when ca is False")
	}
	return der.Seq(authority, length), nil
}

// EncodeMustStaple asks for the TLS feature status_request.
func EncodeMustStaple() []byte { return der.Seq(der.Small(statusRequest)) }

// EncodeNameConstraints takes networks where other lists take addresses.
func EncodeNameConstraints(permitted, excluded []string) ([]byte, error) {
	var lists [][]byte
	for i, texts := range [...][]string{permitted, excluded} {
		subtrees, err := names.General(texts, "name constraints "+[...]string{"permitted", "excluded"}[i])
		if err != nil {
			return nil, err
		}
		for j, text := range texts {
			if strings.HasPrefix(text, "IP:") && !strings.Contains(text, "/") {
				return nil, errors.New("Error while parsing name constraint: IPAddress name constraints must be an IPv4Network or IPv6Network object")
			}
			subtrees[j] = der.Seq(subtrees[j])
		}
		if len(subtrees) > 0 {
			lists = append(lists, der.Encode(der.Wrapped|byte(i), subtrees...))
		}
	}
	return der.Seq(lists...), nil
}

// EncodeAuthorityKeyID leaves out what is nil.
func EncodeAuthorityKeyID(id []byte, issuers []string, serial *big.Int) ([]byte, error) {
	var fields [][]byte
	if id != nil {
		fields = append(fields, der.Encode(der.Context, id))
	}
	general, err := names.General(issuers, "authority cert issuer")
	if (issuers == nil) != (serial == nil) {
		err = errors.New("authority_cert_issuer and authority_cert_serial_number must both be present or both None")
	} else if serial != nil {
		fields = append(fields, der.Encode(der.Wrapped|1, general...), der.Retag(der.Context|2, der.Int(serial)))
	}
	return der.Seq(fields...), err
}

// DistributionPoint is a place to get revocation lists.
type DistributionPoint struct {
	FullName     []string `doc:"The names under which the list is found."`
	RelativeName []string `doc:"Its name below the issuer's, as TYPE=value."`
	CRLIssuer    []string `doc:"The names of the list's issuer."`
	Reasons      []string `choices:"key_compromise|ca_compromise|affiliation_changed|superseded|cessation_of_operation|certificate_hold|privilege_withdrawn|aa_compromise" doc:"The reasons for revocation that the list covers."`
}

var reasons = []string{
	"unused", "key_compromise", "ca_compromise", "affiliation_changed", "superseded",
	"cessation_of_operation", "certificate_hold", "privilege_withdrawn", "aa_compromise",
}

// EncodeDistributionPoints takes points that passed validation.
func EncodeDistributionPoints(points []DistributionPoint) ([]byte, error) {
	var all [][]byte
	for i, point := range points {
		encoded, err := point.encode()
		if err != nil {
			return nil, fmt.Errorf("Error while parsing CRL distribution point #%d: %w", i, err)
		}
		all = append(all, encoded)
	}
	return der.Seq(all...), nil
}

func (p DistributionPoint) encode() ([]byte, error) {
	for i, list := range [...][]string{p.FullName, p.RelativeName, p.CRLIssuer} {
		if list != nil && len(list) == 0 {
			return nil, errors.New([...]string{"full_name", "relative_name", "crl_issuer"}[i] + " must not be empty")
		}
	}
	full, fullErr := names.General(p.FullName, "full name")
	relative, relativeErr := names.Relative(der.Wrapped|1, p.RelativeName)
	issuers, issuerErr := names.General(p.CRLIssuer, "CRL issuer")
	var fields [][]byte
	if p.FullName != nil {
		fields = append(fields, der.Encode(der.Wrapped, der.Encode(der.Wrapped, full...)))
	} else if p.RelativeName != nil {
		fields = append(fields, der.Encode(der.Wrapped, relative))
	}
	if p.Reasons != nil {
		var flags []int
		for _, reason := range p.Reasons {
			flags = append(flags, slices.Index(reasons, reason))
		}
		fields = append(fields, encodeFlags(der.Context|1, flags))
	}
	if p.CRLIssuer != nil {
		fields = append(fields, der.Encode(der.Wrapped|2, issuers...))
	}
	return der.Seq(fields...), cmp.Or(fullErr, relativeErr, issuerErr)
}

// Rules implements what argspec.Of looks for.
func (DistributionPoint) Rules() argspec.Rules {
	return argspec.Rules{
		MutuallyExclusive: [][]string{{"full_name", "relative_name"}},
		RequiredOneOf:     [][]string{{"full_name", "relative_name", "crl_issuer"}},
	}
}
