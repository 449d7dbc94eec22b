package engine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"playc/ir"
	"playc/ir/value"
	"playc/runtime/engine/internal/pace"
	"playc/runtime/vars"
)

type frameState uint8

const (
	running frameState = iota // waiting at a task, or in one
	ended
	unreachable
)

// frame is one host's place in a play. Between tasks it needs no registers.
type frame struct {
	name  string
	host  *vars.Host
	state frameState
	stack []activation

	onFail  int    // where a failure of the current task goes
	failing bool   // on its way to a rescue or always section, or out of the play
	held    []bool // failing, as each enclosing always section found it

	stopped bool // by a meta action
	last    lastTask

	includes     []inclusion // for the include instruction that comes next
	flushing     bool        // likewise for the flush instruction
	topics       []string    // notified since the last flush
	notified     map[*handler]bool
	owed         []string // what a task that did not end well would have notified
	handlerBegun bool     // the handler at which it stands was cut off

	roles   map[string]roleState // by ir.Role.Key
	leaving *ir.Role             // after end_role
	seeking bool                 // for --start-at-task

	ahead runAhead
	lag   pace.Lag
}

// draft returns a copy of f for a scout, which can move it and set its variables unseen.
func (f *frame) draft() *frame {
	return &frame{
		name: f.name, host: f.host.Draft(), stack: slices.Clone(f.stack), onFail: f.onFail, failing: f.failing, held: slices.Clone(f.held),
		topics: slices.Clone(f.topics), notified: maps.Clone(f.notified), roles: maps.Clone(f.roles),
	}
}

type roleState uint8

const (
	roleStarted roleState = iota + 1
	roleCompleted
)

// activation is a position in one Func: the play's, an included file's or a handler's.
type activation struct {
	fn *ir.Func
	pc int // in a caller, the include or flush instruction
	// order ranks the activations that one instruction opens: it is an include's group or a
	// handler's index. In the play's own it counts how often the host came back from being unreachable.
	order int
	items []*value.Dict // the loop variables of the includes around it
	rest  []inclusion   // what the same include still brings in
	// flush is the scope of the flush that runs this handler; nil if it is no handler.
	flush *ir.Scope
}

// inclusion is one file or role that a dynamic include brought in for a host.
type inclusion struct {
	fn    *ir.Func
	group int
	items []*value.Dict
}

func (f *frame) top() *activation { return &f.stack[len(f.stack)-1] }

// task returns the task at which f waits, and its instruction.
func (f *frame) task() (*ir.Task, *ir.Instr) {
	a := f.top()
	in := &a.fn.Code[a.pc]
	return a.fn.Tasks[in.A], in
}

// compare orders frames by position: the one that is further behind comes first.
func (f *frame) compare(g *frame) int {
	for i := range min(len(f.stack), len(g.stack)) {
		a, b := &f.stack[i], &g.stack[i]
		if a.order != b.order || a.pc != b.pc {
			return cmp.Or(cmp.Compare(a.order, b.order), cmp.Compare(a.pc, b.pc))
		}
	}
	return 0
}

// fail sends f to where a failure of its current task goes.
func (f *frame) fail() {
	f.failing, f.includes, f.flushing, f.leaving = true, nil, false, nil
	f.top().pc, f.last.failed, f.last.target = f.onFail, true, -1
	if n := len(f.last.stack); n > 0 && f.last.stack[n-1].fn == f.top().fn {
		f.last.target = f.onFail
	}
}

// pass moves f over the task at which it waits.
func (f *frame) pass() {
	_, in := f.task()
	f.top().pc = int(in.B)
}

func (f *frame) inHandler() bool { return f.flushScope() != nil }

func (f *frame) flushScope() *ir.Scope {
	for i := range f.stack {
		if f.stack[i].flush != nil {
			return f.stack[i].flush
		}
	}
	return nil
}

// rescuable reports whether a failure of t leads to a rescue section. For a handler, that is one around its flush.
func (f *frame) rescuable(t *ir.Task) bool {
	for s := cmp.Or(f.flushScope(), t.Scope); s != nil; s = s.Parent {
		if s.Rescued {
			return true
		}
	}
	return false
}

// advance runs the instructions between tasks, until f waits at a task or has ended.
func (b *batch) advance(f *frame) {
	for f.state == running {
		a := f.top()
		in := &a.fn.Code[a.pc]
		switch in.Op {
		case ir.OpTask:
			if f.onFail = int(in.C); b.takesPart(f, a.fn.Tasks[in.A]) {
				return
			}
			a.pc = int(in.B)
			continue
		case ir.OpJump:
			a.pc = int(in.A)
			continue
		case ir.OpInclude, ir.OpFlush:
			if b.enter(f, in) {
				continue
			}
		case ir.OpEnd:
			b.leave(f)
			continue
		case ir.OpRescue:
			f.failing = false
		case ir.OpHold:
			f.held, f.failing = append(f.held, f.failing), false
		case ir.OpRelease:
			last := len(f.held) - 1
			if f.failing, f.held = f.failing || f.held[last], f.held[:last]; f.failing {
				a.pc = int(in.A)
				continue
			}
		case ir.OpRoleDone:
			role := a.fn.Tasks[in.A].Scope.Role
			if f.roles[role.Key] == roleStarted {
				f.roles[role.Key] = roleCompleted
			}
			if f.leaving == role {
				f.leaving = nil
			}
		case ir.OpNop:
		default:
			panic(fmt.Sprintf("%s: %s stands between tasks", a.fn.Pos[a.pc], in.Op))
		}
		a.pc++
	}
}

func (b *batch) takesPart(f *frame, t *ir.Task) bool {
	role := t.Scope.Role
	switch {
	case t.Handler:
		return true
	case t.Excluded || f.leaving != nil:
		return false
	case t.Implicit && t.Resolved == metaAction:
		return len(f.topics)+len(f.notified) > 0
	case t.Implicit && t.Action == "gather_facts":
		return b.gathers(f)
	case t.Implicit:
		return true
	case f.seeking && !b.sought(t):
		return false
	}
	f.seeking = false
	return role == nil || role.AllowDuplicates || f.roles[role.Key] != roleCompleted
}

// enter opens the first thing that an include or flush instruction runs, if there is any.
func (b *batch) enter(f *frame, in *ir.Instr) bool {
	if in.Op == ir.OpInclude {
		includes := f.includes
		f.includes = nil
		return f.enterInclusion(includes)
	}
	if !f.flushing {
		return false
	}
	f.flushing = false
	caller := f.top()
	return b.enterHandler(f, 0, caller.fn.Tasks[taskIndex(caller)].Scope)
}

func (f *frame) enterInclusion(includes []inclusion) bool {
	if len(includes) == 0 {
		return false
	}
	next := includes[0]
	f.stack = append(f.stack, activation{fn: next.fn, order: next.group, items: next.items, rest: includes[1:]})
	return true
}

// leave ends an activation, and goes on with its next sibling or in its caller.
func (b *batch) leave(f *frame) {
	if len(f.stack) == 1 {
		f.state = ended
		return
	}
	done := *f.top()
	f.stack = f.stack[:len(f.stack)-1]
	switch caller := f.top(); {
	case f.failing:
		caller.pc = int(caller.fn.Code[caller.pc].A)
	case done.flush != nil && b.enterHandler(f, done.order+1, done.flush):
	case f.enterInclusion(done.rest):
	default:
		caller.pc++
	}
}
