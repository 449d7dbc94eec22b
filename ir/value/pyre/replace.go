package pyre

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"playc/ir/value"
)

// Sub is re.subn: it replaces the first count matches, or all if count is 0, and says how many it
// replaced. The template may hold \1, \g<1>, \g<name> and escapes such as \n.
func (re *Regexp) Sub(text, template string, count int) (string, int, error) {
	pieces, err := re.parseTemplate(template)
	if err != nil {
		return "", 0, err
	}
	var out strings.Builder
	var filled []byte
	done, copied := 0, 0
	// The engine needs four bytes for each character, so it gets a long text in pieces where that makes no difference.
	for start, end := 0, 0; start <= len(text) && (count == 0 || done < count); start = end + 1 {
		end = re.endOfPiece(text, start)
		matches, err := re.all(text[start:end], max(0, count-done))
		if err != nil {
			return text, 0, err
		}
		for _, m := range matches {
			if done++; done == 1 {
				out.Grow(len(text) + len(text)/16 + len(template))
			}
			filled = m.appendPieces(filled[:0], pieces)
			out.WriteString(text[copied : start+m.Start()])
			out.Write(filled)
			if copied = start + m.End(); out.Len() > len(text)+value.MaxText {
				return "", 0, value.ErrTooLarge
			}
		}
	}
	if done == 0 {
		return text, 0, nil
	}
	out.WriteString(text[copied:])
	return out.String(), done, nil
}

// endOfPiece is the line break that ends the piece, or the end of the text.
func (re *Regexp) endOfPiece(text string, start int) int {
	if least := start + re.piece; re.piece > 0 && least < len(text) {
		if length := strings.IndexByte(text[least:], '\n'); length >= 0 {
			return least + length
		}
	}
	return len(text)
}

// Expand fills a template of Sub from the match.
func (m *Match) Expand(template string) (string, error) {
	pieces, err := m.re.parseTemplate(template)
	return string(m.appendPieces(nil, pieces)), err
}

// piece is literal text and the group that follows it, which is -1 for none.
type piece struct {
	text  string
	group int
}

func (m *Match) appendPieces(b []byte, pieces []piece) []byte {
	for _, p := range pieces {
		b = append(append(b, p.text...), m.Group(p.group)...)
	}
	return b
}

func (re *Regexp) parseTemplate(template string) ([]piece, error) {
	var pieces []piece
	for rest := template; ; {
		text, escape, found := strings.Cut(rest, `\`)
		if !found {
			return append(pieces, piece{text, -1}), nil
		}
		p, size, problem := re.templateEscape(escape)
		at := len(template) - len(escape) - 1
		if problem == "" && p.group > re.Groups() {
			problem, at = fmt.Sprintf("invalid group reference %d", p.group), at+1+strings.IndexAny(escape, "0123456789")
		}
		if problem != "" {
			return nil, &SyntaxError{problem, utf8.RuneCountInString(template[:at])}
		}
		pieces, rest = append(pieces, piece{text + p.text, p.group}), escape[size:]
	}
}

// templateEscape reads what follows a backslash, and returns how many bytes that took.
func (re *Regexp) templateEscape(s string) (p piece, size int, problem string) {
	if s == "" {
		return p, 0, "bad escape (end of pattern)"
	}
	c := rune(s[0])
	if i := strings.IndexRune(`abfnrtv\`, c); i >= 0 {
		return piece{"\a\b\f\n\r\t\v\\"[i : i+1], -1}, 1, ""
	}
	switch {
	case c == 'g':
		return re.templateGroup(s)
	case isDigit(c):
		n, size, octal := numericEscape(decode(s[:min(3, len(s))]))
		if !octal {
			return piece{group: n}, size, ""
		}
		if n > 0o377 {
			return p, 0, `octal escape value \` + s[:size] + " outside of range 0-0o377"
		}
		return piece{string(rune(n)), -1}, size, ""
	case isLetter(c):
		return p, 0, `bad escape \` + s[:1]
	}
	return piece{`\`, -1}, 0, ""
}

func (re *Regexp) templateGroup(s string) (p piece, size int, problem string) {
	rest, opened := strings.CutPrefix(s, "g<")
	name, _, closed := strings.Cut(rest, ">")
	switch {
	case !opened:
		return p, 0, "missing <"
	case !closed:
		return p, 0, "missing >, unterminated name"
	}
	if n, err := strconv.ParseUint(name, 10, 31); err == nil {
		p.group = int(n)
	} else if p.group = re.groupIndex(name); p.group < 0 {
		return p, 0, fmt.Sprintf("unknown group name '%s'", name)
	}
	return p, len("g<>") + len(name), ""
}
