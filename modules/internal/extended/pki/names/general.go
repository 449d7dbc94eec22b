package names

import (
	"encoding/asn1"
	"encoding/hex"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"playc/modules/internal/extended/pki/der"
)

// The tags of a GeneralName.
const (
	tagOther     = der.Wrapped
	tagEmail     = der.Context | 1
	tagDNS       = der.Context | 2
	tagDirectory = der.Wrapped | 4
	TagURI       = der.Context | 6
	tagIP        = der.Context | 7
	tagRID       = der.Context | 8
)

var errKind = errors.New("no such kind of name")

// General encodes names such as DNS:example.com. An error calls them by what.
func General(texts []string, what string) ([][]byte, error) {
	var all [][]byte
	for _, text := range texts {
		kind, rest, found := strings.Cut(text, ":")
		encoded, err := encodeGeneral(kind, rest)
		switch {
		case !found:
			return nil, fmt.Errorf(`Cannot parse %s "%s" (forgot "DNS:" prefix?)`, what, text)
		case errors.Is(err, errKind):
			return nil, fmt.Errorf(`Cannot parse %s "%s" (potentially unsupported by cryptography backend)`, what, text)
		case err != nil:
			return nil, fmt.Errorf(`Cannot parse %s "%s": %w`, what, text, err)
		}
		all = append(all, encoded)
	}
	return all, nil
}

