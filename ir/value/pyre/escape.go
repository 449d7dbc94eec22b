package pyre

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

const asciiWord = `0-9A-Z_a-z`

func isDigit(r rune) bool  { return '0' <= r && r <= '9' }
func isOctal(r rune) bool  { return '0' <= r && r <= '7' }
func isLetter(r rune) bool { return 'a' <= r|0x20 && r|0x20 <= 'z' }

// quote spells a character so that the engine takes it literally, in a class too.
func quote(r rune) string {
	if isDigit(r) || isLetter(r) || r > 0xffff {
		return string(r)
	}
	return fmt.Sprintf(`\u%04x`, r)
}

// category returns the members of \d, \s, \w or their opposites as part of a class, or "".
func category(letter rune, flags Flags) string {
	i := strings.IndexRune("dswDSW", letter)
	switch {
	case i < 0:
		return ""
	case flags&ASCII != 0:
		const last = string(unicode.MaxRune)
		return [...]string{`0-9`, `\t-\r `, asciiWord,
			`\x00-/:-` + last, `\x00-\x08\x0e-\x1f!-` + last, `\x00-/:-@\x5b-\x5e\x60\x7b-` + last}[i]
	}
	return [...]string{`0-9\d`, `\x1c- \s`, asciiWord + `\p{L}\p{N}`, `\D`, `\S`, `\W`}[i]
}

// escape reads what follows a backslash outside a class.
func (t *translator) escape(flags Flags) element {
	start := t.at - 1
	switch r := t.next(); {
	case r == 'A':
		return element{source: `\A`, anchor: true}
	case r == 'Z' || r == 'z':
		return element{source: `\z`, anchor: true}
	case r == 'b' || r == 'B':
		return element{source: boundary(r, flags), anchor: true}
	case category(r, flags) != "":
		if unicode.IsUpper(r) {
			return element{source: "[^" + category(unicode.ToLower(r), flags) + "]", width: 1}
		}
		return element{source: "[" + category(r, flags) + "]", width: 1}
	case isDigit(r):
		if group, size, octal := numericEscape(t.pattern[start+1:]); !octal {
			t.at = start + 1 + size
			source := t.backreference(start, group)
			return element{source: source, width: t.width}
		}
	}
	t.at = start + 1
	r := t.characterEscape()
	return element{source: quote(r), literal: r, width: 1}
}

func boundary(letter rune, flags Flags) string {
	const word = "[" + asciiWord + "]"
	switch {
	case flags&ASCII == 0:
		return `\` + string(letter)
	case letter == 'b':
		return "(?:(?<=" + word + ")(?!" + word + ")|(?<!" + word + ")(?=" + word + "))"
	}
	return "(?:(?<=" + word + ")(?=" + word + ")|(?<!" + word + ")(?!" + word + "))"
}

// numericEscape reads the digits after a backslash: a character if they start
// with 0 or are three octal ones, and otherwise the number of a group.
func numericEscape(s []rune) (n, size int, octal bool) {
	if n, size = leadingNumber(s, 8, 3); size == 3 || s[0] == '0' {
		return n, size, true
	}
	n, size = leadingNumber(s, 10, 2)
	return n, size, false
}

func leadingNumber(s []rune, base, limit int) (n, size int) {
	for ; size < min(limit, len(s)) && isDigit(s[size]) && int(s[size]-'0') < base; size++ {
		n = n*base + int(s[size]-'0')
	}
	return n, size
}

// characterEscape reads what follows a backslash that stands for one character.
func (t *translator) characterEscape() rune {
	start := t.at - 1
	r := t.next()
	if i := strings.IndexRune("abfnrtv", r); i >= 0 {
		return rune("\a\b\f\n\r\t\v"[i])
	}
	switch i := strings.IndexRune("xuU", r); {
	case r < 0:
		t.fail(start, "bad escape (end of pattern)")
	case i >= 0:
		digits := string(t.pattern[t.at:min(t.at+2<<i, len(t.pattern))])
		n, err := strconv.ParseUint(digits, 16, 32)
		if err == nil && len(digits) == 2<<i && n <= unicode.MaxRune {
			t.at += len(digits)
			return rune(n)
		}
		t.fail(start, `incomplete escape \%c`, r)
	case isOctal(r):
		n, size := leadingNumber(t.pattern[start+1:], 8, 3)
		if t.at = start + 1 + size; n > 0o377 {
			t.fail(start, `octal escape value \%o outside of range 0-0o377`, n)
		}
		return rune(n)
	case r == 'N':
		t.fail(start, `\N{name} is not supported: write the character or its \u escape`)
	case isLetter(r) || isDigit(r):
		t.fail(start, `bad escape \%c`, r)
	}
	return r
}

// class reads what follows an opening bracket.
func (t *translator) class(flags Flags) string {
	start := t.at - 1
	var b strings.Builder
	if b.WriteByte('['); t.take("^") {
		b.WriteByte('^')
	}
	for first := true; first || !t.take("]"); first = false {
		if !t.more() {
			t.fail(start, "unterminated character set")
			break
		}
		from := t.at
		source, low := t.classMember(flags)
		b.WriteString(source)
		if t.at+1 < len(t.pattern) && !t.sees("-]") && t.take("-") {
			source, high := t.classMember(flags)
			if low < 0 || high < low {
				t.fail(from, "bad character range %s", string(t.pattern[from:t.at]))
			}
			b.WriteString("-" + source)
		}
	}
	return b.String() + "]"
}

// classMember also returns the member's character, or -1 for a category.
func (t *translator) classMember(flags Flags) (string, rune) {
	r := t.next()
	if r == '\\' {
		if t.more() && category(t.pattern[t.at], flags) != "" {
			return category(t.next(), flags), -1
		}
		r = t.characterEscape()
	}
	return quote(r), r
}
