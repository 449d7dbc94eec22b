// Package pace keeps the reference's pace at the two places where playbooks rest on it without saying so.
//
// Between serial batches, a balancer needs time to take the restarted host back before the next one goes down.
// After a unit has started, it needs a moment before it can be signalled, judged or spoken to. The reference gives
// both by being slow. So each host has a Lag, and a call at one of those places waits until the reference would have made it.
package pace

import (
	"slices"
	"sync"
	"time"
)

const (
	// BatchCap is how long after a batch's last disruption the next batch may still be held back.
	BatchCap = 30 * time.Second
	// UnitCap is the age from which a unit counts as settled.
	UnitCap = 5 * time.Second
	// Auto, as the pause between batches, follows the reference's clock.
	Auto time.Duration = -1
)

// Pacer is a run's pace. It is safe for concurrent use.
type Pacer struct {
	pause time.Duration

	mu     sync.Mutex
	starts []Start
	batch  batch
	// What earlier batches of the play have left: the lag that has been waited for, and until when.
	paid         Lag
	until, limit time.Time
	announced    bool
}

// batch is what the current batch has done.
type batch struct {
	changed bool // some task said so
	from    Lag  // of its first disruption that said "changed", or else of its last
	fixed   bool // from is the former
	last    time.Time
}

// Start is a call during which a unit started.
type Start struct {
	Task any // comparable
	Host string
	Lag  Lag
	at   time.Time
}

// New returns a Pacer with a fixed pause between batches, or with Auto.
func New(pause time.Duration) *Pacer { return &Pacer{pause: pause} }

// NextPlay forgets the batches of the play before.
func (p *Pacer) NextPlay() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.batch, p.until, p.limit = batch{}, time.Time{}, time.Time{}
}

// NextBatch ends a batch that another follows. One in which nothing changed holds nobody back.
func (p *Pacer) NextBatch() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if b := p.batch; b.changed && !b.last.IsZero() {
		if p.paid, p.limit = max(p.paid, b.from), b.last.Add(BatchCap); p.pause != Auto {
			p.until, p.limit = b.last.Add(p.pause), b.last.Add(p.pause)
		}
	}
	p.batch, p.starts, p.announced = batch{}, nil, false
}

// Ended notes a call that could act, and whether its task counts it as a change.
func (p *Pacer) Ended(kind Kind, lag Lag, changed bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	b := &p.batch
	if b.changed = b.changed || changed; kind == Opaque || kind.Disrupts() && changed {
		if b.last = time.Now(); !b.fixed {
			b.from, b.fixed = lag, changed
		}
	}
}

// BatchWait is how long a disruption at lag has to wait for the batch before. first is set once in a batch.
func (p *Pacer) BatchWait(lag Lag) (wait time.Duration, first bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	if !now.Before(p.limit) {
		return 0, false
	}
	if p.pause == Auto && lag > p.paid {
		p.until, p.paid = now.Add(max(0, p.until.Sub(now))+time.Duration(lag-p.paid)), lag
	}
	if wait = min(p.until.Sub(now), p.limit.Sub(now)); wait <= 0 {
		return 0, false
	}
	first, p.announced = !p.announced, true
	return wait, first
}

// Started notes that a unit has just started.
func (p *Pacer) Started(s Start) {
	p.mu.Lock()
	defer p.mu.Unlock()
	s.at = time.Now()
	p.starts = append(slices.DeleteFunc(p.starts, func(old Start) bool { return s.at.Sub(old.at) >= UnitCap }), s)
}

// Settling reports whether some unit is too young to be asked about ahead of time.
func (p *Pacer) Settling() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.starts) > 0 && time.Since(p.starts[len(p.starts)-1].at) < UnitCap
}

// UnitWait is how long a host's call has to wait for the units that have started, on any host.
// Hosts that take the same task do not wait for each other.
func (p *Pacer) UnitWait(task any, host string, lag Lag) (wait time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range p.starts {
		if s.Task != task || s.Host == host {
			wait = max(wait, min(time.Duration(lag-s.Lag), UnitCap)-time.Since(s.at))
		}
	}
	return wait
}
