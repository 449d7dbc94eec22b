package jinja

import (
	"slices"
	"sync"

	"playc/builtins"
	"playc/ir"
	syntax "playc/parse/jinja"
	"playc/vm"
)

var native = sync.OnceValue(builtins.Library)

// requireForeign has a template fail at its start for a filter or test that does not exist, as Jinja's compiler does.
// That excuses one under an if, but not within a loop, macro or other scope that the if holds.
func (l *lowerer) requireForeign(excused bool, nodes ...syntax.Node) {
	syntax.Walk(func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.Filter:
			kind := vm.Filter
			if n.Test {
				kind = vm.Test
			}
			if !excused && native().Find(kind, n.Name) == nil {
				l.emit(n, ir.OpKnown, l.b.Name(n.Name), flag(n.Test))
			}
		case *syntax.If, *syntax.Choice:
			if !excused {
				l.requireForeign(true, n)
				return false
			}
		case *syntax.For:
			l.requireForeign(excused, n.Over)
			l.requireForeign(false, slices.Concat([]syntax.Node{n.Test}, n.Body, n.Else)...)
			return false
		case *syntax.With, *syntax.Capture, *syntax.Macro, *syntax.Block:
			if excused {
				l.requireForeign(false, n)
				return false
			}
		}
		return true
	}, nodes...)
}
