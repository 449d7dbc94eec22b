// Package moduledoc makes a module's Spec from its documentation, which it reads as text: no Python runs.
//
// Documentation can be wrong or partial, so the Spec holds only what a check can rely on.
package moduledoc

import (
	"slices"
	"strings"

	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/module"
	"playc/parse/yaml"
)

// Fragments returns the source of the documentation fragment with a name such as community.general.attributes.
type Fragments func(name string) (source []byte, ok bool)

// Read returns the Spec in a module's source, or in the YAML file beside it. It returns
// nil unless it finds all the options, those of every fragment included.
func Read(name string, source []byte, fragments Fragments) *module.Spec {
	doc := section(source, "DOCUMENTATION")
	if doc == nil {
		return nil
	}
	spec := &module.Spec{Name: name}
	options := value.NewDict(0)
	for _, fragment := range texts(doc.At("extends_documentation_fragment")) {
		switch strings.TrimPrefix(fragment, "ansible.builtin.") {
		case "files":
			spec.Files = true
		case "action_common_attributes", "action_common_attributes.files", "action_common_attributes.facts":
		default:
			part := readFragment(fragment, fragments)
			if part == nil {
				return nil
			}
			merge(options, dict(part.At("options")))
		}
	}
	if merge(options, dict(doc.At("options"))); options.Len() == 0 {
		return nil
	}
	spec.FreeForm = options.Has("free_form") || options.Has("free-form")
	spec.Main = module.Documented(Params(options))
	return spec
}

func readFragment(name string, fragments Fragments) *value.Dict {
	if source, ok := fragments(name); ok {
		return section(source, "DOCUMENTATION")
	}
	if dot := strings.LastIndexByte(name, '.'); dot > 0 {
		if source, ok := fragments(name[:dot]); ok {
			return section(source, strings.ToUpper(name[dot+1:]))
		}
	}
	return nil
}

// merge lays options over all, field by field: a module may only add a word to a fragment's option.
func merge(all, options *value.Dict) {
	for name, option := range options.All() {
		all.Set(name, value.NewDict(0).Update(dict(all.At(name))).Update(dict(option)))
	}
}

// section loads the YAML in the Python string that is assigned to name, or under that key of a YAML file.
func section(source []byte, name string) *value.Dict {
	text := string(source)
	if strings.HasPrefix(text, name+":") || strings.Contains(text, "\n"+name+":") {
		return dict(load(text).At(name))
	}
	return load(strings.TrimPrefix(pythonString(text, name), "\\"))
}

// pythonString returns what is between the triple quotes that are assigned to name, or "".
func pythonString(text, name string) string {
	offset := 0
	for line := range strings.Lines(text) {
		offset += len(line)
		rest, named := strings.CutPrefix(strings.TrimLeft(line, " "), name)
		rest, assigned := strings.CutPrefix(strings.TrimLeft(rest, " "), "=")
		if rest = strings.TrimLeft(rest, " ru"); named && assigned && (strings.HasPrefix(rest, `"""`) || strings.HasPrefix(rest, "'''")) {
			body, _, _ := strings.Cut(text[offset-len(rest)+3:], rest[:3])
			return body
		}
	}
	return ""
}

func load(text string) *value.Dict {
	v, _ := yaml.LoadYAML("", []byte(text), yaml.Options{Duplicates: yaml.IgnoreDuplicates})
	return dict(v)
}

// Params converts documented options, as a module's documentation and a role's argument spec both spell them.
func Params(options *value.Dict) []argspec.Param {
	var params []argspec.Param
	for name, v := range options.All() {
		option := dict(v)
		required, _ := value.ParseBool(option.At("required"))
		p := argspec.Param{
			Name: name, Aliases: texts(option.At("aliases")), Required: required && option.At("default") == value.None,
			Type: paramType(option.At("type")), Choices: choices(option.At("choices")),
		}
		if p.Type == argspec.List && option.Has("elements") {
			p.Elements = paramType(option.At("elements"))
		}
		if p.Type == argspec.Bool {
			p.Choices = nil
		}
		for _, key := range [...]string{"suboptions", "options"} {
			p.Options = append(p.Options, Params(dict(option.At(key)))...)
		}
		params = append(params, p)
	}
	return params
}

func paramType(v value.Value) argspec.Type {
	t := argspec.Type(value.Text(v))
	if slices.Contains([]argspec.Type{argspec.Str, argspec.Path, argspec.Bool, argspec.Int, argspec.Float, argspec.List, argspec.Dict}, t) {
		return t
	}
	return argspec.Raw
}

func choices(v value.Value) []string {
	if described, ok := v.(*value.Dict); ok {
		v = value.NewList(described.Keys()...)
	}
	return texts(v)
}

func dict(v value.Value) *value.Dict {
	d, _ := v.(*value.Dict)
	return d
}

func texts(v value.Value) []string {
	var all []string
	switch v := v.(type) {
	case value.Str:
		all = append(all, v.Text)
	case *value.List:
		for _, item := range v.Items() {
			all = append(all, value.Text(item))
		}
	}
	return all
}
