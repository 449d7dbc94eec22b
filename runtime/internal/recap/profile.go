package recap

import (
	"slices"
	"sync"
	"time"

	"playc/runtime/event"
)

// Profile adds up where the time went. It is safe for concurrent use.
type Profile struct {
	mu     sync.Mutex
	phases []event.Timing
}

// Since adds one event that began at start.
func (p *Profile) Since(name string, start time.Time) { p.Add(name, 1, time.Since(start)) }

// Add adds events under a name.
func (p *Profile) Add(name string, count int, spent time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	i := slices.IndexFunc(p.phases, func(t event.Timing) bool { return t.Name == name })
	if i < 0 {
		i, p.phases = len(p.phases), append(p.phases, event.Timing{Name: name})
	}
	p.phases[i].Count += count
	p.phases[i].Total += spent
}

// Timings lists the phases in the order first seen.
func (p *Profile) Timings() []event.Timing {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.phases)
}
