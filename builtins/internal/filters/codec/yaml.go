package codec

import (
	"errors"
	"strings"

	"playc/builtins/internal/define"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/ir/value/pyyaml"
	"playc/parse/yaml"
	"playc/vm"
)

const yamlSource = "<the filter's input>"

func fromYAML(env vm.Env, v value.Value) (value.Value, error) {
	if s, ok := v.(value.Str); ok {
		return yaml.LoadYAML(yamlSource, []byte(s.Text), yaml.Options{StandardTags: true})
	} else if v != value.None {
		define.Warn(env, diag.Deprecation, "The from_yaml filter ignored non-string input of type '%s'.", v.TypeName())
	}
	return v, nil
}

func fromYAMLAll(env vm.Env, v value.Value) (value.Value, error) {
	if s, ok := v.(value.Str); ok || v == value.None {
		documents, err := yaml.LoadAll(yamlSource, []byte(s.Text), yaml.Options{StandardTags: true})
		return value.NewList(documents...), err
	}
	return fromYAML(env, v)
}

// toYAML ignores further positional arguments, as the reference does.
func toYAML(v value.Value, _ define.Rest, named define.Keywords) (string, error) {
	return dumpYAML(v, pyyaml.Options{Flow: pyyaml.FlowLeaves}, named.Dict)
}

func toNiceYAML(v, indent value.Value, _ define.Rest, named define.Keywords) (string, error) {
	return dumpYAML(v, pyyaml.Options{}, named.Copy().Set("indent", indent))
}

func dumpYAML(v value.Value, options pyyaml.Options, named *value.Dict) (string, error) {
	for name, given := range named.All() {
		if !setYAMLOption(&options, name, given) {
			return "", unsupported(name)
		}
	}
	options.KeepVaults = true
	// Only these are one object in the reference, which copies what it reads from a variable or is given as a literal.
	options.Aliases = func(v value.Value) bool { return value.OwnershipOf(v) == value.Adopted }
	text, err := pyyaml.Dump(v, options)
	if err == nil && holds(v, isMarkup) {
		return "", errors.New("cannot represent text that is marked safe, as by safe, escape or tojson, in YAML")
	}
	return text, err
}

func isMarkup(v value.Value) bool {
	s, _ := v.(value.Str)
	return s.Markup
}

func setYAMLOption(options *pyyaml.Options, name string, given value.Value) (ok bool) {
	number, isNumber := value.AsFloat(given)
	switch name {
	case "indent":
		options.Indent = int(number)
		return isNumber || given == value.None
	case "width":
		options.Width = int(min(number, 1<<30))
		return isNumber || given == value.None
	case "default_flow_style":
		if options.Flow = pyyaml.Block; given == value.None {
			options.Flow = pyyaml.FlowLeaves
		} else if value.Truth(given) {
			options.Flow = pyyaml.FlowAll
		}
	case "default_style":
		if style := value.Text(given); len(style) == 1 && strings.Contains(`'"|>`, style) {
			options.Style = style[0]
		}
	case "sort_keys":
		options.Unsorted = !value.Truth(given)
	case "explicit_start":
		options.ExplicitStart = value.Truth(given)
	case "explicit_end":
		options.ExplicitEnd = value.Truth(given)
	case "line_break":
		options.LineBreak = value.Text(given)
	case "canonical", "encoding", "tags", "version":
		return !value.Truth(given)
	default:
		return false
	}
	return true
}
