package watch

import (
	"slices"

	"playc/ir/diag"
	"playc/ir/value"
	"playc/runtime/event"
)

// sharedErrors holds back the error of a template until its task has ended, and then passes it on once, with the hosts
// and items that met it. Their results have said what went wrong meanwhile.
type sharedErrors struct {
	event.Consumer
	fold    func(hosts []string) string
	task    *event.Task
	pending int // results of the task
	errors  []*sharedError
	last    map[string]*sharedError // by host, until the result that it belongs to
}

type sharedError struct {
	first        event.Event
	hosts, items []string
	shown        bool
}

// Attend returns formats as a person at a terminal is to get them. For a program they stay as they are.
func (w *Watcher) Attend(formats event.Consumer) event.Consumer {
	if w.Columns == nil || w.Fold == nil {
		return formats
	}
	return &sharedErrors{Consumer: formats, fold: w.Fold, last: map[string]*sharedError{}}
}

func (s *sharedErrors) Consume(e *event.Event) {
	switch e.Kind {
	case event.Problem:
		if d := e.Diagnostic; e.Task != nil && e.Task == s.task && d.Severity == diag.Error && d.Pos != e.Task.Pos && d.Pos.Line > 0 {
			s.hold(e)
			return
		}
	case event.ItemResult:
		if held := s.last[e.Host]; held != nil && e.Outcome.Label != nil && !e.Outcome.NoLog && !slices.Contains(held.items, value.Text(e.Outcome.Label)) {
			held.items = append(held.items, value.Text(e.Outcome.Label))
		}
		delete(s.last, e.Host)
	case event.TaskStart:
		if e.Task != s.task {
			s.release()
			s.task, s.errors, s.pending = e.Task, nil, 0
		}
		s.pending += len(e.Hosts)
	case event.PlayStart, event.NoHostsRemaining, event.BatchDue, event.Recap, event.Ended:
		s.release()
	}
	if s.Consumer.Consume(e); e.Kind == event.Result && e.Task == s.task {
		delete(s.last, e.Host)
		if s.pending--; s.pending == 0 {
			s.release()
		}
	}
}

func (s *sharedErrors) hold(e *event.Event) {
	at := slices.IndexFunc(s.errors, func(known *sharedError) bool {
		return known.first.Diagnostic.Pos == e.Diagnostic.Pos && known.first.Diagnostic.Text == e.Diagnostic.Text
	})
	if at < 0 {
		at, s.errors = len(s.errors), append(s.errors, &sharedError{first: *e})
	}
	held := s.errors[at]
	if s.last[e.Host] = held; !slices.Contains(held.hosts, e.Host) {
		held.hosts = append(held.hosts, e.Host)
	}
}

func (s *sharedErrors) release() {
	for _, held := range s.errors {
		if held.shown {
			continue
		}
		text := "on " + s.fold(held.hosts)
		if len(held.items) > 0 {
			text += ", for " + [...]string{"the item ", "the items "}[min(1, len(held.items)-1)] + listed(held.items, 3)
		}
		problem := *held.first.Diagnostic
		problem.Notes = append(slices.Clip(problem.Notes), diag.Note{Text: text})
		held.first.Diagnostic, held.shown = &problem, true
		s.Consumer.Consume(&held.first)
	}
}
