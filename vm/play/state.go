package play

import (
	"playc/ir"
	"playc/ir/value"
)

// Options are the settings that the machine reads.
type Options struct {
	Gathering       string // implicit, explicit or smart
	ErrorsFatal     bool   // the default of any_errors_fatal
	MissingHandlers bool   // a notify that nothing answers is only a warning
	Defaults        Keywords
	Dialect         ir.Dialect
	// Doubting is for a world with Unknown values.
	Doubting bool
	// Absent, if set, tells the hosts that a Doubting run leaves out.
	Absent func(host string) bool
}

// Run is what carries over from one play, and one playbook, to the next.
type Run struct {
	Options
	Failed, Unreachable map[string]bool
	StartAt             string // --start-at-task, until it is found
	Code                int    // the exit code so far

	clock         int             // counts the steps of a Doubting run
	mayHaveFailed map[string]bool // in a Doubting run
}

// NewRun returns a Run in which nothing has happened.
func NewRun(options Options) *Run {
	return &Run{Options: options, Failed: map[string]bool{}, Unreachable: map[string]bool{}, mayHaveFailed: map[string]bool{}}
}

// Batch is one run of a play over one serial batch of its hosts. Apart from its world, it is data.
type Batch struct {
	Run      *Run
	Plan     *Plan
	Hosts    []*Host
	Handlers []*Handler // the play's, then those that includes brought, in the order in which they run

	Aborted  bool  // by max_fail_percentage
	EndsPlay Reach // by end_play

	world   World
	seek    string // the task that hosts skip to
	byTopic map[string][]answer
}

// Handler is one entry of a batch's table.
type Handler struct {
	*ir.Handler
	Index, Group int
	Items        []*value.Dict // of the includes that brought it in
	Reach        Reach         // of those includes
	name         value.Value   // once a search has rendered it
}

// answer is a handler that a notification reaches.
type answer struct {
	handler *Handler
	reach   Reach
}

// Task is the handler's own task.
func (h *Handler) Task() *ir.Task { return h.Body.Tasks[0] }

// Name is the handler's name, as far as a search has rendered it.
func (h *Handler) Name() string {
	if h.name != nil && value.TextOrEmpty(h.name) != "" {
		return value.TextOrEmpty(h.name)
	}
	return value.TextOrEmpty(h.Task().Name)
}

func (b *Batch) addHandlers(handlers []*ir.Handler, items []*value.Dict, r Reach) {
	base := len(b.Handlers)
	for _, h := range handlers {
		b.Handlers, b.byTopic = append(b.Handlers, &Handler{Handler: h, Index: len(b.Handlers), Group: base + h.Group, Items: items, Reach: r}), nil
	}
}

// apply is for the writes that cannot fail.
func (b *Batch) apply(w Write) { _ = b.world.Apply(w) }

// Step is a task as hosts start it together.
type Step struct {
	Task *ir.Task
	// Hosts wait at the task. Actors take a turn, and the others pass over it.
	Hosts, Actors []*Host
	Throttle      int
	Check         bool // for the first host

	batch       Batch // as it was when the step began, for a scout to read while others commit
	once        bool  // not every host runs it
	sharer      *Host // whose result holds for the whole batch, under run_once
	shares      Reach // whether the sharer is the one in a run too
	shadows     int   // from which actor on they only may run it, in the place of an earlier one
	errorsFatal bool
}

// Once reports whether only the first hosts run the task.
func (s *Step) Once() bool { return s.once }

// Shadows reports whether a host only runs the task if one before it has dropped out.
func (s *Step) Shadows(h *Host) bool {
	return s.shadows < len(s.Actors) && h.Index >= s.Actors[s.shadows].Index
}
