package pyyaml

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"
)

func isBreak(r rune) bool {
	return r == '\n' || r == '\r' || r == 0x85 || r == 0x2028 || r == 0x2029
}

func hasBreak(text string) bool { return strings.ContainsFunc(text, isBreak) }

// isPrintable is libyaml's view, which leaves out tabs and everything beyond the first plane.
func isPrintable(r rune) bool {
	return r == '\n' || ' ' <= r && r <= '~' || 0xa0 <= r && r <= 0xd7ff || 0xe000 <= r && r <= 0xfffd && r != 0xfeff
}

// numberOrDate matches what YAML 1.1 reads as an int, a float or a timestamp.
var numberOrDate = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:[-+]?(?:0b[01_]+|0[0-7_]*|0x[\da-fA-F_]+|[1-9][\d_]*(?::[0-5]?\d)*` +
		`|\d[\d_]*\.[\d_]*(?:[eE][-+]\d+)?|\d[\d_]*(?::[0-5]?\d)+\.[\d_]*|\.(?:inf|Inf|INF))` +
		`|\.\d[\d_]*(?:[eE][-+]\d+)?|\.(?:nan|NaN|NAN)|\d{4}-\d\d-\d\d` +
		`|\d{4}-\d\d?-\d\d?(?:[Tt]|[ \t]+)\d\d?:\d\d:\d\d(?:\.\d*)?(?:[ \t]*(?:Z|[-+]\d\d?(?::\d\d)?))?)\n?$`)
})

// readsAsString reports whether text is still a string when it is written without quotes.
func readsAsString(text string) bool {
	switch text {
	case "", "~", "=", "<<", "null", "Null", "NULL", "yes", "Yes", "YES", "no", "No", "NO",
		"true", "True", "TRUE", "false", "False", "FALSE", "on", "On", "ON", "off", "Off", "OFF":
		return false
	}
	return strings.IndexByte("+-.0123456789", text[0]) < 0 || !numberOrDate().MatchString(text)
}

// hasIndicator reports whether a reader would take some of a one-line text for syntax.
func hasIndicator(text string, inFlow bool) bool {
	padded := text + " "
	for _, start := range [...]string{"---", "...", "- ", "? "} {
		if strings.HasPrefix(padded, start) {
			return true
		}
	}
	return strings.IndexByte("#,[]{}&*!|>'\"%@`", padded[0]) >= 0 || strings.Contains(padded, ": ") ||
		strings.Contains(text, " #") || inFlow && strings.ContainsAny(text, ",?[]{}:")
}

// chooseStyle returns the style that was asked for, or the next one that can hold the text.
func chooseStyle(n *node, at place) byte {
	var spaceThenBreak, breakThenSpace bool
	previous := rune(0)
	for _, r := range n.text {
		if !isPrintable(r) {
			return '"'
		}
		spaceThenBreak = spaceThenBreak || previous == ' ' && isBreak(r)
		breakThenSpace = breakThenSpace || isBreak(previous) && r == ' '
		previous = r
	}
	switch {
	case n.style == '"' || spaceThenBreak || !utf8.ValidString(n.text):
		return '"'
	case n.style == '|' || n.style == '>':
		if n.text == "" || previous == ' ' || at.inFlow || at.simpleKey {
			return '"'
		}
		return n.style
	case breakThenSpace:
		return '"'
	case n.style == '\'' || n.isString && !readsAsString(n.text) || previous == ' ' || n.text[0] == ' ' ||
		hasBreak(n.text) || hasIndicator(n.text, at.inFlow):
		return '\''
	}
	return 0
}

