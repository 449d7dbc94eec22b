package play

import (
	"cmp"
	"errors"
	"slices"

	"playc/ir/diag"
	"playc/ir/value"
)

// maxIncludeDepth stops a file that includes itself without end.
const maxIncludeDepth = 1000

// includeGroup is the hosts that include the same thing with the same arguments and item.
type includeGroup struct {
	Included
	reaches []Reach // for each of the outcomes
}

// groupIncludes groups the hosts in the order first seen. A host that includes the same thing twice is in two groups.
func groupIncludes(s *Step, outcomes []*Outcome) (groups []*includeGroup, certain bool) {
	byKey, certain := map[string][]*includeGroup{}, true
	for _, o := range outcomes {
		seen := map[string]int{}
		for _, a := range o.Attempts() {
			if a.Reach == Never || statusOf(a.Data, nil) > Changed {
				continue
			}
			for _, target := range a.Targets {
				all := value.NewList(target.Args, target.Item.Copy(), cmp.Or(a.Label, value.None))
				key := target.Name + value.Repr(all)
				if seen[key] == len(byKey[key]) {
					g := &includeGroup{Included: Included{Step: s, Target: target, Label: a.ShownLabel()}}
					byKey[key], groups = append(byKey[key], g), append(groups, g)
				}
				g, r := byKey[key][seen[key]], max(a.Reach, target.Reach)
				g.Outcomes, g.reaches, certain = append(g.Outcomes, o), append(g.reaches, r), certain && r == Certain && known(all)
				seen[key]++
			}
		}
	}
	return groups, certain
}

// include loads what the outcomes include, and hands it to their hosts.
func (b *Batch) include(s *Step, outcomes []*Outcome) error {
	var failed []*Host
	groups, certain := groupIncludes(s, outcomes)
	// A host that has dropped out is not seen first, so in doubt only groups that have all the same hosts keep their order.
	unordered := b.Run.Doubting && len(groups) > 1 && len(outcomes) > 1 &&
		(!certain && s.Task.Templated || slices.ContainsFunc(groups, func(g *includeGroup) bool {
			return len(g.Outcomes) != len(groups[0].Outcomes) || g.Outcomes[0] != groups[0].Outcomes[0]
		}))
	for index, g := range groups {
		caller := g.Outcomes[0].Host.Top()
		items := append(slices.Clip(caller.Items), g.Target.Item)
		unit, err := b.load(s, g.Target, items)
		if _, refused := errors.AsType[diag.List](err); refused || diag.ExitCode(err) == diag.ExitParse {
			return err
		}
		if g.Err = err; err != nil {
			failed = append(failed, g.fail()...)
			b.world.Tell(g.Included)
			continue
		}
		b.install(unit, g, items)
		for i, o := range g.Outcomes {
			if h := o.Host; !h.Failing { // by another item
				h.Pending = append(h.Pending, Position{
					Fn: unit.Body, Order: index, Nth: len(h.Pending), Name: g.Target.Name, Items: append(slices.Clip(h.Top().Items), g.Target.Item),
					Reach: g.reaches[i], Unordered: unordered || caller.Unordered,
				})
			}
		}
		b.world.Tell(g.Included)
	}
	for _, h := range failed {
		b.giveUp(h)
		b.apply(RemoveHost{h.Name})
		h.fail()
	}
	return nil
}

func (b *Batch) load(s *Step, target Target, items []*value.Dict) (*Unit, error) {
	switch {
	case target.Unit != nil:
		return target.Unit, nil
	case len(items) > maxIncludeDepth:
		return nil, diag.Errorf(s.Task.Pos, "includes nest more than %d deep", maxIncludeDepth).WithHint("give the include that recurses a condition that ends it")
	}
	return b.world.Load(s.Task, target, items)
}

// install gives the whole batch the roles and handlers that some of its hosts have included.
func (b *Batch) install(unit *Unit, g *includeGroup, items []*value.Dict) {
	r := Certain
	if b.Run.Doubting && (len(g.Outcomes) < len(b.Hosts) || slices.Max(g.reaches) != Certain || g.Outcomes[0].Host.MayRejoin()) {
		r = Maybe
	}
	if len(unit.Roles) > 0 {
		b.apply(AddRoles{unit.Roles, r})
	}
	b.addHandlers(unit.Handlers, items, r)
}

// fail marks the outcomes of what could not be loaded. As in the reference, neither ignore_errors nor rescue undoes it.
func (g *includeGroup) fail() (hosts []*Host) {
	for _, o := range g.Outcomes {
		o.Data = o.Data.Copy().Set("failed", value.True).Set("reason", value.String(diag.Message(g.Err)))
		o.Data.Delete("include_args")
		o.Status, o.Ignored, hosts = Failed, false, append(hosts, o.Host)
	}
	return hosts
}
