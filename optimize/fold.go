package optimize

import (
	"slices"

	"playc/ir"
	"playc/ir/secret"
	"playc/ir/value"
	"playc/optimize/internal/typing"
)

// fold works out what depends only on constants. Such an instruction becomes a move, its
// readers get the constant, and a branch on one becomes a jump or a nop. Whatever would fail,
// warn or look outside is left for the run, as is anything that touches a secret.
//
// Inner Funcs are left alone: only there can a template change a value in place.
func (s *session) fold(fn *ir.Func) {
	f := folder{session: s, fn: fn, opaque: opaquePositions(fn), known: make(constants, fn.Regs), arriving: map[int]constants{}}
	for span := range fn.Spans() {
		f.span(span)
	}
}

// constants holds, for each register, the constant in it or else a number that is not negative.
type constants []ir.Operand

func (c constants) meet(other constants) {
	for reg := range c {
		if c[reg] != other[reg] {
			c[reg] = 0
		}
	}
}

type folder struct {
	session  *session
	fn       *ir.Func
	opaque   []bool
	known    constants
	arriving map[int]constants // by the jumps so far, at positions ahead
}

// opaquePositions marks where control arrives with registers that one forward walk cannot know:
// the heads of loops, the targets of catches, and what other tasks jump to.
func opaquePositions(fn *ir.Func) []bool {
	opaque := make([]bool, len(fn.Code))
	for span := range fn.Spans() {
		opaque[span.Start] = true
		for pc := span.Start; pc < span.End; pc++ {
			for to := range fn.Code[pc].Targets() {
				if op := fn.Code[pc].Op; int(*to) <= pc || int(*to) >= span.End || op == ir.OpCatch || op == ir.OpTask {
					opaque[*to] = true
				}
			}
		}
	}
	return opaque
}

func (f *folder) span(span ir.Span) {
	reached := true
	for pc := span.Start; pc < span.End; pc++ {
		if reached = f.arrive(pc, reached); !reached {
			continue
		}
		in := &f.fn.Code[pc]
		f.simplify(pc, span.Task)
		if in.Op.Info().Result {
			if f.known[in.Dst] = 0; in.Op == ir.OpMove {
				f.known[in.Dst] = in.A
			}
		}
		for to := range in.Targets() {
			if earlier, ok := f.arriving[int(*to)]; ok {
				earlier.meet(f.known)
			} else if !f.opaque[*to] {
				f.arriving[int(*to)] = slices.Clone(f.known)
			}
		}
		reached = !in.Op.Info().Ends
	}
}

// arrive joins the paths to pc, and reports whether there is any.
func (f *folder) arrive(pc int, fallsThrough bool) bool {
	if f.opaque[pc] {
		clear(f.known)
		return true
	}
	jumped, ok := f.arriving[pc]
	if !ok {
		return fallsThrough
	}
	delete(f.arriving, pc)
	if fallsThrough {
		f.known.meet(jumped)
	} else {
		f.known = jumped
	}
	return true
}

func (f *folder) simplify(pc int, task *ir.Task) {
	in, constant := &f.fn.Code[pc], true
	for o := range f.fn.Reads(pc) {
		if !o.IsConst() && f.known[*o].IsConst() {
			*o = f.known[*o]
		}
		constant = constant && o.IsConst()
	}
	switch {
	case !constant || in.Op == ir.OpMove:
	case in.Op == ir.OpJumpIf, in.Op == ir.OpJumpUnless:
		if v := f.fn.Const(in.A); value.IsPlain(v) {
			decide(in, value.Truth(v) == (in.Op == ir.OpJumpIf))
		}
	case in.Op == ir.OpLoad && f.session.Known != nil && task != nil:
		if v, ok := f.session.Known(task, f.fn.Text(in.A)); ok {
			f.replace(in, v)
		}
	case f.session.Fold != nil && in.Op.Info().Result && !in.Op.Info().Suspends && !f.readsSecret(pc) && !typing.Costly(f.fn, pc, f.fn.Const):
		if v, ok := f.session.Fold(f.fn, pc, f.fn.Const); ok {
			f.replace(in, v)
		}
	}
}

// readsSecret keeps a secret from being folded into a string that no longer says where it came from.
func (f *folder) readsSecret(pc int) bool {
	for o := range f.fn.Reads(pc) {
		if secret.Vaulted(f.fn.Const(*o)) {
			return true
		}
	}
	return false
}

func decide(branch *ir.Instr, taken bool) {
	if taken {
		*branch = ir.Instr{Op: ir.OpJump, A: branch.B}
	} else {
		*branch = ir.Instr{Op: ir.OpNop}
	}
}

func (f *folder) replace(in *ir.Instr, v value.Value) {
	f.fn.Consts = append(f.fn.Consts, v)
	*in = ir.Instr{Op: ir.OpMove, Dst: in.Dst, A: ^ir.Operand(len(f.fn.Consts) - 1)}
}
