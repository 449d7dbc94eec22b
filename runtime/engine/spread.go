package engine

import (
	"slices"

	"playc/ir"
	"playc/ir/value"
	"playc/runtime/event"
	"playc/runtime/vars"
)

// lastTask is where a frame stood at the last task that it took. A failure that spreads
// from another host hits it there, and not at the task that it has gone on to wait at.
type lastTask struct {
	stack   []activation
	held    []bool
	failing bool
	failed  bool // the frame has failed since
	target  int  // where its latest failure went, or -1 if that is in other code
}

func (f *frame) remember() {
	l := &f.last
	l.stack, l.held = append(l.stack[:0], f.stack...), append(l.held[:0], f.held...)
	l.failing, l.failed = f.failing, false
}

// rewind puts f back at its last task.
func (b *batch) rewind(f *frame) {
	if a := f.top(); a.flush != nil && f.state == running && !f.last.isIn(a.fn) {
		f.notified[b.handlers.all[a.order]] = true // it has not run yet
	}
	f.stack, f.held = append(f.stack[:0], f.last.stack...), append(f.held[:0], f.last.held...)
	_, in := f.task()
	f.state, f.failing, f.onFail = running, f.last.failing, int(in.C)
}

func (l *lastTask) isIn(fn *ir.Func) bool {
	return slices.ContainsFunc(l.stack, func(a activation) bool { return a.fn == fn })
}

// failsInOwnBlock reports whether the latest failure went to a section of the very block that lists the last task.
func (l *lastTask) failsInOwnBlock(play *ir.Play) bool {
	if len(l.stack) == 0 || l.target < 0 {
		return false
	}
	a := l.stack[len(l.stack)-1]
	block, op := a.fn.Tasks[a.fn.Code[a.pc].A].Scope.Parent.Pos, a.fn.Code[l.target].Op
	return (op == ir.OpRescue || op == ir.OpHold) && a.fn.Pos[l.target] == block && block != play.Pos
}

// failHost fails a host through no result of its own. As in ansible-core 2.20, one that is
// failed twice before it takes a task also loses the section that the first failure led to,
// if that belongs to the innermost block.
func (b *batch) failHost(f *frame) {
	b.play.Remove(f.name)
	switch {
	case f.state == unreachable || f.stopped:
		return
	case len(f.last.stack) > 0 && !f.last.failed:
		b.rewind(f)
	case f.state != running || f.last.failed && !f.last.failsInOwnBlock(b.play.Play):
		return
	}
	b.noteStop(f)
	f.fail()
	b.advance(f)
}

// giveUp makes a host count as failed from now on, whatever it still runs.
func (b *batch) giveUp(f *frame) {
	b.givenUp[f.name] = true
	b.play.SetStanding(f.name, vars.Failed)
}

// applyFailureRules fails further hosts, as run_once, any_errors_fatal and
// max_fail_percentage say, in the steps in which ansible-core 2.20 does.
func (b *batch) applyFailureRules(s *step, outcomes []*outcome) (stop bool) {
	var failed map[*frame]bool
	trouble := false
	for _, o := range outcomes {
		if o.status == event.Failed {
			if failed == nil {
				failed = map[*frame]bool{}
			}
			if failed[o.frame] = true; !o.ignored && o.frame.state == ended {
				b.giveUp(o.frame)
			}
		}
		trouble = trouble || o.status >= event.Failed
	}
	giveUpOthers := func() (left int) {
		for _, f := range b.frames {
			if f.state == unreachable && !slices.ContainsFunc(outcomes, func(o *outcome) bool { return o.frame == f }) {
				continue
			}
			if left++; !failed[f] {
				b.giveUp(f)
				b.failHost(f)
			}
		}
		return left
	}
	if trouble && s.errorsFatal {
		giveUpOthers()
	}
	limit, limited := value.AsFloat(b.plan.maxFail)
	if !limited || float64(len(b.givenUp))/float64(len(b.frames)) <= limit/100 {
		return false
	}
	b.aborted = true
	left := giveUpOthers()
	b.out.emit(&event.Event{Kind: event.NoHostsRemaining, Play: b.event})
	if len(b.givenUp) < left {
		return false
	}
	b.out.emit(&event.Event{Kind: event.NoHostsRemaining, Play: b.event})
	return true
}
