package play

import (
	"playc/ir"
	"playc/ir/value"
)

// Commit stores what a step's outcomes set, and takes its hosts to their next tasks. A host with no outcome passes
// over the task. It reports whether the batch ends there, with hosts still Running.
func (b *Batch) Commit(s *Step, outcomes []*Outcome) (stop bool, err error) {
	if b.Run.Doubting {
		b.Run.clock++
	}
	if err := b.store(s, outcomes, true); err != nil {
		return false, err
	}
	return len(outcomes) > 0 && b.Plan.Strategy.InStep() && b.spreadFailures(s, outcomes), nil
}

// Abandon is Commit for a step at which the whole run ends. The hosts that did not get through the task stay at it.
func (b *Batch) Abandon(s *Step, outcomes []*Outcome) {
	var finished []*Outcome
	for _, o := range outcomes {
		if o.Fatal != nil {
			o.Host.noteUnfinished(o)
		} else if s.Task.Kind != ir.MetaTask && !s.Task.Kind.Includes() {
			finished = append(finished, o)
		}
	}
	_ = b.store(s, finished, false) // only those two kinds can fail
}

func (b *Batch) store(s *Step, outcomes []*Outcome, othersPass bool) error {
	rest := outcomes
	for _, h := range s.Hosts {
		if len(rest) > 0 && rest[0].Host == h {
			rest = rest[1:]
		} else if othersPass {
			h.pass()
		}
		if b.Run.Doubting {
			h.risk(len(h.Stack)-1, h.OnFail, b.Run.clock)
		}
	}
	for _, o := range outcomes {
		b.keep(s, o)
		if b.move(s, o); s.Task.Kind == ir.MetaTask && o.Status != Skipped {
			if err := b.runMeta(s, o); err != nil {
				return err
			}
		}
	}
	if s.Task.Kind.Includes() {
		if err := b.include(s, outcomes); err != nil {
			return err
		}
	}
	for _, h := range s.Hosts {
		b.advance(h)
	}
	return nil
}

// share stores variables for the hosts that get an outcome's: under run_once, the whole batch.
func (b *Batch) share(s *Step, o *Outcome, w SetVariables) {
	shadow := s.Shadows(o.Host)
	if w.Host, w.Clock = o.Host.Name, b.Run.clock; s.sharer != o.Host && (!shadow || !s.Task.Setting(ir.RunOnce).IsSet()) {
		b.apply(w)
		return
	}
	own := w.Reach
	for _, h := range b.Hosts {
		if h.State == Unreachable || shadow && h == s.sharer && h.Reach() == Certain && !h.MayRejoin() { // if it is there, it has run the task itself
			continue
		}
		if w.Host, w.Unordered, w.Reach = h.Name, false, own; h != o.Host {
			w.Unordered, w.Reach = b.Unordered(o.Host), max(own, s.shares)
		}
		b.apply(w)
	}
}

func (b *Batch) keep(s *Step, o *Outcome) {
	if s.Task.Kind == ir.MetaTask {
		return
	}
	if o.Status <= Changed {
		for _, a := range b.cachedAtOnce(o.Attempts()) {
			b.keepFacts(s, o, &a)
			b.keepStats(s, o, a.Data)
		}
	}
	if o.Rescued {
		b.apply(SetFailure{s, o})
	}
	if o.Registered != nil && o.Reach != Never {
		b.share(s, o, SetVariables{Vars: value.NewDict(1).Set(o.Task.Register(), o.Registered), Reach: o.Reach})
	}
}

// cachedAtOnce makes one attempt of the items of a cacheable set_fact, each of which would write all the host's facts anew.
func (b *Batch) cachedAtOnce(attempts []Attempt) []Attempt {
	if len(attempts) < 2 || b.Run.Doubting {
		return attempts
	}
	var all *value.Dict
	for i := range attempts {
		switch a := &attempts[i]; {
		case a.Reach == Never:
		case a.Action != ir.SetFactAction || !a.Cacheable || a.delegatesFacts() != Never:
			return attempts
		case all == nil:
			all = a.facts().Copy()
		default:
			all.Update(a.facts())
		}
	}
	if all.Len() == 0 {
		return attempts
	}
	return []Attempt{{Action: ir.SetFactAction, Data: value.NewDict(1).Set("ansible_facts", all), Cacheable: true, Reach: Certain, delegated: Never}}
}

func (b *Batch) keepFacts(s *Step, o *Outcome, a *Attempt) {
	w := SetVariables{Layer: a.layer(), Vars: a.facts(), Reach: a.Reach}
	if w.Vars == nil || a.Reach == Never {
		return
	}
	if b.Run.Doubting && (o.IgnoreErrors || o.Task.Setting(ir.IgnoreErrors).IsSet()) { // the host goes on after a failure, without them
		w.Reach = Maybe
	}
	layers := []Layer{w.Layer}
	if w.Layer == SetFact && a.Cacheable {
		layers = append(layers, Facts)
	}
	for _, w.Layer = range layers {
		delegated := a.delegatesFacts()
		if delegated != Never {
			foreign := w
			foreign.Host, foreign.Unordered = a.Delegate, b.Unordered(o.Host)
			foreign.Reach = max(w.Reach, delegated, min(Maybe, When(!b.Run.Doubting)))
			b.apply(foreign)
		}
		if delegated != Certain {
			own := w
			if delegated == Maybe {
				own.Reach = Maybe
			}
			b.share(s, o, own)
		}
	}
}

func (b *Batch) keepStats(s *Step, o *Outcome, result *value.Dict) {
	stats, _ := result.At("ansible_stats").(*value.Dict)
	data, _ := stats.At("data").(*value.Dict)
	if data.Len() == 0 {
		return
	}
	w := AddStats{Data: data, Aggregate: holds(stats.At("aggregate"))}
	if stats.Has("per_host") && !holds(stats.At("per_host")) {
		b.apply(w)
		return
	}
	for _, h := range b.Hosts {
		if w.Host = h.Name; h == o.Host || s.sharer == o.Host && h.State != Unreachable {
			b.apply(w)
		}
	}
}

// move takes a host out of its task, to the instruction that its outcome leads to.
func (b *Batch) move(s *Step, o *Outcome) {
	h := o.Host
	if s.Task.Kind != ir.MetaTask && o.Status != Skipped && o.Status != Lost && o.called() != Never {
		h.ran(o.Task.Scope.Role, o.called(), b.Run.clock)
	}
	h.noteUnfinished(o)
	h.Top().PC = o.next
	switch {
	case o.Ignored:
	case o.Status == Lost:
		h.State, b.Run.Unreachable[h.Name] = Unreachable, true
		b.apply(SetStanding{h.Name, OutOfReach})
		b.apply(RemoveHost{h.Name})
	case o.Status == Failed:
		if h.fail(); !o.Rescued {
			b.apply(RemoveHost{h.Name})
		}
		if s.sharer != h || !b.Plan.Strategy.InStep() {
			return
		}
		for _, other := range b.Hosts {
			if other != h {
				b.failHost(other)
			}
		}
	}
}
