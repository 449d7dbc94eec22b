package engine

import (
	"sync"
	"time"

	"playc/builtins/action"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/modules/module"
	"playc/runtime/engine/internal/account"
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
	book     account.Book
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
	o.book.Note(ev)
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

// delegatedVars is what a result tells programs of the connection to its delegate.
func delegatedVars(c action.Connection) *value.Dict {
	if c.Kind != "ssh" {
		return module.Fields("ansible_connection", c.Kind)
	}
	port := value.None
	if c.Port != 0 {
		port = value.Int(c.Port)
	}
	return module.Fields("ansible_connection", c.Kind, "ansible_host", c.Address, "ansible_port", port, "ansible_user", orNone(c.User))
}
