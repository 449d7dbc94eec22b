package trace

import (
	"slices"
	"strings"

	"playc/ir/value"
	"playc/optimize/abstract"
	"playc/optimize/symbolic"
	"playc/vm/play"
)

// circumstances are all that a turn rests on, beside the variables that hosts may have of their own.
type circumstances struct {
	standing
	stage                      int
	learnt                     *Call
	facts, vaults, many, local bool
}

// variant is a turn that other hosts may share.
type variant struct {
	turn *turn
	circumstances
	items   []*value.Dict
	varying []Read
}

func (a *actor) circumstances() circumstances {
	return circumstances{a.stand, a.shared, a.host.learnt, a.host.facts != nil, a.host.Vaults != nil, a.host.anyName, !a.host.listed}
}

// varies reports whether two hosts at one place of a play may find a variable different.
func (t *tracer) varies(name string) bool {
	return t.varying == nil || t.varying[name] || strings.HasPrefix(name, "inventory_") || name == "group_names" || name == "ansible_facts"
}

func (t *tracer) mayVary(vars *value.Dict) {
	if t.varying != nil {
		for name := range vars.All() {
			t.varying[name] = true
		}
	}
}

// offer lets the later hosts of a step share a turn.
func (b *batch) offer(u *turn, a *actor, h *play.Host) {
	const most = 16
	if u.own || a.host.logins != nil || h.Index == len(b.actors)-1 || slices.ContainsFunc(u.Reads, func(r Read) bool { return r.Name == "inventory_hostname" && r.Host == "" }) {
		return
	} else if len(b.step.variants) == most {
		b.step.variants = slices.Delete(b.step.variants, 0, 1)
	}
	varying := slices.DeleteFunc(slices.Clone(u.Reads), func(r Read) bool { return r.Host != "" || !b.tracer.varies(r.Name) })
	b.step.variants = append(b.step.variants, variant{u, a.circumstances(), h.Top().Items, varying})
}

// sharedTurn returns the turn of another host that has read the same values, or nil.
func (b *batch) sharedTurn(a *actor, h *play.Host) *turn {
	var place abstract.Place
	var last Read
	differs := func(r Read) bool {
		if place == nil {
			var err error
			if place, err = b.tracer.world.Glance(a.stage, b.step.task.Scope, h.Top().Items); err != nil {
				place = nil
				return true
			}
		}
		if last.Name != r.Name {
			last = Read{Name: r.Name, Value: b.lookup(a.host, place, r.Name)}
		}
		return last.Value != r.Value
	}
	now := a.circumstances()
	for i := len(b.step.variants) - 1; i >= 0 && a.host.logins == nil; i-- {
		v := &b.step.variants[i]
		if v.circumstances == now && slices.Equal(v.items, h.Top().Items) && !slices.ContainsFunc(v.varying, differs) &&
			(v.turn.result == 0 || v.turn.earlier == a.host.count(v.turn.result)) {
			return v.turn
		}
	}
	return nil
}

// count is how often the host has made a call.
func (h *Host) count(key symbolic.Key) (n int) {
	for _, c := range h.Calls {
		if c.Key == key {
			n++
		}
	}
	return n
}
