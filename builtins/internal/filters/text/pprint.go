package text

import (
	"strings"
	"unicode/utf8"

	"playc/ir/value"
	"playc/ir/value/pystr"
)

const printWidth = 80

// prettyPrint is pprint.pformat as the reference drives it. Its containers are
// of types that pprint does not know, so only a string is ever broken up.
func prettyPrint(v value.Value) string {
	s, ok := v.(value.Str)
	if !ok || fits(s.Text, printWidth) {
		return value.Repr(v)
	}
	var pieces []string
	lines := pystr.Lines(s.Text, true)
	for i, line := range lines {
		piece := ""
		for line != "" {
			rest := strings.TrimLeftFunc(strings.TrimLeftFunc(line, func(r rune) bool { return !pystr.IsSpace(r) }), pystr.IsSpace)
			word, room := line[:len(line)-len(rest)], printWidth-len("(")
			if line = rest; rest == "" && i == len(lines)-1 {
				room -= len(")")
			}
			if piece != "" && !fits(piece+word, room) {
				pieces, piece = append(pieces, value.Repr(value.String(piece))), ""
			}
			piece += word
		}
		pieces = append(pieces, value.Repr(value.String(piece)))
	}
	if len(pieces) == 1 {
		return pieces[0]
	}
	return "(" + strings.Join(pieces, "\n ") + ")"
}

func fits(text string, room int) bool {
	return utf8.RuneCountInString(value.Repr(value.String(text))) <= room
}
