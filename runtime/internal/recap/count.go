package recap

import (
	"playc/ir"
	"playc/ir/value"
	"playc/vm/play"
)

// Count adds an outcome n times; the debugger takes one back with -1.
func (s *Stats) Count(o *play.Outcome, n int) {
	if o.Task.Kind == ir.MetaTask || o.Task.Kind.Includes() && o.Status <= play.Changed {
		return
	}
	h := s.Of(o.Host.Name)
	switch {
	case o.Status == play.Skipped:
		h.Skipped += n
	case o.Ignored:
		h.OK += n
		h.Ignored += n
	case o.Status == play.Lost:
		h.Unreachable += n
	case o.Rescued:
		h.Rescued += n
	case o.Status == play.Failed:
		h.Failed += n
	default:
		h.OK += n
	}
	if o.Status == play.Changed || o.Status == play.Failed && o.Ignored && value.Truth(o.Data.At("changed")) {
		h.Changed += n
	}
}
