package control

import (
	"errors"
	"fmt"

	"playc/builtins/action"
	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/module"
	"playc/vm"
)

var debug = action.Action{Name: debugSpec.Name, Spec: &debugSpec, Local: true, Effects: ir.ReadsVariables, Run: runDebug}

type debugArgs struct {
	Msg       value.Value `default:"Hello world!" doc:"What to print."`
	Var       value.Value `doc:"An expression to print, without braces."`
	Verbosity int         `default:"0" doc:"Print only with at least this many -v."`
}

var debugSpec = module.Spec{
	Name: "ansible.builtin.debug", Doc: "Prints a message or the value of an expression.", Check: true,
	Main:   module.Takes[debugArgs]{},
	Rules:  argspec.Rules{MutuallyExclusive: [][]string{{"msg", "var"}}},
	Result: &ir.Record{Name: "debug", Open: true, Fields: []ir.Field{{Name: "msg", Doc: "The message."}}},
}

func runDebug(t action.Task) (*value.Dict, error) {
	written := t.Args().At("var")
	if err := spliceVar(t); errors.Is(err, vm.ErrUntrusted) {
		return echoVar(t, written)
	} else if err != nil {
		return nil, err
	}
	args, err := module.Validate[debugArgs](&debugSpec, t.Args())
	if err != nil {
		return nil, invalid(t, &debugSpec, err)
	}
	result := value.NewDict(4)
	if args.Verbosity > t.Verbosity() {
		return result.Set("skipped_reason", value.String("Verbosity threshold not met.")).Set("skipped", value.True).Set("failed", value.False), nil
	}
	switch expression, isText := args.Var.(value.Str); {
	case expression.Text != "":
		v, err := describe(t, expression)
		if err != nil {
			return nil, fmt.Errorf("Error while resolving `var` expression: %w", err)
		}
		result.Set(expression.Text, v)
	case !isText && args.Var != value.None:
		return nil, action.Failf("argument 'var' is of type %s and we were unable to convert to str: write the expression without braces", args.Var.TypeName())
	default:
		result.Set("msg", args.Msg)
	}
	return result.Set(showAlways, value.True).Set("failed", value.False), nil
}

// spliceVar renders the templates within `var`, which under ir.NestedTemplates arrives as it was written.
func spliceVar(t action.Task) error {
	written, ok := t.Args().At("var").(value.Str)
	if !ok || !written.IsTemplate() || !t.Env().Dialect().Has(ir.NestedTemplates) {
		return nil
	}
	expression, err := t.Env().Splice(written)
	t.Args().Set("var", expression)
	return err
}

// echoVar answers a `var` that is data, and so is not evaluated.
func echoVar(t action.Task, written value.Value) (*value.Dict, error) {
	v, err := t.Env().Resolve(written)
	if err != nil {
		return nil, err
	}
	name, shown := value.Text(v), "{{"+value.Text(v)+"}}"
	if _, isText := v.(value.Str); !isText {
		name, shown = "<class '"+v.TypeName()+"'>", "VARIABLE IS NOT DEFINED!"
	}
	return value.NewDict(3).Set(name, value.String(shown)).Set(showAlways, value.True).Set("failed", value.False), nil
}

// describe evaluates an expression, with a note in the place of whatever is undefined.
func describe(t action.Task, expression value.Str) (value.Value, error) {
	v, err := t.Env().Expression(expression)
	if err != nil {
		return nil, err
	}
	d := t.Env().Dialect()
	if written, ok := t.Env().Variables().Lookup(expression.Text); d.Rereads() && (!ok || !vm.IsScalar(written)) {
		v = vm.Reread(d, v)
	}
	if u := value.FirstUndefined(v); u != nil && !u.Broken && d.Has(ir.UndefinedShown) {
		if t.Verbosity() > 0 {
			return value.String("VARIABLE IS NOT DEFINED!: " + diag.FormerMessage(u.Err)), nil
		}
		return value.String("VARIABLE IS NOT DEFINED!"), nil
	}
	if v == value.Omit {
		return value.String("<<Omit>>"), nil
	}
	notes := action.Placeholders{Controller: t.Env().Controller(), Pos: expression.Pos()}
	return value.Finish(notes.Fill(v))
}
