package engine

import (
	"context"
	"errors"
	"slices"

	"playc/ir"
	"playc/ir/value"
	"playc/runtime/internal/changes"
	"playc/runtime/internal/emit"
	"playc/runtime/internal/invoke"
	"playc/runtime/internal/journal"
	"playc/runtime/internal/recap"
	"playc/runtime/internal/replay"
	"playc/runtime/internal/sched"
	"playc/runtime/ledger"
	"playc/runtime/vars"
	"playc/vm/play"
)

// Outlook says where the hosts of a stored run go on, what has changed on the way there, and why some cannot.
type Outlook struct {
	journal.Outlook
	Files    []string // that the stored run had read
	Withheld []string // the variables of which it has not stored all
}

// Note is something that holds for some hosts.
type Note = journal.Note

// ErrNotBegun means that no play has begun, so that there is nothing to go on from.
var ErrNotBegun = errors.New("no play has begun")

// Storing says what a Journal is for.
type Storing struct {
	// Encrypted says that the caller will encrypt it, so that only the passwords of logins and vaults are left out.
	Encrypted bool
	// HandlersOnly says that it is for Recall and not for Resume, so that only the variables that handlers name are kept.
	HandlersOnly bool
}

// Journal returns how far each host has got in the last Run, if Options.Recorded was set. It leaves out the secrets and names their variables.
func (e *Engine) Journal(ctx context.Context, storing Storing) (data []byte, withheld []string, err error) {
	j := e.sched.Replay.Journal
	if j == nil || len(j.Plays()) == 0 {
		return nil, nil, ErrNotBegun
	}
	secrets := e.options.Secrets
	j.EachValue(func(v value.Value, hidden bool) { invoke.LearnResult(secrets, v, hidden) })
	var views []*vars.View
	for _, p := range j.Plays() {
		if p.Written == nil {
			continue
		}
		variables := e.project.Store.Play(p.Written)
		for _, host := range p.Hosts() {
			if view, err := e.project.View(ctx, vars.Place{Play: variables, Host: e.project.Store.Host(host)}); err == nil {
				e.runner.LearnVariables(view)
				views = append(views, view)
			}
		}
	}
	j.Files = slices.Compact(slices.Sorted(slices.Values(append(j.Files, e.options.Config.Inputs().Paths()...))))
	var needs *journal.Needs
	if storing.HandlersOnly {
		needs = j.HandlerNeeds()
		needs.Follow(j.Files, definitionsIn(views))
	}
	data, err = j.Encode(secrets, storing.Encrypted, needs)
	return data, j.Withheld, err
}

// definitionsIn returns a function that gives each value that a variable has in any layer of the views.
func definitionsIn(views []*vars.View) func(name string) []value.Value {
	defined := map[string]bool{} // most words are no variable, and there may be thousands of views
	for _, view := range views {
		for _, name := range view.Names() {
			defined[name] = true
		}
	}
	return func(name string) (found []value.Value) {
		for i := 0; defined[name] && i < len(views); i++ {
			for _, definition := range views[i].Definitions(name) {
				found = append(found, definition.Value)
			}
		}
		return found
	}
}

// Resume has the next Run of these programs go on from a Journal. It first takes each host to where it stopped, with no
// connection and no change, and returns what it has found. Run must not be called if that has Refusals.
func (e *Engine) Resume(ctx context.Context, stored []byte, skipFailed bool, programs ...*ir.Program) (*Outlook, error) {
	rehearsed, j, err := e.rehearse(ctx, stored, replay.Rehearsing, nil, programs)
	if err != nil {
		return nil, err
	}
	e.sched.Replay = replay.Options{Journal: j, Mode: replay.Resuming, SkipFailed: skipFailed}
	return &Outlook{*rehearsed.Outlook(), j.Files, j.Withheld}, nil
}

// rehearse drives the plays that a stored run had come to, and leaves the project as it was. It returns the journal that it used, and a fresh copy.
func (e *Engine) rehearse(ctx context.Context, stored []byte, mode replay.Mode, flush sched.Flush, programs []*ir.Program) (used, fresh *journal.Journal, err error) {
	if err := e.prepare(ctx, programs); err != nil {
		return nil, nil, err
	}
	var copies [2]*journal.Journal
	for i := range copies {
		if copies[i], err = journal.Decode(stored); err != nil {
			return nil, nil, err
		} else if err = copies[i].Open(playsOf(programs)); err != nil && mode != replay.Recalling {
			return nil, nil, err
		}
	}
	used, fresh = copies[0], copies[1]
	fresh.EachValue(func(v value.Value, hidden bool) { invoke.LearnResult(e.options.Secrets, v, hidden) })
	real := e.runner
	runner := &invoke.Runner{
		Project: e.project, Out: emit.New(nil), Asker: real.Asker, Changes: &changes.Count{}, Profile: &recap.Profile{}, Pacer: real.Pacer, Secrets: real.Secrets, Eager: ctx, Patient: ctx,
	}
	run := play.NewRun(e.sched.Run.Options)
	run.StartAt = e.options.StartAtTask
	s := &sched.Scheduler{Runner: runner, Run: run, Forks: 1, Width: 1, Replay: replay.Options{Journal: used, Mode: mode}, Flush: flush, Trial: true}
	version := e.project.Inventory.Version()
	for _, program := range programs {
		behind := &ir.Program{Path: program.Path, Plays: slices.DeleteFunc(slices.Clone(program.Plays), func(p *ir.Play) bool { return used.Stored(p) == nil })}
		if err := s.Playbook(ctx, behind); err != nil {
			return nil, nil, err
		}
	}
	for i, p := range fresh.Plays() { // so that nobody is asked twice
		p.Prompted = used.Plays()[i].Prompted
	}
	if e.project.Store = vars.NewStore(e.project.Store.Options); e.project.Inventory.Version() != version {
		err = e.project.Inventory.Forget(ctx)
	}
	return used, fresh, err
}

func playsOf(programs []*ir.Program) (plays []*ir.Play) {
	for _, program := range programs {
		plays = append(plays, program.Plays...)
	}
	return plays
}

// Flush gives the notifications for a host in the play with a ledger's number, and hears of those that no handler answers.
type Flush = sched.Flush

// Recall returns the plays that a stored run had begun. In the next Run those take no task: they get their variables and
// handlers back from the Journal, and then run the handlers that flush names. Recall itself only tells trial which are not there.
func (e *Engine) Recall(ctx context.Context, stored []byte, trial, flush Flush, programs ...*ir.Program) ([]*ir.Play, error) {
	_, j, err := e.rehearse(ctx, stored, replay.Recalling, trial, programs)
	if err != nil {
		return nil, err
	}
	e.sched.Replay, e.sched.Flush = replay.Options{Journal: j, Mode: replay.Recalling}, flush
	return slices.DeleteFunc(playsOf(programs), func(p *ir.Play) bool { return j.Stored(p) == nil }), nil
}

// KeepLedger makes the runs from here on undoable: hosts keep what native modules replace, and w is told of every change.
func (e *Engine) KeepLedger(w *ledger.Writer) { e.runner.Ledger = w }
