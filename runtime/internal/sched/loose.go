package sched

import (
	"fmt"
	"strings"

	"playc/ir/diag"
	"playc/runtime/internal/emit"
	"playc/vm/play"
)

// loose is what a run leaves undone, although a rerun may find nothing to do there.
type loose struct {
	inFlight byName // tasks whose end nobody saw
	rawCalls byName // the same, where there may have been no agent to see them through
	cutShort byName // loops and retries that an interrupt ended half way
	handlers byName // notified, and not run
}

// note keeps a task that did not end well, if it may have left something behind. begun says that it may have changed something.
func (l *loose) note(task string, o *play.Outcome, begun bool) {
	switch {
	case o.Fatal == nil && o.Status < play.Failed || o.Ignored:
	case o.InFlight && o.Task.Resolved == "ansible.builtin.raw":
		l.rawCalls.add(task, o.Host.Name)
	case o.InFlight:
		l.inFlight.add(task, o.Host.Name)
	case begun && o.Fatal != nil:
		l.cutShort.add(task, o.Host.Name)
	}
}

// noteHandlers keeps the handlers that a batch's hosts were still to run. cutOff says that the whole run has ended.
func (l *loose) noteHandlers(b *play.Batch, cutOff bool) {
	for _, h := range b.Hosts {
		if !cutOff && !h.Failing && h.State != play.Unreachable && !h.GivenUp {
			continue // it finished, or the playbook ended it on purpose
		}
		for _, handler := range b.Due(h) {
			l.handlers.add(handler.Task().Title(handler.Name()), h.Name)
		}
	}
}

// report names it all once.
func (l *loose) report(out *emit.Emitter) {
	defer func() { *l = loose{} }()
	if len(l.inFlight.names) > 0 {
		out.Problem(diag.Warnf(diag.Pos{}, "These tasks were in flight, and finish on their hosts unseen:%s", l.inFlight))
	}
	if len(l.rawCalls.names) > 0 {
		out.Problem(diag.Warnf(diag.Pos{}, "These raw commands were in flight. Unless their play also runs a module on the host, they were hung up on:%s", l.rawCalls))
	}
	if len(l.cutShort.names) > 0 {
		out.Problem(diag.Warnf(diag.Pos{}, "These tasks were stopped between two items or tries:%s", l.cutShort))
	}
	if len(l.handlers.names) > 0 {
		out.Problem(diag.Warnf(diag.Pos{}, "These handlers are due, and have not run:%s", l.handlers).
			WithHint("a rerun that finds nothing to change will not notify them again, so resume the run, or do their work on those hosts yourself"))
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
