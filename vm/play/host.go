package play

import (
	"cmp"
	"maps"
	"slices"

	"playc/ir"
	"playc/ir/value"
)

// State says whether a host is still in the play.
type State uint8

// The states.
const (
	Running State = iota // waiting at a task, or in one
	Ended
	Unreachable
)

// Host is one host's place in a play.
type Host struct {
	Name  string
	Index int // in its batch
	State State
	Stack []Position

	OnFail  int    // where a failure of the current task goes
	Failing bool   // on its way to a rescue or always section, or out of the play
	Held    []bool // Failing, as each enclosing always section found it
	Stopped bool   // by a meta action
	GivenUp bool   // it counts as failed from now on, whatever it still runs
	Last    Last

	Pending  []Position    // what the include instruction that comes next opens
	Flushing Reach         // whether the flush instruction that comes next runs anything
	Topics   []Topic       // notified since the last flush
	Notified map[int]Reach // the handlers that are to run, by index
	Owed     []value.Value // what a task that did not end well would have notified
	CutOff   bool          // in the middle of a change, at the task where it stands

	Roles   map[string]RoleState // by ir.Role.Key
	Leaving *ir.Role             // after end_role
	Seeking bool                 // for --start-at-task

	Doubts Doubts
}

// Position is a place in one Func: the play's, an included file's or a handler's.
type Position struct {
	Fn *ir.Func
	PC int // in a caller, the include or flush instruction
	// Order ranks the positions that one instruction opens: it is an include's group or a handler's index.
	// In the play's own it counts how often clear_host_errors has put the host behind the others.
	Order int
	Nth   int           // which of the things that the include has brought in for this host
	Name  string        // of the file or role that was included
	Items []*value.Dict // the loop variables of the includes around it
	Rest  []Position    // what the same include still brings in
	Flush *ir.Scope     // of the flush that runs this handler; nil if it is no handler

	Reach      Reach
	MaybeUntil int  // the end of a rescue section that may not run
	Unordered  bool // a run may group or order the hosts here in another way
}

// Last is where a host stood at the last task that it took. A failure that spreads
// from another host hits it there, and not at the task that it has gone on to wait at.
type Last struct {
	Stack    []Position
	Held     []bool
	Failing  bool
	Failures int // since then
}

// Topic is a notification.
type Topic struct {
	Name  value.Value
	Reach Reach
}

// RoleState says how far a role has run on a host.
type RoleState struct {
	Completed bool // or else only started
	Reach     Reach
	Clock     int
}

// Doubts is what a Doubting batch cannot tell of a host.
type Doubts struct {
	Risks         []Risk
	MayHaveFailed bool
	MayHaveEnded  bool
	MayLeave      *ir.Role
	Behind        bool    // a host that is not walked comes before it in the batch
	Topics        []Topic // all that it has notified
}

// Risk is a failure that may have happened, and has not yet been caught.
type Risk struct {
	Depth, Target int // in which position of the stack, and at which instruction, it arrives
	Since         int // the first task that may have failed
}

// Copy returns a host that can go its own way.
func (h *Host) Copy() *Host {
	c := *h
	c.Stack, c.Held, c.Pending, c.Topics, c.Owed = slices.Clone(h.Stack), slices.Clone(h.Held), slices.Clone(h.Pending), slices.Clone(h.Topics), slices.Clone(h.Owed)
	c.Last.Stack, c.Last.Held, c.Notified, c.Roles = slices.Clone(h.Last.Stack), slices.Clone(h.Last.Held), maps.Clone(h.Notified), maps.Clone(h.Roles)
	c.Doubts.Risks, c.Doubts.Topics = slices.Clone(h.Doubts.Risks), slices.Clone(h.Doubts.Topics)
	return &c
}

// Top is the position in the innermost Func.
func (h *Host) Top() *Position { return &h.Stack[len(h.Stack)-1] }

