package control

import (
	"errors"
	"fmt"
	"slices"

	"playc/builtins/action"
	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/module"
)

var assert = action.Action{Name: assertSpec.Name, Spec: &assertSpec, Local: true, Effects: ir.ReadsVariables, Run: runAssert}

var assertSpec = module.Spec{
	Name: "ansible.builtin.assert", Doc: "Fails unless every condition holds.", Check: true,
	Params: []argspec.Param{
		{Name: "that", Type: argspec.Raw, Required: true, Doc: "A condition or a list of them, written as for when."},
		{Name: "fail_msg", Aliases: []string{"msg"}, Type: argspec.Raw, Default: "Assertion failed", Doc: "The message if one does not hold."},
		{Name: "success_msg", Type: argspec.Raw, Default: "All assertions passed", Doc: "The message if all hold."},
		{Name: "quiet", Type: argspec.Bool, Default: false, Doc: "Print the result only with -v."},
	},
	Result: &ir.Record{Name: "assert", Fields: []ir.Field{
		{Name: "msg", Doc: "The message."},
		{Name: "assertion", Doc: "The condition that did not hold."},
		{Name: "evaluated_to", Type: ir.Bool, Doc: "False, if one did not hold."},
	}},
}

func runAssert(t action.Task) (*value.Dict, error) {
	args, err := assertSpec.Validate(t.Args())
	if err != nil {
		return nil, invalid(t, &assertSpec, err)
	}
	for _, name := range []string{"fail_msg", "success_msg"} {
		if slices.ContainsFunc(value.Listed(args.Arg(name)), func(v value.Value) bool { return v.TypeName() != "str" }) {
			return nil, action.Failf("argument '%s' is of type %s and we were unable to convert to str_or_list_of_str: a string or list of strings is required", name, args.Arg(name).TypeName())
		}
	}
	result := value.NewDict(6)
	if !args.Bool("quiet") {
		result.Set(showAlways, value.True)
	}
	all, err := conditions(t, t.Args().At("that"))
	if err != nil {
		return nil, err
	}
	for _, condition := range all {
		holds, err := t.Env().Condition(condition)
		if errors.Is(err, value.ErrUndefined) {
			return nil, fmt.Errorf("Error while evaluating conditional: %w", err)
		} else if err != nil {
			return nil, err
		}
		if !holds {
			if s, ok := condition.(value.Str); ok {
				condition = value.String(s.Text)
			}
			return result.Set("failed", value.True).Set("evaluated_to", value.False).Set("assertion", condition).Set("msg", args.Arg("fail_msg")), nil
		}
	}
	return result.Set("changed", value.False).Set("msg", args.Arg("success_msg")), nil
}

// conditions lists the conditions of `that`, which arrives unrendered and may be a template that gives a list.
func conditions(t action.Task, that value.Value) ([]value.Value, error) {
	nested := t.Env().Dialect().Has(ir.NestedTemplates)
	if value.IsWholeTemplate(that) {
		switch v := t.Env().Expand(that).(type) {
		case *value.List:
			return v.Items(), nil
		case value.Bool:
			if nested {
				return []value.Value{v}, nil
			}
		}
	}
	if list, ok := that.(*value.List); ok {
		return list.Items(), nil
	}
	if source, ok := that.(value.Str); ok && nested { // a failure then shows it as it was rendered
		expression, err := t.Env().Splice(source)
		return []value.Value{expression}, err
	}
	return []value.Value{that}, nil
}

var fail = action.Action{
	Name: "ansible.builtin.fail", Local: true,
	Spec: &module.Spec{
		Name: "ansible.builtin.fail", Doc: "Fails the task.", Check: true,
		Params: []argspec.Param{{Name: "msg", Type: argspec.Raw, Default: defaultFailure, Doc: "Why."}},
		Result: &ir.Record{Name: "fail", Fields: []ir.Field{{Name: "msg", Doc: "The message."}}},
	},
	Run: func(t action.Task) (*value.Dict, error) {
		msg, ok := t.Args().Get("msg")
		if !ok {
			msg = value.String(defaultFailure)
		}
		return failure(msg), onlyArgs(t, "msg")
	},
}

const defaultFailure = "Failed as requested from task"
