package engine

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/runtime/engine/internal/serial"
	"playc/runtime/event"
	"playc/runtime/vars"
)

// batch is one run of a play over one serial batch of its hosts.
type batch struct {
	*Engine
	ctx    context.Context
	plan   *plan
	play   *vars.Play
	event  *event.Play
	frames []*frame

	handlers handlerTable
	included map[includeKey]*ir.Func
	turns    sync.Pool

	// givenUp holds the hosts that count as failed from now on, whatever they still run.
	givenUp  map[string]bool
	seek     string // the task that frames skip to
	aborted  bool   // by max_fail_percentage
	endsPlay bool
	begun    bool
}

func (e *Engine) runProgram(ctx context.Context, program *ir.Program) (code int, err error) {
	e.out.emit(&event.Event{Kind: event.PlaybookStart, Path: program.Path})
	e.out.message(2, fmt.Sprintf("%d plays in %s", len(program.Plays), program.Path))
	for _, play := range program.Plays {
		stop, err := e.runPlay(ctx, play, &code)
		if err != nil {
			return 0, err
		}
		if stop {
			break
		}
	}
	e.reportLoose()
	e.out.emit(&event.Event{Kind: event.Recap, Stats: e.recap()})
	return code, nil
}

// runPlay sets code after each batch. It stops the playbook if a batch loses every host.
func (e *Engine) runPlay(ctx context.Context, play *ir.Play, code *int) (stop bool, err error) {
	variables := e.store.Play(play)
	if variables.Prompted, err = e.promptVariables(ctx, play); err != nil {
		return false, err
	}
	plan, err := e.plan(ctx, variables)
	if err != nil {
		return false, err
	}
	e.expect(play, plan.name, plan.hosts)
	batches, err := serial.Batches(plan.hosts, plan.serial, play.Pos)
	if err != nil {
		return false, err
	}
	started := &event.Play{Source: play, Name: plan.name, Pattern: plan.pattern, Pos: play.Pos, Strategy: plan.strategy, Check: plan.check, Tasks: plan.countTasks(play.Body.Tasks)}
	if len(batches) == 0 {
		e.out.emit(&event.Event{Kind: event.PlayStart, Play: started})
		e.out.emit(&event.Event{Kind: event.NoHostsMatched, Play: started})
		return false, nil
	}
	all, err := e.options.Inventory.Match(plan.patterns...)
	if err != nil {
		return false, err
	}
	e.pacer.NextPlay()
	for i, hosts := range batches {
		if i > 0 {
			e.pacer.NextBatch()
		}
		b := &batch{Engine: e, ctx: ctx, plan: plan, play: e.store.Play(play), event: started, givenUp: map[string]bool{}}
		b.play.Prompted, b.play.Title = variables.Prompted, value.String(plan.name)
		b.play.SetHosts(all, hosts)
		lost := len(e.failed) + len(e.unreachable)
		if *code, err = b.run(hosts); err != nil || b.endsPlay {
			return false, err
		}
		if len(e.failed)+len(e.unreachable)-lost == len(hosts) {
			return true, nil
		}
		stop = stop || b.aborted
	}
	return stop, nil
}

func (b *batch) run(hosts []string) (code int, err error) {
	defer b.settle(hosts)
	b.out.emit(&event.Event{Kind: event.PlayStart, Play: b.event})
	b.handlers.add(b.play.Handlers, nil)
	for _, name := range b.FailedHosts() {
		b.play.Remove(name)
	}
	if b.seek = b.startAt; b.seek != "" {
		if !slices.ContainsFunc(b.play.Body.Tasks, b.sought) {
			hosts = nil
		} else {
			b.startAt = ""
		}
	}
	frames := make([]frame, len(hosts))
	for i, name := range hosts {
		f := &frames[i]
		*f = frame{name: name, host: b.store.Host(name), stack: []activation{{fn: b.play.Body}}, seeking: b.seek != "", lag: b.lag}
		switch {
		case b.failed[name]:
			f.state = ended
		case b.unreachable[name]:
			f.state = unreachable
			b.play.SetStanding(name, vars.Unreachable)
		default:
			b.advance(f)
		}
		b.frames = append(b.frames, f)
	}
	if b.plan.strategy == "free" || b.plan.strategy == "host_pinned" {
		err = b.runFree()
	} else {
		err = b.runLinear()
	}
	for _, f := range b.frames {
		b.discard(&f.ahead)
	}
	b.noteHandlers(err != nil)
	return b.conclude(), err
}

// conclude carries the batch's failures over to later plays, and returns the exit code so far.
func (b *batch) conclude() int {
	for _, f := range b.frames {
		if f.failing && f.state == ended {
			b.failed[f.name] = true
		}
	}
	code := 0
	if len(b.unreachable) > 0 && !b.aborted {
		code = diag.ExitUnreachable
	} else if len(b.failed) > 0 || b.aborted {
		code = diag.ExitFailed
	}
	for name := range b.givenUp {
		b.failed[name] = true
	}
	return code
}

// sought reports whether --start-at-task names t.
func (b *batch) sought(t *ir.Task) bool {
	return !t.Excluded && t.Action != "meta" && slices.ContainsFunc([]string{text(t.Name), title(t, text(t.Name))}, func(name string) bool {
		// In a task's name, a slash is a character like any other.
		matched, _ := path.Match(strings.ReplaceAll(b.seek, "/", "\x00"), strings.ReplaceAll(name, "/", "\x00"))
		return name != "" && (name == b.seek || matched)
	})
}

// gathers reports whether a host gathers facts at the start of the play.
func (b *batch) gathers(f *frame) bool {
	switch b.options.Config.String("DEFAULT_GATHERING") {
	case "explicit":
		return b.plan.gather == value.True
	case "smart":
		return b.plan.gather != value.False && !f.host.Gathered()
	}
	return b.plan.gather != value.False
}
