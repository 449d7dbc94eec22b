package optimize

import (
	"playc/ir"
	"playc/optimize/internal/typing"
)

// types gives each instruction its result's type and its effects. They are sound: they come
// from literals, operators, the signatures of builtins and the specs of modules. A variable
// can be overridden from outside, so what is loaded is any.
func (s *session) types(fn *ir.Func) {
	fn.Types, fn.Effects = typing.Types(fn, s.Library), make([]ir.Effects, len(fn.Code))
	for span := range fn.Spans() {
		for pc := span.Start; pc < span.End; pc++ {
			if fn.Effects[pc] = typing.Effects(fn, pc, s.Library); fn.Code[pc].Op == ir.OpCall && span.Task != nil {
				known := s.natives.Find(span.Task.Resolved)
				fn.Types[pc].Record, fn.Effects[pc] = known.Result(), known.Effects
			}
		}
	}
	for _, inner := range fn.Funcs {
		s.types(inner)
	}
}
