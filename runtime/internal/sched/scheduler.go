// Package sched drives the play machine in a run: it gives the turns of a step to workers, and shows their outcomes in order.
// Which task comes next, and what one host does to another, is the machine's to say.
package sched

import (
	"context"
	"time"

	"playc/ir"
	"playc/ir/value"
	"playc/runtime/event"
	"playc/runtime/internal/ahead"
	"playc/runtime/internal/emit"
	"playc/runtime/internal/invoke"
	"playc/runtime/internal/journal"
	"playc/runtime/internal/pace"
	"playc/runtime/internal/recap"
	"playc/runtime/internal/replay"
	"playc/runtime/project"
	"playc/runtime/vars"
	"playc/vm/play"
)

// Scheduler runs plays, one at a time.
type Scheduler struct {
	Runner     *invoke.Runner
	Run        *play.Run
	Stats      recap.Stats
	Forks      int
	Width      int  // how many hosts take a task at once
	Debugger   bool // stop at every failure
	Stepping   bool // ask before each task
	Attended   bool // a person answers, and is told more
	Confirming bool // ask between batches
	// Replay has the journal, if one is kept.
	Replay replay.Options
	// Flush, in a run that only recalls its plays, gives the handlers that each host is to run at the end of one.
	Flush Flush
	Trial bool // those handlers are only looked for

	lag      pace.Lag // of the host that is furthest on
	loose    loose
	unplayed []*ir.Play
}

// Flush gives the notifications for a host in the play with a journal's number, and hears of those that no handler answers.
type Flush interface {
	Topics(play int, host string) []value.Value
	Unanswered(play int, host string, topics []value.Value)
}

// batch is one batch of a play as it is being run.
type batch struct {
	sched   *Scheduler
	project *project.Project
	out     *emit.Emitter
	ctx     context.Context // ends at an interrupt

	plan     *play.Plan
	vars     *vars.Play
	event    *event.Play
	standing *event.Batch
	places   []int // of each of the play's own tasks, among those that can get a banner
	machine  *play.Batch
	sites    invoke.Sites
	hosts    []hostState // by play.Host.Index
	included map[includeKey]*play.Unit
	current  *step // for what its commit has to show
	begun    bool
	shown    bool          // the play's banner
	replay   *replay.Batch // nil without a journal
	number   int           // the play's, in that journal
}

// hostState is what a run keeps for a host beside its place in the play.
type hostState struct {
	ahead ahead.Host
	lag   pace.Lag
}

// includeKey keys the code of an included file that any host and item can share.
type includeKey struct {
	task *ir.Task
	path string
}

// step is a play.Step as it is shown and shared out.
type step struct {
	*play.Step
	event *event.Task
	waves int // how many rounds the reference's forks need for it

	live     []*play.Host    // the actors that take a turn
	recalled []*play.Outcome // of those that took theirs in an earlier run
	earlier  map[string]bool // their names, once recalls needs them
}

// result is an outcome with what only a run has of it.
type result struct {
	*play.Outcome
	start, end time.Time
	begun      bool // it may have changed something
	flights    []journal.Flight
	cost       event.Cost
}

func (b *batch) place(at play.Where) vars.Place {
	place := vars.Place{Play: b.vars, Scope: at.Scope, Items: at.Items}
	if at.Host != "" {
		place.Host = b.project.Store.Host(at.Host)
	}
	return place
}

func (b *batch) showPlay() {
	if !b.shown {
		b.shown = true
		b.out.Emit(&event.Event{Kind: event.PlayStart, Play: b.event, Batch: b.standing})
	}
}

func (b *batch) describe(task *ir.Task, name string, check bool) *event.Task {
	return emit.Task(task, name, check, b.sched.Run.Defaults.NoLog)
}