func encodeGeneral(kind, text string) ([]byte, error) {
	ascii := func(tag der.Tag, spell func(string) (string, error)) ([]byte, error) {
		spelt, err := spell(text)
		if err == nil && !isASCII(spelt) {
			err = errors.New("only its domain may have characters outside ASCII")
		}
		return der.Encode(tag, []byte(spelt)), err
	}
	switch kind {
	case "DNS":
		return ascii(tagDNS, IDNA.domain)
	case "email":
		if text == "" || strings.ContainsAny(text, ` <>(),;:"[]\`) || strings.Count(text, "@") > 1 || strings.HasSuffix(text, "@") {
			return nil, Doubt("Invalid rfc822name value")
		}
		return ascii(tagEmail, IDNA.email)
	case "URI":
		return ascii(TagURI, IDNA.uri)
	case "IP":
		address, err := parseIP(text)
		return der.Encode(tagIP, address), err
	case "RID":
		if oid := der.OID(text); oid != nil {
			return der.Retag(tagRID, oid), nil
		}
		return nil, errors.New("it is not a dotted OID")
	case "otherName":
		return encodeOther(text)
	case "dirName":
		attributes, err := parseDirectory(text)
		if err != nil {
			return nil, err
		}
		name, err := Distinguished(attributes)
		return der.Encode(tagDirectory, name), err
	}
	return nil, errKind
}

// parseIP gives an address, or a network followed by its mask.
func parseIP(text string) ([]byte, error) {
	host, suffix, isNetwork := strings.Cut(text, "/")
	address, err := netip.ParseAddr(host)
	if !isNetwork {
		if err != nil {
			return nil, fmt.Errorf("'%s' does not appear to be an IPv4 or IPv6 address", text)
		}
		return address.AsSlice(), nil
	}
	bits, notNumber := strconv.Atoi(suffix)
	if mask, err := netip.ParseAddr(suffix); err == nil && mask.Is4() && address.Is4() {
		if ones, size := net.IPMask(mask.AsSlice()).Size(); size > 0 {
			bits, notNumber = ones, nil
		}
	}
	network := netip.PrefixFrom(address, bits)
	if notNumber != nil || !network.IsValid() {
		return nil, Doubt(fmt.Sprintf("'%s' does not appear to be an IPv4 or IPv6 network", text))
	} else if network != network.Masked() {
		return nil, fmt.Errorf("%s has host bits set", network)
	}
	return slices.Concat(address.AsSlice(), net.CIDRMask(bits, address.BitLen())), nil
}

func encodeOther(text string) ([]byte, error) {
	dotted, spec, found := strings.Cut(text, ";")
	oid := der.OID(dotted)
	if !found || oid == nil {
		return nil, errors.New(`it must be in the format "otherName:<OID>;<ASN.1 OpenSSL Encoded String>" or "otherName:<OID>;<hex string>"`)
	}
	var content []byte
	for pair := range strings.SplitSeq(spec, ":") {
		b, err := strconv.ParseUint(pair, 16, 8)
		if err != nil || len(pair) > 2 {
			if content, err = encodeUTF8(spec); err != nil {
				return nil, err
			}
			break
		}
		content = append(content, byte(b))
	}
	if der.Parse(content).Err() != nil {
		return nil, errors.New("OtherName value must be valid DER")
	}
	return der.Encode(tagOther, oid, der.Encode(der.Wrapped, content)), nil
}

// encodeUTF8 reads OpenSSL's notation UTF8:text, which may follow a tag such as EXPLICIT:3A and a comma.
func encodeUTF8(spec string) ([]byte, error) {
	modifier, text, found := strings.Cut(spec, "UTF8:")
	if found && modifier == "" {
		return der.Encode(der.UTF8String, []byte(text)), nil
	}
	how, tag, _ := strings.Cut(modifier, ":")
	digits := strings.TrimRight(tag, "UACP,")
	number, err := strconv.ParseUint(digits, 10, 31)
	class, known := map[string]int{
		"U,": asn1.ClassUniversal, "A,": asn1.ClassApplication, "P,": asn1.ClassPrivate, "C,": asn1.ClassContextSpecific, ",": asn1.ClassContextSpecific,
	}[tag[len(digits):]]
	if !found || err != nil || !known || how != "EXPLICIT" && how != "IMPLICIT" {
		return nil, errors.New("The ASN.1 serialized string must be in the format [modifier,]UTF8:value, only UTF8 types are supported")
	}
	element := asn1.RawValue{Class: class, Tag: int(number), Bytes: []byte(text)}
	if how == "EXPLICIT" && class != asn1.ClassUniversal {
		element.IsCompound, element.Bytes = true, der.Encode(der.UTF8String, element.Bytes)
	}
	return asn1.Marshal(element)
}

// Format gives a GeneralName as a task would write it.
func (s Spelling) Format(n der.Node) string {
	spelt := func(spell func(string) (string, error)) string {
		text, err := spell(string(n.Body))
		if err != nil || !isASCII(string(n.Body)) {
			n.Reject("the name " + strconv.Quote(string(n.Body)))
		}
		return text
	}
	switch n.Tag() {
	case tagDNS:
		return "DNS:" + spelt(s.domain)
	case tagEmail:
		return "email:" + spelt(s.email)
	case TagURI:
		return "URI:" + spelt(s.uri)
	case tagIP:
		return "IP:" + formatIP(n)
	case tagRID:
		return "RID:" + n.As(der.ObjectID).OID()
	case tagDirectory:
		return "dirName:" + formatDirectory(Read(n.Inner()))
	case tagOther:
		fields := n.As(der.Sequence).Fields(2, 2)
		return "otherName:" + fields[0].OID() + ";" + Hex(fields[1].Bytes(der.Wrapped))
	}
	n.Reject("X.400 addresses and EDI party names")
	return ""
}

func formatIP(n der.Node) string {
	if address, ok := netip.AddrFromSlice(n.Body); ok {
		return address.String()
	}
	half := len(n.Body) / 2
	address, ok := netip.AddrFromSlice(n.Body[:half])
	ones, size := net.IPMask(n.Body[half:]).Size()
	n.Expect(ok && size == 8*half)
	return netip.PrefixFrom(address, ones).String()
}

// Hex writes bytes with colons between them.
func Hex(data []byte) string {
	text := make([]byte, 0, 3*len(data))
	for i := range data {
		text = hex.AppendEncode(append(text, ':'), data[i:i+1])
	}
	return string(text[min(1, len(text)):])
}
