package jinja

import (
	"fmt"
	"slices"

	"playc/ir"
	"playc/ir/value"
	syntax "playc/parse/jinja"
)

func (l *lowerer) expr(x syntax.Expr) ir.Operand {
	switch x := x.(type) {
	case nil: // a bound of a slice
		return l.b.Const(value.None)
	case *syntax.Const:
		return l.constant(x)
	case *syntax.Name:
		return l.name(x)
	case *syntax.List:
		if literal := l.literalList(x); literal != nil {
			return l.b.Const(literal)
		} else if x.Tuple {
			return l.emit(x, ir.OpTuple, l.list(x.Items))
		}
		return l.emit(x, ir.OpList, l.list(x.Items))
	case *syntax.Dict:
		return l.emit(x, ir.OpDict, l.list(x.Items))
	case *syntax.Attr:
		return l.emit(x, ir.OpAttr, l.expr(x.X), l.b.Name(x.Name))
	case *syntax.Item:
		return l.emit(x, ir.OpItem, l.expr(x.X), l.expr(x.Key))
	case *syntax.Slice:
		return l.emit(x, ir.OpSlice, l.expr(x.X), l.list(x.Bounds[:]))
	case *syntax.Unary:
		op := [...]ir.Op{ir.OpNot, ir.OpNeg, ir.OpPlus}[slices.Index([]string{"not", "-", "+"}, x.Op)]
		return l.emit(x, op, l.expr(x.X))
	case *syntax.Binary:
		if x.Op == "and" || x.Op == "or" {
			return l.logical(x)
		}
		return l.emit(x, binaryOp(x.Op), l.expr(x.X), l.expr(x.Y))
	case *syntax.Tilde:
		return l.emit(x, ir.OpTilde, l.list(x.Items))
	case *syntax.Compare:
		return l.compare(x)
	case *syntax.Choice:
		return l.choice(x)
	case *syntax.Call:
		return l.call(x)
	case *syntax.Filter:
		return l.filter(x, l.expr(x.X))
	}
	panic(fmt.Sprintf("lower/jinja: %T is not an expression", x))
}

// literalList returns a list of scalars as a constant, so that `x in ['a', 'b']` builds nothing. It gives nil for any other.
func (l *lowerer) literalList(x *syntax.List) value.Value {
	var items []value.Value
	for _, item := range x.Items {
		c, ok := item.(*syntax.Const)
		if !ok || l.embeds && value.HasMarkers(value.Text(c.Value)) {
			return nil
		}
		items = append(items, c.Value)
	}
	if x.Tuple {
		return value.NewTuple(items...)
	}
	return value.NewList(items...)
}

func binaryOp(spelling string) ir.Op {
	spellings := []string{"+", "-", "*", "/", "//", "%", "**", "==", "!=", "<", "<=", ">", ">="}
	ops := []ir.Op{
		ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpDiv, ir.OpFloorDiv, ir.OpMod, ir.OpPow,
		ir.OpEq, ir.OpNe, ir.OpLt, ir.OpLe, ir.OpGt, ir.OpGe,
	}
	return ops[slices.Index(spellings, spelling)]
}

func (l *lowerer) constant(x *syntax.Const) ir.Operand {
	s, ok := x.Value.(value.Str)
	if !ok {
		return l.b.Const(x.Value)
	}
	if !l.embeds || !value.HasMarkers(s.Text) {
		return l.written(s.Text)
	}
	s = value.Authored(s.Text, x.Pos)
	s.Origin.Layout, s.Origin.Secret = value.Quoted, l.origin != nil && l.origin.Secret
	return l.emit(x, ir.OpEmbedded, l.b.Const(s))
}

func (l *lowerer) exprs(xs []syntax.Expr, operands ...ir.Operand) []ir.Operand {
	for _, x := range xs {
		operands = append(operands, l.expr(x))
	}
	return operands
}

func (l *lowerer) list(xs []syntax.Expr) ir.Operand { return l.b.List(l.exprs(xs)...) }

func (l *lowerer) logical(x *syntax.Binary) ir.Operand {
	jump := ir.OpJumpIf
	if x.Op == "and" {
		jump = ir.OpJumpUnless
	}
	left, done := l.expr(x.X), l.b.Label()
	result := l.emit(x, ir.OpMove, left)
	l.b.Emit(jump, left, done)
	l.b.EmitTo(result, ir.OpMove, l.expr(x.Y))
	l.b.Mark(done)
	return result
}

