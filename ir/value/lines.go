package value

import (
	"strings"
	"unicode/utf8"
)

// SplitLines is Python's str.splitlines, which knows more line ends than \n.
func SplitLines(text string, keepEnds bool) []string {
	var lines []string
	for text != "" {
		at := strings.IndexAny(text, "\n\r\v\f\x1c\x1d\x1e\u0085\u2028\u2029")
		if at < 0 {
			return append(lines, text)
		}
		_, size := utf8.DecodeRuneInString(text[at:])
		if strings.HasPrefix(text[at:], "\r\n") {
			size = 2
		}
		if keepEnds {
			at, size = at+size, 0
		}
		lines, text = append(lines, text[:at]), text[at+size:]
	}
	return lines
}
