package codec

import (
	"fmt"
	"strings"

	"playc/builtins/internal/define"
	"playc/ir/value"
	"playc/ir/value/pyjson"
)

const maxIndent = 1024

func unsupported(option string) error {
	return fmt.Errorf("the option '%s' is unknown, or has a value that playc does not support", option)
}

func isDefaultProfile(v value.Value) bool { return !value.Truth(v) || value.Text(v) == "tagless" }

func fromJSON(v, profile value.Value, named define.Keywords) (value.Value, error) {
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
	return decode(text)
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
	return pyjson.Encode(v, options)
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
