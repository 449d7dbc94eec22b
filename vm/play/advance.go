package play

import (
	"fmt"
	"slices"

	"playc/ir"
	"playc/ir/value"
	"playc/ir/value/pypath"
)

// advance runs the instructions between tasks, until h waits at a task or has ended. It changes nothing but h.
func (b *Batch) advance(h *Host) {
	for h.State == Running {
		if b.Run.Doubting {
			b.meetRisks(h)
		}
		p := h.Top()
		in := &p.Fn.Code[p.PC]
		switch in.Op {
		case ir.OpTask:
			if h.OnFail = int(in.C); b.takesPart(h, p.Fn.Tasks[in.A]) {
				return
			}
			p.PC = int(in.B)
			continue
		case ir.OpJump:
			p.PC = int(in.A)
			continue
		case ir.OpInclude:
			pending := h.Pending
			if h.Pending = nil; h.enter(pending) {
				continue
			}
		case ir.OpFlush:
			if h.Flushing != Never && b.enterHandler(h, 0, p.Task().Scope) {
				continue
			}
			h.Flushing = Never
		case ir.OpEnd:
			b.leave(h)
			continue
		case ir.OpRescue:
			h.Failing = false
		case ir.OpHold:
			h.Held, h.Failing = append(h.Held, h.Failing), false
		case ir.OpRelease:
			last := len(h.Held) - 1
			if h.Failing, h.Held = h.Failing || h.Held[last], h.Held[:last]; h.Failing {
				p.PC = int(in.A)
				continue
			}
		case ir.OpRoleDone:
			h.endRole(p.Fn.Tasks[in.A].Scope.Role, b.Run.clock)
		case ir.OpNop:
		default:
			panic(fmt.Sprintf("%s: %s stands between tasks", p.Fn.Pos[p.PC], in.Op))
		}
		p.PC++
	}
}

func (b *Batch) takesPart(h *Host, t *ir.Task) bool {
	switch {
	case t.Handler:
		return true
	case t.Excluded || h.Leaving != nil:
		return false
	case t.Implicit && t.Kind == ir.MetaTask:
		return len(h.Topics)+len(h.Notified) > 0
	case t.Kind == ir.GatherTask:
		return b.gathers(h)
	case t.Implicit:
		return true
	case h.Seeking && !b.sought(t):
		return false
	}
	h.Seeking = false
	return h.roleRuns(t.Scope.Role) != Never
}

// sought reports whether --start-at-task names t.
func (b *Batch) sought(t *ir.Task) bool {
	return !t.Excluded && t.Kind != ir.MetaTask && slices.ContainsFunc([]string{value.TextOrEmpty(t.Name), t.Title(value.TextOrEmpty(t.Name))}, func(name string) bool {
		return name != "" && (name == b.seek || pypath.Match(b.seek, name))
	})
}

// gathers reports whether a host gathers facts at the start of the play.
func (b *Batch) gathers(h *Host) bool {
	switch b.Run.Gathering {
	case "explicit":
		return b.Plan.gather == value.True
	case "smart":
		return b.Plan.gather != value.False && !b.world.Gathered(h.Name)
	}
	return b.Plan.gather != value.False
}

// roleRuns is whether the host runs a role's tasks, which it does not a second time.
func (h *Host) roleRuns(role *ir.Role) Reach {
	if role == nil || role.AllowDuplicates {
		return Certain
	}
	switch state := h.Roles[role.Key]; {
	case !state.Completed:
		return Certain
	case state.Reach == Certain:
		return Never
	}
	return Maybe
}

func (h *Host) endRole(role *ir.Role, clock int) {
	if h.Doubts.MayLeave == role {
		h.Doubts.MayLeave = nil
	}
	if h.Leaving == role {
		h.Leaving = nil
	}
	if state, begun := h.Roles[role.Key]; begun && !state.Completed {
		h.Roles[role.Key] = RoleState{Completed: true, Reach: max(state.Reach, h.placeReach()), Clock: clock}
	}
}

// enter opens the first of the things that an include has brought in, if there is any.
func (h *Host) enter(pending []Position) bool {
	if len(pending) == 0 {
		return false
	}
	h.Stack = append(h.Stack, pending[0])
	h.Top().Rest = pending[1:]
	return true
}

// enterHandler opens the first notified handler from index on, if there is one.
func (b *Batch) enterHandler(h *Host, index int, flush *ir.Scope) bool {
	next := -1
	for notified := range h.Notified {
		if notified >= index && (next < 0 || notified < next) {
			next = notified
		}
	}
	if next < 0 {
		return false
	}
	handler, r := b.Handlers[next], max(h.Flushing, h.Notified[next])
	if h.Notified[next] = Maybe; h.Flushing == Certain {
		delete(h.Notified, next)
	}
	h.Stack = append(h.Stack, Position{Fn: handler.Body, Order: next, Items: handler.Items, Flush: flush, Reach: r, Unordered: h.Top().Unordered})
	return true
}

// leave ends a position, and goes on with its next sibling or in its caller.
func (b *Batch) leave(h *Host) {
	if len(h.Stack) == 1 {
		h.State = Ended
		return
	}
	done := *h.Top()
	h.Stack = h.Stack[:len(h.Stack)-1]
	switch caller := h.Top(); {
	case h.Failing:
		caller.PC = int(caller.Fn.Code[caller.PC].A)
	case done.Flush != nil && b.enterHandler(h, done.Order+1, done.Flush):
	case h.enter(done.Rest):
	default:
		if caller.PC++; done.Flush != nil {
			h.Flushing = Never
		}
	}
}

// placeReach is whether a run gets to where the host stands, provided that it gets past the tasks before.
func (h *Host) placeReach() Reach {
	if h.Doubts.MayHaveEnded || h.Doubts.MayLeave != nil {
		return Maybe
	}
	for i := range h.Stack {
		if p := &h.Stack[i]; p.Reach != Certain || p.PC < p.MaybeUntil {
			return Maybe
		}
	}
	return Certain
}

// Reach is whether a run gets to the host's task, provided that it gets past the tasks before.
func (h *Host) Reach() Reach {
	if task := h.Task(); !task.Handler && !task.Implicit {
		return max(h.placeReach(), h.roleRuns(task.Scope.Role))
	}
	return h.placeReach()
}
