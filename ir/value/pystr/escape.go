package pystr

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Unescape decodes the backslash escapes of a Python string literal. One that means nothing stays as it is.
func Unescape(text string) (string, error) {
	var out []byte
	for {
		literal, rest, found := strings.Cut(text, `\`)
		if out = append(out, literal...); !found {
			return string(out), nil
		} else if rest == "" {
			return "", errors.New("the text ends in a backslash")
		}
		c := rest[0]
		text = rest[1:]
		simple, hex := strings.IndexByte(`\'"abfnrtv`, c), strings.IndexByte("xuU", c)
		switch {
		case c == '\n':
		case simple >= 0:
			out = append(out, "\\'\"\a\b\f\n\r\t\v"[simple])
		case hex >= 0:
			size := 2 << hex
			n, err := strconv.ParseUint(text[:min(size, len(text))], 16, 32)
			if err != nil || len(text) < size || n > utf8.MaxRune {
				return "", fmt.Errorf(`the \%c escape needs %d hexadecimal digits`, c, size)
			}
			out, text = utf8.AppendRune(out, rune(n)), text[size:]
		case '0' <= c && c <= '7':
			size := min(3, len(rest)-len(strings.TrimLeft(rest, "01234567")))
			n, _ := strconv.ParseUint(rest[:size], 8, 16)
			out, text = utf8.AppendRune(out, rune(n)), rest[size:]
		case c == 'N':
			return "", errors.New(`the \N escape is not supported: write the character itself, or \u and its number`)
		default:
			out = append(out, '\\', c)
		}
	}
}

func escapeUnicode(text string) string {
	var out []byte
	for _, r := range text {
		switch i := strings.IndexRune("\\\n\r\t", r); {
		case i >= 0:
			out = append(out, '\\', `\nrt`[i])
		case ' ' <= r && r <= '~':
			out = append(out, byte(r))
		case r <= 0xff:
			out = fmt.Appendf(out, `\x%02x`, r)
		case r <= 0xffff:
			out = fmt.Appendf(out, `\u%04x`, r)
		default:
			out = fmt.Appendf(out, `\U%08x`, r)
		}
	}
	return string(out)
}
