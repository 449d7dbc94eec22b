package ir

import "iter"

// Targets yields a pointer to each position that in may jump to.
func (in *Instr) Targets() iter.Seq[*Operand] {
	return func(yield func(*Operand) bool) {
		for n, o := range in.Operands() {
			if in.Op.Info().Operands[n] == Target && !yield(o) {
				return
			}
		}
	}
}

// Reads yields a pointer to each value operand of the instruction at pc, those in its lists included.
func (f *Func) Reads(pc int) iter.Seq[*Operand] {
	return func(yield func(*Operand) bool) {
		in := &f.Code[pc]
		for n, o := range in.Operands() {
			switch in.Op.Info().Operands[n] {
			case Val:
				if !yield(o) {
					return
				}
			case Vals:
				for i := range f.Lists[*o] {
					if !yield(&f.Lists[*o][i]) {
						return
					}
				}
			default:
			}
		}
	}
}

// Span is the instructions from one task instruction up to the next. No register outlives it.
type Span struct {
	Start, End int
	Task       *Task // nil for what comes before the first task, and in a template
}

// Spans yields the spans of f in order.
func (f *Func) Spans() iter.Seq[Span] {
	return func(yield func(Span) bool) {
		for start := 0; start < len(f.Code); {
			span := Span{Start: start, End: start + 1}
			if f.Code[start].Op == OpTask {
				span.Task = f.Tasks[f.Code[start].A]
			}
			for span.End < len(f.Code) && f.Code[span.End].Op != OpTask {
				span.End++
			}
			if !yield(span) {
				return
			}
			start = span.End
		}
	}
}

// Funcs yields the body of each play and of each handler.
func (p *Program) Funcs() iter.Seq[*Func] {
	return func(yield func(*Func) bool) {
		for _, play := range p.Plays {
			if !yield(play.Body) {
				return
			}
			for _, handler := range play.Handlers {
				if !yield(handler.Body) {
					return
				}
			}
		}
	}
}

// Successors lists where control may go from pc, leaving aside errors that an earlier catch takes.
func (f *Func) Successors(pc int) []int {
	in, next := &f.Code[pc], make([]int, 0, 3)
	for to := range in.Targets() {
		next = append(next, int(*to))
	}
	if !in.Op.Info().Ends {
		next = append(next, pc+1)
	}
	return next
}

// EffectsAt is what the instruction at pc may observe or do: its opcode's effects, until a pass knows better.
func (f *Func) EffectsAt(pc int) Effects {
	if f.Effects == nil {
		return f.Code[pc].Op.Info().Effects
	}
	return f.Effects[pc]
}
