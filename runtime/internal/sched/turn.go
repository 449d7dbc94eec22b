package sched

import (
	"slices"
	"time"

	"playc/ir"
	"playc/ir/value"
	"playc/runtime/event"
	"playc/runtime/internal/emit"
	"playc/runtime/internal/invoke"
	"playc/runtime/internal/replay"
	"playc/vm"
	"playc/vm/play"
)

// start prepares a step of the machine's.
func (b *batch) start(next *play.Step) (*step, error) {
	h, task := next.Hosts[0], next.Task
	s := &step{Step: next, event: b.quiet(task)}
	b.current = s
	var err error
	if s.recalled, s.live, err = b.replay.Recall(next); err != nil || len(s.live) == 0 {
		return s, err
	} else if b.replay.Replayed(h) {
		h = s.live[0]
	}
	b.showPlay()
	var env vm.Env
	// Variable files that cannot be read end the run before the first banner.
	if !b.begun || task.Kind != ir.MetaTask && value.IsLazy(task.Name) {
		b.begun = true
		view, err := b.project.View(b.ctx, b.place(h.Where()))
		if err != nil {
			return nil, err
		}
		env = view.Env()
	}
	name := emit.TaskName(env, task)
	b.machine.Titled(next, name)
	s.event, s.waves = b.describe(task, name, next.Check), 1+(len(s.live)-1)/b.sched.Forks
	s.event.Index = b.places[h.Stack[0].TaskIndex()]
	return s, nil
}

// quiet describes a task that may only be recalled, whose name is then not rendered.
func (b *batch) quiet(task *ir.Task) *event.Task {
	if b.replay == nil || b.replay.Mode == replay.Fresh {
		return nil
	}
	return b.describe(task, value.TextOrEmpty(task.Name), false)
}

// wanted asks whether to run a step, under --step.
func (b *batch) wanted(s *step, host string) (take bool, err error) {
	if !b.sched.Stepping || s.Task.Kind == ir.MetaTask || len(s.live) == 0 {
		return len(s.live) > 0, nil
	}
	take, b.sched.Stepping, err = b.sched.Runner.Asker.Step(b.ctx, s.event, host, b.details(s))
	return take, err
}

// turn is one host's turn, once it has its place in the line for the forks.
type turn struct {
	setup  invoke.Setup
	acting invoke.Acting
	owed   []value.Value
}

// queue prepares a turn. from is where its scouts set out.
func (b *batch) queue(s *step, h, from *play.Host, send func(*event.Event)) *turn {
	r, state := b.sched.Runner, &b.hosts[h.Index]
	if state.ahead.From = from; b.sched.Stepping {
		state.ahead.From = nil
	}
	t := &turn{
		invoke.Setup{Step: s.Step, Host: h, Play: b.vars, Vars: b.project.Store.Host(h.Name), Shown: emit.Turn{Play: b.event, Task: s.event, Host: h.Name, Send: send}},
		invoke.Acting{Runner: r, Prober: &state.ahead, Place: r.Forks.Join(), Waves: s.waves, Lag: state.lag},
		b.replay.Owed(h),
	}
	t.setup.PlayNumber = b.number
	if stop := b.replay.Pending(h); stop != nil {
		t.setup.Finished, t.acting.Flights = stop.Items, slices.Clone(stop.Flights)
	}
	return t
}

// take runs a turn. It changes nothing that another turn can see.
func (b *batch) take(t *turn) *result {
	defer t.acting.Done()
	if t.setup.Step.Task.Kind != ir.MetaTask {
		atOnce := t.setup.Shown
		atOnce.Send = b.out.Emit
		atOnce.Emit(event.Event{Kind: event.HostStart})
		defer atOnce.Emit(event.Event{Kind: event.HostDone})
	}
	r := &result{start: time.Now()}
	t.setup.Cost = &r.cost
	o := b.sites.Take(b.ctx, b.sched.Runner, t.setup, &t.acting)
	b.hosts[t.setup.Host.Index].lag, o.Owed = t.acting.Lag, t.owed
	r.Outcome, r.end, r.begun, r.flights, r.cost.Python = o, time.Now(), t.acting.Begun, t.acting.Flights, r.cost.Python || o.Bridged
	return r
}

// commit hands a step's results to the machine. err is what ended the run during the step, if anything did.
func (b *batch) commit(s *step, results []*result, err error) (stop bool, _ error) {
	results = s.outcomes(results)
	outcomes := make([]*play.Outcome, len(results))
	for i, r := range results {
		outcomes[i], b.sched.lag = r.Outcome, max(b.sched.lag, b.hosts[r.Host.Index].lag)
		b.sched.loose.note(s.event.Name, r.Outcome, r.begun)
	}
	if b.current = s; err != nil {
		b.machine.Abandon(s.Step, outcomes)
	} else {
		stop, err = b.machine.Commit(s.Step, outcomes)
	}
	b.journal(s, results, err != nil)
	return stop || err != nil, err
}
