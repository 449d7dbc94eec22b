package check

import (
	"fmt"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/optimize/check/internal/guess"
	"playc/optimize/finding"
	"playc/parse/playbook"
)

// StandIn is the host that walks a play for which the inventory has none.
const StandIn = "(any host)"

// reach says whether a run gets to a place.
type reach uint8

const (
	certain reach = iota
	maybe
	dead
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
}

// walker takes one host through one play.
type walker struct {
	*checker
	host  *host
	play  *ir.Play
	stage Stage
	first bool // it is the play's first host, which runs what is run once

	around    reach
	ended     map[*ir.Role]reach // by meta tasks; the nil role is the play
	items     []*value.Dict
	includes  []string // the files and roles that are being walked
	notices   *notices
	stoppedAt *ir.Task // a meta task that ends the play whatever the variables are
	turn
	expanding int
}

func (c *checker) program(p *ir.Program) {
	c.hosts, c.regrouped, c.shared = map[string]*host{}, false, map[string]bool{}
	members := make([][]string, len(p.Plays))
	for i, play := range p.Plays {
		c.learnInventory(play)
		members[i] = c.members(play)
	}
	c.chooseHosts(members)
	groups := c.World.Groups() // until group_by changes them
	for i, play := range p.Plays {
		if c.World.Groups() != groups {
			members[i] = c.members(play)
		}
		notices, first := newNotices(), true
		for _, name := range members[i] {
			if h := c.hosts[name]; h != nil {
				c.newWalker(play, members[i], h, first, notices).walk()
			}
			first = false
		}
		c.judgeNotices(notices)
	}
}

// members are the play's hosts, or the stand-in if it has none or they are not known.
func (c *checker) members(play *ir.Play) []string {
	w := c.newWalker(play, nil, c.newHost(StandIn), true, nil)
	var patterns []string
	if w.enter(play.Scope) {
		for _, pattern := range playbook.Listed(w.expand(play.Keywords.At("hosts"))) {
			if !guess.IsKnown(pattern) {
				return []string{StandIn}
			}
			patterns = append(patterns, value.Text(pattern))
		}
	}
	if hosts, err := c.World.Match(strings.Join(patterns, ",")); err == nil && len(hosts) > 0 {
		return hosts
	}
	return []string{StandIn}
}

func (c *checker) newHost(name string) *host {
	return &host{
		name: name, alike: []string{name}, open: name == StandIn,
		ghosts: map[string]value.Value{}, setters: map[string]*ir.Task{}, waiting: map[string][]*suspect{},
	}
}

// chooseHosts picks two of each kind, since the first host of a group often has a part of its own.
func (c *checker) chooseHosts(members [][]string) {
	if c.Host != "" {
		c.hosts[c.Host] = c.newHost(c.Host)
		return
	}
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
		if chosen := kinds[kind]; len(chosen) == 2 {
			chosen[1].alike = append(chosen[1].alike, name)
			continue
		}
		c.hosts[name] = c.newHost(name)
		kinds[kind] = append(kinds[kind], c.hosts[name])
	}
}

// newWalker enters a play. Its vars_files are named here, since their names may hold lookups or facts.
func (c *checker) newWalker(play *ir.Play, hosts []string, h *host, first bool, notices *notices) *walker {
	w := &walker{checker: c, host: h, play: play, first: first, notices: notices, ended: map[*ir.Role]reach{}}
	var files []value.Value
	open := func() {
		resolved := *play
		resolved.Keywords = play.Keywords.Copy().Set("vars_files", value.NewList(slices.Clone(files)...))
		w.stage = c.World.Enter(&resolved, hosts, h.name)
	}
	for _, entry := range playbook.Listed(play.Keywords.At("vars_files")) {
		if value.IsLazy(entry) || w.stage == nil {
			open()
		}
		if path := w.varsFile(entry); path != "" {
			files = append(files, value.String(path))
		}
	}
	open()
	return w
}

// varsFile returns the file that an entry of vars_files means. If that depends on facts,
// it takes in every candidate as something that may be defined.
func (w *walker) varsFile(entry value.Value) string {
	if !w.enter(w.play.Scope) {
		return ""
	}
	pos := playbook.PosOf(entry, w.play.Pos)
	names := playbook.Listed(w.expand(entry))
	found, exact := w.firstFound(names, []string{""}, w.searched("vars", []string{w.play.Dir}))
	switch {
	case exact && len(found) == 1:
		if w.variablesIn(found[0], pos) != nil {
			if w.notices != nil {
				w.World.Needs(found[0])
			}
			return found[0]
		}
	case w.notices == nil: // only the play's hosts are being worked out
	case len(found) > 0:
		for _, path := range found {
			w.include(w.variablesIn(path, pos), maybe)
		}
	case exact:
		// The reference goes on without the file.
		_ = w.report(finding.MissingFile, false, pos, spelt(names), "no file was found for the vars_files entry %s", spelt(names))
		w.host.open = true
	default:
		w.unfollowed(pos, "variables", spelt(names))
	}
	return ""
}

func (w *walker) walk() {
	w.result.Walked[w.play] = true
	w.learnPlay(w.play)
	w.notices.add(w.play.Handlers)
	w.function(w.play.Body)
	w.runHandlers()
	if w.watch != nil && w.enter(w.play.Scope) {
		w.watch.playEnds(w)
	}
}

// function walks the tasks of a play or an include in order. A rescue section is something that may run.
func (w *walker) function(fn *ir.Func) {
	rescueEnd := 0
	for span := range fn.Spans() {
		if task := span.Task; task != nil {
			r := max(w.around, w.ended[nil], w.ended[task.Scope.Role])
			if span.Start < rescueEnd {
				r = max(r, maybe)
			}
			if task.Excluded {
				r = dead
			}
			w.runTask(fn, span, r)
		}
		for pc := max(span.Start, 1); pc < span.End; pc++ {
			if fn.Code[pc].Op == ir.OpRescue && fn.Code[pc-1].Op == ir.OpJump {
				rescueEnd = max(rescueEnd, int(fn.Code[pc-1].A))
			}
		}
	}
}
