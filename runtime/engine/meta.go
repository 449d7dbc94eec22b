package engine

import (
	"slices"

	"playc/ir"
	"playc/ir/diag"
	"playc/runtime/vars"
)

// runMeta carries out a meta action whose conditions hold.
func (b *batch) runMeta(o *outcome) error {
	f, said := o.frame, o.meta
	switch o.meta {
	case "flush_handlers":
		if f.inHandler() {
			return diag.Errorf(o.task.Pos, "flush_handlers cannot be used as a handler")
		}
		for _, topic := range f.topics {
			b.wake(f, topic)
		}
		f.owed = slices.DeleteFunc(f.owed, func(topic string) bool { return slices.Contains(f.topics, topic) })
		f.topics, f.flushing, said = nil, true, "triggered running handlers for "+f.name
	case "refresh_inventory":
		if err := b.refreshInventory(); err != nil {
			return err
		}
		said = "inventory successfully refreshed"
	case "clear_facts":
		for _, f := range b.frames {
			if err := f.host.ClearFacts(); err != nil {
				return err
			}
		}
		said = "facts cleared"
	case "clear_host_errors":
		now := &frame{stack: slices.Clone(f.last.stack)}
		for _, f := range b.frames {
			b.clearErrors(f, now)
		}
		said = "cleared host errors"
	case "end_play", "end_batch":
		for _, f := range b.frames {
			b.endHost(f)
		}
		if b.endsPlay, said = o.meta == "end_play", "ending batch"; b.endsPlay {
			said = "ending play"
		}
	case "end_host":
		b.endHost(f)
		said = "ending play for " + f.name
	case "end_role":
		f.leaving = o.task.Scope.Role
		said = "ending role " + f.leaving.FullName() + " for " + f.name
	case "reset_connection":
		said = "reset connection" // the turn has done it
	}
	if !o.task.Implicit {
		b.out.message(2, "META: "+said)
	}
	return nil
}

// endHost ends the play for a host, without its always sections or handlers. A failure that it is carrying stands.
func (b *batch) endHost(f *frame) {
	if f.state == running {
		for _, held := range f.held {
			f.failing = f.failing || held
		}
		f.failing = f.failing || b.leavesRescueUnfinished(f)
		f.state, f.stopped = ended, true
		b.noteStop(f)
		b.play.Remove(f.name)
	}
}

// leavesRescueUnfinished reports whether ending a host where it stands keeps the failure that it is being rescued from.
// In ansible-core 2.20 it does so below a block or an include in the rescue section of an outermost block.
func (b *batch) leavesRescueUnfinished(f *frame) bool {
	if len(f.last.stack) == 0 || f.last.failed || b.forcesHandlers() {
		return false
	}
	task, _ := (&frame{stack: f.last.stack}).task()
	if task.Scope.Parent.Keywords.Has("rescue") {
		return false
	}
	var outermost, section *ir.Scope
	for s := task.Scope; s.Parent != nil; s = s.Parent {
		if s.Pos != b.play.Pos && s.Role == s.Parent.Role { // neither the play's nor a role's own
			section, outermost = outermost, s
		}
	}
	return section != nil && section.Keywords.Has("rescue")
}

// forcesHandlers reports whether the play's sections lie in blocks of their own, which end in a flush.
func (b *batch) forcesHandlers() bool {
	body := b.play.Body
	last := len(body.Code) - 2
	return last >= 0 && body.Code[last].Op == ir.OpRelease && body.Pos[last] == b.play.Pos
}

// clearErrors lets a host into later plays again, and into the rest of this one from the last task that it took.
// If that lies before now, where the others are, it finishes the play after them.
func (b *batch) clearErrors(f, now *frame) {
	delete(b.failed, f.name)
	delete(b.givenUp, f.name)
	delete(b.unreachable, f.name)
	b.play.SetStanding(f.name, vars.Current)
	l := &f.last
	carried := l.failing || slices.Contains(l.held, true)
	f.failing, l.failing = false, false
	clear(f.held)
	clear(l.held)
	switch {
	case f.state == unreachable:
		f.state = running
		b.advance(f)
	case f.stopped || len(l.stack) == 0:
		return
	case l.failed && !b.leaveFailedBlock(f):
		return
	case l.failed:
	case carried && (f.state == ended || len(f.stack) <= len(l.stack)) && (&frame{stack: l.stack}).compare(now) != 0:
		b.rewind(f)
		f.pass()
		b.advance(f)
	default:
		return
	}
	if f.last = (lastTask{}); f.state == running {
		if f.stack[0].order = now.stack[0].order; f.compare(now) <= 0 {
			f.stack[0].order++
		}
	}
}

// leaveFailedBlock puts a host behind the innermost block in which it has just failed, and reports whether it did.
// In ansible-core 2.20 a failure ends that block at once, and those around it only when the host next takes a task.
func (b *batch) leaveFailedBlock(f *frame) bool {
	l := &f.last
	if l.failsInOwnBlock(b.play.Play) {
		return false
	}
	if handler := slices.IndexFunc(l.stack, func(a activation) bool { return a.flush != nil }); handler >= 0 { // it is the flush that failed
		l.stack = l.stack[:handler]
		flush := &l.stack[handler-1]
		flush.pc = taskStart(flush)
	}
	failedAt := l.stack[len(l.stack)-1]
	end := failedAt.fn.Tasks[taskIndex(&failedAt)].BlockEnd
	if end == 0 {
		f.state = ended
		return false
	}
	for b.rewind(f); ; {
		f.pass()
		b.advance(f)
		if f.state != running || len(f.stack) != len(l.stack) || f.top().fn != failedAt.fn || f.top().order != failedAt.order {
			return true
		}
		if _, in := f.task(); int(in.A) >= end {
			return true
		}
	}
}

// refreshInventory reads the sources again. Hosts that are gone leave the play; new ones wait for the next.
func (b *batch) refreshInventory() error {
	inventory := b.options.Inventory
	if err := inventory.Refresh(b.ctx); err != nil {
		return err
	}
	all, err := inventory.Match(b.plan.patterns...)
	if err != nil {
		return err
	}
	matched := make(map[string]bool, len(all))
	for _, name := range all {
		matched[name] = true
	}
	var batch []string
	for _, f := range b.frames {
		if matched[f.name] {
			batch = append(batch, f.name)
		} else {
			b.endHost(f)
		}
	}
	b.play.SetHosts(all, batch)
	return nil
}
