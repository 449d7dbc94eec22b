package jinja

import (
	"slices"
	"strings"
)

// body reads statements up to the name of one of the closing tags, or with none to the end.
func (p *parser) body(closers ...string) []Stmt {
	p.descend()
	defer p.ascend()
	var body []Stmt
	for {
		switch t := p.next(); t.kind {
		case tokenText:
			body = append(body, &Text{At{t.pos}, t.text})
		case tokenPrintStart:
			body = append(body, &Print{p.at(), p.tuple(p.expression)})
			p.expectKind(tokenPrintEnd)
		case tokenTagStart:
			if slices.ContainsFunc(closers, p.peek().is) {
				return body
			}
			body = append(body, p.statement(closers))
			p.expectKind(tokenTagEnd)
		default:
			if closers != nil {
				fail(t.pos, "Unexpected end of template.%s", lookingFor(closers))
			}
			return body
		}
	}
}

func lookingFor(closers []string) string {
	if closers == nil {
		return ""
	}
	return " Jinja was looking for the following tags: '" + strings.Join(closers, "' or '") + "'."
}

// section ends the current tag and reads a body, returning the name of the tag that closed it.
func (p *parser) section(closers ...string) (body []Stmt, closer token) {
	p.take(":")
	p.expectKind(tokenTagEnd)
	body = p.body(closers...)
	return body, p.next()
}

// function reads a section that runs apart from the loops around it.
func (p *parser) function(closer string) []Stmt {
	loops := p.loops
	p.loops = 0
	body, _ := p.section(closer)
	p.loops = loops
	return body
}

func (p *parser) statement(closers []string) Stmt {
	tag := p.next()
	if tag.kind != tokenName {
		fail(tag.pos, "tag name expected")
	}
	at := At{tag.pos}
	switch tag.text {
	case "if":
		return p.ifStatement(at)
	case "for":
		return p.forStatement(at)
	case "break", "continue":
		if p.loops == 0 {
			fail(tag.pos, "%s outside a loop", tag)
		}
		return &LoopControl{at, tag.text}
	case "do":
		return &Do{at, p.tuple(p.expression)}
	case "print":
		return &Print{at, p.expression()}
	case "set":
		return p.setStatement(at)
	case "filter":
		return p.capture(&Capture{At: at, Filter: p.filter(nil)}, "endfilter")
	case "with":
		return p.withStatement(at)
	case "autoescape": // the reference never escapes, so only the scope is left of it
		p.expression()
		body, _ := p.section("endautoescape")
		return &With{At: at, Body: body}
	case "macro":
		return &Macro{At: at, Name: p.newName(), Params: p.params(), Body: p.function("endmacro")}
	case "call":
		return p.callStatement(at)
	case "block":
		return p.blockStatement(at)
	case "extends":
		return &Extends{at, p.expression()}
	case "include":
		return p.includeStatement(at)
	case "import":
		s := &Import{At: at, File: p.expression()}
		p.expect("as")
		s.As, s.Isolated = p.newName(), p.isolated(true)
		return s
	case "from":
		return p.fromStatement(at)
	}
	fail(tag.pos, "Encountered unknown tag %s.%s", tag, lookingFor(closers))
	return nil
}

func (p *parser) ifStatement(at At) Stmt {
	first := &If{At: at}
	for s := first; ; {
		var closer token
		s.Test = p.tuple(p.or)
		s.Then, closer = p.section("elif", "else", "endif")
		if closer.is("else") {
			s.Else, _ = p.section("endif")
		}
		if !closer.is("elif") {
			return first
		}
		next := &If{At: At{closer.pos}}
		s.Else, s = []Stmt{next}, next
	}
}

func (p *parser) forStatement(at At) Stmt {
	s := &For{At: at, Target: p.target(p.primary, "in")}
	p.expect("in")
	if s.Over = p.tuple(p.or, "recursive"); p.take("if") {
		s.Test = p.expression()
	}
	s.Recursive = p.take("recursive")
	loops := p.loops
	p.loops++
	var closer token
	s.Body, closer = p.section("endfor", "else")
	if p.loops = loops; closer.is("else") && s.Recursive {
		s.Else = p.function("endfor")
	} else if closer.is("else") {
		s.Else, _ = p.section("endfor")
	}
	return s
}

