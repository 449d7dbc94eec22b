package sched

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/runtime/internal/emit"
	"playc/runtime/internal/invoke"
	"playc/runtime/internal/prompt"
	"playc/runtime/vars"
	"playc/vm/play"
)

// debug stops at each result that calls for the debugger. A task that is redone gets a new one.
func (b *batch) debug(s *step, results []*result) error {
	always := b.plan.Strategy == play.Debug || b.sched.Debugger
	if !always && !s.Task.Setting(ir.Debugger).IsSet() || s.Task.Kind == ir.MetaTask {
		return nil
	}
	for _, r := range results {
		edits := &invoke.Edits{Args: &value.Dict{}, Vars: &value.Dict{}}
		for {
			d := &debugger{batch: b, step: s, outcome: r.Outcome, edits: edits}
			redo, err := d.session(always)
			if err != nil {
				return err
			}
			if !redo {
				break
			}
			b.sched.Stats.Count(r.Outcome, -1)
			t := b.queue(s, r.Host, nil, b.out.Emit)
			t.setup.Edits = edits
			*r = *b.take(t)
			if err := b.show(s, r); err != nil {
				return err
			}
		}
	}
	return nil
}

// debugger is a session at one host's outcome. Its expressions are Jinja's, which read like Python's.
type debugger struct {
	batch   *batch
	step    *step
	outcome *play.Outcome
	edits   *invoke.Edits
	view    *vars.View
}

func (d *debugger) wanted(always bool) (bool, error) {
	when, err := d.step.Task.Setting(ir.Debugger).Value(d.view.Env().Resolve)
	if err != nil {
		return false, err
	}
	o := d.outcome
	failed := o.Status == play.Failed && (!o.Ignored || !d.batch.project.Config.Bool("TASK_DEBUGGER_IGNORE_ERRORS"))
	byDefault := always && (failed || o.Status == play.Lost)
	switch value.TextOrEmpty(when) {
	case "":
		return byDefault, nil
	case "always", "never":
		return value.TextOrEmpty(when) == "always", nil
	case "on_failed":
		return byDefault || failed, nil
	case "on_unreachable":
		return byDefault || o.Status == play.Lost, nil
	case "on_skipped":
		return byDefault || o.Status == play.Skipped, nil
	}
	return false, diag.Parsef(d.step.Task.Pos, "'%s' is not a valid value for debugger. Must be one of always, never, on_failed, on_unreachable, on_skipped", value.TextOrEmpty(when))
}

func (d *debugger) session(always bool) (redo bool, err error) {
	h, b := d.outcome.Host, d.batch
	if d.view, err = b.project.View(b.ctx, b.place(h.Where())); err != nil {
		return false, err
	}
	d.view.Locals = d.edits.Vars
	if wanted, err := d.wanted(always); !wanted {
		return false, err
	}
	for {
		line, err := b.sched.Runner.Asker.Ask(b.ctx, fmt.Sprintf("[%s] %s (debug)> ", h.Name, prompt.Describe(d.step.event)), true)
		if err != nil && !errors.Is(err, io.EOF) {
			return false, err
		}
		command, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch {
		case err != nil || command == "q" || command == "quit":
			d.batch.out.Message(0, "User interrupted execution")
			return false, &diag.Diagnostic{Text: "the run was ended in the debugger", Exit: diag.ExitInterrupted}
		case command == "c" || command == "continue":
			return false, nil
		case command == "r" || command == "redo":
			return true, nil
		case command == "" || command == "u" || command == "update_task":
			// A task that is redone always renders its arguments anew.
		case command == "h" || command == "help":
			d.batch.out.Message(0, "p EXPR, task.args['k'] = VALUE, del task.args['k'], task_vars['k'] = VALUE, update_task, redo, continue, quit")
		case command == "p" || command == "pprint":
			err = d.print(rest)
		default:
			err = d.execute(strings.TrimSpace(line))
		}
		if err != nil {
			d.batch.out.Message(0, "***"+diag.Message(err))
		}
	}
}

func (d *debugger) evaluate(expression string) (value.Value, error) {
	switch strings.TrimSpace(expression) {
	case "task":
		return value.String(prompt.Describe(d.step.event)), nil
	case "host":
		return value.String(d.outcome.Host.Name), nil
	}
	args := d.step.Task.Args.Copy()
	if rendered, err := d.view.Env().Resolve(args); err == nil {
		args = rendered.(*value.Dict).Copy()
	}
	d.edits.Apply(args)
	result := emit.Shown(&d.outcome.Attempt, d.outcome.Status).Data
	variables, _ := d.view.Lookup("vars")
	names := value.NewDict(4).Set("task_vars", variables).Set("host", value.NewDict(1).Set("name", value.String(d.outcome.Host.Name))).
		Set("task", d.batch.taskFields(d.step, &d.outcome.Attempt).Set("args", asData(args))).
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
		d.batch.out.Message(0, value.Text(v))
	} else {
		d.batch.out.Message(0, value.Repr(sortedKeys(v)))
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
	for prefix, edited := range map[string]*value.Dict{"task.args[": d.edits.Args, "task_vars[": d.edits.Vars} {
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
