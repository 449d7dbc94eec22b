package invoke

import (
	"playc/ir/value"
	"playc/runtime/ledger"
	"playc/vm/play"
)

// beginStep notes, in an undoable run, a call that is about to be let change a host.
func (a *Acting) beginStep(c *Call) error {
	t, task := c.Turn, c.Info()
	if a.Runner.Ledger == nil || c.Check() || c.IsLocal() {
		return nil
	}
	c.step = &ledger.Step{Host: c.Host(), Task: task.Title(value.TextOrEmpty(task.Name))} // as written, since a rendered name may hold a secret
	if target, err := t.target(); err == nil {
		to := target.Connection()
		c.step.Way = ledger.Way{Connection: to.Kind, Address: to.Address, Port: to.Port, User: to.User, BecomeMethod: to.BecomeMethod, BecomeUser: to.BecomeUser}
	}
	if len(t.Keywords.Notify) > 0 {
		n := ledger.Notification{Host: t.Host.Name, Play: t.PlayNumber}
		for _, topic := range t.Keywords.Notify {
			n.Topics = append(n.Topics, value.Text(topic))
		}
		c.step.Notifies = []ledger.Notification{n}
	}
	if err := a.Runner.Ledger.Begin(c.step); err != nil {
		return err
	}
	a.steps = append(a.steps, c.step)
	return nil
}

// endSteps notes how the calls of an attempt have ended. One whose result never came stays open.
func (a *Acting) endSteps(attempt *play.Attempt) {
	for _, s := range a.steps {
		changed := value.Truth(attempt.Data.At("changed"))
		if s.Changed = changed || attempt.Status() >= play.Failed; attempt.Bridged {
			s.Lost = []string{"a module that is not native"}
		} else if changed && s.Kept+len(s.Lost) == 0 {
			s.NotKept("no write that the host could keep")
		}
		if !attempt.InFlight {
			a.Runner.Ledger.End(s)
		}
	}
	a.steps = nil
}
