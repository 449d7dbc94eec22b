package pystr

import (
	"errors"
	"fmt"
	"slices"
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
	if canonical(codec) == "utf8sig" {
		return byteOrderMark + text, nil
	}
	return recode(text, codec, func(e encoding.Encoding) (string, error) {
		if !utf8.ValidString(text) {
			return "", errors.New("it holds bytes that are not UTF-8")
		}
		return e.NewEncoder().String(text)
	})
}

// Decode is bytes.decode, for the codecs of Encode. Bytes that are not valid are kept in UTF-8, and an error elsewhere.
func Decode(data, codec string) (string, error) {
	if canonical(codec) == "unicodeescape" {
		latin, err := Decode(data, "latin1")
		if err != nil {
			return "", err
		}
		return Unescape(latin)
	}
	if canonical(codec) == "utf8sig" {
		return strings.TrimPrefix(data, byteOrderMark), nil
	}
	return recode(data, codec, func(e encoding.Encoding) (string, error) {
		text, err := e.NewDecoder().String(data)
		if strings.ContainsRune(text, utf8.RuneError) && !spells(data, text, canonical(codec)) {
			return "", errors.New("some of its bytes stand for no character")
		}
		return text, err
	})
}

const byteOrderMark = "\uFEFF"

// spells reports whether data encodes text, in either byte order. It tells a U+FFFD that was
// in the data from one that the decoder put in place of bytes that it could not read.
func spells(data, text, codec string) bool {
	return slices.ContainsFunc([]string{codec, codec + "le", codec + "be"}, func(name string) bool {
		again, err := Encode(text, name)
		marked, _ := Encode(byteOrderMark+text, name)
		return err == nil && (data == again || data == marked)
	})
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
