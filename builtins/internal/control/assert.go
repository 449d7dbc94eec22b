package control

import (
	"cmp"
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

type assertArgs struct {
	That       value.Value `is:"required" doc:"A condition or a list of them, written as for when."`
	FailMsg    value.Value `aliases:"msg" default:"Assertion failed" doc:"The message if one does not hold."`
	SuccessMsg value.Value `default:"All assertions passed" doc:"The message if all hold."`
	Quiet      bool        `default:"false" doc:"Print the result only with -v."`
}

var assertSpec = module.Spec{
	Name: "ansible.builtin.assert", Doc: "Fails unless every condition holds.", Check: true,
	Main: module.Takes[assertArgs]{},
	Result: &ir.Record{Name: "assert", Fields: []ir.Field{
		{Name: "msg", Doc: "The message."},
		{Name: "assertion", Doc: "The condition that did not hold."},
		{Name: "evaluated_to", Type: ir.Bool, Doc: "False, if one did not hold."},
	}},
}

func runAssert(t action.Task) (*value.Dict, error) {
	args, err := module.Validate[assertArgs](&assertSpec, t.Args())
	if err != nil {
		return nil, invalid(t, &assertSpec, err)
	}
	if err := cmp.Or(checkMessage("fail_msg", args.FailMsg), checkMessage("success_msg", args.SuccessMsg)); err != nil {
		return nil, err
	}
	result := value.NewDict(6)
	if !args.Quiet {
		result.Set(showAlways, value.True)
	}
	all, err := conditions(t, args.That)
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
			return result.Set("failed", value.True).Set("evaluated_to", value.False).Set("assertion", condition).Set("msg", args.FailMsg), nil
		}
	}
	return result.Set("changed", value.False).Set("msg", args.SuccessMsg), nil
}

func checkMessage(param string, message value.Value) error {
	if slices.ContainsFunc(value.Listed(message), func(v value.Value) bool { return v.TypeName() != "str" }) {
		return action.Failf("argument '%s' is of type %s and we were unable to convert to str_or_list_of_str: a string or list of strings is required", param, message.TypeName())
	}
	return nil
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

type failArgs struct {
	Msg value.Value `default:"Failed as requested from task" doc:"Why."`
}

var fail = action.Action{
	Name: "ansible.builtin.fail", Local: true,
	Spec: &module.Spec{
		Name: "ansible.builtin.fail", Doc: "Fails the task.", Check: true,
		Main:   module.Takes[failArgs]{},
		Result: &ir.Record{Name: "fail", Fields: []ir.Field{{Name: "msg", Doc: "The message."}}},
	},
	Run: func(t action.Task) (*value.Dict, error) {
		return failure(argspec.Loose[failArgs](t.Args()).Msg), onlyArgs(t, "msg")
	},
}
