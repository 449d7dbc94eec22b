// Package inorder prints what hosts do side by side as if they had taken turns.
package inorder

import (
	"sync"
	"time"
)

// patience is how long a slow host may hold back the output of those after it.
const patience = time.Second

// Sequencer shows the output of a task's hosts in their order, while they run side by side.
type Sequencer struct {
	mu        sync.Mutex
	slots     []slot
	head      int  // the first host that has not ended; its output goes out at once
	impatient bool // the order has been given up
}

// New returns a Sequencer for that many hosts.
func New(hosts int) *Sequencer { return &Sequencer{slots: make([]slot, hosts)} }

type slot struct {
	held  []func()
	ended bool
}

// Show runs output, now or when it is the turn of the host at index. Outputs never overlap.
func (s *Sequencer) Show(index int, output func(), last bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if index == s.head || s.impatient {
		output()
	} else {
		s.slots[index].held = append(s.slots[index].held, output)
	}
	s.slots[index].ended = last
	for s.head < len(s.slots) && s.slots[s.head].ended {
		if s.head++; s.head < len(s.slots) {
			s.release(s.head)
		}
	}
}

func (s *Sequencer) release(index int) {
	for _, output := range s.slots[index].held {
		output()
	}
	s.slots[index].held = nil
}

// Watch gives up the order if one host holds the others back. The caller must call stop.
func (s *Sequencer) Watch() (stop func()) {
	var timer *time.Timer
	waitingFor := 0
	s.mu.Lock()
	defer s.mu.Unlock()
	timer = time.AfterFunc(patience, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		switch {
		case s.head == len(s.slots):
		case s.head != waitingFor:
			waitingFor = s.head
			timer.Reset(patience)
		default:
			s.impatient = true
			for i := range s.slots {
				s.release(i)
			}
		}
	})
	return func() { timer.Stop() }
}
