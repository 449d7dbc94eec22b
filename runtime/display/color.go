package display

import (
	"strconv"
	"strings"

	"playc/runtime/config"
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

var toneSettings = [toneCount]config.Name{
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
