package check

import (
	"fmt"
	"slices"

	"playc/ir"
	"playc/ir/value"
	"playc/optimize/finding"
	"playc/vm/play"
)

// StandIn is the host that walks a play for which the inventory has none.
const StandIn = "(any host)"

// reach says whether a run gets to a place.
type reach = play.Reach

const (
	certain = play.Certain
	maybe   = play.Maybe
	dead    = play.Never
)

// host is what one walked host carries from play to play.
type host struct {
	name  string
	alike []string // those that it stands for, itself included
	// open says that it may have variables that the checker has not seen.
	open    bool
	facts   []string               // patterns of the facts that its tasks have added
	ghosts  map[string]value.Value // what dead code has set, for other dead code to read
	setters map[string]*ir.Task
	waiting map[string][]*suspect // reads of variables that a later task may turn out to set
	own     map[slot]value.Value  // what its tasks have set
	journal []write
}

// walker is one host in one batch of a play. Each turn has a copy of its own.
type walker struct {
	*checker
	batch *batchWalk
	host  *host
	play  *ir.Play
	stage Stage
	real  bool // it takes part, and is not just a place to render something
	turn
	expanding int
}

func (c *checker) program(p *ir.Program) {
	c.hosts, c.regrouped, c.grouped, c.shared = map[string]*host{}, false, false, map[string]bool{}
	plans, members := make([]*play.Plan, len(p.Plays)), make([][]string, len(p.Plays))
	for i, written := range p.Plays {
		c.learnInventory(written)
		plans[i] = c.plan(written)
		members[i] = c.members(plans[i])
	}
	c.chooseHosts(members)
	run := play.NewRun(play.Options{Doubting: true, Absent: func(name string) bool { return c.hosts[name] == nil }})
	groups := c.World.Groups() // until group_by changes them
	for i, written := range p.Plays {
		if c.World.Groups() != groups {
			members[i] = c.members(plans[i])
		}
		b := c.newBatch(written, members[i])
		c.learnPlay(written)
		b.notices.add(written.Handlers)
		if _, err := run.Play(plans[i], members[i], b); err != nil { // of serial or order, which a run reports
			_, _ = run.Play(plainPlan(written), members[i], b)
		}
		c.judgeNotices(b.notices)
	}
}

func (c *checker) newBatch(written *ir.Play, members []string) *batchWalk {
	b := &batchWalk{checker: c, play: written, members: members, notices: newNotices()}
	b.nobody = c.newWalker(b, c.newHost(StandIn), false)
	return b
}

func (c *checker) plan(written *ir.Play) *play.Plan {
	b := c.newBatch(written, nil)
	plan, err := play.NewPlan(written, func(v value.Value) (value.Value, error) { return b.Render(play.Where{Scope: written.Scope}, v) }, string(play.Linear))
	if err != nil {
		return plainPlan(written)
	}
	return plan
}

// plainPlan stands in for one that a run would refuse.
func plainPlan(written *ir.Play) *play.Plan { return &play.Plan{Play: written, Strategy: play.Linear} }

// members are the play's hosts, or the stand-in if it has none or they are not known.
func (c *checker) members(plan *play.Plan) []string {
	if hosts, err := c.World.Match(plan.Pattern); err == nil && len(hosts) > 0 && plan.Patterns != nil {
		return hosts
	}
	return []string{StandIn}
}

// isWatched reports whether what a host reads and includes is to be kept.
func (c *checker) isWatched(h *host) bool { return c.Host == "" || h.name == c.Host }

// isPartial reports whether a run has hosts that are not walked.
func (c *checker) isPartial() bool { return c.partial || c.regrouped }

func (c *checker) newHost(name string) *host {
	return &host{
		name: name, alike: []string{name}, open: name == StandIn,
		ghosts: map[string]value.Value{}, setters: map[string]*ir.Task{}, waiting: map[string][]*suspect{}, own: map[slot]value.Value{},
	}
}

// chooseHosts picks two of each kind, since the first host of a group often has a part of its own.
func (c *checker) chooseHosts(members [][]string) {
	var names []string
	c.hosts[StandIn] = c.newHost(StandIn)
	plays := map[string]string{}
	for i, hosts := range members {
		for _, name := range hosts {
			if plays[name] == "" && name != StandIn {
				names = append(names, name)
			}
			plays[name] += fmt.Sprint(i, " ")
		}
	}
	kinds := map[string][]*host{}
	for _, name := range names {
		kind := plays[name] + c.World.Likeness(name)
		if chosen := kinds[kind]; len(chosen) >= 2 && name != c.Host {
			chosen[1].alike, c.partial = append(chosen[1].alike, name), true
			continue
		}
		c.hosts[name] = c.newHost(name)
		kinds[kind] = append(kinds[kind], c.hosts[name])
	}
	if c.Host != "" && c.hosts[c.Host] == nil { // group_by may yet bring it into a play
		c.hosts[c.Host] = c.newHost(c.Host)
	}
}

// newWalker enters a play. Its vars_files are named here, since their names may hold lookups or facts.
func (c *checker) newWalker(b *batchWalk, h *host, real bool) *walker {
	w, play, hosts := &walker{checker: c, batch: b, host: h, play: b.play, real: real}, b.play, b.members
	var files []value.Value
	open := func() {
		resolved := *play
		resolved.Keywords = play.Keywords.Copy().Set("vars_files", value.NewList(slices.Clone(files)...))
		w.stage = c.World.Enter(&resolved, hosts, h.name)
	}
	for _, entry := range value.Listed(play.Keywords.At("vars_files")) {
		if value.IsLazy(entry) || w.stage == nil {
			open()
		}
		if path := w.at(play.Scope, nil).varsFile(entry); path != "" {
			files = append(files, value.String(path))
		}
	}
	open()
	return w
}

// varsFile returns the file that an entry of vars_files means. If that depends on facts,
// it takes in every candidate as something that may be defined.
func (w *walker) varsFile(entry value.Value) string {
	if w == nil {
		return ""
	}
	pos := value.PosOf(entry, w.play.Pos)
	names := value.Listed(w.expand(entry))
	found, exact := w.firstFound(names, []string{""}, w.searched("vars", []string{w.play.Dir}))
	switch {
	case exact && len(found) == 1:
		if w.variablesIn(found[0], pos) != nil {
			if w.real {
				w.World.Needs(found[0])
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
	case exact:
		// The reference goes on without the file.
		_ = w.report(finding.MissingFile, false, pos, spelt(names), "no file was found for the vars_files entry %s", spelt(names))
		w.host.open = true
	default:
		w.unfollowed(pos, "variables", spelt(names))
	}
	return ""
}

// endPlay shows a watcher the play's end.
func (w *walker) endPlay() {
	w.noteHandlerNames()
	if w = w.at(w.play.Scope, nil); w != nil && w.watch != nil && w.isWatched(w.host) {
		w.watch.playEnds(w)
	}
}
