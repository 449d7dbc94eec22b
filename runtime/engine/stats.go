package engine

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"playc/ir/value"
	"playc/runtime/event"
	"playc/runtime/transport"
)

// stats counts results for the recap. Only whoever is showing output touches it.
type stats struct {
	hosts  map[string]*event.HostStats
	custom *value.Dict
}

func (s *stats) of(host string) *event.HostStats {
	if s.hosts == nil {
		s.hosts = map[string]*event.HostStats{}
	}
	if s.hosts[host] == nil {
		s.hosts[host] = &event.HostStats{Name: host}
	}
	return s.hosts[host]
}

// count adds an outcome n times; the debugger takes one back with -1.
func (s *stats) count(o *outcome, n int) {
	if o.meta != "" || isInclude(o.task.Resolved) && o.status <= event.Changed {
		return
	}
	h := s.of(o.frame.name)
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

// setCustom applies the result of set_stats. owner is a host, or "_run".
func (s *stats) setCustom(owner string, data *value.Dict, aggregate bool) {
	own, _ := s.custom.At(owner).(*value.Dict)
	own = own.Copy()
	for name, v := range data.All() {
		if old, ok := own.Get(name); ok && aggregate {
			v = aggregated(old, v)
		}
		own.Set(name, v)
	}
	if s.custom == nil {
		s.custom = &value.Dict{}
	}
	s.custom.Set(owner, own)
}

func aggregated(old, v value.Value) value.Value {
	if old.TypeName() != v.TypeName() {
		return old
	}
	if d, ok := old.(*value.Dict); ok {
		merged := d.Copy()
		for name, member := range v.(*value.Dict).All() {
			_, nested := member.(*value.Dict)
			if inner, ok := d.At(name).(*value.Dict); ok && nested {
				member = aggregated(inner, member)
			}
			merged.Set(name, member)
		}
		return merged
	}
	if sum, err := value.Add(old, v); err == nil {
		return sum
	}
	return old
}

func (e *Engine) recap() *event.Stats {
	recap := &event.Stats{Custom: e.stats.custom.Copy(), Check: e.options.Check, Timing: e.profile.timings()}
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
	for _, h := range e.stats.hosts {
		recap.Hosts = append(recap.Hosts, *h)
	}
	slices.SortFunc(recap.Hosts, func(a, b event.HostStats) int { return cmp.Compare(a.Name, b.Name) })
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
