package optimize

import (
	"playc/ir"
	"playc/optimize/internal/typing"
)

// types gives each instruction its result's type and its effects. They are sound: they come
// from literals, operators, the signatures of builtins and the specs of modules. A variable
// can be overridden from outside, so what is loaded is any.
func (s *session) types(fn *ir.Func) {
	fn.Types, fn.Effects = make([]ir.Type, len(fn.Code)), make([]ir.Effects, len(fn.Code))
	registers, definitions := make([]ir.Type, fn.Regs), make([]int, fn.Regs)
	// A register that is set in several places is taken to hold anything.
	typeOf := func(o ir.Operand) ir.Type {
		switch {
		case o.IsConst():
			return ir.TypeOf(fn.Const(o))
		case definitions[o] == 1:
			return registers[o]
		}
		return ir.Any
	}
	for span := range fn.Spans() {
		code := fn.Code[span.Start:span.End]
		for i := range code {
			if code[i].Op.Info().Result {
				definitions[code[i].Dst]++
			}
		}
		for pc := span.Start; pc < span.End; pc++ {
			in := &fn.Code[pc]
			fn.Types[pc], fn.Effects[pc] = typing.Result(fn, pc, typeOf, s.Library), typing.Effects(fn, pc, s.Library)
			if in.Op == ir.OpCall && span.Task != nil {
				known := s.natives.Find(span.Task.Resolved)
				fn.Types[pc].Record, fn.Effects[pc] = known.Result(), known.Effects
			}
			if in.Op.Info().Result {
				registers[in.Dst] = fn.Types[pc]
			}
		}
		for i := range code {
			if code[i].Op.Info().Result {
				definitions[code[i].Dst], registers[code[i].Dst] = 0, ir.Any
			}
		}
	}
	for _, inner := range fn.Funcs {
		s.types(inner)
	}
}
