package config

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"playc/ir/diag"
)

type iniKey struct{ section, key string }

type iniOption struct {
	text string
	line int32
}

// iniFile is a file in the dialect of Python's configparser, with ; for inline comments.
type iniFile map[iniKey]iniOption

func (f iniFile) get(section, key string) (iniOption, bool) {
	option, ok := f[iniKey{section, key}]
	if _, present := f[iniKey{section: section}]; !ok && present {
		option, ok = f[iniKey{"DEFAULT", key}]
	}
	return option, ok
}

func parseINI(path string, data []byte) (iniFile, error) {
	pos := diag.Pos{File: path}
	fail := func(format string, args ...any) *diag.Diagnostic {
		return optionsError(pos, "Error reading config file: "+format, args...)
	}
	if !utf8.Valid(data) {
		return nil, fail("it is not UTF-8.")
	}
	file := iniFile{}
	var current iniKey
	indent, blanks := 0, 0
	for line := range strings.Lines(strings.NewReplacer("\ufeff", "", "\r\n", "\n", "\r", "\n").Replace(string(data))) {
		pos.Line++
		if strings.TrimSpace(line) == "" {
			blanks++
		}
		text := stripComment(line)
		if text == "" {
			continue
		}
		depth := len(line) - len(strings.TrimLeftFunc(line, unicode.IsSpace))
		if current.key != "" && depth > indent {
			option := file[current]
			option.text += strings.Repeat("\n", blanks+1) + text
			file[current], blanks = option, 0
			continue
		}
		indent, blanks = depth, 0
		option := iniOption{line: pos.Line}
		if end := strings.LastIndexByte(text, ']'); text[0] == '[' && end > 1 {
			current = iniKey{section: text[1:end]}
		} else if current.section == "" {
			return nil, fail("this line is in no section.").WithHint("Start the file with [defaults].")
		} else if at := strings.IndexAny(text, "=:"); at > 0 {
			current.key, option.text = strings.ToLower(strings.TrimSpace(text[:at])), strings.TrimSpace(text[at+1:])
		} else {
			return nil, fail("expected `name = value` or `[section]`.")
		}
		if first, twice := file[current]; twice && current.key != "" {
			return nil, fail("option '%s' in section '%s' already exists, on line %d.", current.key, current.section, first.line)
		} else if twice && current.section != "DEFAULT" {
			return nil, fail("section '%s' already exists, on line %d.", current.section, first.line)
		}
		file[current] = option
	}
	return file, nil
}

func stripComment(line string) string {
	line = strings.TrimSpace(line)
	if strings.HasPrefix(line, "#") {
		return ""
	}
	for i := range len(line) {
		if line[i] == ';' && (i == 0 || line[i-1] == ' ' || line[i-1] == '\t') {
			return strings.TrimSpace(line[:i])
		}
	}
	return line
}
