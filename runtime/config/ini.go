package config

import (
	"errors"
	"strings"
	"unicode/utf8"

	"playc/ir/diag"
	"playc/ir/value/pyini"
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
		option, ok = f[iniKey{pyini.Defaults, key}]
	}
	return option, ok
}

func parseINI(path string, data []byte) (iniFile, error) {
	text := strings.NewReplacer("\ufeff", "", "\r\n", "\n", "\r", "\n").Replace(string(data))
	for i, line := range strings.Split(text, "\n") {
		if start := strings.TrimSpace(line); !utf8.ValidString(line) && start[0] != '#' && start[0] != ';' { // the line is not shown
			return nil, optionsError(diag.Pos{File: path}, "Error reading config file: line %d is not UTF-8.", i+1).WithHint("Save the file as UTF-8.")
		}
	}
	sections, err := pyini.Dialect{InlineComments: true, AnyBytes: true}.Parse(text)
	if bad, ok := errors.AsType[*pyini.Error](err); ok {
		d := optionsError(diag.Pos{File: path, Line: int32(bad.Line)}, "Error reading config file: %s.", bad.Text)
		if bad.Fault == pyini.NoSection {
			d.Hint = "Start the file with [defaults]."
		}
		return nil, d
	}
	file := iniFile{}
	for _, section := range sections {
		file[iniKey{section: section.Name}] = iniOption{line: int32(section.Line)}
		for _, option := range section.Options {
			file[iniKey{section.Name, option.Name}] = iniOption{option.Value, int32(option.Line)}
		}
	}
	return file, nil
}
