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
	"playc/runtime/internal/journal"
	"playc/runtime/internal/replay"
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
	stats.Resumable = s.Run.Code != 0 && s.Replay.Journal.HasStops()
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
	if variables.Prompted, err = s.prompt(ctx, written); err != nil {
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
	var batches [][]string
	j := s.Replay.Journal
	if j == nil || s.Replay.Mode == replay.Recalling && j.Stored(written) == nil {
		batches, err = plan.Draw(hosts)
	} else if d.journal, batches, err = j.Draw(written, plan, hosts); j.Behind(written) {
		hosts = slices.Concat(batches...)
	}
	if s.expect(written, plan.Name, hosts); err != nil {
		return false, err
	} else if d.journal != nil {
		d.journal.Prompted = variables.Prompted
	}
	s.Runner.Pacer.NextPlay()
	d.batches = batches
	if stop, err = s.Run.PlayBatches(plan, batches, d); err == nil && len(hosts) == 0 && (j == nil || !j.Behind(written)) {
		out.Emit(&event.Event{Kind: event.PlayStart, Play: d.event})
		out.Emit(&event.Event{Kind: event.NoHostsMatched, Play: d.event})
	}
	return stop, err
}

// prompt asks for the play's variables, but for those whose answers an earlier run has stored.
func (s *Scheduler) prompt(ctx context.Context, written *ir.Play) (*value.Dict, error) {
	p := s.Runner.Project
	render := p.Render(ctx, vars.Place{Play: p.Store.Play(written)})
	if j := s.Replay.Journal; j != nil && j.Stored(written) != nil {
		known := j.Stored(written).Prompted
		asked, err := s.Runner.Asker.Variables(ctx, written, render, known.Copy().Update(p.ExtraVars))
		return known.Copy().Update(asked), err
	}
	return s.Runner.Asker.Variables(ctx, written, render, p.ExtraVars)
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
	batches  [][]string
	played   bool          // a batch has taken a step in this run
	journal  *journal.Play // nil if none is kept

	batch *batch
	names []string
	lost  map[string]bool // before the batch, in a run that only recalls its plays
}

func (d *driver) Open(hosts []string) play.World {
	r := d.sched.Runner
	if d.batch != nil {
		r.Pacer.NextBatch()
	}
	b := &batch{
		sched: d.sched, project: r.Project, out: r.Out, ctx: d.ctx, plan: d.plan, vars: r.Project.Store.Play(d.plan.Play),
		event: d.event, standing: d.standing(hosts), places: d.places, hosts: make([]hostState, len(hosts)), included: map[includeKey]*play.Unit{},
	}
	b.vars.Prompted, b.vars.Title = d.prompted, value.String(d.plan.Name)
	for i := range b.hosts {
		b.hosts[i] = hostState{ahead.Host{Runner: r, Sites: &b.sites}, d.sched.lag}
	}
	if d.batch, d.names = b, hosts; d.sched.Flush != nil {
		d.lost = maps.Clone(d.sched.Run.Failed)
		maps.Copy(d.lost, d.sched.Run.Unreachable)
	}
	return world{b}
}

func (d *driver) Drive(machine *play.Batch) (err error) {
	b := d.batch
	if b.machine = machine; d.sched.Confirming && d.played {
		if err := d.confirm(b.standing); err != nil {
			return err
		}
	}
	defer func() { d.played = b.begun }()
	if d.journal != nil {
		b.replay, b.number = replay.New(d.sched.Replay, d.journal, machine, world{b}), d.journal.Number
	}
	if b.replay == nil || !b.replay.Journal.Behind(d.plan.Play) {
		b.showPlay()
	}
	err = b.drive()
	if b.replay.Close(); err == nil && b.replay != nil && b.replay.Mode == replay.Recalling {
		err = d.flush()
	}
	for i := range b.hosts {
		b.hosts[i].ahead.Discard()
	}
	d.sched.loose.noteHandlers(machine, err != nil)
	return err
}

func (b *batch) drive() error {
	if b.plan.Strategy.InStep() {
		return b.runLinear()
	}
	return b.runFree()
}

// flush runs handlers in a play that has only been recalled, and so has its variables and its table of handlers again.
func (d *driver) flush() error {
	b, flush := d.batch, d.sched.Flush
	b.replay, b.machine.EndsPlay, b.machine.Aborted = nil, play.Never, false
	for _, h := range b.machine.Hosts {
		var topics []value.Value
		if !d.lost[h.Name] {
			topics = flush.Topics(d.journal.Number, h.Name)
			delete(d.sched.Run.Unreachable, h.Name) // as the stored run found it
		}
		flush.Unanswered(d.journal.Number, h.Name, b.machine.FlushOnly(h, topics))
		if d.sched.Trial {
			h.Dismiss()
		}
	}
	return b.drive()
}

func (d *driver) Close() { d.batch.settle(d.names) }
