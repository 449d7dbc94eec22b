package lookups

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"playc/builtins/internal/define"
	"playc/ir/value"
	"playc/ir/value/pyre"
	"playc/ir/value/pystr"
	"playc/vm"
)

const (
	defaultSection    = "DEFAULT"
	propertiesSection = "java_properties"
	maxInterpolation  = 10 // levels, as in Python
)

func iniFile(env vm.Env, terms define.Rest, o define.Options) (found []value.Value, err error) {
	texts, err := define.Strings(terms)
	for _, term := range texts {
		key, given, err := iniTerm(term, o)
		if err != nil {
			return nil, err
		}
		o = o.With(given)
		v, err := iniValue(env, key, o)
		if err = cmp.Or(o.Err(), err); err != nil {
			return nil, err
		}
		found = appendFound(found, v)
	}
	return found, err
}

// iniTerm reads "key option=value ...", in which both the key and the values may have spaces.
func iniTerm(term string, o define.Options) (key string, given *value.Dict, err error) {
	given, current := value.NewDict(0), ""
	for _, word := range strings.Fields(term) {
		name, text, assigns := strings.Cut(word, "=")
		switch {
		case assigns && o.Has(name):
			current = name
			given.Set(name, value.String(text))
		case assigns:
			return "", nil, fmt.Errorf("'%s' is not a valid option", name)
		case current != "":
			given.Set(current, value.String(value.Text(given.At(current))+" "+word))
		default:
			key = strings.TrimPrefix(key+" "+word, " ")
		}
	}
	if key == "" {
		return "", nil, errors.New("No key to look up was provided as first term")
	}
	return key, given, nil
}

func iniValue(env vm.Env, key string, o define.Options) (value.Value, error) {
	text, err := readEncoded(env, o, pystr.Decode)
	if err != nil {
		return nil, err
	}
	p := iniParser{sections: map[string]*value.Dict{}, keepCase: value.Truth(o.Value("case_sensitive")), bareKeys: o.Bool("allow_no_value") || o.Bool("allow_none")}
	name := o.Text("section")
	if kind := o.Text("type"); kind == "properties" {
		name, p.section = propertiesSection, value.NewDict(0)
		p.sections[name] = p.section
	} else if kind != "ini" {
		return nil, fmt.Errorf("type must be ini or properties, not '%s'", kind)
	}
	for i, line := range strings.Split(text, "\n") {
		if problem := p.read(line); problem != "" {
			return nil, fmt.Errorf("%s:%d: %s", o.Text("file"), i+1, problem)
		}
	}
	if p.sections[name] == nil && name != defaultSection {
		return nil, fmt.Errorf("No section '%s' in '%s'.", name, o.Text("file"))
	}
	view := iniSection{p.sections[defaultSection].Copy().Update(p.sections[name]), p.spell, o.Bool("interpolation")}
	if o.Bool("re") {
		return view.matching(key)
	} else if !view.values.Has(p.spell(key)) {
		return o.Value("default"), nil
	}
	return view.get(key, 0)
}

// iniParser reads lines as Python's configparser does.
type iniParser struct {
	keepCase, bareKeys bool
	sections           map[string]*value.Dict
	section            *value.Dict
	key                string // the one that a deeper line continues
	indent             int
}

func (p *iniParser) spell(key string) string {
	if p.keepCase {
		return key
	}
	return pystr.Lower(key)
}

func (p *iniParser) read(line string) (problem string) {
	text := pystr.Strip(line)
	if strings.IndexAny(text, "#;") == 0 {
		return ""
	}
	indent := strings.Index(line, text)
	if previous, ok := p.section.At(p.key).(value.Str); ok && (text == "" || indent > p.indent) {
		p.section.Set(p.key, value.String(previous.Text+"\n"+text))
		return ""
	} else if text == "" {
		return ""
	}
	p.indent = indent
	if end := strings.LastIndexByte(text, ']'); text[0] == '[' && end > 1 {
		name := text[1:end]
		if p.sections[name] == nil {
			p.sections[name] = value.NewDict(0)
		} else if name != defaultSection {
			return "the section '" + name + "' comes twice"
		}
		p.section, p.key = p.sections[name], ""
		return ""
	}
	return p.assign(text)
}

func (p *iniParser) assign(text string) (problem string) {
	v, sign := value.None, strings.IndexAny(text, "=:")
	if sign >= 0 {
		text, v = text[:sign], value.String(pystr.Strip(text[sign+1:]))
	}
	switch p.key = p.spell(pystr.Strip(text)); {
	case p.section == nil:
		return "a key comes before any [section]"
	case p.key == "" || sign < 0 && !p.bareKeys:
		return "expected key = value"
	case p.section.Has(p.key):
		return "Duplicate option in a section: '" + p.key + "'"
	}
	p.section.Set(p.key, v)
	return ""
}

// iniSection is one section's keys over the defaults.
type iniSection struct {
	values      *value.Dict
	spell       func(string) string
	interpolate bool
}

func (s iniSection) matching(pattern string) (value.Value, error) {
	re, err := pyre.Compile(pattern, 0)
	if err != nil {
		return nil, err
	}
	found := value.NewList()
	for key := range s.values.All() {
		m, matchErr := re.Match(key)
		v, getErr := s.get(key, 0)
		if err := cmp.Or(matchErr, getErr); err != nil {
			return nil, err
		} else if m != nil && v == value.None && s.interpolate {
			found.Append(value.String(""))
		} else if m != nil {
			found.Append(v)
		}
	}
	return found, nil
}

// get returns a value with each %(key)s and %% filled in.
func (s iniSection) get(key string, depth int) (value.Value, error) {
	v, found := s.values.Get(s.spell(key))
	if !found || depth > maxInterpolation {
		return nil, fmt.Errorf("%%(%s)s refers to a key that is missing, or to itself", key)
	} else if v == value.None {
		return v, nil
	}
	var b strings.Builder
	rest := strings.TrimRightFunc(value.Text(v), pystr.IsSpace)
	for s.interpolate && strings.Contains(rest, "%") {
		before, after, _ := strings.Cut(rest, "%")
		b.WriteString(before)
		if name, tail, closed := strings.Cut(after, ")s"); closed && after[0] == '(' {
			inner, err := s.get(name[1:], depth+1)
			if err != nil {
				return nil, err
			}
			if b.WriteString(value.Text(inner)); b.Len() > value.MaxText {
				return nil, value.ErrTooLarge
			}
			rest = tail
		} else if rest, closed = strings.CutPrefix(after, "%"); closed {
			b.WriteByte('%')
		} else {
			return nil, fmt.Errorf("in the value of '%s', '%%' must be followed by '%%' or '(': or pass interpolation=false", key)
		}
	}
	return value.String(b.String() + rest), nil
}
