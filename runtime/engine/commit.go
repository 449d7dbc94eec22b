package engine

import (
	"playc/ir"
	"playc/ir/value"
	"playc/runtime/event"
	"playc/runtime/vars"
)

// commit stores what a task's outcomes set, and moves each frame out of the task.
func (b *batch) commit(s *step, outcomes []*outcome) error {
	for _, o := range outcomes {
		b.keep(s, o)
		b.move(s, o)
		if o.meta != "" && o.status != event.Skipped {
			if err := b.runMeta(o); err != nil {
				return err
			}
		}
	}
	if isInclude(s.task.Resolved) {
		return b.include(s, outcomes)
	}
	return nil
}

// sharers lists the hosts that get an outcome's variables: under run_once, the whole batch.
func (b *batch) sharers(s *step, o *outcome) []*vars.Host {
	if s.sharer != o.frame {
		return []*vars.Host{o.frame.host}
	}
	var hosts []*vars.Host
	for _, f := range b.frames {
		if f.state != unreachable {
			hosts = append(hosts, f.host)
		}
	}
	return hosts
}

func (b *batch) keep(s *step, o *outcome) {
	if o.meta != "" {
		return
	}
	hosts := b.sharers(s, o)
	if o.status <= event.Changed {
		for _, a := range o.attempts() {
			b.keepFacts(&a, hosts)
			b.keepStats(a.data, hosts)
		}
	}
	if o.rescued {
		o.frame.host.Set(value.NewDict(2).Set("ansible_failed_task", b.taskFields(s, &o.attempt)).Set("ansible_failed_result", o.data))
	}
	if o.register != "" {
		result := o.data
		if result.Has("invocation") {
			result = result.Copy()
			result.Delete("invocation")
		}
		registered := value.NewDict(1).Set(o.register, result)
		for _, host := range hosts {
			host.Set(registered)
		}
	}
}

func (b *batch) keepFacts(a *attempt, hosts []*vars.Host) {
	facts, ok := a.data.At("ansible_facts").(*value.Dict)
	if !ok || a.action == debugAction {
		return
	}
	if a.delegate != nil && a.delegateFacts {
		hosts = []*vars.Host{a.delegate}
	}
	for _, host := range hosts {
		switch a.action {
		case includeVarsAction:
			host.Include(facts)
			continue
		case setFactAction:
			if host.Set(facts); !a.cacheable {
				continue
			}
		}
		host.AddFacts(facts)
	}
}

func (b *batch) keepStats(result *value.Dict, hosts []*vars.Host) {
	stats, _ := result.At("ansible_stats").(*value.Dict)
	data, _ := stats.At("data").(*value.Dict)
	if data.Len() == 0 {
		return
	}
	aggregate := value.Truth(stats.At("aggregate"))
	if stats.Has("per_host") && !value.Truth(stats.At("per_host")) {
		b.stats.SetCustom("_run", data, aggregate)
		return
	}
	for _, host := range hosts {
		b.stats.SetCustom(host.Name, data, aggregate)
	}
}

// move takes a frame out of its task, to the instruction that its outcome leads to.
func (b *batch) move(s *step, o *outcome) {
	f := o.frame
	if o.meta == "" && o.status != event.Skipped && o.status != event.Unreachable {
		f.ran(o.task.Scope.Role)
	}
	f.top().pc, f.lag, b.lag = o.next, o.lag, max(b.lag, o.lag)
	switch {
	case o.ignored:
	case o.status == event.Unreachable:
		f.state, b.unreachable[f.name] = unreachable, true
		b.play.SetStanding(f.name, vars.Unreachable)
		b.play.Remove(f.name)
	case o.status == event.Failed:
		if f.fail(); !o.rescued {
			b.play.Remove(f.name)
		}
		if s.sharer != f || b.plan.strategy == "free" || b.plan.strategy == "host_pinned" {
			return
		}
		for _, other := range b.frames {
			if other != f {
				b.failHost(other)
			}
		}
	}
}

// ran notes that a task of a role has run, which lets the role count as complete at its end.
func (f *frame) ran(role *ir.Role) {
	if role == nil || f.roles[role.Key] != 0 {
		return
	}
	if f.roles == nil {
		f.roles = map[string]roleState{}
	}
	f.roles[role.Key] = roleStarted
}
