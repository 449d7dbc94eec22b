package vm

import (
	"slices"

	"playc/ir"
)

// In `hostvars.values() | selectattr('up') | map(attribute='ip')`, the lists on the way hold hosts' variables,
// which belong to the turn that asked for them. So such a chain is recalled as a whole, up to its first plain result.

// recallChain carries out the calls that the current one starts, if it goes over the variables of many hosts.
func (a *activation) recallChain(in *ir.Instr) (done bool, err error) {
	args := a.fn.Lists[in.B]
	if !slices.ContainsFunc(args, a.isStamped) || !a.mayRecall() || !isLong(a.get(args[0])) {
		return false, nil
	}
	place := &a.sites[a.pc-1]
	known := place.Load()
	if known == nil || known.region == nil {
		known = &site{region: surveyChain(a.fn, a.pc-1)}
		if in.Op == ir.OpFilter {
			known.builtin = a.machine.Find(Filter, a.fn.Text(in.A))
			if known.builtin == nil {
				return false, nil
			}
		}
		place.Store(known)
	}
	return a.recall(known.region)
}

func (a *activation) isStamped(o ir.Operand) bool {
	_, stamped := a.get(o).(Stamped)
	return stamped
}

// surveyChain follows a call's result through the filters that take it, and into a loop over the last one's.
func surveyChain(fn *ir.Func, start int) *region {
	s, written, carried := &region{}, map[ir.Operand]bool{}, fn.Code[start].Dst
	outlives := func(end int, but ir.Operand) bool {
		for register := range written {
			if register != but && isReadFrom(fn, end, register) {
				return true
			}
		}
		return false
	}
	needed := 0 // of the inputs, up to the last exit
	for pc := start; isExpression(fn.Code[pc].Op) || fn.Code[pc].Op == ir.OpIter; pc++ {
		in := &fn.Code[pc]
		if in.Op == ir.OpIter {
			if end := loopEnd(fn, pc); in.A == carried && end > 0 && !outlives(end, in.Dst) {
				s.addLoop(fn, pc, written)
			}
			break
		}
		s.noteReads(fn, pc, written, nil)
		if pc == start || in.Op == ir.OpFilter && len(fn.Lists[in.B]) > 0 && fn.Lists[in.B][0] == carried {
			if carried = in.Dst; !outlives(pc+1, carried) {
				s.exits, needed = append(s.exits, pc+1), len(s.inputs)
			}
		}
	}
	if s.end == 0 {
		s.inputs = s.inputs[:needed]
	}
	return s
}

// isExpression is true of the instructions that a filter's arguments mostly take. They give a result and do no more.
func isExpression(op ir.Op) bool {
	return slices.Contains([]ir.Op{ir.OpLoad, ir.OpAttr, ir.OpItem, ir.OpList, ir.OpTuple, ir.OpDict, ir.OpTilde, ir.OpAdd, ir.OpFilter, ir.OpMethod}, op)
}
