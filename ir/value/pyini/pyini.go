// Package pyini reads and writes the INI dialect of Python's configparser, as in ansible.cfg, the ini
// lookup, local facts and yum's repositories. Comments do not survive a round trip.
package pyini

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"playc/ir/value/pystr"
)

// Defaults names the section whose options every other section inherits.
const Defaults = "DEFAULT"

// File is the sections in their order.
type File []Section

// Section is a heading with its options.
type Section struct {
	Name    string
	Options []Option
	Line    int
}

// Option is a name and a value. A value of several lines has lost its indentation.
type Option struct {
	Name, Value string
	Bare        bool // it was written without a value
	Line        int
}

// Dialect is configparser's choices. The zero Dialect has its defaults.
type Dialect struct {
	InlineComments bool   // a ; after a space starts a comment
	KeepCase       bool   // of the options' names
	BareNames      bool   // an option needs no value
	AnyBytes       bool   // the text need not be UTF-8
	FirstSection   string // holds the options before the first heading
	// Delimiter finds what parts a name from its value, or gives -1. By default it is the first = or :.
	Delimiter func(line string) (at, width int)
}

// Fault is the kind of an Error.
type Fault uint8

// The faults.
const (
	Malformed Fault = iota
	NoSection
	RepeatedOption
	RepeatedSection
)

// Error is a line that cannot be read.
type Error struct {
	Fault Fault
	Line  int
	Text  string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Text) }

// Parse reads a file. A repeated section or option is an error. The error is an *Error.
func (d Dialect) Parse(text string) (File, error) {
	p := parser{Dialect: d, section: -1, seen: map[[2]string]int{}}
	if d.FirstSection != "" {
		p.file, p.section, p.seen[[2]string{d.FirstSection}] = File{{Name: d.FirstSection}}, 0, 0
	}
	for line := range strings.Lines(text) {
		p.line++
		if err := p.read(line); err != nil {
			return nil, err
		}
	}
	return p.file, nil
}

type parser struct {
	Dialect
	file    File
	section int               // the current one's place, or -1
	open    *Option           // the one that a line with more indentation continues
	seen    map[[2]string]int // the line of each section and option

	line, indent, blanks int
}

func (p *parser) fail(fault Fault, format string, args ...any) error {
	return &Error{fault, p.line, fmt.Sprintf(format, args...)}
}

func (p *parser) read(line string) error {
	content := pystr.Strip(line)
	indent := strings.Index(line, content)
	switch {
	case content == "":
		p.blanks++
		return nil
	case !p.AnyBytes && !utf8.ValidString(content):
		return p.fail(Malformed, "it is not UTF-8")
	case content[0] == '#' || content[0] == ';':
		return nil
	}
	for i := 1; p.InlineComments && i < len(content); i++ {
		if content[i] == ';' && (content[i-1] == ' ' || content[i-1] == '\t') {
			content = pystr.Strip(content[:i])
		}
	}
	blanks := p.blanks
	if p.blanks = 0; p.open != nil && !p.open.Bare && indent > p.indent {
		p.open.Value += strings.Repeat("\n", blanks+1) + content
		return nil
	}
	p.indent = indent
	if end := strings.LastIndexByte(content, ']'); content[0] == '[' && end > 1 {
		return p.heading(content[1:end])
	}
	return p.option(content)
}

func (p *parser) heading(name string) error {
	p.open = nil
	switch first, twice := p.seen[[2]string{name}]; {
	case !twice:
		p.section, p.seen[[2]string{name}] = len(p.file), p.line
		p.file = append(p.file, Section{Name: name, Line: p.line})
	case name == Defaults:
		p.section = p.file.Index(name)
	default:
		return p.fail(RepeatedSection, "section '%s' already exists, on line %d", name, first)
	}
	return nil
}

func (p *parser) option(content string) error {
	if p.section < 0 {
		return p.fail(NoSection, "this line is in no section")
	}
	option := Option{Name: content, Bare: true, Line: p.line}
	at, width := strings.IndexAny(content, "=:"), 1
	if p.Delimiter != nil {
		at, width = p.Delimiter(content)
	}
	if at >= 0 {
		option.Name, option.Value, option.Bare = pystr.Strip(content[:at]), pystr.Strip(content[at+width:]), false
	}
	if option.Name = p.Spell(option.Name); option.Name == "" || option.Bare && !p.BareNames {
		return p.fail(Malformed, "expected `name = value` or `[section]`")
	}
	section := &p.file[p.section]
	key := [2]string{section.Name, option.Name}
	if first, twice := p.seen[key]; twice {
		return p.fail(RepeatedOption, "option '%s' in section '%s' already exists, on line %d", option.Name, section.Name, first)
	}
	p.seen[key], section.Options = p.line, append(section.Options, option)
	p.open = &section.Options[len(section.Options)-1]
	return nil
}

// Spell returns an option's name as it is kept.
func (d Dialect) Spell(name string) string {
	if d.KeepCase {
		return name
	}
	return pystr.Lower(name)
}

// Index returns the place of a section, or -1.
func (f File) Index(name string) int {
	return slices.IndexFunc(f, func(s Section) bool { return s.Name == name })
}

// Options returns a section's own options, and then those that it inherits.
func (f File) Options(section string) (options []Option) {
	own := map[string]bool{}
	for _, at := range [...]int{f.Index(section), f.Index(Defaults)} {
		if at < 0 {
			continue
		}
		for _, option := range f[at].Options {
			if !own[option.Name] {
				own[option.Name], options = true, append(options, option)
			}
		}
	}
	return options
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
