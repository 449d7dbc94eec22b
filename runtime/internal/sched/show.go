package sched

import (
	"cmp"
	"slices"
	"time"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/runtime/event"
	"playc/runtime/internal/emit"
	"playc/vm/play"
)

func (b *batch) announce(s *step, hosts ...*play.Host) {
	names := make([]string, len(hosts))
	for i, h := range hosts {
		names[i] = h.Name
	}
	b.out.Emit(&event.Event{Kind: event.TaskStart, Play: b.event, Task: s.event, Hosts: names})
}

// show counts a result, passes on its notifications and prints it. An error ends the run.
func (b *batch) show(s *step, r *result) error {
	isMeta := s.Task.Kind == ir.MetaTask
	if isMeta && !s.Task.Implicit {
		if b.announce(s, r.Host); r.Status == play.Skipped {
			b.out.Message(2, "META: "+value.Text(r.Data.At("skip_reason")))
		}
	}
	if r.Fatal == nil && isMeta && r.Status != play.Skipped {
		r.Fatal = b.machine.NotifyOwed(r.Outcome)
	}
	if r.Fatal != nil || isMeta && r.Status != play.Skipped {
		return r.Fatal
	}
	if r.Fatal = b.notify(r.Outcome); r.Fatal != nil {
		return r.Fatal
	}
	b.sched.Stats.Count(r.Outcome, 1)
	shown := emit.ShownOutcome(r.Outcome)
	shown.Start, shown.End, shown.Cost = r.start, r.end, r.cost
	emit.Turn{Play: b.event, Task: s.event, Host: r.Host.Name, Send: b.out.Emit}.Result(event.Result, &r.Attempt, shown)
	return nil
}

func (b *batch) notify(o *play.Outcome) error {
	return cmp.Or(b.machine.Notify(o), b.machine.NotifyOwed(o))
}

func (b *batch) showInclude(included play.Included) {
	task := b.current.event
	if len(b.current.recalled) > 0 && included.Err == nil {
		included.Outcomes = slices.DeleteFunc(slices.Clone(included.Outcomes), func(o *play.Outcome) bool { return slices.Contains(b.current.recalled, o) })
		if len(included.Outcomes) == 0 {
			return
		}
	}
	if included.Err != nil {
		b.out.Problem(diag.From(included.Err, task.Pos))
		for _, o := range included.Outcomes {
			shown := emit.Shown(&o.Attempt, play.Failed)
			shown.Loop, shown.Start, shown.End = o.Loop, time.Now(), time.Now()
			b.sched.Stats.Of(o.Host.Name).Failed++
			b.out.Emit(&event.Event{Kind: event.Result, Play: b.event, Task: task, Host: o.Host.Name, Outcome: shown})
		}
		return
	}
	if included.Step.Task.Kind == ir.IncludeRole && b.project.Machine.Dialect.Has(ir.SilentRoleIncludes) {
		return
	}
	hosts := make([]string, len(included.Outcomes))
	for i, o := range included.Outcomes {
		hosts[i] = o.Host.Name
		b.sched.Stats.Of(o.Host.Name).OK++
	}
	b.out.Emit(&event.Event{
		Kind: event.Included, Play: b.event, Task: task, Hosts: hosts, Path: included.Target.Name,
		Outcome: &event.Outcome{Label: included.Label, InLoop: included.Target.Item != nil},
	})
}
