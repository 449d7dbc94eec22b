package optimize

import "playc/ir"

// prune drops code that no path reaches, moves that nothing reads, and jumps to the next
// instruction. Every task stays: one whose condition is false still prints, registers and counts.
func (s *session) prune(fn *ir.Func) {
	keep := reachable(fn)
	dropUnreadMoves(fn, keep)

	// Backwards, so that it is known whether anything is left between a jump and its target.
	nextKept := len(fn.Code)
	for pc := len(fn.Code) - 1; pc >= 0; pc-- {
		in := &fn.Code[pc]
		if in.Op == ir.OpNop || in.Op == ir.OpJump && int(in.A) > pc && int(in.A) <= nextKept {
			keep[pc] = false
		}
		if keep[pc] {
			nextKept = pc
		}
	}

	moved, size := make([]ir.Operand, len(fn.Code)), 0
	for pc := range fn.Code {
		if moved[pc] = ir.Operand(size); keep[pc] {
			fn.Code[size], fn.Pos[size] = fn.Code[pc], fn.Pos[pc]
			size++
		}
	}
	fn.Code, fn.Pos, fn.Types, fn.Effects = fn.Code[:size], fn.Pos[:size], nil, nil
	for pc := range fn.Code {
		for to := range fn.Code[pc].Targets() {
			*to = moved[*to]
		}
	}
}

func reachable(fn *ir.Func) []bool {
	reached := make([]bool, len(fn.Code))
	var work []int
	for span := range fn.Spans() {
		for work = append(work, span.Start); len(work) > 0; {
			pc := work[len(work)-1]
			work = work[:len(work)-1]
			for ; !reached[pc]; pc++ {
				reached[pc] = true
				for to := range fn.Code[pc].Targets() {
					work = append(work, int(*to))
				}
				if fn.Code[pc].Op.Info().Ends {
					break
				}
			}
		}
	}
	return reached
}

func dropUnreadMoves(fn *ir.Func, keep []bool) {
	readIn := make([]int, fn.Regs) // the end of the last span in which each register is read
	for span := range fn.Spans() {
		for pc := span.Start; pc < span.End; pc++ {
			for o := range fn.Reads(pc) {
				if keep[pc] && !o.IsConst() {
					readIn[*o] = span.End
				}
			}
		}
		for pc := span.Start; pc < span.End; pc++ {
			if in := &fn.Code[pc]; in.Op == ir.OpMove && readIn[in.Dst] != span.End {
				keep[pc] = false
			}
		}
	}
}
