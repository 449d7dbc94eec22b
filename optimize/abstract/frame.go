package abstract

import (
	"slices"

	"playc/ir"
	"playc/ir/value"
	"playc/optimize/abstract/guess"
)

// state is the registers on the paths to one instruction.
type state struct {
	regs []value.Value
	dead bool // no run takes those paths
	// result is the register with the task's result. Of two, the later path's counts: that of the call, and not of a skip.
	result   ir.Operand
	premises premises
}

func (s state) clone() state { return state{slices.Clone(s.regs), s.dead, s.result, s.premises} }

// join merges another path into s. A dead path adds nothing to a live one.
func (s *state) join(other state, m *meanings) {
	if s.dead != other.dead {
		if s.dead {
			*s = other
		}
		return
	}
	for i, v := range other.regs {
		if v != nil && s.regs[i] != nil && (ir.Operand(i) != s.result || other.result != s.result) {
			own := s.regs[i]
			s.regs[i] = guess.Join(own, v)
			if joined, ok := s.regs[i].(*guess.Unknown); ok && own != v && !s.dead {
				m.merge(joined, [...]value.Value{own, v}, [...]premises{s.premises, other.premises})
			}
		}
	}
	s.premises = s.premises.shared(other.premises)
}

// frame walks one Func, or one task of it, forwards and once: paths wait at their targets
// until the walk gets there, and a loop's body is walked with an item that is not known.
type frame struct {
	fn       *ir.Func
	meanings *meanings
	state
	stopped bool           // no path leads to this instruction
	ahead   map[int]*state // the paths that have jumped
	outer   reach
	explore bool // walk dead branches too
	top     bool // it is the task's own code, where a gap that is used fails the task

	scopes *scopes
	gaps   []*guess.Gap // those that a template has used
	value  value.Value
}

// reach is maybe while some live path has jumped over the instruction.
func (f *frame) reach() reach {
	if f.dead {
		return dead
	}
	if f.isBypassed() {
		return max(f.outer, maybe)
	}
	return f.outer
}

func (f *frame) isBypassed() bool {
	for _, s := range f.ahead {
		if !s.dead {
			return true
		}
	}
	return false
}

func (f *frame) jump(to ir.Operand, s state) {
	if s.dead && !f.explore {
		return
	}
	if waiting := f.ahead[int(to)]; waiting != nil {
		waiting.join(s, f.meanings)
		return
	}
	if f.ahead == nil {
		f.ahead = map[int]*state{}
	}
	f.ahead[int(to)] = &s
}

// arrive takes in the paths that have jumped to an instruction, and reports whether it is to be walked.
func (f *frame) arrive(pc int) bool {
	if waiting := f.ahead[pc]; waiting != nil {
		delete(f.ahead, pc)
		if f.stopped {
			f.state, f.stopped = *waiting, false
		} else {
			f.join(*waiting, f.meanings)
		}
	}
	f.stopped = f.stopped || f.dead && !f.explore
	return !f.stopped
}

func (w *Walker) run(f *frame, start, end int) {
	f.meanings = w.meanings
	for pc := start; pc < end; pc++ {
		if f.arrive(pc) {
			w.step(f, pc)
		}
	}
}

func (w *Walker) step(f *frame, pc int) {
	in := &f.fn.Code[pc]
	if f.explore {
		w.tell(Explores{f.fn, pc, f.top})
	}
	var result value.Value
	switch in.Op {
	case ir.OpJump:
		if f.stopped = true; int(in.A) > pc {
			f.jump(in.A, f.state)
		} else if head := &f.fn.Code[in.A]; head.Op == ir.OpNext {
			f.jump(head.B, f.state)
		}
	case ir.OpJumpIf, ir.OpJumpUnless:
		w.branch(f, pc)
	case ir.OpNext:
		over := w.operand(f, in.A).(*guess.Unknown)
		w.fork(f, in.B, f.clone(), true, over.Truth == value.False)
		result = guess.Element(over)
	case ir.OpReturn:
		if v := w.operand(f, in.A); f.value == nil {
			f.value = v
		} else if !f.dead {
			f.value = guess.Join(f.value, v)
		}
		f.stopped = true
	default:
		result = w.evaluate(f, pc)
		if u, ok := result.(*guess.Unknown); ok && w.Task != nil && !f.dead {
			w.relate(f, pc, u)
		}
	}
	if in.Op.Info().Result {
		f.regs[in.Dst] = result
	}
}

