package jinja

import (
	"math/big"
	"strconv"
	"strings"

	"playc/ir/value"
	"playc/ir/value/pystr"
)

const decimalDigits = "0123456789"

// digitsEnd returns where the digits from at end. An underscore may stand before any of them.
func (l *lexer) digitsEnd(at int, digits string) int {
	for {
		next := at
		if strings.HasPrefix(l.text[next:], "_") {
			next++
		}
		if next == len(l.text) || strings.IndexByte(digits, l.text[next]) < 0 {
			return at
		}
		at = next + 1
	}
}

func (l *lexer) number() {
	start := l.at
	// After a dot a number is an index, so that a.0.1 has two.
	if l.at = l.floatEnd(); l.at == start || strings.HasSuffix(l.text[:start], ".") {
		l.at = l.integerEnd(start)
	}
	l.emit(tokenNumber, l.text[start:l.at], start)
}

// floatEnd returns where the float at the current place ends, which is that place if there is none.
func (l *lexer) floatEnd() int {
	whole := l.digitsEnd(l.at, decimalDigits)
	end := whole
	for _, prefixes := range [][]string{{"."}, {"e", "E", "e+", "E+", "e-", "E-"}} {
		for _, prefix := range prefixes {
			rest, ok := strings.CutPrefix(l.text[end:], prefix)
			if ok && rest != "" && strings.IndexByte(decimalDigits, rest[0]) >= 0 {
				end = l.digitsEnd(end+len(prefix), decimalDigits)
				break
			}
		}
	}
	if end == whole {
		return l.at
	}
	return end
}

func (l *lexer) integerEnd(start int) int {
	if l.text[start] != '0' {
		return l.digitsEnd(start, decimalDigits)
	}
	if start+1 < len(l.text) {
		if i := strings.IndexByte("bBoOxX", l.text[start+1]); i >= 0 {
			digits := [3]string{"01", "01234567", decimalDigits + "abcdefABCDEF"}[i/2]
			if end := l.digitsEnd(start+2, digits); end > start+2 {
				return end
			}
		}
	}
	return l.digitsEnd(start, "0")
}

func numberValue(text string) value.Value {
	text = strings.ReplaceAll(text, "_", "")
	if n, ok := new(big.Int).SetString(text, 0); ok {
		return value.FromBig(n)
	}
	f, _ := strconv.ParseFloat(text, 64) // too large is infinite, as in Python
	return value.Float(f)
}

func (l *lexer) quoted(plainBackslashes bool) {
	start := l.at
	for l.at++; l.at >= len(l.text) || l.text[l.at] != l.text[start]; l.at++ {
		if l.at >= len(l.text) {
			fail(l.position(start), "the string has no closing %c", l.text[start])
		}
		if l.text[l.at] == '\\' {
			l.at++
		}
	}
	text := strings.ReplaceAll(l.text[start+1:l.at], "\n", l.Newline)
	if l.at++; !plainBackslashes && strings.Contains(text, `\`) {
		text = l.unescape(text, start)
	}
	l.emit(tokenString, text, start)
}

func (l *lexer) unescape(text string, start int) string {
	decoded, err := pystr.Unescape(text)
	if err != nil {
		fail(l.position(start), "%v", err)
	}
	return decoded
}
