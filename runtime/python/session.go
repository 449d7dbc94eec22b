package python

import (
	"context"
	"fmt"
	"slices"
	"time"

	"playc/ir/value"
	"playc/runtime/python/internal/sidecar"
)

// Session is one host's turn at a task. As in the reference, its plugins start in a fresh process,
// and keep their state and connection from one item of a loop to the next. It serves one goroutine at a time.
type Session struct {
	// Used says that a plugin has run, and Starting is how long the turn has waited for a process for one.
	Used     bool
	Starting time.Duration

	worker *sidecar.Worker // of the action plugin
	// idle are those of filters, tests and lookups. There is a second only if a plugin reads a variable that needs another.
	idle     []*sidecar.Worker
	warnings []string
	environ  []string // nil until one of them changes it
}

// closeLimit is how long a connection plugin may take to close.
const closeLimit = 30 * time.Second

// fork starts a worker for the turn.
func (s *Session) fork(ctx context.Context, r *running, role sidecar.Role, plugins ...sidecar.Plugin) (*sidecar.Worker, error) {
	defer func(start time.Time) { s.Used, s.Starting = true, s.Starting+time.Since(start) }(time.Now())
	return r.Fork(ctx, role, plugins...)
}

func (s *Session) take() *sidecar.Worker {
	if len(s.idle) == 0 {
		return nil
	}
	w := s.idle[len(s.idle)-1]
	s.idle = s.idle[:len(s.idle)-1]
	return w
}

func (s *Session) put(w *sidecar.Worker) {
	if w.Alive() {
		w.Forget()
		s.idle = append(s.idle, w)
	}
}

// takeEnviron hears that a plugin has changed its environment.
func (s *Session) takeEnviron(question string, args *value.Dict) (value.Value, error) {
	entries, ok := args.At("entries").(*value.List)
	if question != "environ" || !ok {
		return nil, fmt.Errorf("a plugin of this kind cannot ask playc for %s", question)
	}
	s.environ = make([]string, entries.Len())
	for i, entry := range entries.Items() {
		text, _ := entry.(value.Bytes)
		s.environ[i] = string(text)
	}
	return value.None, nil
}

// ChangedEnviron implements vm.EnvironChanger.
func (s *Session) ChangedEnviron() []string {
	if s == nil {
		return nil
	}
	return slices.Clone(s.environ)
}

func (s *Session) warned(text string) { s.warnings = append(s.warnings, text) }

// TakeWarnings returns what filters, tests and lookups have warned of since it was last called. That has been shown.
func (s *Session) TakeWarnings() []string {
	warnings := s.warnings
	s.warnings = nil
	return warnings
}

// End ends the turn. The Session can then serve another.
func (s *Session) End() {
	for _, w := range s.idle {
		w.Close()
	}
	if s.worker != nil {
		ctx, cancel := context.WithTimeout(context.Background(), closeLimit)
		defer cancel()
		_, _ = s.worker.Call(ctx, sidecar.Call{Function: "actions.finish"}) // the result stands, whether or not the connection closes well
		s.worker.Close()
	}
	*s = Session{}
}
