// Package forks decides which hosts may be changed at the same time.
//
// The reference has that many workers, and hands them to hosts in order. A playbook can rest on the order as well
// as on the number: a host that waits for the first one must not take the first one's place.
package forks

import (
	"context"
	"slices"
	"sync"
)

// Line is the turns that have begun and not ended, oldest first. Only the first few may change anything.
// T describes a turn.
type Line[T any] struct {
	forks int

	mu     sync.Mutex
	places []*Place[T]
}

// Place is one turn's place in a Line.
type Place[T any] struct {
	line  *Line[T]
	front chan struct{} // closed when it gets there; nil if it began there
	turn  T
	holds bool
}

// NewLine returns a Line with that many forks.
func NewLine[T any](forks int) *Line[T] { return &Line[T]{forks: forks} }

// Join adds a turn at the back. It does not wait.
func (l *Line[T]) Join() *Place[T] {
	l.mu.Lock()
	defer l.mu.Unlock()
	p := &Place[T]{line: l}
	if len(l.places) >= l.forks {
		p.front = make(chan struct{})
	}
	l.places = append(l.places, p)
	return p
}

// Holders describes the turns that hold a fork.
func (l *Line[T]) Holders() []T {
	l.mu.Lock()
	defer l.mu.Unlock()
	var turns []T
	for _, p := range l.places {
		if p.holds {
			turns = append(turns, p.turn)
		}
	}
	return turns
}

// Behind reports whether the turn had to queue when it joined.
func (p *Place[T]) Behind() bool { return p.front != nil }

// Hold waits for a fork, which the turn keeps until it leaves. Once ctx has ended, nobody gets one.
func (p *Place[T]) Hold(ctx context.Context, turn T) error {
	if p.front != nil {
		select {
		case <-p.front:
		case <-ctx.Done():
		}
	}
	p.line.mu.Lock()
	defer p.line.mu.Unlock()
	if err := ctx.Err(); err != nil {
		return err
	}
	p.turn, p.holds = turn, true
	return nil
}

// Leave ends the turn.
func (p *Place[T]) Leave() {
	l := p.line
	l.mu.Lock()
	defer l.mu.Unlock()
	at := slices.Index(l.places, p)
	if l.places = slices.Delete(l.places, at, at+1); at < l.forks && len(l.places) >= l.forks {
		close(l.places[l.forks-1].front)
	}
}
