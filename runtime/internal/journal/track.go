package journal

import (
	"errors"
	"fmt"
	"slices"

	"playc/ir"
	"playc/ir/value"
	"playc/vm/play"
)

// entry is one task that a host has been through.
type entry struct {
	place   int32
	verdict play.Verdict
	passed  bool       // the host took no turn
	grouped bool       // gist is a group_by's
	memo    *play.Memo // nil if the verdict is all, or with the gist
	gist    *value.Dict
}

// unfold turns the gist, which only an entry of the run in hand can have, into the memo.
func (e *entry) unfold() {
	if e.gist != nil {
		e.memo, e.gist = play.FromGist(e.verdict, e.gist, e.grouped), nil
	}
}

// Flight is a change that was sent to a host, and whose result never came.
type Flight struct {
	Item    value.Value // None outside a loop
	Call    string      // what was sent
	Receipt string      // by which the result can be collected; "" if it cannot
}

// Stop is where a host left off, with what it had done of the task there.
type Stop struct {
	Failed     bool // the task itself, and not the connection
	Items      []play.Trace
	Flights    []Flight
	Owed       []value.Value
	Registered value.Value

	place   int32 // nowhere if it stopped between two tasks
	noLog   bool
	unwound bool // tasks of an always section ran after it
}

// Track is one host's way through one play.
type Track struct {
	host     string
	places   *places
	entries  []entry
	stop     *Stop            // nil if it came to the end
	answered map[int][]string // by entry: the handlers that ran after it, although the host had failed

	// Of the run in hand:
	live     bool
	derailed bool            // a new failure has put it off its stored way
	unused   map[int32][]int // the stored entries, by place
	last     int             // the stored entry after which it stopped
	passed   []int32         // the places that it has no entry for, and has gone over
	at       int32
	cut      int // how many entries came before a failure that nothing has made up for, or -1
}

// Live reports whether the host has come to where it stopped, or never had a stored way.
func (t *Track) Live() bool { return t.live }

// Finished reports whether the stored way leads to the play's end.
func (t *Track) Finished() bool { return !t.live && t.stop == nil }

// Arrive comes when a host starts a step.
func (t *Track) Arrive(h *play.Host) {
	t.at = t.places.of(h)
	if !t.live && !t.derailed && t.stop != nil && t.stop.place == t.at && len(t.unused[t.at]) == 0 {
		t.live = true
	}
}

// Pending returns what an earlier run had done of the task in hand, or nil.
func (t *Track) Pending() *Stop {
	if t.live && t.cut < 0 && t.stop != nil && t.stop.place == t.at {
		return t.stop
	}
	return nil
}

// Peek returns the Memo of the task in hand, if the host has taken its turn there.
func (t *Track) Peek() *play.Memo { return t.memoAt(t.at) }

func (t *Track) memoAt(at int32) *play.Memo {
	if left := t.unused[at]; len(left) > 0 && !t.entries[left[0]].passed && !t.derailed {
		return t.entries[left[0]].whole()
	}
	return nil
}

func (e *entry) whole() *play.Memo {
	if e.memo == nil {
		return &play.Memo{Verdict: e.verdict}
	}
	return e.memo
}

// Done reports whether the host has been through the task in hand.
func (t *Track) Done() bool { return len(t.unused[t.at]) > 0 }

// Take uses up the entry of the task in hand, or notes that there is none. It returns the test for the handlers that have run after it, or nil.
func (t *Track) Take() (answered func(*play.Handler) bool) {
	left := t.unused[t.at]
	if len(left) == 0 || t.derailed {
		t.passed = append(t.passed, t.at)
		return nil
	}
	if t.unused[t.at] = left[1:]; left[0] == t.last && t.stop != nil && t.stop.place == nowhere {
		t.live = true
	}
	if keys := t.answered[left[0]]; keys != nil {
		return func(h *play.Handler) bool { return slices.Contains(keys, taskKey(h.Task())) }
	}
	return nil
}

// Reinclude chooses between what an include brought in, and what it gives now that variables may have been mended.
// gone says that the former can no longer be loaded.
func (t *Track) Reinclude(old, now *play.Memo, gone bool) (*play.Memo, error) {
	before, after := old.Targets(), now.Targets()
	same := func(a, b play.Target) bool { return a.Name == b.Name && play.Resembles(a.Item.Copy(), b.Item.Copy()) }
	nth, anchor := -1, t.anchor()
	if !t.live && anchor != nowhere {
		nth = t.places.within(t.at, anchor)
	}
	switch {
	case slices.EqualFunc(before, after, same), anchor == t.at && !t.live, gone && nth < 0:
	case nth < 0 || nth >= len(before) || before[nth].Item == nil:
		return old, nil
	case nth >= len(after) || !slices.EqualFunc(before[:nth], after[:nth], same):
		return nil, errItems
	case same(before[nth], after[nth]):
	case len(before) != len(after) || before[nth].Name != after[nth].Name || slices.ContainsFunc(before, func(b play.Target) bool { return same(b, after[nth]) }):
		return nil, errItems
	}
	t.entries[t.unused[t.at][0]].memo = now
	return now, nil
}

