package engine

import (
	"sync"
	"time"

	"playc/ir/diag"
	"playc/runtime/event"
)

// flushDelay is how long output may stay buffered. A quick run is then written in one piece.
const flushDelay = 20 * time.Millisecond

// emitter hands events to the consumer one at a time.
type emitter struct {
	mu       sync.Mutex
	consumer event.Consumer
	timer    *time.Timer // set while a flush is due
	err      error
}

func newEmitter(consumer event.Consumer) *emitter { return &emitter{consumer: consumer} }

func (o *emitter) emit(ev *event.Event) {
	if o.consumer == nil {
		return
	}
	if ev.Time.IsZero() {
		ev.Time = time.Now()
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.consumer.Consume(ev)
	if o.timer == nil {
		o.timer = time.AfterFunc(flushDelay, func() { _ = o.flush() }) // the last flush reports the error
	}
}

// flush returns the first error that writing has met.
func (o *emitter) flush() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.timer != nil {
		o.timer.Stop()
		o.timer = nil
		if err := o.consumer.Flush(); o.err == nil {
			o.err = err
		}
	}
	return o.err
}

func (o *emitter) problem(d *diag.Diagnostic) {
	o.emit(&event.Event{Kind: event.Problem, Diagnostic: d})
}

func (o *emitter) warn(d *diag.Diagnostic) { o.problem(d) }

func (o *emitter) message(verbosity int, text string) {
	o.emit(&event.Event{Kind: event.Message, Verbosity: verbosity, Text: text})
}

// patience is how long a slow host may hold back the output of those after it.
const patience = time.Second

// sequencer shows the output of a task's hosts in their order, while they run side by side.
type sequencer struct {
	mu        sync.Mutex
	slots     []slot
	head      int  // the first host that has not ended; its output goes out at once
	impatient bool // the order has been given up
}

type slot struct {
	held  []func()
	ended bool
}

// show runs output, now or when it is the turn of the host at index. Outputs never overlap.
func (s *sequencer) show(index int, output func(), last bool) {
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

func (s *sequencer) release(index int) {
	for _, output := range s.slots[index].held {
		output()
	}
	s.slots[index].held = nil
}

// watch gives up the order if one host holds the others back. The caller must call stop.
func (s *sequencer) watch() (stop func()) {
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
