package output

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// Tone is the part that a text plays. Each has a colour.
type Tone uint8

// The tones.
const (
	Plain Tone = iota
	OK
	Changed
	Skip
	Error
	Unreachable
	Warn
	Deprecate
	Debug
	Verbose
	Included
	DiffAdd
	DiffRemove
	DiffLines
	Prompt
	toneCount
)

var toneSettings = [toneCount]string{
	OK:          "COLOR_OK",
	Changed:     "COLOR_CHANGED",
	Skip:        "COLOR_SKIP",
	Error:       "COLOR_ERROR",
	Unreachable: "COLOR_UNREACHABLE",
	Warn:        "COLOR_WARN",
	Deprecate:   "COLOR_DEPRECATE",
	Debug:       "COLOR_DEBUG",
	Verbose:     "COLOR_VERBOSE",
	Included:    "COLOR_INCLUDED",
	DiffAdd:     "COLOR_DIFF_ADD",
	DiffRemove:  "COLOR_DIFF_REMOVE",
	DiffLines:   "COLOR_DIFF_LINES",
	Prompt:      "COLOR_CONSOLE_PROMPT",
}

// colorCode returns the SGR parameters for one of Ansible's colour names, or "".
func colorCode(name string) string {
	switch name {
	case "normal":
		return "0"
	case "white":
		return "1;37"
	case "bright gray":
		return "0;37"
	case "dark gray":
		return "1;30"
	}
	hue, bright := strings.CutPrefix(strings.Replace(name, "magenta", "purple", 1), "bright ")
	for i, known := range [...]string{"black", "red", "green", "yellow", "blue", "purple", "cyan"} {
		if hue == known && bright {
			return "1;3" + strconv.Itoa(i)
		} else if hue == known {
			return "0;3" + strconv.Itoa(i)
		}
	}
	scale := strings.TrimRight(name, "0123456789")
	n, err := strconv.Atoi(name[len(scale):])
	switch {
	case err != nil:
		return ""
	case scale == "gray":
		n += 232
	case scale == "rgb":
		n = 16 + 36*(n/100) + 6*(n/10%10) + n%10
	case scale != "color":
		return ""
	}
	return "38;5;" + strconv.Itoa(n)
}

// Paint colours each line of text, if the display has colour.
func (d *Display) Paint(text string, tone Tone) string {
	if d.codes[tone] == "" {
		return text
	}
	start := "\x1b[" + d.codes[tone] + "m"
	return start + strings.ReplaceAll(text, "\n", "\x1b[0m\n"+start) + "\x1b[0m"
}

// Harmless spells out the characters with which a host could drive the
// terminal, hide a line or forge an event for ansible-runner.
func (d *Display) Harmless(text string) string {
	text = strings.ReplaceAll(text, "\r\n", "\n")
	terminal := d.style.Columns > 0
	harmful := func(r rune) bool {
		if r == 0x1b || 0x80 <= r && r <= 0x9f && r != 0x85 {
			return true
		}
		// The other control characters start no sequence, so a pipe may have them.
		return terminal && r != '\n' && r != '\t' && unicode.IsControl(r)
	}
	if strings.IndexFunc(text, harmful) < 0 && utf8.ValidString(text) {
		return text
	}
	var b strings.Builder
	for _, r := range strings.ToValidUTF8(text, "?") {
		if harmful(r) {
			fmt.Fprintf(&b, `\u%04x`, r) // valid inside a JSON string too
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// textWidth is the number of terminal cells that text fills.
func textWidth(text string) int {
	cells := 0
	for _, r := range text {
		switch {
		case unicode.IsControl(r), r >= utf8.RuneSelf && unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		case r >= 0x1100 && isWide(r):
			cells += 2
		default:
			cells++
		}
	}
	return cells
}

func isWide(r rune) bool {
	kind := width.LookupRune(r).Kind()
	return kind == width.EastAsianWide || kind == width.EastAsianFullwidth
}
