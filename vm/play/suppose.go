package play

import "playc/ir/value"

// Of returns the step of a copy of one of s's hosts, at the task that the copy has come to.
func (s *Step) Of(h *Host) *Step { return s.batch.StepOf(h) }

// Suppose takes a copy of a host past its task, as if o were how that ended. It returns the variables that would be set.
func (s *Step) Suppose(h *Host, o *Outcome) *value.Dict {
	set := &value.Dict{}
	for _, a := range o.Attempts() {
		if o.Status <= Changed && a.layer() == SetFact {
			set.Update(a.facts())
		}
	}
	if name := o.Task.Register(); name != "" {
		set.Set(name, o.Registered)
	}
	if o.Status == Changed || o.Unsure && o.Task.JudgesChange {
		h.Topics = append(h.Topics, Topic{value.None, Maybe}) // whatever it notifies, the next flush is not empty
	}
	if o.Status != Skipped {
		h.ran(o.Task.Scope.Role, Certain, 0)
	}
	h.pass()
	s.batch.advance(h)
	return set
}