var errItems = errors.New("its items have changed, so that it is unclear which of them was in hand")

// anchor is the place by which the host knows that it has come to where it stopped.
func (t *Track) anchor() int32 {
	switch {
	case t.stop == nil || t.last < 0 && (t.stop.place == nowhere || t.places.all[t.stop.place].gathers):
		return nowhere
	case t.stop.place == nowhere:
		return t.entries[t.last].place
	}
	return t.stop.place
}

// Add notes how the task in hand has ended. With no outcome, the host has passed over it.
func (t *Track) Add(o *play.Outcome) {
	e := entry{place: t.at, passed: o == nil}
	if o != nil {
		if e.verdict, e.gist, e.grouped = o.Gist(); e.gist == nil {
			e.verdict, e.memo = o.Memo()
		} else if e.grouped {
			e.gist = t.places.all[t.at].shared(e.gist)
		}
	}
	if t.entries = append(t.entries, e); t.cut < 0 {
		t.stop = nil
	}
}

// Cut notes that the host has stopped short: in the task in hand or, with nil, after its last one. What it does from here on is done again.
func (t *Track) Cut(in *Stop, o *play.Outcome) {
	switch {
	case t.cut >= 0:
		return
	case in != nil:
		t.stop, in.place, in.noLog = in, t.at, o.NoLog
	case t.stop == nil:
		t.stop = &Stop{place: nowhere}
	}
	t.cut = len(t.entries)
}

// Derail keeps a host on its stored way from going further in this run.
func (t *Track) Derail() { t.derailed = true }

// Leave comes at the end of the host's batch.
func (t *Track) Leave(h *play.Host) {
	switch {
	case !t.live || t.cut >= 0:
	case h.State == play.Running:
		t.Cut(nil, nil)
	default:
		t.stop = nil
	}
}

// settle drops what came after the cut. Handlers that have run then are not due again, and those that were notified then are.
func (t *Track) settle() {
	if t.cut < 0 {
		return
	}
	var ran []string
	var notified []value.Value
	for _, e := range t.entries[t.cut:] {
		if p := t.places.all[e.place]; p.handler && !e.passed && e.verdict.Status < play.Failed {
			ran, notified = append(ran, taskKey(p.task())), nil
		} else {
			notified = append(notified, e.whole().Topics()...)
			t.stop.unwound = t.stop.unwound || !e.passed && !e.verdict.Idle && e.place != t.stop.place && !p.handler && p.task().Kind == ir.ActionTask
		}
	}
	if t.entries, t.stop.Owed = t.entries[:t.cut], append(t.stop.Owed, notified...); ran != nil && t.cut > 0 {
		if t.answered == nil {
			t.answered = map[int][]string{}
		}
		t.answered[t.cut-1] = append(t.answered[t.cut-1], ran...)
	}
	t.cut = -1
}

// Owed returns, once, what a host that stopped between two tasks owes its handlers.
func (t *Track) Owed() []value.Value {
	if t.live && t.cut < 0 && t.stop != nil && t.stop.place == nowhere {
		return t.stop.Owed
	}
	return nil
}

// rewind prepares a stored track for being followed.
func (t *Track) rewind() {
	t.unused, t.last, t.cut = map[int32][]int{}, -1, -1
	for i, e := range t.entries {
		if t.unused[e.place] = append(t.unused[e.place], i); !t.places.all[e.place].gathers { // the fact cache may spare it that task now
			t.last = i
		}
	}
	t.live = t.stop != nil && t.anchor() == nowhere
}

// lost says why an unfinished host has not come to where it stopped, or would run handlers again. It returns "" if neither is so.
func (t *Track) lost() string {
	if t.stop == nil {
		return ""
	}
	const gone = "is gone or renamed, or cannot be told from another of that name"
	if !t.live {
		if p := t.places.firstGone(t.anchor()); p != nil {
			return fmt.Sprintf("the task '%s', where it stopped, %s", p.title, gone)
		}
		return fmt.Sprintf("the play no longer leads to the task '%s', where it stopped", t.places.all[t.anchor()].title)
	}
	for _, e := range t.entries {
		if p := t.places.all[e.place]; p.handler && len(t.unused[e.place]) > 0 && t.places.all[p.parent].fn == nil {
			return fmt.Sprintf("the flush that ran its handler '%s' %s", p.title, gone)
		}
	}
	return ""
}
