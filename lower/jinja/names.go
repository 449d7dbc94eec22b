package jinja

import (
	"slices"

	"playc/ir"
	"playc/ir/value"
	syntax "playc/parse/jinja"
)

// lowerer lowers into one Func.
type lowerer struct {
	*unit
	b *ir.Builder

	bindings []binding // the innermost last; unused if the unit is scoped
	depth    int       // of open scopes
	loops    []loopExits
	out      ir.Operand // the buffer that output goes to
	parent   *parent    // set while output is the root's own, in a template that extends
}

type binding struct {
	name    string
	operand ir.Operand
}

func (l *lowerer) emit(at syntax.Node, op ir.Op, args ...ir.Operand) ir.Operand {
	l.b.Pos = at.Position()
	return l.b.Emit(op, args...)
}

// function lowers a nested Func, which returns what body gives.
func (l *lowerer) function(name string, body func(*lowerer) ir.Operand) ir.Operand {
	b := ir.NewBuilder(name)
	b.Pos, b.Dialect = l.b.Pos, l.b.Dialect
	b.Emit(ir.OpReturn, body(&lowerer{unit: l.unit, b: b}))
	l.b.Func.Funcs = append(l.b.Func.Funcs, b.Finish())
	return ir.Operand(len(l.b.Func.Funcs) - 1)
}

// scope runs body in a scope of its own.
func (l *lowerer) scope(body func()) {
	outer := len(l.bindings)
	if l.depth++; l.scoped {
		l.b.Emit(ir.OpEnter)
	}
	body()
	l.leaveTo(l.depth - 1)
	l.bindings, l.depth = l.bindings[:outer], l.depth-1
}

func (l *lowerer) leaveTo(depth int) {
	for i := l.depth; l.scoped && i > depth; i-- {
		l.b.Emit(ir.OpLeave)
	}
}

func (l *lowerer) bind(name string, operand ir.Operand) {
	if l.scoped {
		l.b.Emit(ir.OpStore, l.b.Name(name), operand)
	} else {
		l.bindings = append(l.bindings, binding{name, operand})
	}
}

func (l *lowerer) register(name string) (ir.Operand, bool) {
	for _, b := range slices.Backward(l.bindings) {
		if b.name == name {
			return b.operand, true
		}
	}
	return 0, false
}

// isOwnName reports whether the name may be one that the template has set.
func (l *lowerer) isOwnName(name string) bool {
	_, bound := l.register(name)
	return bound || l.scoped && l.assigned[name]
}

func (l *lowerer) name(n *syntax.Name) ir.Operand {
	if operand, ok := l.register(n.Name); ok {
		return operand
	}
	op := ir.OpLoad
	if l.open || l.isOwnName(n.Name) {
		op = ir.OpLocal
	}
	operand := l.emit(n, op, l.b.Name(n.Name))
	if l.mutates {
		operand = l.b.Emit(ir.OpOwn, operand, l.b.Name(n.Name), 0)
	}
	return operand
}

func (l *lowerer) assignTo(target syntax.Expr, operand ir.Operand) {
	switch t := target.(type) {
	case *syntax.Name:
		l.b.Pos = t.Pos
		l.bind(t.Name, operand)
	case *syntax.Attr:
		l.emit(t, ir.OpSetAttr, l.expr(t.X), l.b.Name(t.Name), operand)
	case *syntax.List:
		items := l.emit(t, ir.OpUnpack, operand, ir.Operand(len(t.Items)))
		for i, item := range t.Items {
			l.assignTo(item, l.emit(item, ir.OpItem, items, l.b.Const(value.Int(i))))
		}
	}
}
