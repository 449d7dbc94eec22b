package certs

import (
	"bytes"
	"encoding/asn1"
	"slices"

	"playc/modules/internal/extended/pki/der"
)

// The extensions that modules make or describe.
const (
	SubjectKeyID       = "2.5.29.14"
	KeyUsage           = "2.5.29.15"
	SubjectAltName     = "2.5.29.17"
	BasicConstraints   = "2.5.29.19"
	NameConstraints    = "2.5.29.30"
	DistributionPoints = "2.5.29.31"
	AuthorityKeyID     = "2.5.29.35"
	ExtendedKeyUsage   = "2.5.29.37"
	TLSFeature         = "1.3.6.1.5.5.7.1.24"
	authorityAccess    = "1.3.6.1.5.5.7.1.1"
)

// Extension is one extension. The zero Extension is an absent one.
type Extension struct {
	OID      string
	Critical bool
	Value    []byte
}

// Extensions are those of one request or certificate. No OID is there twice.
type Extensions []Extension

// Find returns the extension with an OID, or the zero Extension.
func (all Extensions) Find(oid string) Extension {
	if i := slices.IndexFunc(all, func(e Extension) bool { return e.OID == oid }); i >= 0 {
		return all[i]
	}
	return Extension{}
}

// Without returns all but one.
func (all Extensions) Without(oid string) Extensions {
	return slices.DeleteFunc(slices.Clone(all), func(e Extension) bool { return e.OID == oid })
}

// Equal reports whether both have the same extensions, in any order.
func (all Extensions) Equal(others Extensions) bool {
	return len(all) == len(others) && !slices.ContainsFunc(all, func(e Extension) bool { return !e.Equal(others.Find(e.OID)) })
}

// Equal overlooks the kinds of string, which the reference does not always keep when it copies an extension.
func (e Extension) Equal(other Extension) bool {
	if e.OID != other.OID || e.Critical != other.Critical {
		return false
	}
	ours, theirs := der.Parse(e.Value), der.Parse(other.Value)
	return bytes.Equal(e.Value, other.Value) || bytes.Equal(ours.Canonical(), theirs.Canonical()) && ours.Err() == nil && theirs.Err() == nil
}

// Satisfies reports whether an extension of a request is what a task asks for. Lists of names and usages may be in any order.
func (e Extension) Satisfies(wanted Extension) bool {
	if e.OID != wanted.OID {
		return false
	}
	switch e.OID {
	case SubjectAltName, ExtendedKeyUsage, NameConstraints:
		return e.Critical == wanted.Critical && slices.Equal(e.members(), wanted.members())
	case TLSFeature:
		return e.Critical == wanted.Critical && mustStaple(der.Parse(e.Value))
	case DistributionPoints:
		e.Critical = wanted.Critical
	}
	return e.Equal(wanted)
}

// members is the set of things that an extension lists.
func (e Extension) members() []string {
	var set []string
	for _, item := range der.Parse(e.Value).Items(der.Sequence) {
		if e.OID != NameConstraints {
			set = append(set, string(item.Canonical()))
			continue
		}
		for _, subtree := range item.Items(item.Tag()) {
			set = append(set, string(append([]byte{item.Tag()}, subtree.Fields(1, 3)[0].Canonical()...)))
		}
	}
	slices.Sort(set)
	return slices.Compact(set)
}

func mustStaple(features der.Node) bool {
	return slices.ContainsFunc(features.Items(der.Sequence), func(n der.Node) bool { return bytes.Equal(n.Raw, der.Small(statusRequest)) })
}

func readExtensions(n der.Node) Extensions {
	const most = 1000 // finding one is a linear search
	var all Extensions
	for _, item := range n.Items(der.Sequence) {
		fields := n.Optional(item.Items(der.Sequence), der.ObjectID, der.Boolean, der.OctetString)
		e := Extension{fields[0].OID(), fields[1].True(), fields[2].Bytes(der.OctetString)}
		if len(all) == most || all.Find(e.OID).OID != "" {
			n.Reject("an extension that is there twice, or over 1000 of them")
			return nil
		}
		switch e.OID {
		case KeyUsage: // some authorities leave zeros at its end
			e.Value = encodeFlags(der.BitString, readFlags(fields[2].Inner()))
		case SubjectKeyID:
			fields[2].Inner().Bytes(der.OctetString)
		case SubjectAltName, BasicConstraints, NameConstraints, DistributionPoints, AuthorityKeyID, ExtendedKeyUsage, TLSFeature, authorityAccess:
			value := fields[2].Inner()
			value.Expect(value.Tag() == der.Sequence && value.Canonical() != nil)
		}
		if e.OID == BasicConstraints {
			readBasicConstraints(fields[2].Inner())
		}
		all = append(all, e)
	}
	return all
}

func (all Extensions) encode() []byte {
	var items [][]byte
	for _, e := range all {
		var critical []byte
		if e.Critical {
			critical = der.True()
		}
		items = append(items, der.Seq(der.OID(e.OID), critical, der.Encode(der.OctetString, e.Value)))
	}
	return der.Seq(items...)
}

// readFlags lists the bits that are set.
func readFlags(n der.Node) (flags []int) {
	var bits asn1.BitString
	_, err := asn1.Unmarshal(n.Raw, &bits)
	n.Expect(err == nil && bits.BitLength <= 16)
	for i := range min(bits.BitLength, 16) {
		if bits.At(i) == 1 {
			flags = append(flags, i)
		}
	}
	return flags
}

func encodeFlags(tag der.Tag, flags []int) []byte {
	if len(flags) == 0 {
		return der.Encode(tag, []byte{0})
	}
	last := slices.Max(flags)
	bits := make([]byte, last/8+1)
	for _, flag := range flags {
		bits[flag/8] |= 0x80 >> (flag % 8)
	}
	return der.Encode(tag, []byte{byte(7 - last%8)}, bits)
}
