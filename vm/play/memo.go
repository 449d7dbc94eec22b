package play

import (
	"slices"

	"playc/ir"
	"playc/ir/value"
)

// A run is taken up again by driving a new batch from its start. Where a host has been through a task, a Memo stands in
// for the turn, and Commit does with it what it did with the outcome. So no position, handler table or role is stored.

// Memo is what Commit reads of an outcome.
type Memo struct {
	Verdict
	Registered value.Value // nil if there is none
	Traces     []Trace     // of the attempts that leave anything behind
	Failure    *Trace      // for a rescue section
	Owed       []value.Value
}

// Verdict is all of a Memo for most outcomes.
type Verdict struct {
	Status                  Status
	Ignored, Rescued, NoLog bool
	Idle                    bool // its action was not called
}

// Trace is an Attempt as plain data.
type Trace struct {
	Action, FactsOf        string // FactsOf is the delegate, if the facts are that host's
	Data, Args             *value.Dict
	Label                  value.Value
	Notify                 []value.Value
	Targets                []Target
	Index                  int // in its loop
	Cacheable, NoLog, Last bool
}

// LastingKeys are those of a result that act beyond its task.
var LastingKeys = []string{"ansible_facts", "ansible_stats", "add_host", "add_group", "parent_groups"}

func (a *Attempt) trace(index int) Trace {
	t := Trace{Action: a.Action, Data: a.Data, Label: a.Label, Notify: a.Notify, Targets: a.Targets, Index: index, Cacheable: a.Cacheable, NoLog: a.NoLog, Last: a.last}
	if a.delegatesFacts() == Certain {
		t.FactsOf = a.Delegate
	}
	return t
}

func (t *Trace) attempt() Attempt {
	delegated := When(t.FactsOf != "")
	return Attempt{
		Action: t.Action, Data: t.Data, Args: t.Args, Label: t.Label, Notify: t.Notify, Targets: t.Targets, Cacheable: t.Cacheable, NoLog: t.NoLog, last: t.Last,
		Delegate: t.FactsOf, delegated: delegated, delegateFacts: delegated,
	}
}

// Memo returns the verdict of an outcome that has been committed, and its Memo if there is more to it.
func (o *Outcome) Memo() (Verdict, *Memo) {
	m := Memo{Verdict: Verdict{o.Status, o.Ignored, o.Rescued, o.NoLog, o.Status != Failed}, Registered: o.Registered, Owed: o.Owed}
	add := func(i int, a *Attempt) {
		if a.Reach == Never {
			return
		}
		lasts := len(a.Notify) > 0 && o.Status == Changed || len(a.Targets) > 0 && a.Status() <= Changed ||
			a.Data.Has("ansible_facts") || a.Data.Has("ansible_stats") || a.Action == ir.AddHostAction || a.Action == ir.GroupByAction
		if m.Idle = false; lasts {
			m.Traces = append(m.Traces, a.trace(i))
		}
	}
	if !o.Loop { // Attempts would copy each, for every host and task of a run
		add(0, &o.Attempt)
	}
	for i := range o.Items {
		add(i, &o.Items[i])
	}
	if o.Rescued {
		m.Failure = &Trace{Data: o.Data, Args: o.Args}
	}
	if m.Registered == nil && m.Traces == nil && m.Failure == nil && m.Owed == nil {
		return m.Verdict, nil
	}
	return m.Verdict, new(m)
}

// Gist is what there is to the Memo of a plain set_fact or group_by, and nil for any other outcome.
// A run keeps one for each host and task, and a Memo takes several times the room.
func (o *Outcome) Gist() (v Verdict, gist *value.Dict, grouped bool) {
	a := &o.Attempt
	plain := !o.Loop && o.Status <= Changed && !o.Ignored && !o.Rescued && o.Registered == nil && o.Owed == nil &&
		a.Reach == Certain && len(a.Notify) == 0 && !a.Cacheable && !a.NoLog && a.delegatesFacts() != Certain
	switch {
	case plain && a.Action == ir.SetFactAction:
		gist = a.facts()
	case plain && a.Action == ir.GroupByAction:
		gist, grouped = a.Data, true
	}
	return Verdict{Status: o.Status}, gist, grouped
}

// FromGist returns the Memo that a Gist stands for.
func FromGist(v Verdict, gist *value.Dict, grouped bool) *Memo {
	if grouped {
		return &Memo{Verdict: v, Traces: []Trace{{Action: ir.GroupByAction, Data: gist}}}
	}
	return &Memo{Verdict: v, Traces: []Trace{{Action: ir.SetFactAction, Data: value.NewDict(1).Set("ansible_facts", gist)}}}
}

// Outcome stands in for the turn of a host that waits at the task.
func (m *Memo) Outcome(h *Host) *Outcome {
	top, task := h.Top(), h.Task()
	o := &Outcome{Host: h, Task: task, Loop: true, Status: m.Status, Ignored: m.Ignored, Rescued: m.Rescued, Owed: m.Owed, next: int(top.Fn.Code[top.PC].B)}
	if o.Data, o.NoLog = (&value.Dict{}), m.NoLog; m.Failure != nil {
		o.Data, o.Args = m.Failure.Data, m.Failure.Args
	}
	if task.Register() != "" {
		o.Registered = m.Registered
	}
	enters := slices.IndexFunc(top.Fn.Code[top.PC:o.next], func(in ir.Instr) bool { return in.Op == ir.OpInclude || in.Op == ir.OpFlush })
	if enters >= 0 {
		o.next = top.PC + enters
	}
	o.Items = []Attempt{{Data: &value.Dict{}, Reach: When(!m.Idle), delegated: Never}}
	for i := range m.Traces {
		if o.Items = append(o.Items, m.Traces[i].attempt()); enters < 0 {
			o.Items[i+1].Targets = nil
		}
	}
	return o
}

