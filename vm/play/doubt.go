package play

import (
	"slices"

	"playc/ir"
)

// In a Doubting batch a host goes on as if no task failed, and carries a Risk for each place where a failure would
// arrive. When it gets to that place, both ways meet: a rescue section may run, and what the host has done since
// the first task that could fail may not have happened. Any task can, since a failure spreads from other hosts too.

// risk notes that a failure may go to an instruction of the Func at a depth.
func (h *Host) risk(depth, target, since int) {
	for code := h.Stack[depth].Fn.Code; code[target].Op == ir.OpJump; { // a rescue section that the tags leave empty
		target = int(code[target].A)
	}
	risks := h.Doubts.Risks
	if i := slices.IndexFunc(risks, func(r Risk) bool { return r.Depth == depth && r.Target == target }); i >= 0 {
		risks[i].Since = min(risks[i].Since, since)
	} else {
		h.Doubts.Risks = append(risks, Risk{depth, target, since})
	}
}

// meetRisks comes before each instruction between tasks.
func (b *Batch) meetRisks(h *Host) {
	p, depth := h.Top(), len(h.Stack)-1
	in := &p.Fn.Code[p.PC]
	at := slices.IndexFunc(h.Doubts.Risks, func(r Risk) bool {
		return r.Depth == depth && (r.Target == p.PC || in.Op == ir.OpJump && p.PC < r.Target && r.Target < int(in.A))
	})
	if at < 0 {
		if in.Op == ir.OpRelease { // the failure that the always section was holding
			h.risk(depth, int(in.A), b.Run.clock)
		}
		return
	}
	risk := h.Doubts.Risks[at]
	if h.Doubts.Risks = slices.Delete(h.Doubts.Risks, at, at+1); risk.Target != p.PC {
		p.PC, p.MaybeUntil = risk.Target, max(p.MaybeUntil, int(in.A))
	}
	switch in = &p.Fn.Code[p.PC]; {
	case in.Op == ir.OpRelease:
		h.risk(depth, int(in.A), risk.Since)
	case in.Op != ir.OpEnd:
		b.doubtSince(h, risk.Since)
	case depth > 0:
		caller := &h.Stack[depth-1]
		h.risk(depth-1, int(caller.Fn.Code[caller.PC].A), risk.Since)
	default:
		h.Doubts.MayHaveFailed = true
	}
}

// doubtSince takes back the certainty of what a host has done from a step on.
func (b *Batch) doubtSince(h *Host, clock int) {
	b.apply(DoubtSince{h.Name, clock})
	for key, state := range h.Roles {
		if state.Clock >= clock {
			state.Reach = Maybe
			h.Roles[key] = state
		}
	}
	// It may have failed before a notification, or before the flush that answered one.
	h.Topics = slices.Clone(h.Doubts.Topics)
	for index := range h.Notified {
		h.Notified[index] = Maybe
	}
	if h.Leaving != nil {
		h.Leaving, h.Doubts.MayLeave = nil, h.Leaving
	}
	h.Doubts.MayHaveFailed = true // a rescue section does not catch an unreachable host
}

// MayRejoin reports whether a failure could take the host to a place that it gets to in any case.
func (h *Host) MayRejoin() bool {
	return slices.ContainsFunc(h.Doubts.Risks, func(r Risk) bool { return h.Stack[r.Depth].Fn.Code[r.Target].Op != ir.OpEnd })
}

// alone reports whether a run has the host just where the walk has it, come what may. In a run, it has.
func (h *Host) alone() bool { return len(h.Doubts.Risks) == 0 && !h.Doubts.MayHaveFailed }

// Unordered reports whether a run may have other hosts before or behind this one than the walk has.
func (b *Batch) Unordered(h *Host) bool {
	return b.Run.Doubting && (b.Plan.unordered || h.Top().Unordered)
}
