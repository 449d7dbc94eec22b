package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"playc/ir/diag"
	"playc/ir/value"
	"playc/runtime/event"
)

// ErrInterrupted ends a run that was wound down through Options.Interrupt.
var ErrInterrupted = errors.New("the run was interrupted")

// activity is a task that is changing a host.
type activity struct {
	task *event.Task
	host string
}

// watchInterrupt returns a context that ends with ctx or at the interrupt, whichever is first. The caller must call stop.
func (e *Engine) watchInterrupt(ctx context.Context) (_ context.Context, stop func()) {
	eager, cancel := context.WithCancelCause(ctx)
	if e.options.Interrupt == nil {
		return eager, func() { cancel(nil) }
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		select {
		case <-eager.Done():
			return
		case <-e.options.Interrupt:
			cancel(ErrInterrupted)
		}
		var running byName
		for _, a := range e.forks.Holders() {
			running.add(a.task.Name, a.host)
		}
		if len(running.names) > 0 && ctx.Err() == nil {
			e.out.warn(diag.Warnf(diag.Pos{}, "Interrupted. Nothing new starts. Waiting for what is still running:%s", running).
				WithHint("interrupt again to leave at once, and let it finish on the hosts"))
		}
	}()
	return eager, func() { cancel(nil); <-done }
}

// loose is what a run leaves undone, although a rerun may find nothing to do there.
type loose struct {
	inFlight byName // tasks whose end nobody saw
	cutShort byName // loops and retries that an interrupt ended half way
	handlers byName // notified, and not run
}

// noteOutcome keeps what a task that did not end well may have left behind.
func (b *batch) noteOutcome(s *step, o *outcome) {
	f := o.frame
	if o.fatal == nil && o.status < event.Failed || o.ignored {
		return
	}
	if o.inFlight {
		b.loose.inFlight.add(s.event.Name, f.name)
	} else if o.held && o.fatal != nil {
		b.loose.cutShort.add(s.event.Name, f.name)
	}
	// A loop that fails notifies nobody, though its first items have changed the host.
	if !o.rescued {
		f.owed = append(f.owed, o.wouldNotify...)
	}
	f.handlerBegun = o.task.Handler && o.inFlight
}

// noteHandlers keeps the handlers that the batch's hosts were still to run.
func (b *batch) noteHandlers(cutOff bool) {
	for _, f := range b.frames {
		if !cutOff && !f.failing && f.state != unreachable && !b.givenUp[f.name] {
			continue // it finished, or the playbook ended it on purpose
		}
		var due []*handler
		for h := range f.notified {
			due = append(due, h)
		}
		for _, topic := range slices.Concat(f.topics, f.owed) {
			due = append(due, b.answering(topic)...)
		}
		for _, a := range f.stack {
			if a.flush != nil && f.state != ended && !f.handlerBegun {
				due = append(due, b.handlers.all[a.order])
			}
		}
		slices.SortFunc(due, func(x, y *handler) int { return x.index - y.index })
		for _, h := range due {
			b.loose.handlers.add(title(h.task(), h.shownName()), f.name)
		}
	}
}

// reportLoose names it all once.
func (e *Engine) reportLoose() {
	l := e.loose
	e.loose = loose{}
	if len(l.inFlight.names) > 0 {
		e.out.warn(diag.Warnf(diag.Pos{}, "These tasks were in flight, and finish on their hosts unseen:%s", l.inFlight))
	}
	if len(l.cutShort.names) > 0 {
		e.out.warn(diag.Warnf(diag.Pos{}, "These tasks were stopped between two items or tries:%s", l.cutShort))
	}
	if len(l.handlers.names) > 0 {
		e.out.warn(diag.Warnf(diag.Pos{}, "These handlers are due, and have not run:%s", l.handlers).
			WithHint("a rerun that finds nothing to change will not notify them again, so do their work on those hosts yourself"))
	}
}

// byName lists hosts under the names of tasks, both in the order first seen.
type byName struct {
	names []string
	hosts map[string][]string
	seen  map[[2]string]bool
}

func (l *byName) add(name, host string) {
	if l.hosts == nil {
		l.hosts, l.seen = map[string][]string{}, map[[2]string]bool{}
	}
	if l.hosts[name] == nil {
		l.names = append(l.names, name)
	}
	if key := [2]string{name, host}; !l.seen[key] {
		l.seen[key], l.hosts[name] = true, append(l.hosts[name], host)
	}
}

func (l byName) String() string {
	var lines strings.Builder
	for _, name := range l.names {
		fmt.Fprintf(&lines, "\n  %s: %s", name, strings.Join(l.hosts[name], ","))
	}
	return lines.String()
}

func topicsOf(notify []value.Value) []string {
	topics := make([]string, len(notify))
	for i, topic := range notify {
		topics[i] = value.Text(topic)
	}
	return topics
}