// Task returns the task at which the host waits, or that it is in.
func (h *Host) Task() *ir.Task { return h.Top().Task() }

// Where is the place of the host's task.
func (h *Host) Where() Where { return Where{h.Name, h.Task().Scope, h.Top().Items} }

// start is the task instruction of the task that p is in.
func (p *Position) start() int {
	at := p.PC
	for p.Fn.Code[at].Op != ir.OpTask {
		at--
	}
	return at
}

// TaskIndex is the number, in its Func, of the task that p is in.
func (p *Position) TaskIndex() int { return int(p.Fn.Code[p.start()].A) }

// Task is the task that p is in.
func (p *Position) Task() *ir.Task { return p.Fn.Tasks[p.TaskIndex()] }

// Address names one run of a task, in a way that survives moved lines: the includes that led to it, and then the task.
type Address []Hop

// Hop is a task and, if it is an include, which of the things that it brought in is meant.
type Hop struct {
	Task  ir.TaskID
	Group int
}

// Address is that of the host's task.
func (h *Host) Address() Address {
	address := make(Address, len(h.Stack))
	for i := range h.Stack {
		if address[i].Task = h.Stack[i].Task().ID; i+1 < len(h.Stack) {
			address[i].Group = h.Stack[i+1].Nth
		}
	}
	return address
}

// compare orders stacks: the one that is further behind comes first.
func compare(a, b []Position) int {
	for i := range min(len(a), len(b)) {
		if p, q := &a[i], &b[i]; p.Order != q.Order || p.PC != q.PC {
			return cmp.Or(cmp.Compare(p.Order, q.Order), cmp.Compare(p.PC, q.PC))
		}
	}
	return 0
}

// fail sends h to where a failure of its current task goes.
func (h *Host) fail() {
	h.Failing, h.Pending, h.Flushing, h.Leaving = true, nil, Never, nil
	h.Top().PC = h.OnFail
	h.Last.Failures++
}

// pass moves h over the task at which it waits.
func (h *Host) pass() {
	top := h.Top()
	top.PC = int(top.Fn.Code[top.PC].B)
}

func (h *Host) remember() {
	l := &h.Last
	l.Stack, l.Held = append(l.Stack[:0], h.Stack...), append(l.Held[:0], h.Held...)
	l.Failing, l.Failures = h.Failing, 0
}

// rewind puts h back at its last task.
func (h *Host) rewind() {
	if top := h.Top(); top.Flush != nil && h.State == Running && !slices.ContainsFunc(h.Last.Stack, func(p Position) bool { return p.Fn == top.Fn }) {
		h.Notified[top.Order] = Certain // it has not run yet
	}
	h.Stack, h.Held = append(h.Stack[:0], h.Last.Stack...), append(h.Held[:0], h.Last.Held...)
	top := h.Top()
	h.State, h.Failing, h.OnFail = Running, h.Last.Failing, int(top.Fn.Code[top.PC].C)
}

// flushAt is the depth of the handler that a stack is in, or -1.
func flushAt(stack []Position) int {
	return slices.IndexFunc(stack, func(p Position) bool { return p.Flush != nil })
}

// rescuable reports whether a failure of the host's task leads to a rescue section. For a handler, that is one around its flush.
func (h *Host) rescuable(task *ir.Task) bool {
	scope := task.Scope
	if at := flushAt(h.Stack); at >= 0 {
		scope = h.Stack[at].Flush
	}
	return scope.InRescuedBlock()
}

// ran notes that a task of a role has run, which lets the role count as complete at its end.
func (h *Host) ran(role *ir.Role, r Reach, clock int) {
	if role == nil {
		return
	}
	if state, begun := h.Roles[role.Key]; begun && (state.Completed || state.Reach <= r) {
		return
	}
	if h.Roles == nil {
		h.Roles = map[string]RoleState{}
	}
	h.Roles[role.Key] = RoleState{Reach: r, Clock: clock}
}
