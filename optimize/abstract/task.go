package abstract

import (
	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/vm/play"
)

// turn is one host's walk of one task.
type turn struct {
	Task      *ir.Task
	scope     *ir.Scope
	Place     Place
	items     []*value.Dict             // the loop variables of the includes around it
	Includes  []string                  // the files and roles that are being walked
	unordered bool                      // a run may have other hosts before or behind this one
	First     bool                      // no run gets here by another way before it gets here by this one
	locals    map[string]value.Value    // the loop's variables, and the result so far
	cache     map[value.Str]value.Value // rendered templates
	frames    []*frame
	meanings  *meanings
	explore   bool // the task is met for the first time, so its dead code is walked too
	Remote    bool // it is run once, by another host

	loop value.Value // its items; nil if there is no loop
	// A loop over something undefined does no harm if the task is then skipped, so its failures are held back.
	holding         bool
	held            []Needs
	Keywords        map[ir.Keyword]value.Value
	called, skipped bool
	asserting       bool // an assert's own conditions are being walked
	Doomed          bool // a condition has failed on something undefined, so no run gets further

	sets     *value.Dict // by the call in hand
	setNames []string    // also those that it sets in dead code
	item     *value.Dict // of the include in hand
	targets  []play.Target
}

// At returns a copy of w that stands in a scope, or nil if the variables there do not load.
func (w *Walker) At(scope *ir.Scope, items []*value.Dict) *Walker {
	here := *w
	place, err := w.stage.At(scope, items)
	if err != nil {
		w.failedToLoad(err, scope.Pos)
		return nil
	}
	here.turn = turn{scope: scope, Place: place, items: items, meanings: new(meanings)}
	return &here
}

// takeAside walks a task as dead code, unless it has been walked before. includes are those that led to it.
func (w *Walker) takeAside(fn *ir.Func, span ir.Span, items []*value.Dict, includes []string) {
	if span.Task == nil || w.walk.explored[placeOf(span.Task)] {
		return
	}
	h := &play.Host{Name: w.Host.Name, Stack: make([]play.Position, len(includes), len(includes)+1)}
	for i, name := range includes {
		h.Stack[i].Name = name
	}
	h.Stack = append(h.Stack, play.Position{Fn: fn, PC: span.Start, Items: items})
	w.take(w.batch.machine.StepOf(h), h, dead)
}

// placeOf tells written tasks apart, however often they are imported.
func placeOf(task *ir.Task) diag.Pos {
	place := task.Pos
	if task.Implicit {
		place.Col = -int32(len(task.Action)) // it has the place of its play or role, as other tasks do
	}
	return place
}

// take has the play machine take the host through its task.
func (w *Walker) take(step *play.Step, h *play.Host, r reach) *play.Outcome {
	task := step.Task
	if w = w.At(task.Scope, h.Top().Items); w == nil {
		return nil
	}
	explore := !w.walk.explored[placeOf(task)]
	w.walk.explored[placeOf(task)], w.Task, w.explore = true, task, explore
	w.unordered, w.First = w.batch.machine.Unordered(h), r == certain && !h.MayRejoin()
	for _, p := range h.Stack {
		if p.Name != "" {
			w.Includes = append(w.Includes, p.Name)
		}
	}
	w.tell(TaskStarts{First: explore})
	if step.Shadows(h) {
		r, w.Remote, w.explore = dead, true, true
	}
	var turn play.Turn
	outcome := turn.Take(step, h, &site{w: w, outer: r, behind: h.Doubts.Behind})
	w.tell(TaskEnds{First: explore})
	return outcome
}

// Now is whether a run gets to the instruction that is being walked.
func (w *Walker) Now() reach {
	r := certain
	for _, f := range w.frames {
		r = max(r, f.reach())
	}
	return r
}

// Tolerated reports whether the play goes on if the task fails.
func (w *Walker) Tolerated() bool {
	if w.Task == nil {
		return false
	}
	if w.Task.Scope.InRescuedBlock() {
		return true
	}
	ignores, plain := value.ParseBool(w.Task.Keywords.At("ignore_errors"))
	return ignores || !plain && w.Task.Keywords.Has("ignore_errors")
}

// Sure reports whether a run can get here with the very values that the walk has.
func (w *Walker) Sure() bool {
	return w.Now() != dead && !w.Doomed && !w.Host.Open && !w.stage.Sealed()
}

func (w *Walker) setLocal(name string, v value.Value) {
	if w.locals == nil {
		w.locals = map[string]value.Value{}
	}
	w.locals[name], w.cache = v, nil
}

// Sealed reports whether some of the host's variables could not be read.
func (w *Walker) Sealed() bool { return w.stage.Sealed() }

// Batches reports whether the play's hosts may take it in several batches.
func (w *Walker) Batches() bool {
	return len(w.batch.machine.Hosts) < len(w.batch.members) && !w.walk.partial || (w.walk.partial || w.Host.Name == StandIn) && w.Play.Keywords.Has("serial")
}

// Local reports whether a variable is the task's own: an item of its loop, or its result so far.
func (w *Walker) Local(name string) bool { return w.locals[name] != nil }

// Afresh returns a copy of w that renders each template anew.
func (w *Walker) Afresh() *Walker {
	copied := *w
	copied.cache = nil
	return &copied
}

// IsWatched reports whether this is the host that the Options name, or they name none.
func (w *Walker) IsWatched() bool { return w.walk.Host == "" || w.Host.Name == w.walk.Host }

func (w *Walker) tell(event Event) { w.walk.observer.Observe(w, event) }