func (l *lowerer) compare(x *syntax.Compare) ir.Operand {
	left := l.expr(x.Operands[0])
	link := func(i int) ir.Operand {
		a, b := left, l.expr(x.Operands[i+1])
		left = b
		switch x.Ops[i] {
		case "in":
			return l.emit(x, ir.OpIn, a, b)
		case "not in":
			return l.emit(x, ir.OpNot, l.emit(x, ir.OpIn, a, b))
		}
		return l.emit(x, binaryOp(x.Ops[i]), a, b)
	}
	if len(x.Ops) == 1 {
		return link(0)
	}
	result, done := l.b.Reg(), l.b.Label()
	for i := range x.Ops {
		holds := link(i)
		if l.b.EmitTo(result, ir.OpMove, holds); i < len(x.Ops)-1 {
			l.b.Emit(ir.OpJumpUnless, holds, done)
		}
	}
	l.b.Mark(done)
	return result
}

func (l *lowerer) choice(x *syntax.Choice) ir.Operand {
	otherwise, done := l.b.Label(), l.b.Label()
	l.emit(x, ir.OpJumpUnless, l.expr(x.Test), otherwise)
	result := l.b.Emit(ir.OpMove, l.expr(x.Then))
	l.b.Emit(ir.OpJump, done)
	if l.b.Mark(otherwise); x.Else == nil {
		l.b.EmitTo(result, ir.OpMove, l.emit(x, ir.OpBlank))
	} else {
		l.b.EmitTo(result, ir.OpMove, l.expr(x.Else))
	}
	l.b.Mark(done)
	return result
}

func (l *lowerer) named(named []syntax.Named, more ...ir.Operand) ir.Operand {
	var pairs []ir.Operand
	for _, n := range named {
		pairs = append(pairs, l.b.Name(n.Name), l.expr(n.Value))
	}
	return l.b.List(append(pairs, more...)...)
}

func (l *lowerer) filter(x *syntax.Filter, input ir.Operand) ir.Operand {
	op := ir.OpFilter
	if x.Test {
		op = ir.OpTest
	}
	return l.emit(x, op, l.b.Name(x.Name), l.b.List(l.exprs(x.Positional, input)...), l.named(x.Named))
}

// call lowers a call, with more named arguments than the template wrote.
func (l *lowerer) call(x *syntax.Call, more ...ir.Operand) ir.Operand {
	switch fn := x.Fn.(type) {
	case *syntax.Attr:
		return l.emit(fn, ir.OpMethod, l.b.Name(fn.Name), l.b.List(l.exprs(x.Positional, l.expr(fn.X))...), l.named(x.Named, more...))
	case *syntax.Name:
		if l.isOwnName(fn.Name) {
			break
		}
		if (fn.Name == "lookup" || fn.Name == "query" || fn.Name == "q") && len(x.Positional) > 0 {
			return l.lookup(fn, x.Args, more)
		}
		return l.emit(fn, ir.OpFunction, l.b.Name(fn.Name), l.list(x.Positional), l.named(x.Named, more...))
	}
	return l.emit(x, ir.OpInvoke, l.expr(x.Fn), l.list(x.Positional), l.named(x.Named, more...))
}

func (l *lowerer) lookup(fn *syntax.Name, args syntax.Args, more []ir.Operand) ir.Operand {
	operands := []ir.Operand{l.expr(args.Positional[0])}
	for _, term := range args.Positional[1:] {
		operands = append(operands, l.term(term))
	}
	if _, isLiteral := args.Positional[0].(*syntax.Const); !isLiteral || !l.isText(operands[0]) {
		return l.emit(fn, ir.OpFunction, l.b.Name(fn.Name), l.b.List(operands...), l.named(args.Named, more...))
	}
	if fn.Name != "lookup" {
		args.Named = slices.DeleteFunc(slices.Clone(args.Named), func(n syntax.Named) bool { return n.Name == "wantlist" })
		more = append(more, l.b.Name("wantlist"), l.b.Const(value.True))
	}
	return l.emit(fn, ir.OpLookup, operands[0], l.b.List(operands[1:]...), l.named(args.Named, more...))
}

func (l *lowerer) isText(operand ir.Operand) bool {
	if !operand.IsConst() {
		return false
	}
	_, ok := l.b.Func.Const(operand).(value.Str)
	return ok
}

// term lowers a lookup's term, in which the reference renders literal strings, also within literal containers.
func (l *lowerer) term(x syntax.Expr) ir.Operand {
	terms := func(xs []syntax.Expr) ir.Operand {
		var operands []ir.Operand
		for _, x := range xs {
			operands = append(operands, l.term(x))
		}
		return l.b.List(operands...)
	}
	switch x := x.(type) {
	case *syntax.Const:
		defer func(embeds bool) { l.embeds = embeds }(l.embeds)
		l.embeds = l.origin == nil || !l.origin.Spliced
	case *syntax.Dict:
		return l.emit(x, ir.OpDict, terms(x.Items))
	case *syntax.List:
		if !x.Tuple {
			return l.emit(x, ir.OpList, terms(x.Items))
		}
	}
	return l.expr(x)
}
