package jinja

import (
	"slices"

	"playc/ir/value"
)

func (p *parser) expression() Expr {
	p.descend()
	defer p.ascend()
	x := p.or()
	for n, at := 0, p.at(); p.take("if"); n, at = p.chained(n), p.at() {
		choice := &Choice{At: at, Then: x, Test: p.or()}
		if p.take("else") {
			choice.Else = p.expression()
		}
		x = choice
	}
	return x
}

// binary reads operands joined by any of the operators, which group to the left.
func (p *parser) binary(operand func() Expr, operators ...string) Expr {
	x := operand()
	for n := 0; slices.ContainsFunc(operators, p.peek().is); n = p.chained(n) {
		op := p.next()
		x = &Binary{At{op.pos}, op.text, x, operand()}
	}
	return x
}

func (p *parser) or() Expr      { return p.binary(p.and, "or") }
func (p *parser) and() Expr     { return p.binary(p.not, "and") }
func (p *parser) sum() Expr     { return p.binary(p.tilde, "+", "-") }
func (p *parser) product() Expr { return p.binary(p.power, "*", "/", "//", "%") }
func (p *parser) power() Expr   { return p.binary(p.filtered, "**") }

func (p *parser) not() Expr {
	at := p.at()
	if !p.take("not") {
		return p.comparison()
	}
	p.descend()
	defer p.ascend()
	return &Unary{at, "not", p.not()}
}

func (p *parser) comparison() Expr {
	x := p.sum()
	at, op := p.at(), p.comparator()
	if op == "" {
		return x
	}
	chain := &Compare{At: at, Operands: []Expr{x}}
	for ; op != ""; op = p.comparator() {
		chain.Ops, chain.Operands = append(chain.Ops, op), append(chain.Operands, p.sum())
	}
	return chain
}

func (p *parser) comparator() string {
	if p.peek().is("not") && p.second().is("in") {
		return p.next().text + " " + p.next().text
	}
	if slices.ContainsFunc([]string{"==", "!=", "<", "<=", ">", ">=", "in"}, p.peek().is) {
		return p.next().text
	}
	return ""
}

func (p *parser) tilde() Expr {
	x := p.product()
	if !p.peek().is("~") {
		return x
	}
	joined := &Tilde{p.at(), []Expr{x}}
	for p.take("~") {
		joined.Items = append(joined.Items, p.product())
	}
	return joined
}

// filtered reads an operand with its filters and tests, which bind less tightly than a sign.
func (p *parser) filtered() Expr {
	for n, x := 0, p.signed(); ; n = p.chained(n) {
		switch {
		case p.take("|"):
			x = p.filter(x)
		case p.take("is"):
			x = p.test(x)
		case p.peek().is("("):
			x = &Call{At{x.Position()}, x, p.args()}
		default:
			return x
		}
	}
}

func (p *parser) signed() Expr {
	if !p.peek().is("-") && !p.peek().is("+") {
		return p.postfix(p.primary())
	}
	p.descend()
	defer p.ascend()
	sign := p.next()
	return &Unary{At{sign.pos}, sign.text, p.signed()}
}

func (p *parser) primary() Expr {
	t := p.next()
	at := At{t.pos}
	switch {
	case t.kind == tokenNumber:
		return &Const{at, numberValue(t.text)}
	case t.kind == tokenString:
		for p.peek().kind == tokenString {
			t.text += p.next().text
		}
		return &Const{at, value.String(t.text)}
	case t.is("true"), t.is("True"):
		return &Const{at, value.True}
	case t.is("false"), t.is("False"):
		return &Const{at, value.False}
	case t.is("none"), t.is("None"):
		return &Const{at, value.None}
	case t.kind == tokenName:
		return &Name{at, t.text}
	case t.is("(") && p.take(")"):
		return &List{At: at, Tuple: true}
	case t.is("("):
		x := p.tuple(p.expression)
		p.expect(")")
		return x
	case t.is("["):
		list := &List{At: at}
		p.commaList("]", func() { list.Items = append(list.Items, p.expression()) })
		return list
	case t.is("{"):
		dict := &Dict{At: at}
		p.commaList("}", func() {
			key := p.expression()
			p.expect(":")
			dict.Items = append(dict.Items, key, p.expression())
		})
		return dict
	}
	fail(t.pos, "unexpected %s", t)
	return nil
}

