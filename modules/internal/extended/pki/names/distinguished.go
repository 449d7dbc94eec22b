package names

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"playc/modules/internal/extended/pki/der"
)

// Attribute is one part of a distinguished name. Its Type is a name or a dotted OID.
type Attribute struct{ Type, Value string }

// Dotted gives the attribute in the form that Read does, for comparing.
func (a Attribute) Dotted() (Attribute, error) {
	oid, err := OID(a.Type)
	return Attribute{der.Parse(oid).OID(), a.Value}, err
}

func (a Attribute) encode() ([]byte, error) {
	oid, err := OID(a.Type)
	if err != nil {
		return nil, err
	}
	const printable = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789 '()+,-./:=?"
	tag, fits := der.UTF8String, utf8.ValidString(a.Value)
	switch Long(der.Parse(oid).OID()) {
	case "countryName", "jurisdictionCountryName":
		if len(a.Value) != 2 {
			return nil, fmt.Errorf("Attribute's length must be >= 2 and <= 2, but it was %d", len(a.Value))
		}
		fallthrough
	case "serialNumber", "dnQualifier":
		tag, fits = der.PrintableString, strings.Trim(a.Value, printable) == ""
	case "emailAddress", "domainComponent":
		tag, fits = der.IA5String, isASCII(a.Value)
	case "commonName":
		if a.Value == "" || len(a.Value) > 64 {
			return nil, Doubt(fmt.Sprintf("Attribute's length must be >= 1 and <= 64, but it was %d", len(a.Value)))
		}
	}
	if !fits {
		return nil, Doubt(fmt.Sprintf("The value %q has characters that %s cannot hold", a.Value, a.Type))
	}
	return der.Seq(oid, der.Encode(tag, []byte(a.Value))), nil
}

// Distinguished encodes a name with each attribute in a part of its own.
func Distinguished(attributes []Attribute) ([]byte, error) {
	var parts [][]byte
	for _, attribute := range attributes {
		encoded, err := attribute.encode()
		if err != nil {
			return nil, err
		}
		parts = append(parts, der.Encode(der.Set, encoded))
	}
	return der.Seq(parts...), nil
}

// Relative encodes, under a tag, one part that has all the attributes, each written as TYPE=value.
func Relative(tag der.Tag, texts []string) ([]byte, error) {
	var members [][]byte
	for _, text := range texts {
		kind, value, err := cutType(text)
		var encoded []byte
		if err == nil {
			encoded, err = Attribute{kind, value}.encode()
		}
		if err != nil {
			return nil, fmt.Errorf("Error while parsing relative distinguished name '%s': %w", text, err)
		}
		members = append(members, encoded)
	}
	return der.Sorted(tag, members), nil
}

// Read lists the attributes of a distinguished name, with dotted types.
func Read(n der.Node) []Attribute {
	var attributes []Attribute
	for _, part := range n.Items(der.Sequence) {
		for _, attribute := range part.Items(der.Set) {
			pair := attribute.Fields(2, 2)
			attributes = append(attributes, Attribute{pair[0].OID(), pair[1].Text()})
		}
	}
	return attributes
}

func cutType(text string) (kind, rest string, err error) {
	kind, rest, found := strings.Cut(text, "=")
	if kind = strings.Trim(kind, " "); !found || kind == "" || strings.ContainsAny(kind, " ,/-") {
		return "", "", fmt.Errorf(`cannot start part in "%s"`, text)
	}
	return kind, strings.TrimLeft(rest, " "), nil
}

// parseDirectory reads CN=a,O=b or /CN=a/O=b. Both list the parts from the last to the first.
func parseDirectory(text string) ([]Attribute, error) {
	rest, slashed := strings.CutPrefix(strings.TrimLeft(text, " \t\r\n"), "/")
	separator := byte(',')
	if slashed {
		separator = '/'
	}
	var attributes []Attribute
	for rest != "" {
		var attribute Attribute
		var err error
		if attribute.Type, rest, err = cutType(rest); err == nil {
			attribute.Value, rest, err = cutValue(rest, separator)
		}
		if err != nil {
			return nil, fmt.Errorf("Error while parsing distinguished name '%s': %w", text, err)
		}
		attributes = append(attributes, attribute)
	}
	slices.Reverse(attributes)
	return attributes, nil
}

// cutValue reads up to a separator and past it. A backslash escapes one character, or starts a byte in hexadecimal.
func cutValue(text string, separator byte) (value, rest string, err error) {
	if digits, ok := strings.CutPrefix(text, "#"); ok {
		decoded, err := hex.DecodeString(digits)
		return string(decoded), "", err
	}
	var decoded []byte
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case i == len(text)-1 && (c == separator || c == '\\'):
			return "", "", fmt.Errorf("unexpected end of string after %q", c)
		case c == separator:
			return string(decoded), text[i+1:], nil
		case c != '\\':
			decoded = append(decoded, c)
		case strings.IndexByte("0123456789abcdefABCDEF", text[i+1]) < 0:
			i++
			decoded = append(decoded, text[i])
		default:
			if decoded, err = hex.AppendDecode(decoded, []byte(text[i+1:min(i+3, len(text))])); err != nil {
				return "", "", err
			}
			i += 2
		}
	}
	return string(decoded), "", nil
}

func formatDirectory(attributes []Attribute) string {
	var parts []string
	for _, attribute := range slices.Backward(attributes) {
		part := []byte(short(attribute.Type) + "=")
		for i, c := range []byte(attribute.Value) {
			switch {
			case c == 0:
				part = append(part, `\00`...)
			case strings.IndexByte(`\,+<>;"`, c) >= 0, c == '#' && i == 0, c == ' ' && (i == 0 || i == len(attribute.Value)-1):
				part = append(part, '\\', c)
			default:
				part = append(part, c)
			}
		}
		parts = append(parts, string(part))
	}
	return strings.Join(parts, ",")
}
