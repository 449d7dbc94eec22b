package play

import (
	"slices"

	"playc/ir"
	"playc/ir/value"
)

// Of returns the step of a copy of one of s's hosts, at the task that the copy has come to.
func (s *Step) Of(h *Host) *Step { return s.batch.StepOf(h) }

// HasOneHost reports whether no other host is in s's batch.
func (s *Step) HasOneHost() bool { return len(s.batch.Hosts) == 1 }

// IsSupposable reports whether all that o sets is variables of its own host.
func (o *Outcome) IsSupposable() bool {
	return !slices.ContainsFunc(o.Attempts(), func(a Attempt) bool { return a.facts() != nil && a.DelegatesFacts() })
}

// Suppose takes a copy of a host past its task, as if o were how that ended, and into what load says that it includes.
// It returns the variables that would be set, or false if the host's way is not known.
func (s *Step) Suppose(h *Host, o *Outcome, load func(Target) (*ir.Func, error)) (writes []SetVariables, ok bool) {
	for _, a := range o.Attempts() {
		if o.Status <= Changed && a.facts() != nil {
			writes = append(writes, SetVariables{Layer: a.layer(), Vars: a.facts()})
		}
	}
	if name := o.Task.Register(); name != "" {
		writes = append(writes, SetVariables{Layer: SetFact, Vars: value.NewDict(1).Set(name, o.Registered)})
	}
	if o.Status == Changed || o.Unsure && o.Task.JudgesChange {
		h.Topics = append(h.Topics, Topic{value.None, Maybe}) // whatever it notifies, the next flush is not empty
	}
	if o.Status != Skipped {
		h.ran(o.Task.Scope.Role, Certain, 0)
	}
	if !o.Task.Kind.Includes() {
		h.pass()
	} else if !s.supposeIncludes(h, o, load) {
		return nil, false
	}
	s.batch.advance(h)
	return writes, true
}

func (s *Step) supposeIncludes(h *Host, o *Outcome, load func(Target) (*ir.Func, error)) bool {
	groups, _ := groupIncludes(s, []*Outcome{o})
	for index, g := range groups {
		body, err := load(g.Target)
		if err != nil {
			return false
		}
		h.Pending = append(h.Pending, Position{Fn: body, Order: index, Nth: index, Items: append(slices.Clip(h.Top().Items), g.Target.Item)})
	}
	h.Top().PC = o.next
	return true
}
