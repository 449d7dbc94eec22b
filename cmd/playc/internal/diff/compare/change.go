// Package compare tells what two revisions do differently, from the traces of their hosts.
//
// A host's two sequences of calls are aligned by what they do, so a renamed task or a moved variable is no change.
// All text in a Report has its secrets masked.
package compare

import (
	"slices"

	"playc/optimize/trace"
)

// Kind says what has happened.
type Kind string

// The kinds of change.
const (
	Added   Kind = "added"
	Removed Kind = "removed"
	Changed Kind = "changed"
	Moved   Kind = "moved"
	Joins   Kind = "joins"
	Leaves  Kind = "leaves"
	Setting Kind = "setting"
	// Unknown is something that has changed, with an effect that only a run can tell.
	Unknown Kind = "unknown"
	// Unseen is something that was not followed, and behind which a change may hide.
	Unseen Kind = "unseen"
)

// Report is the difference between two revisions.
type Report struct {
	From       string    `json:"from"`
	To         string    `json:"to"`
	Files      int       `json:"files"` // how many differ
	Hosts      int       `json:"hosts"` // how many take part in a play
	Changes    []*Change `json:"changes"`
	CannotTell []*Change `json:"cannot_tell"`
}

// Change is one difference, with all the hosts that have it.
type Change struct {
	Kind  Kind     `json:"kind"`
	Hosts []string `json:"hosts"`
	Group string   `json:"group,omitempty"` // that has just those hosts
	Play  string   `json:"play,omitempty"`  // that they join or leave
	Why   string   `json:"why,omitempty"`   // it cannot be told
	Tasks []Task   `json:"tasks,omitempty"`
	When  string   `json:"when,omitempty"` // the condition that both revisions have
	Parts []Part   `json:"parts,omitempty"`
	// Symbolic says that what differs has something in it that only a run knows.
	Symbolic bool `json:"symbolic,omitempty"`
	// Indirect says that its tasks use results of unchanged tasks, which name nothing that has changed.
	Indirect bool     `json:"indirect,omitempty"`
	Handlers []string `json:"handlers,omitempty"` // that it would fire
	Causes   []Cause  `json:"causes,omitempty"`

	examples []example // of hosts that have it, for the causes
	order    int
}

type example struct {
	host          string
	before, after *trace.Call
}

// Task is a call that a change concerns.
type Task struct {
	Name    string `json:"name,omitempty"`
	Action  string `json:"action"`
	Target  string `json:"target,omitempty"` // its dest, path or name
	Place   string `json:"place,omitempty"`
	Handler bool   `json:"handler,omitempty"`
}

// Part is an argument, a keyword or a file that differs. It has Old and New, which are literals, or a Diff, or a Note.
type Part struct {
	Name string `json:"name"`
	Old  string `json:"old,omitempty"`
	New  string `json:"new,omitempty"`
	Diff string `json:"diff,omitempty"` // the hunks of a unified diff, as the first host has them
	Note string `json:"note,omitempty"`
}

// Cause is an edit that leads to a change.
type Cause struct {
	Place string `json:"place,omitempty"`
	What  string `json:"what"`
}

// Affected lists the hosts for which a run may differ.
func (r *Report) Affected() []string { return hostsOf(slices.Concat(r.Changes, r.CannotTell)) }

// Brief is the report for a reader. An indirect entry tells no more than that its hosts have a change, so it is left out where another does.
func (r *Report) Brief() *Report {
	brief := *r
	brief.CannotTell = slices.DeleteFunc(slices.Clone(r.CannotTell), func(c *Change) bool { return c.Indirect })
	if len(brief.Affected()) < len(r.Affected()) {
		return r
	}
	return &brief
}

// Changed lists the hosts that have a change.
func (r *Report) Changed() []string { return hostsOf(r.Changes) }

func hostsOf(changes []*Change) (hosts []string) {
	for _, c := range changes {
		hosts = append(hosts, c.Hosts...)
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}