func (p *parser) target(item func() Expr, enders ...string) Expr {
	target := p.tuple(item, enders...)
	Walk(func(n Node) bool {
		switch n := n.(type) {
		case *Name:
			return true
		case *Attr:
			if _, ok := n.X.(*Name); ok {
				return false
			}
		case *List:
			if n.Tuple {
				return true
			}
		}
		fail(n.Position(), "can't assign to this: it is not a name")
		return false
	}, target)
	return target
}

func (p *parser) newName() string {
	if p.peek().kind == tokenName {
		if name, ok := p.primary().(*Name); ok {
			return name.Name
		}
	}
	fail(p.peek().pos, "expected a name to assign to")
	return ""
}

func (p *parser) setStatement(at At) Stmt {
	target := p.target(func() Expr {
		x := p.primary()
		if p.take(".") {
			return &Attr{At{x.Position()}, x, p.name()}
		}
		return x
	})
	if p.take("=") {
		return &Set{at, target, p.tuple(p.expression)}
	}
	return p.capture(&Capture{At: at, Target: target}, "endset")
}

func (p *parser) capture(s *Capture, closer string) Stmt {
	for p.take("|") {
		s.Filter = p.filter(s.Filter)
	}
	s.Body, _ = p.section(closer)
	return s
}

func (p *parser) withStatement(at At) Stmt {
	s := &With{At: at}
	for p.peek().kind != tokenTagEnd {
		if s.Targets != nil {
			p.expect(",")
		}
		s.Targets = append(s.Targets, p.target(p.primary))
		p.expect("=")
		s.Values = append(s.Values, p.expression())
	}
	s.Body, _ = p.section("endwith")
	return s
}

func (p *parser) params() (params []Named) {
	p.expect("(")
	p.commaList(")", func() {
		pos, param := p.peek().pos, Named{Name: p.newName()}
		if p.take("=") {
			param.Value = p.expression()
		} else if len(params) > 0 && params[len(params)-1].Value != nil {
			fail(pos, "non-default argument follows default argument")
		}
		params = append(params, param)
	})
	return params
}

func (p *parser) callStatement(at At) Stmt {
	s := &Macro{At: at, Name: "caller"}
	if p.peek().is("(") {
		s.Params = p.params()
	}
	if s.Call, _ = p.expression().(*Call); s.Call == nil {
		fail(at.Pos, "expected call")
	}
	s.Body = p.function("endcall")
	return s
}

func (p *parser) blockStatement(at At) Stmt {
	s := &Block{At: at, Name: p.name(), Scoped: p.take("scoped"), Required: p.take("required")}
	if p.blocks[s.Name] {
		fail(at.Pos, "block '%s' defined twice", s.Name)
	} else if p.blocks == nil {
		p.blocks = map[string]bool{}
	}
	p.blocks[s.Name] = true
	s.Body = p.function("endblock")
	p.take(s.Name)
	for _, within := range s.Body {
		if text, ok := within.(*Text); s.Required && (!ok || strings.TrimSpace(text.Text) != "") {
			fail(within.Position(), "Required blocks can only contain comments or whitespace")
		}
	}
	return s
}

func (p *parser) includeStatement(at At) Stmt {
	s := &Include{At: at, File: p.expression()}
	if s.Optional = p.take("ignore"); s.Optional {
		p.expect("missing")
	}
	s.Isolated = p.isolated(false)
	return s
}

// isolated reads `with context` or `without context`, if one follows.
func (p *parser) isolated(byDefault bool) bool {
	if !p.second().is("context") || !p.peek().is("with") && !p.peek().is("without") {
		return byDefault
	}
	word := p.next()
	p.next()
	return word.is("without")
}

func (p *parser) fromStatement(at At) Stmt {
	s := &Import{At: at, File: p.expression()}
	p.expect("import")
	for more := true; more && !p.second().is("context"); more = p.take(",") {
		pos, name := p.peek().pos, p.newName()
		if strings.HasPrefix(name, "_") {
			fail(pos, "names starting with an underline can not be imported")
		}
		imported := Imported{name, name}
		if p.take("as") {
			imported.As = p.newName()
		}
		s.Names = append(s.Names, imported)
	}
	s.Isolated = p.isolated(true)
	return s
}
