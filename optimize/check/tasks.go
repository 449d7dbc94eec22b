package check

import (
	"bytes"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/optimize/abstract"
	"playc/optimize/abstract/guess"
	"playc/optimize/finding"
	"playc/vm"
	"playc/vm/play"
)

// checkCall judges a task's arguments as they were worked out. args is nil if only a run knows them.
func (c *checker) checkCall(w *abstract.Walker, action abstract.Action, args *value.Dict) {
	if c.Describe {
		c.describe(w, action, args)
	}
	if args != nil && value.IsLazy(w.Task.Args) && w.Now() != play.Never {
		c.checkArguments(w, action, args, false)
	}
	c.checkMode(w, args)
	c.checkPattern(w, args)
	c.checkResultsAsText(w, action, args)
	c.checkRunOnce(w, action)
	c.checkBalancer(w, args)
	c.dryRun.calls(w, action)
	c.demands.note(w)
	if _, seen := c.factModules[w.Task.Resolved]; !seen && action.Source != nil {
		if c.factModules[w.Task.Resolved] = ""; bytes.Contains(action.Source, []byte("ansible_facts")) {
			c.factModules[w.Task.Resolved] = string(action.Source)
		}
	}
	switch w.Builtin() {
	case "validate_argument_spec":
		c.checkRoleArguments(w, args)
	case "assert":
		c.printed(w, value.NewList(args.At("fail_msg"), args.At("msg"), args.At("success_msg")), "in its message")
	case "debug", "fail":
		c.printed(w, args.At("msg"), "in its message")
		if expression, ok := w.Task.Args.At("var").(value.Str); ok && !expression.IsTemplate() {
			c.printed(w, w.Expand(w.Evaluate(w.Compile(expression, vm.ExpressionSource))), "in its message")
		}
	case "command", "shell", "raw":
		c.printed(w, value.NewList(args.At(ir.RawParams), args.At("cmd"), args.At("argv")), "in the command line, if it fails or with -v")
	}
	if c.Sends != nil && w.Now() != play.Never {
		c.noteSent(w, args)
	}
	if action.Effects&ir.ReadsHost != 0 && c.Undecryptable != nil {
		c.openPasswords(w)
	}
}

// printed warns of a secret that the transcript would show.
func (c *checker) printed(w *abstract.Walker, v value.Value, how string) {
	if v != nil && guess.IsSecret(v) && !w.Task.MayHideOutput() && w.Now() != play.Never {
		f := c.report(finding.SecretInOutput, false, w.Task.Pos, value.Text(w.Task.Name), "the task prints a value from a vault %s", how)
		f.Hint = "set no_log: true on the task"
	}
}

// checkWritten judges what is wrong with a task whatever the variables are.
func (c *checker) checkWritten(w *abstract.Walker) {
	c.checkText(w)
	if w.Task.Args != nil {
		c.checkArguments(w, c.walk.World.Action(w.Task), w.Task.Args, true)
	}
	for scope := w.Task.Scope; scope != nil; scope = scope.Parent {
		for _, condition := range value.Listed(scope.Keywords.At("when")) {
			if pos := abstract.PosOf(condition, scope.Pos); !c.slipped[lineKey(finding.ConstantCondition, pos)] && neverHolds(w, condition) {
				c.report(finding.UnreachableTask, false, pos, "", "this condition is never true, so what it guards can never run").Task = scope.Pos
			}
		}
	}
	if c.stoppedAt != nil && c.stoppedAt != w.Task && !w.Task.Handler && len(w.Includes) == 0 {
		f := c.report(finding.UnreachableTask, false, w.Task.Pos, "", "this task can never run")
		f.Notes, c.stoppedAt = []diag.Note{{Pos: c.stoppedAt.Pos, Text: "the play always ends here"}}, nil
	}
}

// neverHolds is true of an expression that reads nothing and is false.
func neverHolds(w *abstract.Walker, condition value.Value) bool {
	source, ok := condition.(value.Str)
	if !ok || source.IsTemplate() || strings.EqualFold(source.Text, "false") {
		return false // a plain false is meant as it stands
	}
	if first := strings.TrimLeft(strings.TrimPrefix(source.Text, "not "), " ("); value.ValidName(first[:min(1, len(first))]) && !strings.EqualFold(first[:min(4, len(first))], "fals") {
		return false // it starts with a variable, and need not be compiled
	}
	fn := w.Compile(source, vm.ConditionSource)
	return fn != nil && !slices.ContainsFunc(fn.Code, func(in ir.Instr) bool { return in.Op.Info().Effects != ir.Pure }) &&
		w.Evaluate(fn) == value.False
}

// noteEnd keeps a meta task that ends the play whatever the variables are.
func (c *checker) noteEnd(w *abstract.Walker) {
	ends := w.Task.Meta == ir.EndPlay || w.Task.Meta == ir.EndHost || w.Task.Meta == ir.EndBatch
	if ends && w.Now() == play.Certain && !w.Task.Conditional && len(w.Includes) == 0 && !w.Task.Handler {
		c.stoppedAt = w.Task
	}
}
