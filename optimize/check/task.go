package check

import (
	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/optimize/finding"
	"playc/vm/play"
)

// turn is one host's walk of one task.
type turn struct {
	task      *ir.Task
	scope     *ir.Scope
	place     Place
	items     []*value.Dict             // the loop variables of the includes around it
	includes  []string                  // the files and roles that are being walked
	unordered bool                      // a run may have other hosts before or behind this one
	first     bool                      // no run gets here by another way before it gets here by this one
	locals    map[string]value.Value    // the loop's variables, and the result so far
	cache     map[value.Str]value.Value // rendered templates
	frames    []*frame
	explore   bool // the task is met for the first time, so its dead code is walked too
	remote    bool // it is run once, by another host

	loop value.Value // its items; nil if there is no loop
	// A loop over something undefined does no harm if the task is then skipped, so its failures are held back.
	holding         bool
	held            []use
	keywords        map[ir.Keyword]value.Value
	called, skipped bool
	asserting       bool // an assert's own conditions are being walked
	doomed          bool // a condition has failed on something undefined, so no run gets further

	sets     *value.Dict // by the call in hand
	setNames []string    // also those that it sets in dead code
	item     *value.Dict // of the include in hand
	targets  []play.Target
}

// at returns a copy of w that stands in a scope, or nil if the variables there do not load.
func (w *walker) at(scope *ir.Scope, items []*value.Dict) *walker {
	here := *w
	place, err := w.stage.At(scope, items)
	if err != nil {
		w.failedToLoad(err, scope.Pos)
		return nil
	}
	here.turn = turn{scope: scope, place: place, items: items}
	return &here
}

// takeAside walks a task as dead code, unless it has been walked before. includes are those that led to it.
func (w *walker) takeAside(fn *ir.Func, span ir.Span, items []*value.Dict, includes []string) {
	if span.Task == nil || w.explored[placeOf(span.Task)] {
		return
	}
	h := &play.Host{Name: w.host.name, Stack: make([]play.Position, len(includes), len(includes)+1)}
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
func (w *walker) take(step *play.Step, h *play.Host, r reach) *play.Outcome {
	task := step.Task
	if w = w.at(task.Scope, h.Top().Items); w == nil {
		return nil
	}
	explore := !w.explored[placeOf(task)]
	w.explored[placeOf(task)], w.task, w.explore = true, task, explore
	w.unordered, w.first = w.batch.machine.Unordered(h), r == certain && !h.MayRejoin()
	for _, p := range h.Stack {
		if p.Name != "" {
			w.includes = append(w.includes, p.Name)
		}
	}
	w.learnScope(task.Scope)
	w.arguments[task.Args] = true
	if explore {
		w.list()
	}
	if w.watch != nil && w.isWatched(w.host) {
		w.watch.taskStarts(w)
	}
	if step.Shadows(h) {
		r, w.remote, w.explore = dead, true, true
	}
	var turn play.Turn
	outcome := turn.Take(step, h, &site{walker: w, outer: r, behind: h.Doubts.Behind})
	if explore && !task.Implicit {
		w.checkWritten()
	}
	return outcome
}

// now is whether a run gets to the instruction that is being walked.
func (w *walker) now() reach {
	r := certain
	for _, f := range w.frames {
		r = max(r, f.reach())
	}
	return r
}

// tolerated reports whether the play goes on if the task fails.
func (w *walker) tolerated() bool {
	if w.task == nil {
		return false
	}
	if w.task.Scope.InRescuedBlock() {
		return true
	}
	ignores, plain := value.ParseBool(w.task.Keywords.At("ignore_errors"))
	return ignores || !plain && w.task.Keywords.Has("ignore_errors")
}

// sure reports whether a run can get here with the very values that the walk has.
func (w *walker) sure() bool {
	return w.now() != dead && !w.doomed && !w.host.open && !w.World.Sealed()
}

// mistake reports what would fail the task. A literal one is in the text itself. Any other
// follows from the values of variables, and counts only as far as those can be trusted.
func (w *walker) mistake(name string, literal bool, pos diag.Pos, subject, format string, args ...any) *finding.Finding {
	if !literal && w.now() == dead {
		return &finding.Finding{}
	}
	if pos.File == "" && w.task != nil {
		pos = w.task.Pos
	}
	return w.reportInTask(name, (literal || w.sure()) && !w.tolerated(), pos, subject, format, args...)
}

func (w *walker) reportInTask(name string, grave bool, pos diag.Pos, subject, format string, args ...any) *finding.Finding {
	f := w.report(name, grave, pos, subject, format, args...)
	if w.task != nil {
		f.Task = w.task.Pos
	}
	return f
}

func (w *walker) setLocal(name string, v value.Value) {
	if w.locals == nil {
		w.locals = map[string]value.Value{}
	}
	w.locals[name], w.cache = v, nil
}