// fork sends a path to a target. If it is known whether the jump is taken, the other way is dead.
func (*Walker) fork(f *frame, to ir.Operand, jumping state, taken, known bool) {
	jumping.dead = f.dead || known && !taken
	f.dead = f.dead || known && taken
	f.jump(to, jumping)
}

func (w *Walker) branch(f *frame, pc int) {
	in := &f.fn.Code[pc]
	tested, jumpsOn := w.operand(f, in.A), in.Op == ir.OpJumpIf
	truth, known := guess.Truth(tested)
	jumping := f.state // one way alone is walked if the other is dead, and needs no registers of its own
	if f.explore || guess.IsUnknown(tested) {
		jumping = f.clone()
	}
	if u, ok := tested.(*guess.Unknown); ok {
		if w.use(f, u); !known {
			truth, known = w.assumed(u)
		}
		jumping.premises, f.premises = f.premises.with(w.meanings.tells(u, jumpsOn)...), f.premises.with(w.meanings.tells(u, !jumpsOn)...)
		// Each way learns the truth, which makes "unknown and false" false.
		for i, v := range f.regs {
			if v == tested {
				jumping.regs[i], f.regs[i] = withTruth(u, jumpsOn), withTruth(u, !jumpsOn)
			}
		}
	}
	to := in.B
	if head := &f.fn.Code[to]; int(to) <= pc && head.Op == ir.OpNext {
		to = head.B
	}
	w.fork(f, to, jumping, truth == jumpsOn, known)
}

func withTruth(u *guess.Unknown, truth bool) value.Value {
	if u.Type.Without(ir.KindUndefined).Kinds == ir.KindBool {
		return value.Bool(truth)
	}
	known := guess.Blur(guess.Settled(u))
	known.Truth = value.Bool(truth)
	return known
}

func (w *Walker) operand(f *frame, o ir.Operand) value.Value {
	if !o.IsConst() {
		if v := f.regs[o]; v != nil {
			return v
		}
		return guess.Of(ir.Any)
	}
	if v, ok := f.fn.Const(o).(*value.Vaulted); ok {
		return w.Resolve(v)
	}
	return f.fn.Const(o)
}

func (w *Walker) operands(f *frame, list ir.Operand) []value.Value {
	values := make([]value.Value, len(f.fn.Lists[list]))
	for i, o := range f.fn.Lists[list] {
		values[i] = w.operand(f, o)
	}
	return values
}

// use notes that all of v is needed here, so each gap in it is a failure.
func (w *Walker) use(f *frame, v value.Value) {
	guess.Each(v, func(u *guess.Unknown) {
		for _, gap := range u.Gaps {
			switch {
			case f.dead:
			case !f.top:
				if f.reach() != certain {
					w.guard(u)
				}
				f.gaps = guess.AddGaps(f.gaps, []*guess.Gap{gap})
			case w.holding:
				w.held = append(w.held, Needs{gap, guess.IsMissing(u) && f.reach() == f.outer, w.meanings.guarded[gap]})
			default:
				w.tell(Needs{gap, guess.IsMissing(u), w.meanings.guarded[gap]})
			}
		}
	})
}

// finish ends one of the task's templates.
func (w *Walker) finish(f *frame, v value.Value) value.Value {
	v = w.Expand(v)
	w.use(f, v)
	if v = guess.Settled(v); guess.IsKnown(v) {
		if finished, err := value.Finish(v); err == nil {
			return finished
		}
	}
	return v
}
