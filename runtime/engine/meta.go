package engine

import (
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
		for _, f := range b.frames {
			b.clearErrors(f)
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

// clearErrors lets a host into later plays again. One that was unreachable, or
// that ended in an always section, also finishes this play, after the others.
func (b *batch) clearErrors(f *frame) {
	delete(b.failed, f.name)
	delete(b.givenUp, f.name)
	delete(b.unreachable, f.name)
	b.play.SetStanding(f.name, vars.Current)
	wasFailing := f.failing
	f.failing, f.last.failing = false, false
	clear(f.held)
	clear(f.last.held)
	resumes := f.state == unreachable
	if f.state == ended && wasFailing && !f.stopped && len(f.last.stack) > 0 && !f.last.failed {
		b.rewind(f)
		f.pass()
		resumes = true
	}
	if resumes {
		f.state = running
		f.stack[0].order++
		f.last = lastTask{}
		b.advance(f)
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
