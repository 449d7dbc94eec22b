package codec

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"playc/builtins/internal/define"
	"playc/ir"
	"playc/ir/value"
	"playc/ir/value/pyjson"
	"playc/vm"
)

const maxIndent = 1024

func unsupported(option string) error {
	return fmt.Errorf("the option '%s' is unknown, or has a value that playc does not support", option)
}

func isDefaultProfile(v value.Value) bool { return !value.Truth(v) || value.Text(v) == "tagless" }

func fromJSON(env vm.Env, v, profile value.Value, named define.Keywords) (value.Value, error) {
	decode := pyjson.Decode
	for name, given := range named.All() {
		if name != "strict" {
			return nil, unsupported(name)
		} else if !value.Truth(given) {
			decode = pyjson.DecodeLenient
		}
	}
	if !isDefaultProfile(profile) {
		return nil, unsupported("profile")
	}
	text, err := textOrBytes(v)
	if err != nil {
		return nil, err
	}
	decoded, err := decode(text)
	if err == nil && strings.Contains(text, "__ansible_") && !define.InDialect(env, ir.PlainContainers) && holds(decoded, isTypeMarker) {
		return nil, errors.New("an object with the key __ansible_type, __ansible_unsafe or __ansible_vault is not JSON deserializable")
	}
	return decoded, err
}

func isTypeMarker(v value.Value) bool {
	d, ok := v.(*value.Dict)
	return ok && (d.Has("__ansible_type") || d.Has("__ansible_unsafe") || d.Has("__ansible_vault"))
}

// holds reports whether v, or anything within it, fits.
func holds(v value.Value, fits func(value.Value) bool) bool {
	switch v := v.(type) {
	case *value.List:
		return slices.ContainsFunc(v.Items(), func(item value.Value) bool { return holds(item, fits) })
	case *value.Dict:
		for _, e := range v.Entries() {
			if holds(e.Key, fits) || holds(e.Value, fits) {
				return true
			}
		}
	}
	return fits(v)
}

func isBytes(v value.Value) bool {
	_, ok := v.(value.Bytes)
	return ok
}

func textOrBytes(v value.Value) (string, error) {
	if b, ok := v.(value.Bytes); ok {
		return string(b), nil
	}
	return define.String(v)
}

func toJSON(v value.Value, named define.Keywords) (string, error) {
	var options pyjson.Options
	for name, given := range named.All() {
		if !setJSONOption(&options, name, given) {
			return "", unsupported(name)
		}
	}
	text, err := pyjson.Encode(v, options) // first, since it bounds the depth
	if err == nil && holds(v, isBytes) {
		return "", errors.New("Object of type 'bytes' is not JSON serializable: decode it first")
	}
	return text, err
}

func setJSONOption(options *pyjson.Options, name string, given value.Value) (ok bool) {
	switch name {
	case "indent":
		options.Multiline = given != value.None
		if width, isNumber := value.AsInt(given); isNumber {
			options.Indent = strings.Repeat(" ", int(max(0, min(width, maxIndent))))
			return width <= maxIndent
		}
		s, isText := given.(value.Str)
		options.Indent = s.Text
		return isText || given == value.None
	case "separators":
		items, _ := value.Items(given)
		pair, _ := define.Strings(items)
		if len(pair) != 2 {
			return given == value.None
		}
		options.ItemSeparator, options.KeySeparator = pair[0], pair[1]
	case "sort_keys":
		options.SortKeys = value.Truth(given)
	case "ensure_ascii":
		options.Unicode = !value.Truth(given)
	case "allow_nan":
		options.RejectNaN = !value.Truth(given)
	case "skipkeys":
		options.SkipKeys = value.Truth(given)
	case "profile":
		return isDefaultProfile(given)
	case "check_circular", "vault_to_text", "preprocess_unsafe": // the output does not depend on them
	default:
		return false
	}
	return true
}

func toNiceJSON(v, indent, sortKeys value.Value, named define.Keywords) (string, error) {
	separators := value.Strings([]string{",", ": "})
	return toJSON(v, define.Keywords{Dict: named.Copy().Set("indent", indent).Set("sort_keys", sortKeys).Set("separators", separators)})
}

func htmlSafeJSON(v, indent value.Value) (value.Str, error) {
	text, err := toJSON(v, define.Keywords{Dict: value.NewDict(2).Set("indent", indent).Set("sort_keys", value.True)})
	text = strings.NewReplacer("<", `\u003c`, ">", `\u003e`, "&", `\u0026`, "'", `\u0027`).Replace(text)
	return value.Str{Text: text, Markup: true}, err
}