func (w *writer) scalar(n *node, at place, indent int) {
	style := chooseStyle(n, at)
	if n.tag != "" {
		w.token(n.tag)
	} else if style != 0 && !n.isString {
		w.token("!")
	}
	runes := make([]rune, 0, len(n.text))
	for i, r := range n.text {
		if r == utf8.RuneError && !strings.HasPrefix(n.text[i:], "\ufffd") {
			r = 0xdc00 + rune(n.text[i])
		}
		runes = append(runes, r)
	}
	switch style {
	case 0:
		w.token("")
		w.wrapped(runes, indent, !at.simpleKey, false)
	case '\'':
		w.token("'")
		w.wrapped(runes, indent, !at.simpleKey, true)
		w.put("'")
	case '"':
		w.token(`"`)
		w.escaped(runes, indent, !at.simpleKey)
		w.put(`"`)
	default:
		w.blockScalar(runes, indent, style)
	}
}

// putBreak writes a line break of the text.
func (w *writer) putBreak(r rune) {
	if r == '\n' {
		w.breakLine()
		return
	}
	w.put(string(r))
	w.column, w.spaced, w.atMargin = 0, true, true
}

// foldsAt reports whether the line is too long and has its first space of a run, inside the text, at i.
func (w *writer) foldsAt(text []rune, i int) bool {
	return w.column > w.width && text[i] == ' ' && i > 0 && i < len(text)-1 && text[i-1] != ' '
}

// wrapped writes the inside of a plain or single-quoted scalar.
func (w *writer) wrapped(text []rune, indent int, mayFold, quoted bool) {
	afterBreak := false
	for i, r := range text {
		switch {
		case mayFold && w.foldsAt(text, i) && text[i+1] != ' ':
			w.indentTo(indent)
		case isBreak(r):
			if !afterBreak && r == '\n' {
				w.breakLine()
			}
			w.putBreak(r)
		default:
			if afterBreak {
				w.indentTo(indent)
			}
			if w.put(string(r)); quoted && r == '\'' {
				w.put("'")
			}
		}
		afterBreak = isBreak(r)
	}
	if afterBreak {
		w.indentTo(indent)
	}
}

// escaped writes the inside of a double-quoted scalar.
func (w *writer) escaped(text []rune, indent int, mayFold bool) {
	named := []rune("\x00\a\b\t\n\v\f\r\x1b\"\\\u0085\u2028\u2029")
	for i, r := range text {
		switch name := slices.Index(named, r); {
		case mayFold && w.foldsAt(text, i):
			if w.indentTo(indent); text[i+1] == ' ' {
				w.put(`\`)
			}
		case name >= 0:
			w.put(`\` + `0abtnvfre"\NLP`[name:name+1])
		case isPrintable(r):
			w.put(string(r))
		case r <= 0xff:
			w.put(fmt.Sprintf(`\x%02X`, r))
		case r <= 0xffff:
			w.put(fmt.Sprintf(`\u%04X`, r))
		default:
			w.put(fmt.Sprintf(`\U%08X`, r))
		}
	}
}

func (w *writer) blockScalar(text []rune, indent int, style byte) {
	header, last := string(style), len(text)-1
	if text[0] == ' ' || isBreak(text[0]) {
		header += strconv.Itoa(w.step)
	}
	w.keptBreaks = isBreak(text[last]) && (last == 0 || isBreak(text[last-1]))
	if w.keptBreaks {
		header += "+"
	} else if !isBreak(text[last]) {
		header += "-"
	}
	w.token(header)
	w.breakLine()
	afterBreak, indented := true, true
	for i, r := range text {
		switch {
		case isBreak(r):
			// A reader of the folded style joins two lines that are not indented, unless a blank one parts them.
			if style == '>' && r == '\n' && !afterBreak && !indented && !nextLineIndented(text[i:]) {
				w.breakLine()
			}
			w.putBreak(r)
		case afterBreak:
			w.indentTo(indent)
			w.put(string(r))
			indented = r == ' '
		case style == '>' && r == ' ' && text[i+1] != ' ' && w.column > w.width:
			w.indentTo(indent)
		default:
			w.put(string(r))
		}
		afterBreak = isBreak(r)
	}
}

func nextLineIndented(text []rune) bool {
	next := slices.IndexFunc(text, func(r rune) bool { return !isBreak(r) })
	return next < 0 || text[next] == ' '
}