// Targets lists what an include brought in, in the host's order.
func (m *Memo) Targets() (targets []Target) {
	for _, t := range m.Traces {
		targets = append(targets, t.Targets...)
	}
	return targets
}

// InventoryEdits lists what the turn did to the inventory, which Commit does not.
func (m *Memo) InventoryEdits(host string) (edits []InventoryEdit) {
	for _, t := range m.Traces {
		if edit, asked := inventoryEdit(host, t.Data); asked {
			edits = append(edits, edit)
		}
	}
	return edits
}

// Topics lists what the outcome notified.
func (m *Memo) Topics() []value.Value {
	topics := slices.Clone(m.Owed)
	for _, t := range m.Traces {
		if m.Status == Changed {
			topics = append(topics, t.Notify...)
		}
	}
	return topics
}

// FinishedItems lists the items of an unfinished loop that need not run again, with those that the turn was given and did not come to.
func (o *Outcome) FinishedItems() (items []Trace) {
	for i := range o.Items {
		if a := &o.Items[i]; a.Reach == Certain && a.Status() <= Changed {
			items = append(items, a.trace(i))
		}
	}
	return append(items, o.unmet...)
}

// Unannounced lists what a task that did not end well may owe its handlers: run again, it may find nothing left to change.
func (o *Outcome) Unannounced() []value.Value {
	topics := slices.Concat(o.Owed, o.inFlightNotify, o.owes)
	for _, a := range o.Items {
		if topics = append(topics, a.owes...); a.Status() == Changed {
			topics = append(topics, a.Notify...)
		}
	}
	return topics
}

// NotifyOwed passes on the notifications that an earlier try of the task has left.
func (b *Batch) NotifyOwed(o *Outcome) error {
	for _, name := range o.Owed {
		if o.Status >= Failed && !o.Ignored && !o.Rescued {
			break
		} else if err := b.notify(o, Topic{name, Certain}); err != nil {
			return err
		}
	}
	return nil
}

// Resembles reports whether a stored value may be the one in hand. A part that was not stored is Undefined, and may be anything.
func Resembles(stored, v value.Value) bool {
	switch stored := stored.(type) {
	case *value.Undefined:
		return true
	case *value.List:
		list, ok := v.(*value.List)
		return ok && slices.EqualFunc(stored.Items(), list.Items(), Resembles)
	case *value.Dict:
		d, ok := v.(*value.Dict)
		return ok && d.Len() == stored.Len() && !slices.ContainsFunc(stored.Entries(), func(e value.Entry) bool {
			member, has := d.Lookup(e.Key)
			return !has || !Resembles(e.Value, member)
		})
	}
	return value.Equal(stored, v)
}

// takeFinished takes the loop's item in hand from those that an earlier turn has finished, if it is one.
func (t *state) takeFinished() bool {
	l, o := &t.loop, t.outcome
	item := l.items.Items()[l.index]
	at := slices.IndexFunc(o.unmet, func(done Trace) bool { return done.Index == l.index && Resembles(done.Data.At(l.variable), item) })
	if at < 0 { // the list has been mended
		at = slices.IndexFunc(o.unmet, func(done Trace) bool {
			moved := done.Index >= l.items.Len() || !Resembles(done.Data.At(l.variable), l.items.Items()[done.Index])
			return moved && value.Equal(done.Data.At(l.variable), item)
		})
	}
	if at < 0 {
		return false
	}
	t.current = o.unmet[at].attempt()
	t.current.Data = t.current.Data.Copy().Set(l.variable, item)
	t.bind(t.task.Register(), t.current.Data)
	o.Items, o.unmet, l.goesOn = append(o.Items, t.current), slices.Delete(o.unmet, at, at+1), When(!t.current.last)
	return true
}

// RunBy has one of the hosts of a step that is run once be the one that runs it.
func (s *Step) RunBy(h *Host) {
	if s.Actors, s.shadows = []*Host{h}, 1; s.sharer != nil {
		s.sharer = h
	}
}

// Spare takes back the notifications of the handlers that have run on a host already.
func (b *Batch) Spare(h *Host, ran func(*Handler) bool) {
	for _, topic := range h.Topics {
		b.wake(h, topic)
	}
	h.Topics = nil
	for index := range h.Notified {
		if ran(b.Handlers[index]) {
			delete(h.Notified, index)
		}
	}
}

// Dismiss takes a host out of the batch as if it had finished.
func (h *Host) Dismiss() { h.State, h.Failing = Ended, false }

// FlushOnly puts a host, wherever it is, at the play's last flush with these notifications. It returns those that nothing answers.
func (b *Batch) FlushOnly(h *Host, topics []value.Value) (unanswered []value.Value) {
	*h = Host{Name: h.Name, Index: h.Index, State: Ended, Stack: h.Stack[:1], Held: []bool{false}, Flushing: Never} // under force_handlers, that flush is in an always section
	top := h.Top()
	for pc, in := range top.Fn.Code {
		if in.Op == ir.OpTask && top.Fn.Tasks[in.A].Implicit && top.Fn.Tasks[in.A].Meta == ir.FlushHandlers {
			top.PC, h.OnFail = pc, int(in.C)
		}
	}
	for _, name := range topics {
		if len(b.answering(name)) == 0 {
			unanswered = append(unanswered, name)
		} else {
			h.State, h.Topics = Running, addTopic(h.Topics, Topic{name, Certain})
		}
	}
	return unanswered
}
