package module

import (
	"slices"

	"playc/ir"
)

// Amendment changes a Spec to what it was while a switch is on.
type Amendment struct {
	Under ir.Switch
	Adds  Main        // the parameters that were removed since; may be nil
	Amend func(*Spec) // may be nil
}

// In returns the Spec as a dialect has it.
func (s *Spec) In(d ir.Dialect) *Spec {
	for _, a := range s.Older {
		if d.Has(a.Under) {
			amended := *s
			if s = &amended; a.Adds != nil {
				s.former = slices.Concat(s.former, paramsOf(a.Adds))
			}
			if a.Amend != nil {
				a.Amend(s)
			}
		}
	}
	return s
}
