// Package account keeps track of how each host's part in a run ends.
package account

import (
	"playc/ir"
	"playc/runtime/event"
)

// Book is the account of one run. Its zero value is empty. The caller keeps its calls apart.
type Book struct {
	// Selected reports whether a task counts as one that the run was asked for.
	Selected func(*ir.Task) bool

	hosts    map[string]*host
	order    []*host
	latest   *event.Task // the last to start
	selected bool
	play     string
}

type host struct {
	event.Ending
	awaited bool // by the play in hand

	// Of the batch in hand:
	started, stopped *event.Task
	trouble          event.Ending // its first failure that nothing made up for
}

func (b *Book) host(name string) *host {
	h := b.hosts[name]
	if h == nil {
		if b.hosts == nil {
			b.hosts = map[string]*host{}
		}
		h = &host{Ending: event.Ending{Host: name}}
		b.hosts[name], b.order = h, append(b.order, h)
	}
	return h
}

// Note takes one of the run's events.
func (b *Book) Note(e *event.Event) {
	switch e.Kind {
	case event.TaskStart:
		b.latest, b.selected = e.Task, b.selected || b.Selected(e.Task.Source)
	case event.HostStart:
		b.host(e.Host).started = e.Task
	case event.Result:
		if o := e.Outcome; o.Status >= event.Failed && !o.Ignored && !o.Rescued {
			fate := event.HostFailed
			if o.Status == event.Unreachable {
				fate = event.HostUnreachable
			}
			if h := b.host(e.Host); fate > h.trouble.Fate {
				h.trouble = event.Ending{Fate: fate, Task: e.Task.Name}
			}
		}
	}
}

// Expect starts a play. The hosts that the last one never came to have missed it.
func (b *Book) Expect(play string, hosts []string) {
	for _, h := range b.order {
		if h.awaited {
			h.awaited = false
			b.end(h, event.NotReached, "")
		}
	}
	b.play = play
	for _, name := range hosts {
		b.host(name).awaited = true
	}
}

// Stop notes that the latest task has put a host off its course, through no failure of its own.
func (b *Book) Stop(name string) {
	if h := b.host(name); h.stopped == nil {
		h.stopped = b.latest
	}
}

// Exit is how a host leaves a batch.
type Exit struct {
	Began    bool // it came to a task
	Lost     bool // it counts as failed or unreachable
	CutShort bool // it did not come to the play's end
	// Next is the task at which it still waits, if any, and NextName that task's name as it is written.
	Next     *ir.Task
	NextName string
}

// Settle ends a batch for one of its hosts.
func (b *Book) Settle(name string, exit Exit) {
	h := b.host(name)
	switch {
	case !exit.Began && (exit.Lost || exit.Next != nil):
		b.end(h, event.NotReached, "")
	case h.trouble.Fate == event.HostUnreachable && !exit.Lost && !exit.CutShort: // it was let in again, and went on
	case h.trouble.Fate != event.Finished:
		b.end(h, h.trouble.Fate, h.trouble.Task)
	case !exit.CutShort:
	case h.stopped != nil:
		b.end(h, event.Stopped, h.stopped.Name)
	case h.started != nil && (exit.Next == nil || exit.Next == h.started.Source):
		b.end(h, event.Stopped, h.started.Name)
	default:
		b.end(h, event.Stopped, exit.NextName)
	}
	*h = host{Ending: h.Ending}
}

// end keeps the first of a host's gravest endings.
func (b *Book) end(h *host, fate event.Fate, task string) {
	if fate > h.Fate {
		h.Fate, h.Play, h.Task = fate, b.play, task
	}
}

// Close returns the account. cleared reports whether a host's failure no longer counts.
func (b *Book) Close(cleared func(host string) bool) *event.Account {
	b.Expect("", nil)
	account := &event.Account{Selected: b.selected}
	for _, h := range b.order {
		if h.Fate >= event.HostFailed && cleared(h.Host) {
			h.Fate = event.Stopped
		}
		account.Endings = append(account.Endings, h.Ending)
	}
	return account
}
