package ir

import (
	"sync"

	"playc/ir/diag"
	"playc/ir/value"
)

// Builder appends instructions to a Func.
type Builder struct {
	Func *Func
	Pos  diag.Pos // given to each new instruction
	// Dialect is that of the machine which is to run the Func.
	Dialect Dialect

	nextReg Operand
	*scratch
}

// scratch is where a Func grows. Most are small and a large project has tens of thousands, so it serves the next one too.
type scratch struct {
	tables Func
	labels []Operand
	names  map[string]Operand
}

// maxNames is the size past which a map would be slow to clear for each small Func.
const maxNames = 64

var scratches sync.Pool

// NewBuilder starts an empty Func.
func NewBuilder(name string) *Builder {
	s, reused := scratches.Get().(*scratch)
	if !reused {
		s = &scratch{names: map[string]Operand{}}
	}
	return &Builder{Func: &Func{Name: name, Code: s.tables.Code, Pos: s.tables.Pos, Consts: s.tables.Consts}, scratch: s}
}

// Reg returns an unused register.
func (b *Builder) Reg() Operand {
	b.nextReg++
	b.Func.Regs = max(b.Func.Regs, int(b.nextReg))
	return b.nextReg - 1
}

// FreeRegs makes every register unused again, as they are at the start of a task.
func (b *Builder) FreeRegs() { b.nextReg = 0 }

// Const returns an operand for v.
func (b *Builder) Const(v value.Value) Operand {
	b.Func.Consts = append(b.Func.Consts, v)
	return ^Operand(len(b.Func.Consts) - 1)
}

// Name returns an operand for a string constant.
func (b *Builder) Name(text string) Operand {
	o, ok := b.names[text]
	if !ok {
		o = b.Const(value.String(text))
		b.names[text] = o
	}
	return o
}

// List returns a Vals operand.
func (b *Builder) List(members ...Operand) Operand {
	b.Func.Lists = append(b.Func.Lists, members)
	return Operand(len(b.Func.Lists) - 1)
}

// Label returns a Target operand, to be placed with Mark.
func (b *Builder) Label() Operand {
	b.labels = append(b.labels, -1)
	return Operand(len(b.labels) - 1)
}

// Mark places a label at the next instruction.
func (b *Builder) Mark(label Operand) { b.labels[label] = Operand(len(b.Func.Code)) }

// Emit appends an instruction and returns its result, in a new register, if it has one.
func (b *Builder) Emit(op Op, args ...Operand) Operand {
	var dst Operand
	if op.Info().Result {
		dst = b.Reg()
	}
	b.EmitTo(dst, op, args...)
	return dst
}

// EmitTo appends an instruction whose result goes to dst.
func (b *Builder) EmitTo(dst Operand, op Op, args ...Operand) {
	var o [3]Operand
	copy(o[:], args)
	b.Func.Code = append(b.Func.Code, Instr{Op: op, Dst: dst, A: o[0], B: o[1], C: o[2]})
	b.Func.Pos = append(b.Func.Pos, b.Pos)
}

// Finish turns labels into positions and returns the Func. The Builder cannot be used after it.
func (b *Builder) Finish() *Func {
	for i := range b.Func.Code {
		in := &b.Func.Code[i]
		for n, o := range in.Operands() {
			if in.Op.Info().Operands[n] == Target {
				*o = b.labels[*o]
			}
		}
	}
	fn, s := b.Func, b.scratch
	s.tables, s.labels = Func{Code: fn.Code[:0], Pos: fn.Pos[:0], Consts: fn.Consts[:0]}, s.labels[:0]
	fn.Code, fn.Pos, fn.Consts, b.scratch = append([]Instr(nil), fn.Code...), append([]diag.Pos(nil), fn.Pos...), append([]value.Value(nil), fn.Consts...), nil
	if len(s.names) > maxNames {
		s.names = map[string]Operand{}
	}
	clear(s.names)
	scratches.Put(s)
	return fn
}

// Operands returns pointers to A, B and C.
func (in *Instr) Operands() [3]*Operand { return [3]*Operand{&in.A, &in.B, &in.C} }
