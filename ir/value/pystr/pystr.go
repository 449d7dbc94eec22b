// Package pystr is what Python does with text where Go does otherwise: its white
// space, line ends and case, its spellings of numbers, and its codecs.
//
// A byte that is not UTF-8 is one character, and passes through unchanged.
package pystr

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// IsSpace is str.isspace for one character.
func IsSpace(r rune) bool { return unicode.IsSpace(r) || 0x1c <= r && r <= 0x1f }

// Strip is str.strip without an argument.
func Strip(text string) string { return strings.TrimFunc(text, IsSpace) }

// Fields is str.split without a separator. It makes at most limit cuts, unless that is negative.
func Fields(text string, limit int) []string {
	var fields []string
	for text = strings.TrimLeftFunc(text, IsSpace); text != ""; text = strings.TrimLeftFunc(text, IsSpace) {
		end := strings.IndexFunc(text, IsSpace)
		if end < 0 || len(fields) == limit {
			end = len(text)
		}
		fields, text = append(fields, text[:end]), text[end:]
	}
	return fields
}

// Lines is str.splitlines.
func Lines(text string, keepEnds bool) []string {
	var lines []string
	for text != "" {
		end := strings.IndexAny(text, "\n\r\v\f\x1c\x1d\x1e\u0085\u2028\u2029")
		if end < 0 {
			return append(lines, text)
		}
		_, size := utf8.DecodeRuneInString(text[end:])
		if strings.HasPrefix(text[end:], "\r\n") {
			size = 2
		}
		next := end + size
		if keepEnds {
			end = next
		}
		lines, text = append(lines, text[:end]), text[next:]
	}
	return lines
}

// Center is str.center.
func Center(text string, width int, fill string) string {
	margin := max(0, max(0, width)-utf8.RuneCountInString(text))
	left := margin/2 + margin&width&1
	return strings.Repeat(fill, left) + text + strings.Repeat(fill, margin-left)
}

// IsCased reports whether r has an upper, lower or title case.
func IsCased(r rune) bool { return unicode.IsUpper(r) || unicode.IsLower(r) || unicode.IsTitle(r) }

// IsLower is str.islower.
func IsLower(text string) bool { return allCased(text, unicode.IsLower) }

// IsUpper is str.isupper.
func IsUpper(text string) bool { return allCased(text, unicode.IsUpper) }

func allCased(text string, inCase func(rune) bool) bool {
	return strings.ContainsFunc(text, inCase) && !strings.ContainsFunc(text, func(r rune) bool { return IsCased(r) && !inCase(r) })
}

// Upper is str.upper, in which ß and the Latin ligatures become several letters.
func Upper(text string) string {
	return mapCase(text, strings.ToUpper, func(r rune, _ int) string {
		if r == 'ß' {
			return "SS"
		} else if 'ﬀ' <= r && r <= 'ﬆ' {
			return [...]string{"FF", "FI", "FL", "FFI", "FFL", "ST", "ST"}[r-'ﬀ']
		}
		return string(unicode.ToUpper(r))
	})
}

// Lower is str.lower, which knows the sigma that ends a word.
func Lower(text string) string {
	return mapCase(text, strings.ToLower, func(r rune, at int) string {
		switch r {
		case 'İ':
			return "i\u0307"
		case 'Σ':
			before, _ := utf8.DecodeLastRuneInString(text[:at])
			if after, _ := utf8.DecodeRuneInString(text[at+len("Σ"):]); IsCased(before) && !IsCased(after) {
				return "ς"
			}
		}
		return string(unicode.ToLower(r))
	})
}

// Capitalize is str.capitalize.
func Capitalize(text string) string {
	_, size := utf8.DecodeRuneInString(text)
	first := Upper(text[:size])
	_, kept := utf8.DecodeRuneInString(first)
	return first[:kept] + Lower(first[kept:]+text[size:])
}

func mapCase(text string, ascii func(string) string, convert func(r rune, at int) string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return ascii(text)
	}
	var b strings.Builder
	for at := 0; at < len(text); {
		r, size := utf8.DecodeRuneInString(text[at:])
		if r == utf8.RuneError {
			b.WriteString(text[at : at+size])
		} else {
			b.WriteString(convert(r, at))
		}
		at += size
	}
	return b.String()
}
