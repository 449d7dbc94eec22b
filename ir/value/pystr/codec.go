package pystr

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// ErrUnknownEncoding is for a name that stands for no encoding that playc has.
var ErrUnknownEncoding = errors.New("unknown encoding")

// Encode is str.encode, for unicode_escape and the encodings that IANA lists.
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
		signs := signsOf(codec)
		return e.NewEncoder().String(swap(text, signs.python, signs.library))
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
			return "", undecodable(text[:strings.IndexRune(text, utf8.RuneError)])
		}
		if name := canonical(codec); (name == "big5" || name == "cp950") && hasVendorSigns(data) {
			return "", errors.New("it has signs from C6A1 to C7FC, which each vendor reads in another way; convert it to UTF-8")
		}
		signs := signsOf(codec)
		return swap(text, signs.library, signs.python), err
	})
}

// DecodeStrictly is Decode, but fails on bytes that are not valid in UTF-8 too.
func DecodeStrictly(data, codec string) (string, error) {
	text, err := Decode(data, codec)
	if err == nil && !utf8.ValidString(text) {
		valid := 0
		for line := range strings.Lines(text) {
			if !utf8.ValidString(line) {
				break
			}
			valid += len(line)
		}
		return "", fmt.Errorf("the text does not fit the encoding %s: %w", codec, undecodable(text[:valid]))
	}
	return text, err
}

// undecodable names the line that follows a text.
func undecodable(before string) error {
	return fmt.Errorf("line %d has bytes that stand for no character", 1+strings.Count(before, "\n"))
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
	switch canonical(codec) {
	case "utf8":
		return text, nil
	case "ascii", "usascii":
		if strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
			return "", fmt.Errorf("the text is not ASCII")
		}
		return text, nil
	default:
		found := findEncoding(codec)
		if found == nil {
			return "", fmt.Errorf("%w: %s", ErrUnknownEncoding, codec)
		}
		converted, err := convert(found)
		if err != nil {
			return "", fmt.Errorf("the text does not fit the encoding %s: %w", codec, err)
		}
		return converted, nil
	}
}

// canonical leaves out what Python's spellings of one name differ in.
func canonical(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || r == '_' || r == ' ' {
			return -1
		}
		return r
	}, strings.ToLower(name))
}

// registeredPrefixes turn the start of Python's name for an encoding into that of IANA's.
var registeredPrefixes = [...][2]string{
	{"iso8859", "iso-8859-"}, {"cp125", "windows-125"}, {"windows", "windows-"}, {"cp874", "windows-874"}, {"cp858", "ibm00858"},
	{"euc", "euc-"}, {"koi8", "koi8-"}, {"iso2022", "iso-2022-"}, {"latin9", "latin-9"}, {"macroman", "macintosh"},
	{"shiftjis", "shift_jis"}, {"sjis", "shift_jis"}, {"cp932", "shift_jis"}, {"ms932", "shift_jis"}, {"windows31j", "shift_jis"},
	{"gb2312", "gbk"}, {"cp949", "euc-kr"}, {"cp950", "big5"},
}

func findEncoding(codec string) encoding.Encoding {
	name := canonical(codec)
	switch name { // Python's own rules for the byte order and its mark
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
	case "latin1", "latin":
		return charmap.ISO8859_1
	}
	spellings := []string{name, codec}
	for _, prefix := range registeredPrefixes {
		if rest, ok := strings.CutPrefix(name, prefix[0]); ok {
			spellings = append(spellings, prefix[1]+rest)
		}
	}
	for _, spelling := range spellings {
		if found, _ := ianaindex.IANA.Encoding(spelling); found != nil {
			return found
		}
	}
	// IANA does not list all that the library has, such as mac_cyrillic.
	if name == "maccyrillic" {
		return charmap.MacintoshCyrillic
	}
	return nil
}
