package sched

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"playc/ir"
	"playc/ir/value"
	"playc/runtime/event"
	"playc/runtime/internal/ahead"
	"playc/runtime/vars"
	"playc/vm/play"
)

// Playbook runs a program's plays, and ends with the recap. The exit code so far is the Run's.
func (s *Scheduler) Playbook(ctx context.Context, program *ir.Program) error {
	out := s.Runner.Out
	s.Run.Code = 0
	out.Emit(&event.Event{Kind: event.PlaybookStart, Path: program.Path})
	out.Message(2, fmt.Sprintf("%d plays in %s", len(program.Plays), program.Path))
	var err error
	for i, stop := 0, false; i < len(program.Plays) && !stop && err == nil; i++ {
		stop, err = s.play(ctx, program.Plays[i])
	}
	if s.loose.report(out); err != nil {
		return err
	}
	stats := s.Stats.Event()
	lost := maps.Clone(s.Run.Failed)
	maps.Copy(lost, s.Run.Unreachable)
	stats.Lost, stats.Check, stats.Timing = slices.Sorted(maps.Keys(lost)), s.Runner.Project.Check, s.Runner.Timings()
	out.Emit(&event.Event{Kind: event.Recap, Stats: stats})
	return nil
}

// play reports whether the playbook stops.
func (s *Scheduler) play(ctx context.Context, written *ir.Play) (stop bool, err error) {
	p, out := s.Runner.Project, s.Runner.Out
	variables := p.Store.Play(written)
	if variables.Prompted, err = s.Runner.Asker.Variables(ctx, written, p.Render(ctx, vars.Place{Play: p.Store.Play(written)}), p.ExtraVars); err != nil {
		return false, err
	}
	plan, hosts, err := p.Plan(ctx, variables)
	if err != nil {
		return false, err
	}
	d := &driver{sched: s, ctx: ctx, plan: plan, prompted: variables.Prompted}
	d.event = &event.Play{Source: written, Name: plan.Name, Pattern: plan.Pattern, Pos: written.Pos, Strategy: string(plan.Strategy), Check: p.Check}
	if check, plain := value.ParseBool(written.Scope.Inherited(ir.CheckMode).Written); plain {
		d.event.Check = check
	}
	d.places, d.event.Tasks = countTasks(written.Body.Tasks)
	s.expect(written, plan.Name, hosts)
	s.Runner.Pacer.NextPlay()
	if stop, err = s.Run.Play(plan, hosts, d); err == nil && len(hosts) == 0 {
		out.Emit(&event.Event{Kind: event.PlayStart, Play: d.event})
		out.Emit(&event.Event{Kind: event.NoHostsMatched, Play: d.event})
	}
	return stop, err
}

// countTasks numbers the tasks that can get a banner, and returns how many there are.
func countTasks(tasks []*ir.Task) (places []int, count int) {
	places = make([]int, len(tasks))
	for i, t := range tasks {
		if places[i] = max(0, count-1); !t.Excluded && (!t.Implicit || t.Kind != ir.MetaTask) {
			places[i] = count
			count++
		}
	}
	return places, count
}

// driver is the play.Driver of one play.
type driver struct {
	sched    *Scheduler
	ctx      context.Context
	plan     *play.Plan
	prompted *value.Dict
	event    *event.Play
	places   []int

	batch *batch
	names []string
}

func (d *driver) Open(hosts []string) play.World {
	r := d.sched.Runner
	if d.batch != nil {
		r.Pacer.NextBatch()
	}
	b := &batch{
		sched: d.sched, project: r.Project, out: r.Out, ctx: d.ctx, plan: d.plan, vars: r.Project.Store.Play(d.plan.Play),
		event: d.event, places: d.places, hosts: make([]hostState, len(hosts)), included: map[includeKey]*play.Unit{},
	}
	b.vars.Prompted, b.vars.Title = d.prompted, value.String(d.plan.Name)
	for i := range b.hosts {
		b.hosts[i] = hostState{ahead.Host{Runner: r, Sites: &b.sites}, d.sched.lag}
	}
	d.batch, d.names = b, hosts
	return world{b}
}

func (d *driver) Drive(machine *play.Batch) (err error) {
	b := d.batch
	b.machine = machine
	b.out.Emit(&event.Event{Kind: event.PlayStart, Play: b.event})
	if b.plan.Strategy.InStep() {
		err = b.runLinear()
	} else {
		err = b.runFree()
	}
	for i := range b.hosts {
		b.hosts[i].ahead.Discard()
	}
	d.sched.loose.noteHandlers(machine, err != nil)
	return err
}

func (d *driver) Close() { d.batch.settle(d.names) }
