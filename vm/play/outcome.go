package play

import (
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
)

// Status is how a task or an item ended.
type Status uint8

// The statuses.
const (
	OK Status = iota
	Changed
	Skipped
	Failed
	Lost // the host is unreachable
)

// Keywords are those of one attempt, as its instructions have set them.
type Keywords struct {
	Connection  *value.Dict // those that choose the connection and the user
	Environment *value.Dict
	Notify      []value.Value

	Check, Diff, NoLog   bool
	Timeout, Async, Poll int
	Tries                int // how often the task may be called

	noLog, ignoreErrors, ignoreUnreachable value.Value // nil until set
	attempts                               int
	delay                                  float64
}

// Attempt is what one call of a task's action, or one item of its loop, leaves behind.
type Attempt struct {
	Data    *value.Dict
	Action  string      // in full
	Args    *value.Dict // rendered; kept only where a rescue section can read them
	Label   value.Value // of an item
	Notify  []value.Value
	Targets []Target // of an include
	Reach   Reach    // of its call

	Delegate      string      // the inventory's name for the host that acts instead
	DelegateName  string      // as delegate_to gives it; as written, until it is rendered
	Address       string      // the delegate's
	Via           *value.Dict // the variables of the connection to it
	delegated     Reach
	delegateFacts Reach

	Cause                           *diag.Diagnostic // the error that failed it, if one did
	NoLog, Verbose, Terse, Bridged  bool
	Cacheable, Diff                 bool
	IgnoreErrors, IgnoreUnreachable bool
	InFlight                        bool // a change was sent, and its result never came

	owes []value.Value // what it would have notified, had it not failed after a change
	last bool          // break_when has ended its loop
}

// Outcome is how a task ended on one host.
type Outcome struct {
	Attempt
	Host  *Host
	Task  *ir.Task
	Items []Attempt
	Loop  bool

	Status           Status
	Ignored, Rescued bool
	Registered       value.Value   // nil if the task registers nothing
	Reach            Reach         // of the task as a whole
	Unsure           bool          // some of it met ErrUnknown
	Fatal            error         // ends the whole run
	Owed             []value.Value // the notifications that an earlier try of the task has left

	next           int // where the host goes on, unless it failed
	inFlightNotify []value.Value
	unmet          []Trace // of Turn.Finished
}

// Attempts lists the items of a loop, or the one attempt of a task without one.
func (o *Outcome) Attempts() []Attempt {
	if o.Loop {
		return o.Items
	}
	return []Attempt{o.Attempt}
}

// called is whether the action ran at least once.
func (o *Outcome) called() Reach {
	if o.Status == Failed {
		return Certain // the reference counts a failure on the way there
	}
	r := Never
	for _, a := range o.Attempts() {
		r = min(r, a.Reach)
	}
	return r
}

// changed is whether the task counts as a change.
func (o *Outcome) changed() Reach {
	r := When(o.Status == Changed)
	if o.Status > Changed || r == Certain && !o.IgnoreErrors && !o.Loop {
		return r
	}
	for _, a := range o.Attempts() {
		if changed := a.Data.At("changed"); isUnknown(changed) || r == Certain && (a.Reach == Maybe || isUnknown(a.Data.At("failed"))) {
			return Maybe
		}
	}
	return r
}

// Status is that of the attempt's own result.
func (a *Attempt) Status() Status { return statusOf(a.Data, nil) }

// statusOf reads a result as ansible-core 2.20 does: wherever failed_when has spoken, it alone counts.
func statusOf(data *value.Dict, items []Attempt) Status {
	key := "failed"
	if data.Has("failed_when_result") || slices.ContainsFunc(items, func(a Attempt) bool { return a.Data.Has("failed_when_result") }) {
		key = "failed_when_result"
	}
	switch {
	case holds(data.At(key)) || !data.Has(key) && slices.ContainsFunc(items, func(a Attempt) bool { return holds(a.Data.At(key)) }):
		return Failed
	case holds(data.At("unreachable")):
		return Lost
	case holds(data.At("skipped")):
		return Skipped
	case holds(data.At("changed")):
		return Changed
	}
	return OK
}

// facts are the variables that the attempt sets, or nil.
func (a *Attempt) facts() *value.Dict {
	facts, _ := a.Data.At("ansible_facts").(*value.Dict)
	if a.Action == ir.DebugAction {
		return nil
	}
	return facts
}

func (a *Attempt) layer() Layer {
	switch a.Action {
	case ir.SetFactAction:
		return SetFact
	case ir.IncludeVarsAction:
		return IncludeVars
	}
	return Facts
}

func (a *Attempt) delegatesFacts() Reach { return max(a.delegated, a.delegateFacts) }

// DelegatesFacts reports whether the attempt's facts are the delegate's.
func (a *Attempt) DelegatesFacts() bool { return a.delegateFacts == Certain }

// ShownLabel is the item's label as a user may see it.
func (a *Attempt) ShownLabel() value.Value {
	if a.NoLog {
		return value.String("(censored due to no_log)")
	}
	return a.Label
}

// takeMarks moves the keys by which an action speaks to the machine out of the result.
func (a *Attempt) takeMarks() {
	for i := 0; i < a.Data.Len(); {
		key, _ := a.Data.Entries()[i].Key.(value.Str)
		name := key.Text
		if !strings.HasPrefix(name, "_ansible_") {
			i++
			continue
		}
		v, _ := a.Data.Delete(name)
		switch set := holds(v); name {
		case "_ansible_verbose_always":
			a.Verbose = set
		case "_ansible_verbose_override":
			a.Terse = set
		case "_ansible_facts_cacheable":
			a.Cacheable = set
		case "_ansible_no_log":
			a.NoLog = a.NoLog || set
		}
	}
}
