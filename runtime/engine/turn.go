package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/parse/playbook"
	"playc/runtime/engine/internal/forks"
	"playc/runtime/event"
	"playc/runtime/python"
	"playc/runtime/vars"
	"playc/vm"
)

// turn runs one frame through one task. The VM evaluates the task's
// expressions, and stops at each instruction that the turn carries out.
type turn struct {
	*batch
	controller controller
	view       vars.View
	vm         *vm.Frame
	fallback   func(name string) (value.Value, bool)

	step    *step
	frame   *frame
	fn      *ir.Func
	outcome *outcome
	emit    func(*event.Event)

	catch    *ir.Instr
	caught   error
	loop     loopState
	current  attempt
	keywords keywordValues
	plugins  python.Session // holds the sidecar that runs the task's action plugin, from item to item

	place   *forks.Place[activity]
	endWait func() // set while the attempt waits for its until
	edits   *debugEdits
	scout   *scout
}

// takeTurn runs the task at which f waits, and then gives up its place. It changes nothing that another turn can see.
func (b *batch) takeTurn(s *step, f *frame, place *forks.Place[activity], edits *debugEdits, emit func(*event.Event)) *outcome {
	defer place.Leave()
	t := b.newTurn()
	defer b.turns.Put(t)
	if t.place, t.edits = place, edits; s.task.Resolved != metaAction {
		b.out.emit(&event.Event{Kind: event.HostStart, Play: b.event, Task: s.event, Host: f.name})
		defer func() { b.out.emit(&event.Event{Kind: event.HostDone, Play: b.event, Task: s.event, Host: f.name}) }()
	}
	return t.run(b.ctx, s, f, emit)
}

func (b *batch) newTurn() *turn {
	t, ok := b.turns.Get().(*turn)
	if !ok {
		t = &turn{batch: b}
		t.fallback = t.connectionVariable
		t.vm = b.machine.NewFrame(&t.view, &t.controller)
	}
	t.place, t.edits, t.scout = nil, nil, nil
	return t
}

func (t *turn) run(ctx context.Context, s *step, f *frame, emit func(*event.Event)) *outcome {
	o, at := &outcome{frame: f, task: s.task, start: time.Now(), lag: f.lag}, f.top()
	t.step, t.frame, t.fn, t.outcome, t.emit = s, f, at.fn, o, emit
	t.catch, t.caught, t.loop = nil, nil, loopState{}
	t.controller = controller{engine: t.Engine, ctx: ctx, dir: t.play.Dir, scope: s.task.Scope, scouting: t.scout != nil, turn: t}
	t.beginAttempt()
	if s.task.Resolved == metaAction {
		o.meta = text(s.task.Args.At(playbook.RawParams))
	}
	place := vars.Place{Play: t.play, Host: f.host, Scope: s.task.Scope, Items: at.items, Controller: &t.controller}
	if o.fatal = t.store.Open(&t.view, place); o.fatal != nil {
		return o
	}
	t.view.Fallback = t.fallback
	t.noteLogins()
	if t.edits != nil {
		t.view.Locals = t.edits.vars.Copy()
	}
	t.vm.Start(at.fn, at.pc+1)
	for o.data == nil && o.fatal == nil {
		in, err := t.vm.Run()
		if err == nil {
			err = t.perform(in)
		}
		if err != nil {
			t.raise(err)
		}
	}
	t.plugins.End()
	t.stopWaiting()
	o.end = time.Now()
	return o
}

// perform carries out an instruction that the VM stopped at.
func (t *turn) perform(in *ir.Instr) (err error) {
	f := t.vm
	var result *value.Dict
	switch in.Op {
	case ir.OpCatch:
		t.catch = in
	case ir.OpRethrow:
		t.jumpIf(!errors.Is(t.caught, value.ErrUndefined), in.A)
	case ir.OpGiven:
		t.jumpIf(f.Get(in.A) != value.Omit, in.B)
	case ir.OpUnsupported:
		d := diag.Errorf(f.Pos(), "%s", t.fn.Text(in.A))
		d.Exit = int(in.B)
		return d
	case ir.OpKeyword:
		return t.setKeyword(t.fn.Text(in.A), f.Get(in.B))
	case ir.OpNotify:
		t.keywords.notify = playbook.Listed(f.Get(in.A))
	case ir.OpArgs:
		result, err = layered(f.Get(in.A), f.Get(in.B))
	case ir.OpCall:
		result, err = t.call(f.Get(in.A), f.Get(in.B))
	case ir.OpSkip:
		result = t.skipped(f.Get(in.A))
	case ir.OpBind:
		t.bind(t.fn.Text(in.A), t.result(in.B))
	case ir.OpJudge:
		result = t.judge(t.fn.Text(in.A), t.result(in.B), f.Get(in.C))
	case ir.OpRetry:
		var again bool
		result = t.result(in.A)
		again, err = t.retry(result, f.Get(in.B))
		t.jumpIf(again, in.C)
	case ir.OpLoop:
		return t.startLoop(f.Get(in.A), t.fn.Text(in.B))
	case ir.OpNextItem:
		t.jumpIf(!t.nextItem(), in.A)
	case ir.OpItemDone:
		t.itemDone(t.result(in.A), f.Get(in.B))
	case ir.OpBreak:
		t.loop.broken = f.Get(in.A) == value.True
	case ir.OpLoopDone:
		result = t.loopResult()
	case ir.OpRegister:
		t.outcome.register = t.fn.Text(in.A)
	case ir.OpMeta:
		result, err = t.meta(t.fn.Text(in.A))
	case ir.OpReport:
		t.report(t.result(in.A))
	default:
		panic(fmt.Sprintf("%s: %s stands inside a task", f.Pos(), in.Op))
	}
	if result != nil && err == nil {
		f.Set(in.Dst, result)
	}
	return err
}

func (t *turn) jumpIf(condition bool, target ir.Operand) {
	if condition {
		t.vm.Jump(int(target))
	}
}

func (t *turn) result(o ir.Operand) *value.Dict { return t.vm.Get(o).(*value.Dict) }

// raise turns an error into a failed result, and goes to the instruction that takes it.
func (t *turn) raise(err error) {
	switch {
	case t.controller.ctx.Err() != nil:
		t.outcome.fatal = t.controller.ctx.Err()
	case t.ctx.Err() != nil && errors.Is(err, t.ctx.Err()): // a wait, or a step that an interrupt did not let start
		t.outcome.fatal = t.ctx.Err()
	case t.outcome.meta != "":
		t.outcome.fatal = diagnose(err, t.step.task.Pos)
	default:
		t.caught = err
		t.vm.Set(t.catch.Dst, t.failure(t.fn.Text(t.catch.B), err))
		t.vm.Jump(int(t.catch.A))
	}
}

func (t *turn) meta(name string) (*value.Dict, error) {
	if name == "reset_connection" {
		t.Reconnect()
	}
	return value.NewDict(2).Set("msg", value.String(name)).Set("changed", value.False), nil
}

// report ends the turn.
func (t *turn) report(result *value.Dict) {
	o := t.outcome
	if !o.loop || len(o.items) == 0 || !result.Has("results") {
		o.attempt, o.items = t.endAttempt(result), nil
		o.loop = o.loop && result.Has("results")
	}
	if o.data = result; o.loop && !result.Has("changed") {
		result.Set("changed", value.False)
	}
	o.status, o.next = statusOf(result, o.items), t.vm.PC()
	o.ignored = o.status == event.Failed && o.ignoreErrors || o.status == event.Unreachable && o.ignoreUnreachable
	o.rescued = o.status == event.Failed && !o.ignored && t.frame.rescuable(o.task)
}
