package engine

import (
	"slices"
	"sync"
	"time"

	"playc/ir/value"
	"playc/runtime/event"
	"playc/runtime/transport"
)

// count adds an outcome n times; the debugger takes one back with -1.
func (e *Engine) count(o *outcome, n int) {
	if o.meta != "" || isInclude(o.task.Resolved) && o.status <= event.Changed {
		return
	}
	h := e.stats.Of(o.frame.name)
	switch {
	case o.status == event.Skipped:
		h.Skipped += n
	case o.ignored:
		h.OK += n
		h.Ignored += n
	case o.status == event.Unreachable:
		h.Unreachable += n
	case o.rescued:
		h.Rescued += n
	case o.status == event.Failed:
		h.Failed += n
	default:
		h.OK += n
	}
	if o.status == event.Changed || o.status == event.Failed && o.ignored && value.Truth(o.data.At("changed")) {
		h.Changed += n
	}
}

func (e *Engine) recap() *event.Stats {
	recap := e.stats.Event()
	recap.Lost = slices.Compact(slices.Sorted(slices.Values(e.FailedHosts())))
	recap.Check, recap.Timing = e.options.Check, e.profile.timings()
	if c := e.connected.Load(); c != nil {
		add := func(name string, timers ...*transport.Timer) {
			timing := event.Timing{Name: name}
			for _, t := range timers {
				timing.Count, timing.Total = timing.Count+t.Count(), timing.Total+t.Total()
			}
			recap.Timing = append(recap.Timing, timing)
		}
		add("connect", &c.stats.Connect)
		add("start the agent", &c.stats.Start)
		add("upload", &c.stats.Upload)
		add("round trips", &c.stats.Call, &c.stats.Batch, &c.stats.Shell)
	}
	return recap
}

// profile adds up where the time went.
type profile struct {
	mu     sync.Mutex
	phases []event.Timing
}

func (p *profile) since(name string, start time.Time) { p.add(name, 1, time.Since(start)) }

func (p *profile) add(name string, count int, spent time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	i := slices.IndexFunc(p.phases, func(t event.Timing) bool { return t.Name == name })
	if i < 0 {
		i, p.phases = len(p.phases), append(p.phases, event.Timing{Name: name})
	}
	p.phases[i].Count += count
	p.phases[i].Total += spent
}

func (p *profile) timings() []event.Timing {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.phases)
}
