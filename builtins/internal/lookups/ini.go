package lookups

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"playc/builtins/internal/define"
	"playc/ir/value"
	"playc/ir/value/pyini"
	"playc/ir/value/pyre"
	"playc/ir/value/pystr"
	"playc/vm"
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
		return "", nil, errors.New("No key to lookup was provided as first term with in string inline options")
	}
	return key, given, nil
}

func iniValue(env vm.Env, key string, o define.Options) (value.Value, error) {
	text, err := readEncoded(env, o, pystr.Decode)
	if err != nil {
		return nil, err
	}
	dialect := pyini.Dialect{KeepCase: value.Truth(o.Value("case_sensitive")), BareNames: o.Bool("allow_no_value") || o.Bool("allow_none"), AnyBytes: true}
	if kind := o.Text("type"); kind == "properties" {
		dialect.FirstSection = "java_properties"
	} else if kind != "ini" {
		return nil, fmt.Errorf("type must be ini or properties, not '%s'", kind)
	}
	name := cmp.Or(dialect.FirstSection, o.Text("section"))
	section, err := lastSection.of(sectionKey{text, name, dialect.FirstSection, dialect.KeepCase, dialect.BareNames}, func() (iniSection, error) {
		return readSection(dialect, text, name, o.Text("file"))
	})
	if err != nil {
		return nil, err
	}
	if section.interpolate = o.Bool("interpolation"); o.Bool("re") {
		return section.matching(key)
	}
	key = dialect.Spell(key)
	if at := slices.IndexFunc(section.options, func(option pyini.Option) bool { return option.Name == key }); at >= 0 {
		return section.value(section.options[at])
	}
	return o.Value("default"), nil
}

type iniSection struct {
	pyini.Dialect
	options, defaults []pyini.Option
	interpolate       bool
}

type sectionKey struct {
	text, name, firstSection string
	keepCase, bareNames      bool
}

var lastSection lastParsed[sectionKey, iniSection]

func readSection(dialect pyini.Dialect, text, name, path string) (iniSection, error) {
	file, err := dialect.Parse(text)
	if bad, ok := errors.AsType[*pyini.Error](err); ok && bad.Fault == pyini.RepeatedOption {
		return iniSection{}, fmt.Errorf("Duplicate option in '%s': %w", path, err)
	} else if ok {
		return iniSection{}, fmt.Errorf("%s:%d: %s", path, bad.Line, bad.Text)
	} else if file.Index(name) < 0 && name != pyini.Defaults {
		return iniSection{}, fmt.Errorf("No section '%s' in '%s'.", name, path)
	}
	return iniSection{Dialect: dialect, options: file.Options(name), defaults: file.Options(pyini.Defaults)}, nil
}

// matching gives the values of the names that match. The names that the defaults have come first, in their order.
func (s iniSection) matching(pattern string) (value.Value, error) {
	re, err := pyre.Compile(pattern, 0)
	if err != nil {
		return nil, err
	}
	values := value.NewDict(len(s.options))
	for _, option := range s.defaults {
		values.Set(option.Name, value.None)
	}
	for _, option := range s.options {
		v, err := s.value(option)
		if err != nil {
			return nil, err
		} else if option.Bare && s.interpolate {
			v = value.String("")
		}
		values.Set(option.Name, v)
	}
	found := value.NewList()
	for name, v := range values.All() {
		if m, err := re.Match(name); err != nil {
			return nil, err
		} else if m != nil {
			found.Append(v)
		}
	}
	return found, nil
}

func (s iniSection) value(option pyini.Option) (value.Value, error) {
	switch {
	case option.Bare:
		return value.None, nil
	case !s.interpolate:
		return value.String(option.Value), nil
	}
	text, err := s.Interpolate(option.Value, s.options)
	if err != nil {
		return nil, fmt.Errorf("in the value of '%s', %w; interpolation=false takes it as it is", option.Name, err)
	}
	return value.String(text), nil
}
