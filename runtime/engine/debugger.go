package engine

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"playc/builtins/action"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/runtime/event"
	"playc/runtime/vars"
)

// debugEdits are what the debugger has changed for the next try of a task.
type debugEdits struct {
	args *value.Dict // omit removes one
	vars *value.Dict
}

func (d *debugEdits) apply(args *value.Dict) {
	for name, v := range d.args.All() {
		if args.Set(name, v); v == value.Omit {
			args.Delete(name)
		}
	}
}

// debug stops at each outcome that calls for the debugger. A task that is redone gets a new outcome.
func (b *batch) debug(s *step, outcomes []*outcome) error {
	always := b.plan.strategy == "debug" || b.settings.debugger
	if !always && !s.task.Keywords.Has("debugger") || s.task.Resolved == metaAction {
		return nil
	}
	for _, o := range outcomes {
		edits := &debugEdits{args: &value.Dict{}, vars: &value.Dict{}}
		for {
			d := &debugger{batch: b, step: s, outcome: o, edits: edits}
			redo, err := d.session(always)
			if err != nil {
				return err
			}
			if !redo {
				break
			}
			b.count(o, -1)
			*o = *b.takeTurn(s, o.frame, b.forks.Join(), edits, b.out.emit)
			if err := b.show(s, o); err != nil {
				return err
			}
		}
	}
	return nil
}

// debugger is a session at one host's outcome. Its expressions are Jinja's, which read like Python's.
type debugger struct {
	*batch
	step    *step
	outcome *outcome
	edits   *debugEdits
	view    *vars.View
}

func (d *debugger) wanted(always bool) (bool, error) {
	when, err := keywordValue(d.view.Env(), d.step.task.Keywords, "debugger")
	if err != nil {
		return false, err
	}
	o := d.outcome
	failed := o.status == event.Failed && (!o.ignored || !d.options.Config.Bool("TASK_DEBUGGER_IGNORE_ERRORS"))
	byDefault := always && (failed || o.status == event.Unreachable)
	switch text(when) {
	case "":
		return byDefault, nil
	case "always", "never":
		return text(when) == "always", nil
	case "on_failed":
		return byDefault || failed, nil
	case "on_unreachable":
		return byDefault || o.status == event.Unreachable, nil
	case "on_skipped":
		return byDefault || o.status == event.Skipped, nil
	}
	return false, diag.Parsef(d.step.task.Pos, "'%s' is not a valid value for debugger. Must be one of always, never, on_failed, on_unreachable, on_skipped", text(when))
}

func (d *debugger) session(always bool) (redo bool, err error) {
	f := d.outcome.frame
	if d.view, err = d.Engine.view(d.ctx, vars.Place{Play: d.play, Host: f.host, Scope: d.step.task.Scope, Items: f.top().items}); err != nil {
		return false, err
	}
	d.view.Locals = d.edits.vars
	if wanted, err := d.wanted(always); !wanted {
		return false, err
	}
	for {
		line, err := d.ask(d.ctx, fmt.Sprintf("[%s] %s (debug)> ", f.name, describe(d.step.event)), true)
		if err != nil && !errors.Is(err, io.EOF) {
			return false, err
		}
		command, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch {
		case err != nil || command == "q" || command == "quit":
			d.out.message(0, "User interrupted execution")
			return false, &diag.Diagnostic{Text: "the run was ended in the debugger", Exit: diag.ExitInterrupted}
		case command == "c" || command == "continue":
			return false, nil
		case command == "r" || command == "redo":
			return true, nil
		case command == "" || command == "u" || command == "update_task":
			// A task that is redone always renders its arguments anew.
		case command == "h" || command == "help":
			d.out.message(0, "p EXPR, task.args['k'] = VALUE, del task.args['k'], task_vars['k'] = VALUE, update_task, redo, continue, quit")
		case command == "p" || command == "pprint":
			err = d.print(rest)
		default:
			err = d.execute(strings.TrimSpace(line))
		}
		if err != nil {
			d.out.message(0, "***"+action.Message(err))
		}
	}
}

func (d *debugger) evaluate(expression string) (value.Value, error) {
	if strings.TrimSpace(expression) == "task" {
		return value.String(describe(d.step.event)), nil
	}
	args := d.step.task.Args.Copy()
	if rendered, err := d.view.Env().Resolve(args); err == nil {
		args = rendered.(*value.Dict).Copy()
	}
	d.edits.apply(args)
	result := d.outcome.shown(d.outcome.status).Data
	variables, _ := d.view.Lookup("vars")
	names := value.NewDict(4).Set("task_vars", variables).Set("host", value.String(d.outcome.frame.name)).
		Set("task", d.taskFields(d.step, &d.outcome.attempt).Set("args", asData(args))).
		Set("result", value.NewDict(2).Set("_result", result).Set("result", result))
	v, err := d.view.Env().With(names).Expression(value.Authored(expression, diag.Pos{}))
	if err != nil {
		return nil, err
	}
	return value.Finish(v)
}

func (d *debugger) print(expression string) error {
	v, err := d.evaluate(expression)
	if err != nil {
		return err
	}
	if bare := strings.TrimSpace(expression); bare == "task" || bare == "host" {
		d.out.message(0, value.Text(v))
	} else {
		d.out.message(0, value.Repr(sortedKeys(v)))
	}
	return nil
}

func sortedKeys(v value.Value) value.Value {
	d, ok := v.(*value.Dict)
	if !ok {
		return v
	}
	entries := slices.Clone(d.Entries())
	slices.SortStableFunc(entries, func(a, b value.Entry) int { return cmp.Compare(value.Text(a.Key), value.Text(b.Key)) })
	sorted := value.NewDict(len(entries))
	for _, e := range entries {
		sorted.Put(e.Key, sortedKeys(e.Value))
	}
	return sorted
}

// execute carries out an assignment or a del, or else prints the line as an expression.
func (d *debugger) execute(line string) error {
	statement, deletes := strings.CutPrefix(line, "del ")
	for prefix, edited := range map[string]*value.Dict{"task.args[": d.edits.args, "task_vars[": d.edits.vars} {
		rest, ok := strings.CutPrefix(statement, prefix)
		subscript, rest, _ := strings.Cut(rest, "]")
		expression, assigns := strings.CutPrefix(strings.TrimSpace(rest), "=")
		if !ok || !deletes && (!assigns || strings.HasPrefix(expression, "=")) {
			continue
		}
		key, err := d.evaluate(subscript)
		v := value.Omit
		if err == nil && !deletes {
			v, err = d.evaluate(expression)
		}
		if err == nil {
			edited.Set(value.Text(key), v)
		}
		return err
	}
	return d.print(line)
}
