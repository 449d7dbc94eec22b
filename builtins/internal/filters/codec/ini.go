package codec

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"playc/builtins/internal/define"
	"playc/ir/value"
	"playc/ir/value/pyini"
)

func fromINI(v, delimiters value.Value) (value.Value, error) {
	text, ok := v.(value.Str)
	if !ok {
		return nil, fmt.Errorf("from_ini requires a str, got <class '%s'>", v.TypeName())
	}
	dialect := pyini.Dialect{KeepCase: true}
	if delimiters != value.None {
		marks, err := define.Strings(value.Listed(delimiters))
		if _, isList := delimiters.(*value.List); !isList || err != nil {
			return nil, fmt.Errorf("from_ini's delimiters parameter must be a sequence of strings, got %s", value.Repr(delimiters))
		}
		dialect.Delimiter = func(line string) (at, width int) {
			at = -1
			for _, mark := range marks {
				if found := strings.Index(line, mark); found >= 0 && (at < 0 || found < at) {
					at, width = found, len(mark)
				}
			}
			return at, width
		}
	}
	file, err := dialect.Parse(text.Text)
	if fault, ok := errors.AsType[*pyini.Error](err); ok && fault.Fault == pyini.NoSection {
		return nil, fmt.Errorf("from_ini failed to parse given string: File contains no section headers. %w", err)
	} else if err != nil {
		return nil, fmt.Errorf("from_ini failed to parse given string: %w", err)
	}
	fill := func(dict *value.Dict, options []pyini.Option) *value.Dict {
		for _, option := range options {
			dict.Set(option.Name, value.String(option.Value))
		}
		return dict
	}
	sections, defaults := value.NewDict(len(file)), fill(value.NewDict(0), file.Options(pyini.Defaults))
	for _, section := range file {
		if section.Name != pyini.Defaults {
			sections.Set(section.Name, fill(defaults.Copy(), section.Options))
		}
	}
	if defaults.Len() > 0 {
		sections.Set(pyini.Defaults, defaults)
	}
	return sections, nil
}

func toINI(v value.Value) (string, error) {
	sections, err := define.Dict(v)
	if err != nil {
		return "", fmt.Errorf("to_ini requires a dict, got <class '%s'>", v.TypeName())
	}
	var file pyini.File
	for _, entry := range sections.Entries() {
		section, err := iniSection(value.Text(entry.Key), entry.Value)
		switch {
		case err != nil:
			return "", fmt.Errorf("to_ini failed to parse given dict: %w", err)
		case section.Name != pyini.Defaults:
			file = append(file, section)
		case section.Options != nil:
			file = slices.Insert(file, 0, section)
		}
	}
	if file == nil {
		return "", errors.New("to_ini received an empty dict. An empty dict cannot be converted.")
	}
	return strings.TrimSuffix(file.String(), "\n"), nil
}

func iniSection(name string, content value.Value) (pyini.Section, error) {
	section := pyini.Section{Name: name}
	options, err := define.Dict(content)
	if err != nil {
		return section, fmt.Errorf("the section %s is not a dict", name)
	}
	for _, entry := range options.Entries() {
		key := value.Text(entry.Key)
		if entry.Value == value.None {
			return section, fmt.Errorf("option values must be strings, and %s is None", key)
		} else if strings.ContainsAny(key, "=:") || strings.HasPrefix(key, "[") && strings.LastIndex(key, "]") > 1 {
			return section, fmt.Errorf("the key %s could not be read back", key)
		}
		section.Options = append(section.Options, pyini.Option{Name: key, Value: value.Text(entry.Value)})
	}
	return section, nil
}
