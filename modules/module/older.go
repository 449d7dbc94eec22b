package module

import (
	"slices"

	"playc/modules/argspec"

	"playc/ir"
)

// Amendment changes a Spec to what it was while a switch is on.
type Amendment struct {
	Under  ir.Switch
	Params []argspec.Param // that were removed since
	Amend  func(*Spec)     // may be nil
}

// In returns the Spec as a dialect has it.
func (s *Spec) In(d ir.Dialect) *Spec {
	for _, a := range s.Older {
		if d.Has(a.Under) {
			amended := *s
			if amended.Params, s = slices.Concat(s.Params, a.Params), &amended; a.Amend != nil {
				a.Amend(s)
			}
		}
	}
	return s
}
