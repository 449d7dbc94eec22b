// Package emit turns what happens in a run into events, and hands them on one at a time.
package emit

import (
	"sync"
	"time"

	"playc/ir/diag"
	"playc/modules/credential"
	"playc/runtime/event"
	"playc/runtime/internal/account"
	"playc/runtime/mask"
)

// flushDelay is how long output may stay buffered. A quick run is then written in one piece.
const flushDelay = 20 * time.Millisecond

// Emitter hands events to the consumer one at a time.
type Emitter struct {
	mu       sync.Mutex
	consumer event.Consumer
	timer    *time.Timer // set while a flush is due
	err      error
	book     account.Book
	secrets  *mask.Set
	lasting  credential.Set
}

// New returns an Emitter. With no consumer it drops everything.
func New(consumer event.Consumer) *Emitter { return &Emitter{consumer: consumer} }

// Telling has the Emitter add the credentials that it masks to secrets, which keeps them out of what a run stores.
func (o *Emitter) Telling(secrets *mask.Set) *Emitter {
	o.secrets = secrets
	return o
}

// Emit hands on one event.
func (o *Emitter) Emit(ev *event.Event) {
	if o.consumer == nil {
		return
	}
	if ev.Time.IsZero() {
		ev.Time = time.Now()
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	ev = o.withhold(ev)
	o.book.Note(ev)
	o.consumer.Consume(ev)
	if o.timer == nil {
		o.timer = time.AfterFunc(flushDelay, func() { _ = o.Flush() }) // the last flush reports the error
	}
}

// Flush returns the first error that writing has met.
func (o *Emitter) Flush() error {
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

// Problem shows a warning or an error.
func (o *Emitter) Problem(d *diag.Diagnostic) {
	o.Emit(&event.Event{Kind: event.Problem, Diagnostic: d})
}

// Message shows a line, from a verbosity up.
func (o *Emitter) Message(verbosity int, text string) {
	o.Emit(&event.Event{Kind: event.Message, Verbosity: verbosity, Text: text})
}

// Record makes an entry in the account, which the events that hosts emit also write to.
func (o *Emitter) Record(entry func(*account.Book)) {
	o.mu.Lock()
	defer o.mu.Unlock()
	entry(&o.book)
}
