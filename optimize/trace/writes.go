package trace

import (
	"slices"

	"playc/ir/value"
	"playc/optimize/symbolic"
	"playc/vm/play"
)

// guard is under which condition, and by whom, some variables are set.
type guard struct {
	when value.Value
	turn *turn
}

// weaker stands, in a choice, for whatever the weaker layers have where the variable is read.
type weaker struct{}

func (weaker) TypeName() string { return "weaker" }
func (weaker) String() string   { return "as before" }

// setVariables takes a write of the machine's. Its own reach says less than the conditions that the turns have kept.
func (b *batch) setVariables(w play.SetVariables) {
	t := b.tracer
	if w.Host == "" {
		t.blind(b.step.task.Pos, "", "only a run knows the host that gets these variables")
		return
	}
	a := b.byName[w.Host]
	if a == nil {
		a = &actor{host: t.host(w.Host), stage: t.world.Stages(b.written, nil, nil)(w.Host)}
	}
	g, guarded := t.guards[w.Vars]
	writer := a
	if b.once != nil {
		writer = b.once
	} else if guarded && g.turn.own {
		writer = b.byName[g.turn.host.Name]
	}
	if !guarded { // it is what the task registers
		g.when = symbolic.All(writer.stand.when, writer.stand.doubt)
	}
	clear(t.foreigns)
	t.mayVary(w.Vars)
	for _, e := range w.Vars.Entries() {
		name, when, v := value.Text(e.Key), g.when, e.Value
		if writer.host != a.host {
			if v = symbolic.Foreign(writer.host.Name, v); when != nil {
				when = symbolic.Foreign(writer.host.Name, when)
			}
		}
		if w.Layer == play.Facts {
			a.host.cached, a.host.namespace = a.host.cached.Copy().Set(name, t.eval.Lazily(when, v, t.leaf("ansible_facts."+name))), nil
			continue
		}
		before, set := a.host.journal.Own(w.Layer, name)
		if !set {
			before = weaker{}
		}
		a.host.journal.Remember(w.Layer, e.Key, t.clock, before)
		a.host.journal.Put(a.stage, w.Layer, e.Key, t.eval.Lazily(when, v, before))
		if a.host.logins = addLogins(a.host.logins, []value.Value{e.Key}); w.Layer == play.SetFact && len(writer.host.Turns) > 0 {
			if a.host.setters == nil {
				a.host.setters = map[string]*Turn{}
			}
			a.host.setters[name] = writer.host.Turns[len(writer.host.Turns)-1]
		}
	}
}

// doubtSince lets a host's variables be as a failure would have left them. That is told apart by how many calls came first.
func (b *batch) doubtSince(a *actor, since int) {
	clear(b.tracer.foreigns)
	a.host.journal.DoubtSince(a.stage, since, func(before, now value.Value, clock int) value.Value {
		calls := 0
		for _, turn := range slices.Backward(a.host.Turns) {
			if turn.Clock < since {
				break
			} else if turn.Clock < clock || turn.Clock == clock && turn.Task != nil && turn.Task.Register() == "" {
				calls += len(turn.Calls)
			}
		}
		if calls == 0 {
			return now
		}
		return b.tracer.eval.Lazily(symbolic.New(symbolic.Leaf, "the block does not fail", value.Int(calls)), now, before)
	})
}
