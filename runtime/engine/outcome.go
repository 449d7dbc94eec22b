package engine

import (
	"slices"
	"strings"
	"time"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/runtime/engine/internal/pace"
	"playc/runtime/event"
	"playc/runtime/vars"
)

// attempt is what one call of a task's action, or one item of its loop, leaves behind.
type attempt struct {
	data   *value.Dict
	action string      // in full
	args   *value.Dict // rendered; kept only where a rescue section can read them
	label  value.Value // of an item
	notify []value.Value

	delegate      *vars.Host
	delegateName  string      // as written, until it is rendered
	address       string      // the delegate's
	via           *value.Dict // its connection's variables
	delegateFacts bool

	kind  pace.Kind
	acted bool // it was allowed to change the host

	cause                           *diag.Diagnostic // the error that failed it, if one did
	noLog, verbose, terse, bridged  bool
	cacheable, diff                 bool
	ignoreErrors, ignoreUnreachable bool
}

// outcome is how a task ended on one host.
type outcome struct {
	attempt
	frame *frame
	task  *ir.Task
	items []attempt
	loop  bool

	status           event.Status
	ignored, rescued bool
	register         string
	meta             string
	next             int   // where the frame goes on, unless it failed
	fatal            error // ends the whole run
	start, end       time.Time

	lag         pace.Lag
	held        bool     // one of the forks
	inFlight    bool     // a change was sent, and its result never came
	wouldNotify []string // for the items that have changed the host, or may have
}

// attempts lists the items of a loop, or the one attempt of a task without one.
func (o *outcome) attempts() []attempt {
	if o.loop {
		return o.items
	}
	return []attempt{o.attempt}
}

// statusOf reads a result as ansible-core 2.20 does: wherever failed_when has spoken, it alone counts.
func statusOf(data *value.Dict, items []attempt) event.Status {
	key := "failed"
	if data.Has("failed_when_result") || slices.ContainsFunc(items, func(a attempt) bool { return a.data.Has("failed_when_result") }) {
		key = "failed_when_result"
	}
	switch {
	case value.Truth(data.At(key)) || !data.Has(key) && slices.ContainsFunc(items, func(a attempt) bool { return value.Truth(a.data.At(key)) }):
		return event.Failed
	case value.Truth(data.At("unreachable")):
		return event.Unreachable
	case value.Truth(data.At("skipped")):
		return event.Skipped
	case value.Truth(data.At("changed")):
		return event.Changed
	}
	return event.OK
}

// takeMarks moves the keys by which an action speaks to the engine out of the result.
func (a *attempt) takeMarks() {
	for _, key := range a.data.Keys() {
		name := value.Text(key)
		if !strings.HasPrefix(name, "_ansible_") {
			continue
		}
		v, _ := a.data.Delete(name)
		switch set := value.Truth(v); name {
		case "_ansible_verbose_always":
			a.verbose = set
		case "_ansible_verbose_override":
			a.terse = set
		case "_ansible_facts_cacheable":
			a.cacheable = set
		case "_ansible_no_log":
			a.noLog = a.noLog || set
		}
	}
}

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

// shown is the attempt as consumers may see it.
func (a *attempt) shown(status event.Status) *event.Outcome {
	shown := &event.Outcome{Status: status, Data: a.data, Label: a.label, NoLog: a.noLog, Verbose: a.verbose, Terse: a.terse, Bridged: a.bridged}
	if shown.Action = a.action; status != event.Skipped {
		if shown.Delegate, shown.Via = a.delegateName, a.via; a.address != a.delegateName {
			shown.Address = a.address
		}
	}
	if a.noLog {
		shown.Data, shown.Verbose, shown.Label = censored(a.data), false, value.String("(censored due to no_log)")
	} else {
		shown.Args = a.args
	}
	return shown
}

// problems lists the warnings of a result, and the error that goes with a failure.
func (a *attempt) problems(task *ir.Task, status event.Status) []*diag.Diagnostic {
	var found []*diag.Diagnostic
	warnings, _ := a.data.At("warnings").(*value.List)
	for _, warning := range warnings.Items() {
		found = append(found, diag.Warnf(diag.Pos{}, "%s", value.Text(warning)))
	}
	deprecations, _ := a.data.At("deprecations").(*value.List)
	for _, item := range deprecations.Items() {
		if d, ok := item.(*value.Dict); ok {
			item = d.At("msg")
		}
		found = append(found, &diag.Diagnostic{Severity: diag.Deprecation, Text: value.Text(item)})
	}
	switch {
	case status < event.Failed:
	case a.noLog:
		found = append(found, diag.Errorf(task.Pos, "Task failed: %s", censoredText))
	case a.cause != nil:
		found = append(found, a.cause)
	default:
		found = append(found, diag.Errorf(task.Pos, "Task failed: %s", strings.TrimPrefix(text(a.data.At("msg")), "Task failed: ")))
	}
	return found
}

// events lists what is shown for an attempt: its problems, its diff, and then its result.
func (b *batch) events(s *step, host string, a *attempt, kind event.Kind, shown *event.Outcome) []*event.Event {
	var events []*event.Event
	add := func(ev event.Event) {
		ev.Play, ev.Task, ev.Host = b.event, s.event, host
		events = append(events, &ev)
	}
	if !shown.Loop {
		for _, d := range a.problems(s.task, shown.Status) {
			add(event.Event{Kind: event.Problem, Diagnostic: d})
		}
	}
	if shown.Status == event.Changed && a.diff && value.Truth(shown.Data.At("diff")) {
		add(event.Event{Kind: event.Diff, Outcome: shown})
	}
	add(event.Event{Kind: kind, Outcome: shown})
	return events
}

// show counts an outcome, passes on its notifications and prints it. An error ends the run.
func (b *batch) show(s *step, o *outcome) error {
	if o.meta != "" && !o.task.Implicit {
		b.announce(s, []*frame{o.frame})
		if o.status == event.Skipped {
			b.out.message(2, "META: "+text(o.data.At("skip_reason")))
		}
	}
	if o.fatal != nil || o.meta != "" && o.status != event.Skipped {
		return o.fatal
	}
	if o.status == event.Changed {
		for _, a := range o.attempts() {
			for _, topic := range a.notify {
				if o.fatal = b.notify(o.frame, o.task, value.Text(topic)); o.fatal != nil {
					return o.fatal
				}
			}
		}
	}
	b.count(o, 1)
	shown := o.shown(o.status)
	shown.Loop, shown.Ignored, shown.Rescued, shown.Start, shown.End = o.loop, o.ignored, o.rescued, o.start, o.end
	if o.loop && o.noLog {
		results := value.NewList()
		for _, item := range o.items {
			data := item.shown(event.OK).Data
			if item.noLog && item.data.Has("exception") {
				data.Set("exception", noTraceback)
			}
			results.Append(data)
		}
		shown.Data.Set("results", results)
	}
	for _, ev := range b.events(s, o.frame.name, &o.attempt, event.Result, shown) {
		b.out.emit(ev)
	}
	return nil
}
