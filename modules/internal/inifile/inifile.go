// Package inifile reads and writes the INI dialect of Python's configparser, in which local
// facts and yum's repositories are written. Comments do not survive a round trip.
package inifile

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// Defaults names the section whose options every other section inherits.
const Defaults = "DEFAULT"

// File is the sections in their order.
type File []Section

// Section is a heading with its options.
type Section struct {
	Name    string
	Options []Option
}

// Option has its name in lower case. A value of several lines has lost its indentation.
type Option struct{ Name, Value string }

// Parse reads a file. A repeated section or option is an error.
func Parse(text string) (File, error) {
	var file File
	var open *Option // the option that a line with more indentation continues
	depth, blanks := 0, 0
	for i, line := range strings.Split(text, "\n") {
		content := strings.TrimSpace(line)
		indent := len(line) - len(strings.TrimLeft(line, " \t"))
		switch end := strings.LastIndexByte(content, ']'); {
		case content == "":
			blanks++
			continue
		case !utf8.ValidString(content):
			return nil, fmt.Errorf("line %d is not UTF-8", i+1)
		case content[0] == '#' || content[0] == ';':
			continue
		case open != nil && indent > depth:
			open.Value += strings.Repeat("\n", blanks+1) + content
		case content[0] == '[' && end > 1:
			if file.Index(content[1:end]) >= 0 {
				return nil, fmt.Errorf("line %d: the section %s is repeated", i+1, content)
			}
			file, open = append(file, Section{Name: content[1:end]}), nil
		default:
			at := strings.IndexAny(content, "=:")
			if at < 1 || len(file) == 0 {
				return nil, fmt.Errorf("line %d: expected a [section] or, within one, name = value", i+1)
			}
			section, name := &file[len(file)-1], strings.ToLower(strings.TrimSpace(content[:at]))
			if find(section.Options, name) >= 0 {
				return nil, fmt.Errorf("line %d: the option %s is repeated", i+1, name)
			}
			section.Options = append(section.Options, Option{name, strings.TrimSpace(content[at+1:])})
			open, depth = &section.Options[len(section.Options)-1], indent
		}
		blanks = 0
	}
	return file, nil
}

// Index returns the place of a section, or -1.
func (f File) Index(name string) int {
	return slices.IndexFunc(f, func(s Section) bool { return s.Name == name })
}

func find(options []Option, name string) int {
	return slices.IndexFunc(options, func(o Option) bool { return o.Name == name })
}

// String is the file's text.
func (f File) String() string {
	var text strings.Builder
	for _, section := range f {
		text.WriteString("[" + section.Name + "]\n")
		for _, option := range section.Options {
			text.WriteString(option.Name + " = " + strings.ReplaceAll(option.Value, "\n", "\n\t") + "\n")
		}
		text.WriteString("\n")
	}
	return text.String()
}

// Interpolated returns a section's own and inherited options, with %% and %(name)s replaced.
func (f File) Interpolated(section Section) ([]Option, error) {
	raw := slices.Clone(section.Options)
	if at := f.Index(Defaults); at >= 0 {
		for _, inherited := range f[at].Options {
			if find(raw, inherited.Name) < 0 {
				raw = append(raw, inherited)
			}
		}
	}
	options := slices.Clone(raw)
	for i := range options {
		budget := maxReferences
		text, err := interpolate(options[i].Value, raw, &budget)
		if err != nil {
			return nil, err
		}
		options[i].Value = text
	}
	return options, nil
}

// maxReferences stops options that refer to each other.
const maxReferences = 100

func interpolate(text string, options []Option, budget *int) (string, error) {
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(text, "%")
		if out.WriteString(before); !found {
			return out.String(), nil
		}
		if strings.HasPrefix(rest, "%") {
			out.WriteByte('%')
			text = rest[1:]
			continue
		}
		reference, after, closed := strings.Cut(rest, ")s")
		name, opened := strings.CutPrefix(reference, "(")
		if !opened || !closed {
			return "", fmt.Errorf("'%%' must be followed by '%%' or '(', found: '%%%s'", rest)
		}
		at := find(options, strings.ToLower(name))
		if *budget--; at < 0 || *budget < 0 {
			return "", fmt.Errorf("the reference to %s leads nowhere", name)
		}
		inner, err := interpolate(options[at].Value, options, budget)
		if err != nil {
			return "", err
		}
		out.WriteString(inner)
		text = after
	}
}
