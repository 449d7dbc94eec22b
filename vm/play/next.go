package play

import (
	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
)

// Next returns the step of the hosts that are furthest behind, or nil if none is Running.
// Rescue code lies after its block, so hosts that part ways meet again by themselves.
func (b *Batch) Next() (*Step, error) {
	var group []*Host
	for _, h := range b.Hosts {
		if h.State != Running {
			continue
		}
		order := 0
		if len(group) > 0 {
			order = compare(h.Stack, group[0].Stack)
		}
		if order < 0 {
			group = group[:0]
		}
		if order <= 0 {
			group = append(group, h)
		}
	}
	if len(group) == 0 {
		return nil, nil
	}
	return b.step(group)
}

// NextOf returns the step of one Running host, for the strategies under which hosts do not wait.
func (b *Batch) NextOf(h *Host) (*Step, error) {
	s, err := b.step([]*Host{h})
	if err != nil {
		return nil, err
	}
	switch task := s.Task; {
	case task.BypassesHostLoop():
		return nil, diag.Errorf(task.Pos, "The '%s' module bypasses the host loop, which is currently not supported in the free strategy "+
			"and would instead execute for every host in the inventory list.", task.Action)
	case task.Kind == ir.MetaTask:
	case s.once:
		b.warn(task.Pos, "Using run_once with the free strategy is not currently supported. This task will still be executed for every host in the inventory list.")
	case s.errorsFatal:
		b.warn(task.Pos, "Using any_errors_fatal with the free strategy is not supported, as tasks are executed independently on each host")
	}
	if b.Plan.maxFail != value.None {
		b.warn(b.Plan.Play.Pos, "Using max_fail_percentage with the free strategy is not supported, as tasks are executed independently on each host")
	}
	return s, nil
}

func (b *Batch) warn(pos diag.Pos, text string) { b.world.Tell(Problem{diag.Warnf(pos, "%s", text)}) }

// StepOf returns the step of a host that no run would have where it stands. Nothing is rendered for it.
func (b *Batch) StepOf(h *Host) *Step {
	hosts := []*Host{h}
	return &Step{Task: h.Task(), Hosts: hosts, Actors: hosts, batch: *b, shadows: 1}
}

func (b *Batch) renderer(h *Host) ir.Render {
	return func(v value.Value) (value.Value, error) { return b.world.Render(h.Where(), v) }
}

// step renders the keywords that the scheduler reads, for the group's first host.
func (b *Batch) step(group []*Host) (*Step, error) {
	task, render := group[0].Task(), b.renderer(group[0])
	s := &Step{Task: task, Hosts: group, Actors: group, batch: *b, shadows: len(group), Check: b.Run.Defaults.Check}
	if err := b.chooseActors(s); err != nil || task.Kind == ir.MetaTask {
		return s, err
	}
	throttle, err := settingValue(task.Setting(ir.Throttle), render)
	if err != nil {
		return nil, diag.Errorf(task.Pos, "Failed to convert the throttle value to an integer: %s", diag.Message(err))
	}
	n, _ := value.AsInt(throttle)
	s.Throttle, s.Check = int(n), flag(task.Setting(ir.CheckMode), render, s.Check)
	// ansible-core 2.20 reads these two as they were written, so any template counts as true.
	fatal := task.Setting(ir.AnyErrorsFatal)
	s.errorsFatal = (s.once || value.Truth(fatal.Written) || !fatal.IsSet() && b.Run.ErrorsFatal) && !value.Truth(task.Setting(ir.IgnoreErrors).Written)
	return s, nil
}

// chooseActors ends the actors at the first host for which the task is run once.
func (b *Batch) chooseActors(s *Step) error {
	setting := s.Task.Setting(ir.RunOnce)
	always := s.Task.BypassesHostLoop() || s.Task.Kind == ir.MetaTask && !s.Task.Meta.IsPerHost() || s.Task.Kind != ir.MetaTask && b.world.RunsOnce(s.Task)
	if s.Task.Kind == ir.MetaTask {
		setting = ir.Setting{Keyword: ir.RunOnce, Written: value.None}
	}
	if !always && !value.Truth(setting.Written) {
		return nil
	}
	for i, h := range s.Hosts {
		written, err := setting.Rendered(b.renderer(h))
		typed := written
		if err == nil && !isUnknown(written) {
			typed, err = setting.Typed(written)
		}
		if err != nil {
			return diag.Errorf(s.Task.Pos, "%s", diag.Message(err))
		}
		// ansible-core 2.20 stops at a template that gives the text "false" too, and then shares nothing.
		last := min(When(always), truth(typed), max(When(setting.IsTemplate()), truth(written)))
		if last == Never && !setting.IsTemplate() {
			return nil
		}
		if h.Doubts.Behind || b.Unordered(h) && len(b.Hosts) > 1 && b.Plan.Strategy.InStep() {
			s.once, s.shadows = true, i
			return nil
		}
		if last == Never {
			continue
		}
		if s.once, s.shadows = true, i+1; truth(typed) != Never {
			s.sharer, s.shares = h, max(truth(typed), min(Maybe, When(h.alone())))
		}
		if !b.Run.Doubting || last == Certain && h.alone() && h.Reach() == Certain && b.Plan.Strategy.InStep() {
			s.Actors = s.Hosts[:i+1]
		}
		return nil
	}
	return nil
}

// Begin comes before a step's turns.
func (b *Batch) Begin(s *Step) {
	for _, h := range s.Hosts {
		h.remember()
	}
}