// tuple reads one item, or several with commas between them and no brackets.
func (p *parser) tuple(item func() Expr, enders ...string) Expr {
	ends := func() bool {
		t := p.peek()
		return t.kind == tokenPrintEnd || t.kind == tokenTagEnd || t.is(")") || slices.ContainsFunc(enders, t.is)
	}
	if ends() {
		fail(p.peek().pos, "Expected an expression, got %s", p.peek())
	}
	x := item()
	if !p.peek().is(",") {
		return x
	}
	tuple := &List{At{x.Position()}, []Expr{x}, true}
	for p.take(",") && !ends() {
		tuple.Items = append(tuple.Items, item())
	}
	return tuple
}

func (p *parser) postfix(x Expr) Expr {
	for n := 0; ; n = p.chained(n) {
		switch {
		case p.take("."):
			x = p.member(x)
		case p.take("["):
			x = p.subscript(x)
		case p.peek().is("("):
			x = &Call{At{x.Position()}, x, p.args()}
		default:
			return x
		}
	}
}

func (p *parser) member(x Expr) Expr {
	t := p.next()
	if t.kind == tokenName {
		return &Attr{At{t.pos}, x, t.text}
	}
	if t.kind != tokenNumber {
		fail(t.pos, "expected name or number")
	}
	return &Item{At{t.pos}, x, &Const{At{t.pos}, numberValue(t.text)}}
}

func (p *parser) subscript(x Expr) Expr {
	at := p.at()
	if p.take("]") {
		return &Item{at, x, &List{At: at, Tuple: true}}
	}
	bound := func() Expr {
		if p.peek().is(":") || p.peek().is("]") {
			return nil
		}
		return p.expression()
	}
	key := bound()
	if p.take(":") {
		slice := &Slice{at, x, [3]Expr{key, bound()}}
		if p.take(":") {
			slice.Bounds[2] = bound()
		}
		p.expect("]")
		return slice
	}
	if p.peek().is(",") {
		keys := &List{at, []Expr{key}, true}
		for p.take(",") {
			keys.Items = append(keys.Items, p.expression())
		}
		key = keys
	}
	p.expect("]")
	return &Item{at, x, key}
}

func (p *parser) args() (args Args) {
	has := func(name string) bool {
		return slices.ContainsFunc(args.Named, func(n Named) bool { return n.Name == name })
	}
	p.expect("(")
	p.commaList(")", func() {
		t := p.peek()
		switch {
		case t.is("*") || t.is("**"):
			p.next()
		case t.kind == tokenName && p.second().is("="):
			p.next()
			p.next()
		case args.Named != nil:
			fail(t.pos, "invalid syntax for function call expression: a positional argument follows a named one")
		default:
			args.Positional = append(args.Positional, p.expression())
			return
		}
		if has(t.text) || has("**") {
			fail(t.pos, "invalid syntax for function call expression: %s is repeated, or follows **", t)
		}
		args.Named = append(args.Named, Named{t.text, p.expression()})
	})
	return args
}

// filter reads the dotted name of a filter or a test, and any arguments in brackets.
func (p *parser) filter(x Expr) *Filter {
	f := &Filter{At: p.at(), X: x}
	for f.Name = p.name(); p.take("."); {
		f.Name += "." + p.name()
	}
	if p.peek().is("(") {
		f.Args = p.args()
	}
	return f
}

func (p *parser) test(x Expr) Expr {
	at, negated := p.at(), p.take("not")
	before := p.tokens
	f := p.filter(x)
	f.Test = true
	bracketed := before[len(before)-len(p.tokens)-1].is(")")
	switch t := p.peek(); {
	case bracketed || t.is("else") || t.is("or") || t.is("and"):
	case t.is("is"):
		fail(t.pos, "You cannot chain multiple tests with is")
	case t.kind == tokenName || t.kind == tokenString || t.kind == tokenNumber || t.is("[") || t.is("{"):
		f.Positional = []Expr{p.postfix(p.primary())}
	}
	if negated {
		return &Unary{at, "not", f}
	}
	return f
}
