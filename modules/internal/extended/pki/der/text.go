package der

import (
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// IsText reports whether the element is one of the kinds of string.
func (n Node) IsText() bool {
	switch n.Tag() {
	case UTF8String, NumericString, PrintableString, T61String, IA5String, VisibleString, UniversalString, BMPString:
		return true
	}
	return false
}

// Text reads a string of any kind.
func (n Node) Text() string {
	text, err := n.Body, error(nil)
	switch n.Tag() {
	case BMPString:
		text, err = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder().Bytes(text)
	case UniversalString:
		text, err = utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM).NewDecoder().Bytes(text)
	}
	if !n.IsText() || err != nil || !utf8.Valid(text) {
		n.Reject("a name that is not Unicode text")
	}
	return string(text)
}

// Canonical encodes an element anew with each string in UTF-8, so that those that mean the same are the same.
func (n Node) Canonical() []byte { return n.canonical(16) }

func (n Node) canonical(depth int) []byte {
	const longTag = 0x1f
	if n.IsText() {
		return Encode(UTF8String, []byte(n.Text()))
	} else if n.Tag()&Constructed == 0 || n.Tag()&longTag == longTag || depth == 0 {
		return n.Raw
	}
	var members [][]byte
	for _, member := range n.children() {
		members = append(members, member.canonical(depth-1))
	}
	if n.Tag() == Set {
		return Sorted(Set, members)
	}
	return Encode(n.Tag(), members...)
}
