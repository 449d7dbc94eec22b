package play

import (
	"errors"
	"fmt"
	"slices"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
)

// Turn takes one host through one task, with its loop and retries. The site's evaluator runs the task's
// expressions, and stops at each instruction that perform carries out. The zero Turn is ready, and can be used again.
type Turn struct {
	// Within, for a scout that sets out from within the task's loop, is the turn whose further items it takes.
	Within *Turn
	// Finished are the items of that loop that an earlier turn has been through. They are not run again.
	Finished []Trace

	state
}

// Take runs the task at which h waits. It changes nothing in h or its batch.
func (t *Turn) Take(s *Step, h *Host, site Site) *Outcome {
	o, at := &Outcome{Host: h, Task: s.Task, unmet: slices.Clone(t.Finished)}, h.Top()
	t.state = state{site: site, run: s.batch.Run, task: s.Task, fn: at.Fn, outcome: o, render: site.Render}
	site.Start(at.Fn, at.PC+1)
	if t.beginAttempt(-1, Certain); t.Within != nil {
		t.loop, t.catch, o.Loop = t.Within.loop, t.Within.catch, true
		site.Jump(t.loop.start)
	}
	for o.Data == nil && o.Fatal == nil {
		in, err := site.Run()
		if err == nil {
			err = t.perform(in)
		}
		if err != nil {
			t.raise(err)
		}
	}
	for _, edit := range t.loop.drafted {
		if _, err := site.EditInventory(edit); o.Fatal == nil {
			o.Fatal = err
		}
	}
	if t.current.InFlight {
		o.InFlight, o.inFlightNotify = true, t.keywords.Notify
	}
	if o.Data == nil {
		o.NoLog = t.keywords.NoLog
	}
	return o
}

// InLoop reports whether the turn has come to its task's items.
func (t *Turn) InLoop() bool { return t.loop.items != nil }

// HasFailedItem reports whether an earlier item of the task's loop has failed, or lost its host.
func (t *Turn) HasFailedItem() bool {
	return slices.ContainsFunc(t.outcome.Items, func(a Attempt) bool { return a.Status() >= Failed })
}

// HasItemWithFacts reports whether an earlier item of the task's loop has returned facts.
func (t *Turn) HasItemWithFacts() bool {
	return slices.ContainsFunc(t.outcome.Items, func(a Attempt) bool { return a.facts() != nil })
}

// Item is the item of the task's loop that is in hand, or None outside a loop.
func (t *Turn) Item() value.Value { return t.loop.variables.At(t.loop.variable) }

// perform carries out an instruction that the evaluator stopped at.
func (t *Turn) perform(in *ir.Instr) (err error) {
	site := t.site
	var result *value.Dict
	switch in.Op {
	case ir.OpCatch:
		t.catch = in
	case ir.OpRethrow:
		t.jumpIf(!errors.Is(t.caught, value.ErrUndefined), in.A)
	case ir.OpGiven:
		t.jumpIf(site.Get(in.A) != value.Omit, in.B)
	case ir.OpUnsupported:
		why := diag.Errorf(site.Pos(), "%s", t.fn.Text(in.A))
		why.Exit = int(in.B)
		return site.Refuse(why, ir.Refusal(in.C))
	case ir.OpKeyword:
		return t.setKeyword(ir.Keyword(in.A), site.Get(in.B))
	case ir.OpNotify:
		t.keywords.Notify = value.Listed(site.Keyword(ir.Notify, site.Get(in.A)))
	case ir.OpArgs:
		var args value.Value
		if args, err = layered(site.Get(in.A), site.Get(in.B)); err == nil {
			site.Set(in.Dst, args)
		}
	case ir.OpCall:
		result, err = t.call(site.Get(in.A), site.Get(in.B))
	case ir.OpSkip:
		result = t.skipped(site.Get(in.A))
	case ir.OpBind:
		t.bind(t.fn.Text(in.A), t.result(in.B))
	case ir.OpJudge:
		result = t.judge(ir.Keyword(in.A), t.result(in.B), site.Get(in.C))
	case ir.OpRetry:
		var again bool
		result = t.result(in.A)
		again, err = t.retry(result, site.Get(in.B))
		t.jumpIf(again, in.C)
	case ir.OpLoop:
		return t.startLoop(site.Get(in.A), t.fn.Text(in.B))
	case ir.OpNextItem:
		t.jumpIf(!t.nextItem(), in.A)
	case ir.OpItemDone:
		t.itemDone(t.result(in.A), site.Get(in.B))
	case ir.OpBreak:
		t.loop.goesOn = max(t.loop.goesOn, opposite(max(site.Reach(), truth(site.Get(in.A)))))
		if items := t.outcome.Items; len(items) > 0 {
			items[len(items)-1].last = t.loop.goesOn == Never
		}
	case ir.OpLoopDone:
		result = t.loopResult()
	case ir.OpRegister:
		t.registers = true
	case ir.OpMeta:
		result, err = t.meta()
	case ir.OpReport:
		t.report(t.result(in.A))
	default:
		panic(fmt.Sprintf("%s: %s stands inside a task", site.Pos(), in.Op))
	}
	if result != nil && err == nil {
		site.Set(in.Dst, result)
	}
	return err
}

func opposite(r Reach) Reach { return Never - r }

func (t *Turn) jumpIf(condition bool, target ir.Operand) {
	if condition {
		t.site.Jump(int(target))
	}
}

func (t *Turn) result(o ir.Operand) *value.Dict { return t.site.Get(o).(*value.Dict) }

// raise turns an error into a failed result, and goes to the instruction that takes it.
func (t *Turn) raise(err error) {
	o := t.outcome
	if o.Fatal = t.site.Fatal(err); o.Fatal == nil && t.task.Kind == ir.MetaTask && !t.run.Doubting {
		o.Fatal = diag.From(err, t.task.Pos)
	}
	if o.Fatal == nil {
		t.caught = err
		stage := ir.Stage(t.catch.B)
		failure := t.failure(stage, err)
		t.noteItemError(stage, err, failure)
		t.site.Set(t.catch.Dst, failure)
		t.site.Jump(int(t.catch.A))
	}
}

func (t *Turn) meta() (*value.Dict, error) {
	if t.current.Reach = t.site.Reach(); t.task.Meta == ir.ResetConnection || t.run.Doubting {
		if _, err := t.site.Call(nil); err != nil {
			return nil, err
		}
	}
	return value.NewDict(2).Set("msg", value.String(t.task.Meta.String())).Set("changed", value.False), nil
}

// report ends the turn.
func (t *Turn) report(result *value.Dict) {
	o := t.outcome
	if !o.Loop || len(o.Items) == 0 || !result.Has("results") {
		o.Attempt, o.Items = t.endAttempt(result, TaskEnded), nil
		o.Loop = o.Loop && result.Has("results")
	}
	if o.Data = result; o.Loop && !result.Has("changed") {
		result.Set("changed", value.False)
	}
	if o.Reach = t.site.Reach(); t.registers {
		registered := result
		if result.Has("invocation") {
			registered = result.Copy()
			registered.Delete("invocation")
		}
		o.Registered = t.site.AsVariable(registered, true)
	}
	o.Status, o.next = statusOf(result, o.Items), t.site.PC()
	if t.run.Doubting && o.Status >= Failed {
		o.Status = OK
	}
	o.Ignored = o.Status == Failed && o.IgnoreErrors || o.Status == Lost && o.IgnoreUnreachable
	o.Rescued = o.Status == Failed && !o.Ignored && o.Host.rescuable(o.Task)
}
