package optimize

import (
	"iter"

	"playc/ir"
	"playc/optimize/internal/typing"
	"playc/vm"
)

// Use is one instruction, as something that may call for a module or a plugin.
type Use struct {
	Fn   *ir.Func
	PC   int
	Task *ir.Task // nil in a macro
}

// Uses yields the instructions of fn, and then those of the functions within it.
func Uses(fn *ir.Func) iter.Seq[Use] {
	return func(yield func(Use) bool) {
		for span := range fn.Spans() {
			for pc := span.Start; pc < span.End; pc++ {
				if !yield(Use{fn, pc, span.Task}) {
					return
				}
			}
		}
		for _, inner := range fn.Funcs {
			for use := range Uses(inner) {
				if !yield(use) {
					return
				}
			}
		}
	}
}

// Plugins yields the filters, tests and lookups that the instruction names and that library lacks.
func (u Use) Plugins(library vm.Library) iter.Seq2[vm.BuiltinKind, string] {
	return func(yield func(vm.BuiltinKind, string) bool) {
		for kind, name := range typing.Builtins(u.Fn, u.PC) {
			if library.Find(kind, name) == nil && !yield(kind, name) {
				return
			}
		}
	}
}
