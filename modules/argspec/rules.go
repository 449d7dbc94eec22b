package argspec

import (
	"fmt"
	"strings"

	"playc/ir/value"
)

// Each check returns the reference's message for the first rule that is broken, or "".

func (r Rules) exclusion(args *value.Dict) string {
	var clashes []string
	for _, names := range r.MutuallyExclusive {
		if len(names)-len(absent(names, args)) > 1 {
			clashes = append(clashes, strings.Join(names, "|"))
		}
	}
	if clashes == nil {
		return ""
	}
	return "parameters are mutually exclusive: " + strings.Join(clashes, ", ")
}

func (r Rules) together(args *value.Dict) string {
	for _, names := range r.RequiredTogether {
		if n := len(absent(names, args)); n > 0 && n < len(names) {
			return "parameters are required together: " + strings.Join(names, ", ")
		}
	}
	return ""
}

func (r Rules) oneOf(args *value.Dict) string {
	for _, names := range r.RequiredOneOf {
		if len(absent(names, args)) == len(names) {
			return "one of the following is required: " + strings.Join(names, ", ")
		}
	}
	return ""
}

func (r Rules) conditional(args *value.Dict) string {
	for _, rule := range r.RequiredIf {
		given, ok := args.Get(rule.Param)
		if !ok || !rule.meets(given) {
			continue
		}
		missing, quantifier := absent(rule.Needs, args), "all"
		if rule.Any {
			quantifier = "any"
		}
		if len(missing) > 0 && (!rule.Any || len(missing) == len(rule.Needs)) {
			return fmt.Sprintf("%s is %s but %s of the following are missing: %s", rule.Param, value.Text(given), quantifier, strings.Join(missing, ", "))
		}
	}
	return ""
}

func (r Requirement) meets(given value.Value) bool {
	switch want := r.Value.(type) {
	case string:
		text, ok := given.(value.Str)
		return ok && text.Text == want
	case bool:
		return given == value.Bool(want)
	case int:
		return given == value.Int(want)
	case value.Value:
		return value.Repr(given) == value.Repr(want)
	}
	return given == value.None
}

func (r Rules) implied(args *value.Dict) string {
	for _, rule := range r.RequiredBy {
		var missing []string
		for _, name := range rule.Needs {
			if args.At(rule.Param) != value.None && args.At(name) == value.None {
				missing = append(missing, name)
			}
		}
		if missing != nil {
			return fmt.Sprintf("missing parameter(s) required by '%s': %s", rule.Param, strings.Join(missing, ", "))
		}
	}
	return ""
}

func absent(names []string, args *value.Dict) []string {
	var missing []string
	for _, name := range names {
		if !args.Has(name) {
			missing = append(missing, name)
		}
	}
	return missing
}
