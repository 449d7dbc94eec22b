package inputs

import (
	"fmt"
	"slices"
	"strings"

	"playc/builtins/action"
	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/module"
)

var validateArgumentSpec = action.Action{
	Name: "ansible.builtin.validate_argument_spec", Spec: &validateSpec, Local: true,
	Effects: ir.ReadsVariables,
	Run:     runValidate,
}

type validateArgs struct {
	ArgumentSpec        *value.Dict `is:"required" doc:"Each variable's name with its type, choices and the like."`
	ProvidedArguments   *value.Dict `doc:"Values that stand in for the variables of the same names."`
	ValidateArgsContext *value.Dict `is:"relayed" doc:"Returned as it is, to say what was checked."`
}

var validateSpec = module.Spec{
	Name: "ansible.builtin.validate_argument_spec", Check: true,
	Doc:  "Check variables against an argument spec, as is done for a role that has one.",
	Main: module.Takes[validateArgs]{},
	Result: &ir.Record{Name: "validate_argument_spec", Fields: []ir.Field{
		{Name: "argument_errors", Type: ir.Strs, Doc: "What is wrong."},
		{Name: "argument_spec_data", Type: ir.Dict},
		{Name: "validate_args_context", Type: ir.Dict},
	}},
}

func runValidate(t action.Task) (*value.Dict, error) {
	args := t.Args()
	if !args.Has("argument_spec") {
		return nil, fmt.Errorf(`"argument_spec" arg is required in args: %s`, value.Repr(args))
	}
	for _, name := range []string{"argument_spec", "provided_arguments"} {
		if v, ok := args.Get(name); ok && v.TypeName() != "dict" {
			return nil, fmt.Errorf("Incorrect type for %s, expected dict and got <class '%s'>", name, v.TypeName())
		}
	}
	typed := argspec.Loose[validateArgs](args)
	spec, provided := typed.ArgumentSpec, typed.ProvidedArguments
	params, err := paramsOf(spec)
	if err != nil {
		return nil, err
	}
	values := value.NewDict(spec.Len())
	for name := range spec.All() {
		if written, ok := t.Env().Variables().Lookup(name); ok && !provided.Has(name) {
			v, err := t.Env().Resolve(written)
			if err != nil {
				return nil, err
			} else if v != value.Omit {
				values.Set(name, v)
			}
		}
	}
	context, ok := args.Get("validate_args_context")
	if !ok {
		context = value.NewDict(0)
	}
	result := module.Fields("validate_args_context", context, "changed", false)
	validation := argspec.Validate(params, argspec.Rules{}, values.Update(provided), nil)
	if len(validation.Problems) == 0 {
		return module.Add(result, "msg", "The arg spec validation passed"), nil
	}
	messages := make([]string, len(validation.Problems))
	for i, problem := range validation.Problems {
		messages[i] = problem.Message
		for _, secret := range validation.Secrets {
			messages[i] = strings.ReplaceAll(messages[i], secret, "********")
		}
	}
	return module.Add(result, "failed", true, "msg", "Validation of arguments failed:\n"+strings.Join(messages, "\n"),
		"argument_spec_data", spec, "argument_errors", messages), nil
}

func items(v value.Value) []value.Value {
	if list, ok := v.(*value.List); ok {
		return list.Items()
	} else if v == value.None {
		return nil
	}
	return []value.Value{v}
}

// texts returns nil for None.
func texts(v value.Value) []string {
	var result []string
	for _, item := range items(v) {
		result = append(result, value.Text(item))
	}
	return result
}

func paramsOf(spec *value.Dict) ([]argspec.Param, error) {
	params := make([]argspec.Param, 0, spec.Len())
	for name, entry := range spec.All() {
		attrs, ok := entry.(*value.Dict)
		if !ok {
			return nil, fmt.Errorf("the spec of argument '%s' must be a dict, not a %s", name, entry.TypeName())
		}
		p := argspec.Param{
			Name: name, Aliases: texts(attrs.At("aliases")), Choices: texts(attrs.At("choices")),
			Required: value.Truth(attrs.At("required")), NoLog: value.Truth(attrs.At("no_log")),
			ApplyDefaults: value.Truth(attrs.At("apply_defaults")), Rules: rulesOf(attrs),
		}
		if described, ok := attrs.At("choices").(*value.Dict); ok {
			p.Choices = texts(value.NewList(described.Keys()...))
		}
		if fallback := attrs.At("default"); fallback != value.None && p.Required {
			return nil, fmt.Errorf("internal error: required and default are mutually exclusive for %s", name)
		} else if fallback != value.None {
			p.Default = fallback
		}
		var err error
		if p.Type, err = typeOf(name, attrs.At("type")); err != nil {
			return nil, err
		}
		if p.Elements, err = typeOf(name, attrs.At("elements")); err != nil {
			return nil, err
		}
		if options, ok := attrs.At("options").(*value.Dict); ok && (p.Type == argspec.Dict || p.Elements == argspec.Dict) {
			if p.Options, err = paramsOf(options); err != nil {
				return nil, err
			}
		}
		params = append(params, p)
	}
	return params, nil
}

func typeOf(param string, name value.Value) (argspec.Type, error) {
	if name == value.None {
		return "", nil
	}
	known := []argspec.Type{argspec.Str, argspec.Path, argspec.Bool, argspec.Int, argspec.Float, argspec.List,
		argspec.Dict, argspec.Raw, argspec.JSON, argspec.JSONArg, argspec.Bytes, argspec.Bits}
	if t := argspec.Type(value.Text(name)); slices.Contains(known, t) {
		return t, nil
	}
	return "", fmt.Errorf("argument '%s' has the unknown type %s; the types are %v", param, value.Repr(name), known)
}

func rulesOf(attrs *value.Dict) argspec.Rules {
	sets := func(key string) (result [][]string) {
		for _, set := range items(attrs.At(key)) {
			result = append(result, texts(set))
		}
		return result
	}
	rules := argspec.Rules{MutuallyExclusive: sets("mutually_exclusive"), RequiredTogether: sets("required_together"), RequiredOneOf: sets("required_one_of")}
	for _, rule := range items(attrs.At("required_if")) {
		if parts := items(rule); len(parts) >= 3 {
			rules.RequiredIf = append(rules.RequiredIf, argspec.Requirement{
				Param: value.Text(parts[0]), Value: parts[1], Needs: texts(parts[2]), Any: len(parts) > 3 && value.Truth(parts[3]),
			})
		}
	}
	by, _ := attrs.At("required_by").(*value.Dict)
	for name, needs := range by.All() {
		rules.RequiredBy = append(rules.RequiredBy, argspec.Requirement{Param: name, Needs: texts(needs)})
	}
	return rules
}
