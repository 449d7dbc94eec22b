package jinja

import (
	"playc/ir"
	"playc/ir/value"
	syntax "playc/parse/jinja"
)

// parent holds the registers that say whether a template has extended another yet, and which.
type parent struct{ chosen, file ir.Operand }

func (l *lowerer) source(at syntax.Node, file, mode ir.Operand, isolated bool) ir.Operand {
	return l.emit(at, ir.OpSource, file, l.b.Name(l.header), mode|flag(isolated)*ir.SourceIsolated)
}

func (l *lowerer) importNames(s *syntax.Import) {
	module := l.source(s, l.expr(s.File), ir.SourceImport, s.Isolated)
	if s.As != "" {
		l.bind(s.As, module)
	}
	for _, name := range s.Names {
		l.bind(name.As, l.b.Emit(ir.OpAttr, module, l.b.Name(name.Name)))
	}
}

func (l *lowerer) defineBlock(s *syntax.Block) {
	l.b.Pos = s.Pos
	body := l.function(s.Name, func(l *lowerer) ir.Operand { return l.output(s.Body, false) })
	l.b.Emit(ir.OpDefBlock, l.b.Name(s.Name), body, flag(s.Required))
}

// child lowers a template that may extend another. Its own output ends at the extends tag,
// and the parent runs once the rest of the child has set its names.
func (l *lowerer) child(body []syntax.Stmt) ir.Operand {
	l.parent = &parent{l.b.Emit(ir.OpMove, l.b.Const(value.False)), l.b.Emit(ir.OpMove, l.b.Const(value.None))}
	l.out = l.b.Emit(ir.OpBuffer, 1)
	start := syntax.At{Pos: l.b.Pos}
	l.statements(body)
	done := l.b.Label()
	l.b.Emit(ir.OpJumpUnless, l.parent.chosen, done)
	l.print(start, l.source(start, l.parent.file, ir.SourceExtends, false))
	l.b.Mark(done)
	return l.b.Emit(ir.OpCollect, l.out)
}

func (l *lowerer) extend(s *syntax.Extends) {
	if l.parent == nil || l.depth > 0 {
		l.b.Emit(ir.OpRaise, l.b.Name("Syntax error in template: cannot use extend from a non top-level scope"))
		return
	}
	first := l.b.Label()
	l.b.Emit(ir.OpJumpUnless, l.parent.chosen, first)
	l.b.Emit(ir.OpRaise, l.b.Name("extended multiple times"))
	l.b.Mark(first)
	l.b.EmitTo(l.parent.file, ir.OpMove, l.expr(s.File))
	l.b.EmitTo(l.parent.chosen, ir.OpMove, l.b.Const(value.True))
}

func (l *lowerer) unlessExtended(output func()) {
	if l.parent == nil {
		output()
		return
	}
	skip := l.b.Label()
	l.b.Emit(ir.OpJumpIf, l.parent.chosen, skip)
	output()
	l.b.Mark(skip)
}
