package abstract

import (
	"slices"

	"playc/ir"
	"playc/ir/value"
	"playc/optimize/abstract/guess"
	"playc/vm/play"
)

// reach says whether a run gets to a place.
type reach = play.Reach

const (
	certain = play.Certain
	maybe   = play.Maybe
	dead    = play.Never
)

// hostBudget is what each walked host adds to the budget, so that a large fleet is followed as far as a small one.
const hostBudget = 2_000

// Walker is one host in one batch of a play. Each turn has a copy of its own.
type Walker struct {
	walk  *Walk
	batch *batchWalk
	Host  *Host
	Play  *ir.Play
	stage Stage
	real  bool // it takes part, and is not just a place to render something
	turn
	expanding int
	// expansions are the calls of Expand that are under way, and expanded those since the outermost began.
	expansions, expanded int
}

// Launching is a World whose run may be about to start.
type Launching interface {
	// Launch says whether it is, in which case no host stands for another, and gives its --start-at-task.
	// What that passes over is not walked, even as dead code.
	Launch() (willRun bool, startAt string)
}

// Program walks one run of a program that has not been optimised.
func (k *Walk) Program(p *ir.Program, world World) {
	k.World = world
	k.hosts, k.regrouped, k.grouped, k.shared = map[string]*Host{}, false, false, map[string]bool{}
	plans, members := make([]*play.Plan, len(p.Plays)), make([][]string, len(p.Plays))
	for i, written := range p.Plays {
		k.learnInventory(written)
		plans[i] = k.plan(written)
		members[i] = k.members(plans[i])
	}
	willRun, startAt := false, ""
	if launching, ok := world.(Launching); ok {
		willRun, startAt = launching.Launch()
	}
	k.chooseHosts(members, willRun)
	k.budget += hostBudget * len(k.hosts)
	run := play.NewRun(play.Options{Doubting: true, Absent: func(name string) bool { return k.hosts[name] == nil }})
	run.StartAt = startAt
	groups := k.World.Groups() // until group_by changes them
	for i, written := range p.Plays {
		if k.World.Groups() != groups {
			members[i] = k.members(plans[i])
		}
		b := k.newBatch(written, members[i])
		b.seeking = run.StartAt != ""
		k.learnPrompts(written)
		b.nobody.tell(PlayStarts{})
		if _, err := run.Play(plans[i], members[i], b); err != nil { // of serial or order, which a run reports
			_, _ = run.Play(plainPlan(written), members[i], b)
		}
		b.nobody.tell(PlayEnds{})
	}
}

func (k *Walk) newBatch(written *ir.Play, members []string) *batchWalk {
	b := &batchWalk{walk: k, play: written, members: members}
	b.nobody = k.newWalker(b, k.newHost(StandIn), false)
	return b
}

func (k *Walk) plan(written *ir.Play) *play.Plan {
	b := k.newBatch(written, nil)
	plan, err := play.NewPlan(written, func(v value.Value) (value.Value, error) { return b.Render(play.Where{Scope: written.Scope}, v) }, string(play.Linear))
	if err != nil {
		return plainPlan(written)
	}
	return plan
}

// plainPlan stands in for one that a run would refuse.
func plainPlan(written *ir.Play) *play.Plan { return &play.Plan{Play: written, Strategy: play.Linear} }

// newWalker enters a play. Its vars_files are named here, since their names may hold lookups or facts.
func (k *Walk) newWalker(b *batchWalk, h *Host, real bool) *Walker {
	w, play, hosts := &Walker{walk: k, batch: b, Host: h, Play: b.play, real: real, turn: turn{meanings: new(meanings)}}, b.play, b.members
	var files []value.Value
	open := func() {
		resolved := *play
		resolved.Keywords = play.Keywords.Copy().Set("vars_files", value.NewList(slices.Clone(files)...))
		w.stage = k.World.Enter(&resolved, hosts, h.Name)
	}
	for _, entry := range value.Listed(play.Keywords.At("vars_files")) {
		if value.IsLazy(entry) || w.stage == nil {
			open()
		}
		if path := w.At(play.Scope, nil).varsFile(entry); path != "" {
			files = append(files, value.String(path))
		}
	}
	open()
	return w
}

// varsFile returns the file that an entry of vars_files means. If that depends on facts,
// it takes in every candidate as something that may be defined.
func (w *Walker) varsFile(entry value.Value) string {
	if w == nil {
		return ""
	}
	pos := value.PosOf(entry, w.Play.Pos)
	names := value.Listed(w.Expand(entry))
	found, exact := w.firstFound(names, []string{""}, w.searched("vars", []string{w.Play.Dir}))
	switch {
	case exact && len(found) == 1:
		if w.variablesIn(found[0], pos) != nil {
			if w.real {
				w.walk.World.Needs(found[0])
			}
			return found[0]
		}
	case !w.real:
	case len(found) > 0:
		w.sets = &value.Dict{}
		for _, path := range found {
			w.include(w.variablesIn(path, pos), maybe)
		}
		w.keep(play.SetVariables{Layer: play.IncludeVars, Vars: w.sets, Reach: maybe})
	case exact && !slices.ContainsFunc(names, guess.IsMissing):
		w.tell(NotFound{What: VarsFile, Name: spelt(names), Pos: pos})
		w.Host.Open = true
	default:
		w.unfollowed(pos, Variables, spelt(names))
	}
	return ""
}

func (k *Walk) learnInventory(play *ir.Play) {
	for _, layer := range k.World.InventoryVariables(play) {
		k.observer.Observe(nil, Loads{layer.Vars})
		for name := range layer.Vars.All() {
			k.inventory[name] = layer.Label
		}
	}
}

func (k *Walk) learnPrompts(play *ir.Play) {
	for _, prompt := range value.Listed(play.Keywords.At("vars_prompt")) {
		if d, ok := prompt.(*value.Dict); ok {
			k.inputs[value.Text(d.At("name"))] = true
			k.observer.Observe(nil, Defines{value.Text(d.At("name")), value.PosOf(d, play.Pos)})
		}
	}
}
