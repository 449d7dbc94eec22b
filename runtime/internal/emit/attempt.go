package emit

import (
	"strings"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/runtime/event"
	"playc/vm/play"
)

const censoredText = "the output has been hidden due to the fact that 'no_log: true' was specified for this result"

func censored(data *value.Dict) *value.Dict {
	kept := value.NewDict(4)
	for _, key := range []string{"attempts", "changed", "retries"} {
		if v, ok := data.Get(key); ok {
			kept.Set(key, v)
		}
	}
	return kept.Set("censored", value.String(censoredText))
}

// Shown is an attempt as consumers may see it.
func Shown(a *play.Attempt, status play.Status) *event.Outcome {
	// The two kinds of status are in the same order.
	shown := &event.Outcome{Status: event.Status(status), Data: a.Data, Label: a.ShownLabel(), NoLog: a.NoLog, Verbose: a.Verbose, Terse: a.Terse}
	if shown.Action = a.Action; status != play.Skipped {
		if shown.Delegate, shown.Via = a.DelegateName, a.Via; a.Address != a.DelegateName {
			shown.Address = a.Address
		}
	}
	if a.NoLog {
		shown.Data, shown.Verbose = censored(a.Data), false
	} else {
		shown.Args = a.Args
	}
	return shown
}

// ShownOutcome is a whole task's outcome as consumers may see it.
func ShownOutcome(o *play.Outcome) *event.Outcome {
	shown := Shown(&o.Attempt, o.Status)
	if shown.Loop, shown.Ignored, shown.Rescued = o.Loop, o.Ignored, o.Rescued; o.Loop && o.NoLog {
		results := value.NewList()
		for _, item := range o.Items {
			data := Shown(&item, play.OK).Data
			if item.NoLog && item.Data.Has("exception") {
				data.Set("exception", play.NoTraceback)
			}
			results.Append(data)
		}
		shown.Data.Set("results", results)
	}
	return shown
}

// problems lists the warnings of a result, and the error that goes with a failure.
func problems(a *play.Attempt, task *ir.Task, status event.Status) []*diag.Diagnostic {
	var found []*diag.Diagnostic
	warnings, _ := a.Data.At("warnings").(*value.List)
	for _, warning := range warnings.Items() {
		found = append(found, diag.Warnf(diag.Pos{}, "%s", value.Text(warning)))
	}
	deprecations, _ := a.Data.At("deprecations").(*value.List)
	for _, item := range deprecations.Items() {
		if d, ok := item.(*value.Dict); ok {
			item = d.At("msg")
		}
		found = append(found, &diag.Diagnostic{Severity: diag.Deprecation, Text: value.Text(item)})
	}
	switch {
	case status < event.Failed:
	case a.NoLog:
		found = append(found, diag.Errorf(task.Pos, "Task failed: %s", censoredText))
	case a.Cause != nil:
		found = append(found, a.Cause)
	default:
		found = append(found, diag.Errorf(task.Pos, "Task failed: %s", strings.TrimPrefix(value.Text(a.Data.At("msg")), "Task failed: ")))
	}
	return found
}

// Turn is one host's turn at a task, as its events name it.
type Turn struct {
	Play *event.Play
	Task *event.Task
	Host string
	Send func(*event.Event)
}

// Emit sends an event of the turn.
func (t Turn) Emit(ev event.Event) {
	ev.Play, ev.Task, ev.Host = t.Play, t.Task, t.Host
	t.Send(&ev)
}

// Result sends what is shown for an attempt: its problems, its diff, and then its result.
func (t Turn) Result(kind event.Kind, a *play.Attempt, shown *event.Outcome) {
	if !shown.Loop {
		for _, d := range problems(a, t.Task.Source, shown.Status) {
			masked := *d
			masked.Text = credentialsIn(a.Action, a.Data).Text(d.Text)
			t.Emit(event.Event{Kind: event.Problem, Diagnostic: &masked})
		}
	}
	if shown.Status == event.Changed && a.Diff && value.Truth(shown.Data.At("diff")) {
		t.Emit(event.Event{Kind: event.Diff, Outcome: shown})
	}
	t.Emit(event.Event{Kind: kind, Outcome: shown})
}
