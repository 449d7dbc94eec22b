package play

import (
	"slices"

	"playc/ir"
	"playc/ir/diag"
)

// runMeta carries out a meta action whose conditions hold, or may.
func (b *Batch) runMeta(s *Step, o *Outcome) error {
	h, said := o.Host, o.Task.Meta.String()
	switch meta := o.Task.Meta; meta {
	case ir.FlushHandlers:
		if flushAt(h.Stack) >= 0 {
			return diag.Errorf(o.Task.Pos, "flush_handlers cannot be used as a handler")
		}
		b.flush(h, o.called())
		said = "triggered running handlers for " + h.Name
	case ir.RefreshInventory:
		if err := b.refreshInventory(); err != nil {
			return err
		}
		said = "inventory successfully refreshed"
	case ir.ClearFacts:
		for _, h := range b.Hosts {
			if err := b.world.Apply(ClearFacts{h.Name}); err != nil {
				return err
			}
		}
		said = "facts cleared"
	case ir.ClearHostErrors:
		b.clearErrors(slices.Clone(h.Last.Stack))
		said = "cleared host errors"
	case ir.EndPlay, ir.EndBatch:
		r := b.endBatch(s, o)
		if said = "ending batch"; meta == ir.EndPlay {
			b.EndsPlay, said = min(b.EndsPlay, r), "ending play"
		}
	case ir.EndHost:
		b.endHost(h, o.called())
		said = "ending play for " + h.Name
	case ir.EndRole:
		role := o.Task.Scope.Role
		if said = "ending role " + role.FullName() + " for " + h.Name; o.called() == Certain && !h.MayRejoin() {
			h.Leaving = role
		} else if h.Doubts.MayLeave == nil {
			h.Doubts.MayLeave = role
		}
	case ir.ResetConnection:
		said = "reset connection" // the turn has done it
	case ir.Noop, ir.NoMeta:
	}
	if !o.Task.Implicit {
		b.world.Tell(Remark("META: " + said))
	}
	return nil
}

// endBatch ends every host, and returns whether it does. With no condition, a host that is there ends whoever comes first.
func (b *Batch) endBatch(s *Step, o *Outcome) Reach {
	r := o.called()
	if b.Run.Doubting {
		r = Maybe
	}
	for _, h := range b.Hosts {
		switch {
		case h == o.Host && !s.Shadows(h):
			b.endHost(h, o.called())
		case !o.Task.Conditional && slices.Contains(s.Hosts, h) && h.State == Running:
			b.endHost(h, min(r, h.Reach()))
		default:
			b.endHost(h, r)
		}
	}
	return r
}

// endHost ends the play for a host, without its always sections or handlers. A failure that it is carrying stands.
func (b *Batch) endHost(h *Host, r Reach) {
	if h.State != Running {
		return
	}
	if r != Certain || h.MayRejoin() {
		h.Doubts.MayHaveEnded = true
		return
	}
	h.Failing = h.Failing || slices.Contains(h.Held, true) || h.Last.leavesRescueUnfinished()
	h.State, h.Stopped = Ended, true
	b.world.Tell(Diverted{h.Name})
	b.apply(RemoveHost{h.Name})
}

// leavesRescueUnfinished reports whether ending a host where it stands keeps the failure that it is being rescued from.
// In ansible-core 2.20 it does so below a block or an include in the rescue section of an outermost block.
func (l *Last) leavesRescueUnfinished() bool {
	if len(l.Stack) == 0 || l.Failures > 0 || flushAt(l.Stack) >= 0 {
		return false
	}
	return l.Stack[len(l.Stack)-1].Task().Region.Section != ir.Rescue && l.Stack[0].Task().Region.Outermost().Section == ir.Rescue
}

// clearErrors lets hosts into later plays again, and into the rest of this one from the last task that each took.
// One for which that lies before now, where the others are, finishes the play after them.
func (b *Batch) clearErrors(now []Position) {
	if b.Run.Doubting { // a host that failed may have left out any task, and may come back at any time
		b.apply(DoubtAll{Past: !b.Plan.unordered})
		return
	}
	for _, h := range b.Hosts {
		delete(b.Run.Failed, h.Name)
		delete(b.Run.Unreachable, h.Name)
		b.apply(SetStanding{h.Name, Current})
		if h.GivenUp = false; !b.revive(h, now) {
			continue
		}
		if h.Last = (Last{}); h.State == Running {
			if h.Stack[0].Order = now[0].Order; compare(h.Stack, now) <= 0 {
				h.Stack[0].Order++
			}
		}
	}
}

// revive reports whether forgetting its failure has moved a host.
func (b *Batch) revive(h *Host, now []Position) bool {
	l := &h.Last
	carried := l.Failing || slices.Contains(l.Held, true)
	h.Failing, l.Failing = false, false
	clear(h.Held)
	clear(l.Held)
	switch {
	case h.State == Unreachable:
		h.State = Running
	case h.Stopped || len(l.Stack) == 0:
		return false
	case l.Failures > 0:
		return !l.failsInOwnBlock() && b.leaveFailedBlock(h)
	case carried && (h.State == Ended || len(h.Stack) <= len(l.Stack)) && compare(l.Stack, now) != 0:
		h.rewind()
		h.pass()
	default:
		return false
	}
	b.advance(h)
	return true
}

// leaveFailedBlock puts a host behind the innermost block in which it has just failed, unless that is an outermost one.
// In ansible-core 2.20 a failure ends that block at once, and those around it only when the host next takes a task.
func (b *Batch) leaveFailedBlock(h *Host) bool {
	l := &h.Last
	if at := flushAt(l.Stack); at >= 0 { // it is the flush that failed
		l.Stack = l.Stack[:at]
		l.Stack[at-1].PC = l.Stack[at-1].start()
	}
	failed := l.Stack[len(l.Stack)-1]
	region := failed.Task().Region
	if len(l.Stack) == 1 && region.Parent == nil {
		h.State = Ended
		return false
	}
	for h.rewind(); ; {
		h.pass()
		b.advance(h)
		if top := h.Top(); h.State != Running || len(h.Stack) != len(l.Stack) || top.Fn != failed.Fn || top.Order != failed.Order || !top.Task().Region.Within(region.Block) {
			return true
		}
	}
}

// refreshInventory reads the sources again. Hosts that are gone leave the play; new ones wait for the next.
func (b *Batch) refreshInventory() error {
	if b.Run.Doubting {
		b.apply(DoubtAll{})
		return nil
	}
	if err := b.world.Refresh(); err != nil {
		return err
	}
	all, err := b.world.Selected()
	if err != nil {
		return err
	}
	matched := make(map[string]bool, len(all))
	for _, name := range all {
		matched[name] = true
	}
	var batch []string
	for _, h := range b.Hosts {
		if matched[h.Name] {
			batch = append(batch, h.Name)
		} else {
			b.endHost(h, Certain)
		}
	}
	return b.world.Apply(SetHosts{all, batch})
}
