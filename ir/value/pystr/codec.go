package pystr

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// Encode is str.encode, for ASCII, unicode_escape, the UTF encodings and those with one byte to a character.
func Encode(text, codec string) (string, error) {
	if canonical(codec) == "unicodeescape" {
		return escapeUnicode(text), nil
	}
	return recode(text, codec, func(e encoding.Encoding) (string, error) { return e.NewEncoder().String(text) })
}

// Decode is bytes.decode, for the codecs of Encode. In UTF-8 it keeps bytes that are not valid.
func Decode(data, codec string) (string, error) {
	if canonical(codec) == "unicodeescape" {
		latin, err := Decode(data, "latin1")
		if err != nil {
			return "", err
		}
		return Unescape(latin)
	}
	return recode(data, codec, func(e encoding.Encoding) (string, error) { return e.NewDecoder().String(data) })
}

func recode(text, codec string, convert func(encoding.Encoding) (string, error)) (string, error) {
	switch name := canonical(codec); name {
	case "utf8":
		return text, nil
	case "ascii", "usascii":
		if strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
			return "", fmt.Errorf("the text is not ASCII")
		}
		return text, nil
	default:
		found := findEncoding(name)
		if found == nil {
			return "", fmt.Errorf("unknown encoding: %s", codec)
		}
		converted, err := convert(found)
		if err != nil {
			return "", fmt.Errorf("the text does not fit the encoding %s: %w", codec, err)
		}
		return converted, nil
	}
}

// canonical gives Python's and Go's names for an encoding one spelling.
func canonical(name string) string {
	name = strings.NewReplacer("-", "", "_", "", " ", "").Replace(strings.ToLower(name))
	for _, prefix := range [...]string{"windowscodepage", "windows", "ibmcodepage"} {
		if number, found := strings.CutPrefix(name, prefix); found {
			return "cp" + number
		}
	}
	return name
}

func findEncoding(name string) encoding.Encoding {
	switch name {
	case "utf8sig":
		return unicode.UTF8BOM
	case "utf16":
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case "utf16le":
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case "utf16be":
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	case "utf32":
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)
	case "utf32le":
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	case "utf32be":
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	case "latin1", "latin", "l1":
		return charmap.ISO8859_1
	case "latin2":
		return charmap.ISO8859_2
	case "latin9":
		return charmap.ISO8859_15
	}
	for _, candidate := range charmap.All {
		if named, ok := candidate.(fmt.Stringer); ok && canonical(named.String()) == name {
			return candidate
		}
	}
	return nil
}
