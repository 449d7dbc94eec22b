package jinja

import (
	"fmt"
	"slices"

	"playc/ir"
	syntax "playc/parse/jinja"
)

// root lowers a whole template and returns its value.
func (l *lowerer) root(body []syntax.Stmt) ir.Operand {
	for _, stmt := range l.extended {
		extension, tag := "do", "do"
		if control, ok := stmt.(*syntax.LoopControl); ok {
			extension, tag = "loopcontrols", control.Tag
		}
		l.emit(stmt, ir.OpExtension, l.b.Name("jinja2.ext."+extension), l.b.Name(tag))
	}
	l.requireForeign(false, body...)
	for _, block := range l.blocks {
		l.defineBlock(block)
	}
	if l.extends {
		return l.reread(l.child(body), "")
	}
	for _, name := range l.readBeforeSet(body) {
		l.bind(name, l.b.Emit(ir.OpFunction, l.b.Name("undef"), l.b.List(l.b.Name("'"+name+"' is undefined")), l.b.List()))
	}
	if l.reading == asCode {
		return l.splice(body)
	}
	return l.reread(l.output(body, true), l.lone)
}

// output lowers statements and returns what they print. If strict, nothing can rescue an undefined piece.
func (l *lowerer) output(body []syntax.Stmt, strict bool) ir.Operand {
	if !slices.ContainsFunc(body, needsBuffer) {
		return l.concat(body)
	}
	out, parent := l.out, l.parent
	l.out, l.parent = l.b.Emit(ir.OpBuffer, flag(strict)), nil
	l.statements(body)
	result := l.b.Emit(ir.OpCollect, l.out)
	l.out, l.parent = out, parent
	return result
}

func flag(set bool) ir.Operand {
	if set {
		return 1
	}
	return 0
}

func needsBuffer(stmt syntax.Stmt) bool {
	switch stmt.(type) {
	case *syntax.Text, *syntax.Print, *syntax.Set, *syntax.Do:
		return false
	}
	return true
}

func (l *lowerer) concat(body []syntax.Stmt) ir.Operand {
	start := l.b.Pos
	var pieces []ir.Operand
	for _, stmt := range body {
		switch s := stmt.(type) {
		case *syntax.Text:
			pieces = append(pieces, l.b.Name(s.Text))
		case *syntax.Print:
			pieces = append(pieces, l.snapshot(l.expr(s.X)))
		default:
			l.statement(s)
		}
	}
	if l.b.Pos = start; len(pieces) == 1 {
		return pieces[0]
	}
	return l.b.Emit(ir.OpConcat, l.b.List(pieces...))
}

// snapshot keeps later changes to a literal container out of what was printed of it.
func (l *lowerer) snapshot(operand ir.Operand) ir.Operand {
	if !l.mutates {
		return operand
	}
	return l.b.Emit(ir.OpOwn, operand, l.b.Name(""), 0)
}

func (l *lowerer) statements(body []syntax.Stmt) {
	for _, stmt := range body {
		l.statement(stmt)
	}
}

func (l *lowerer) statement(stmt syntax.Stmt) {
	l.b.Pos = stmt.Position()
	switch s := stmt.(type) {
	case *syntax.Text:
		l.unlessExtended(func() { l.print(s, l.written(s.Text)) })
	case *syntax.Print:
		l.unlessExtended(func() { l.print(s, l.snapshot(l.expr(s.X))) })
	case *syntax.Do:
		l.expr(s.X)
	case *syntax.Set:
		l.assignTo(s.Target, l.assignable(s.X))
	case *syntax.Capture:
		l.capture(s)
	case *syntax.With:
		l.with(s)
	case *syntax.If:
		l.branch(s)
	case *syntax.For:
		l.forLoop(s)
	case *syntax.LoopControl:
		l.loopControl(s)
	case *syntax.Macro:
		l.macro(s)
	case *syntax.Block:
		l.unlessExtended(func() { l.print(s, l.b.Emit(ir.OpBlock, l.b.Name(s.Name), flag(s.Scoped))) })
	case *syntax.Extends:
		l.extend(s)
	case *syntax.Include:
		l.print(s, l.source(s, l.expr(s.File), ir.SourceInclude|flag(s.Optional)*ir.SourceOptional, s.Isolated))
	case *syntax.Import:
		l.importNames(s)
	default:
		panic(fmt.Sprintf("lower/jinja: %T is not a statement", s))
	}
}

func (l *lowerer) print(at syntax.Node, operand ir.Operand) { l.emit(at, ir.OpEmit, l.out, operand) }

// assignable lowers what set assigns, marking a literal container as one.
func (l *lowerer) assignable(x syntax.Expr) ir.Operand {
	operand := l.expr(x)
	switch x.(type) {
	case *syntax.List, *syntax.Dict:
		if l.mutates {
			return l.b.Emit(ir.OpOwn, operand, l.b.Name(""), 1)
		}
	}
	return operand
}

func (l *lowerer) capture(s *syntax.Capture) {
	var result ir.Operand
	var filtered func(x syntax.Expr) ir.Operand
	filtered = func(x syntax.Expr) ir.Operand {
		if f, ok := x.(*syntax.Filter); ok {
			return l.filter(f, filtered(f.X))
		}
		return l.reread(l.output(s.Body, false), "")
	}
	if l.scope(func() { result = filtered(s.Filter) }); s.Target == nil {
		l.print(s, result)
	} else {
		l.assignTo(s.Target, result)
	}
}

func (l *lowerer) with(s *syntax.With) {
	values := make([]ir.Operand, len(s.Values))
	for i, x := range s.Values {
		values[i] = l.assignable(x)
	}
	l.scope(func() {
		for i, target := range s.Targets {
			l.assignTo(target, values[i])
		}
		l.statements(s.Body)
	})
}

func (l *lowerer) branch(s *syntax.If) {
	otherwise := l.b.Label()
	l.emit(s, ir.OpJumpUnless, l.expr(s.Test), otherwise)
	if l.statements(s.Then); s.Else == nil {
		l.b.Mark(otherwise)
		return
	}
	done := l.b.Label()
	l.b.Emit(ir.OpJump, done)
	l.b.Mark(otherwise)
	l.statements(s.Else)
	l.b.Mark(done)
}

// loopExits says where break and continue go, and which scopes they leave.
type loopExits struct {
	next, done ir.Operand
	depth      int
}

// recursionParam is the parameter of a recursive loop's Func. No template can spell it.
const recursionParam = "(items)"

func (l *lowerer) forLoop(s *syntax.For) {
	over := l.expr(s.Over)
	if !s.Recursive {
		l.loop(s, over)
		return
	}
	body := l.function("loop", func(l *lowerer) ir.Operand {
		l.out = l.b.Emit(ir.OpBuffer, 0)
		l.loop(s, l.b.Emit(ir.OpLocal, l.b.Name(recursionParam)))
		return l.b.Emit(ir.OpCollect, l.out)
	})
	loop := l.emit(s, ir.OpMacro, body, l.b.List(l.b.Name(recursionParam)), ir.MacroLoop)
	l.print(s, l.b.Emit(ir.OpInvoke, loop, l.b.List(over), l.b.List()))
}

func (l *lowerer) loop(s *syntax.For, over ir.Operand) {
	test := s.Test
	loop := l.emit(s.Over, ir.OpIter, over, flag(test != nil))
	// A test may read what the body changes, so items are sifted beforehand only if the body needs their number.
	if test != nil && looksAhead(s.Body) {
		l.iterate(loop, s.Target, test, func() {})
		loop, test = l.b.Emit(ir.OpIter, loop, 0), nil
	}
	// In Jinja, only a pass that reaches its end keeps else from running.
	var ended ir.Operand
	noteEnd, mayLeave := func() {}, s.Else != nil && slices.ContainsFunc(l.extended, isLoopControl)
	if mayLeave {
		ended = l.b.Emit(ir.OpBuffer, 0)
		noteEnd = func() { l.b.Emit(ir.OpEmit, ended, l.b.Name("ended")) }
	}
	l.iterate(loop, s.Target, test, func() {
		// As in Jinja, an included file sees the loop only if the body itself could.
		if s.Recursive || l.blocks != nil || mentions(s.Body, "loop") {
			l.bind("loop", loop)
		}
		l.statements(s.Body)
		noteEnd()
	})
	if s.Else != nil {
		done := l.b.Label()
		if mayLeave {
			l.emit(s, ir.OpJumpIf, l.b.Emit(ir.OpCollect, ended), done)
		} else {
			l.emit(s, ir.OpJumpIf, l.b.Emit(ir.OpAttr, loop, l.b.Name("index")), done)
		}
		l.scope(func() { l.statements(s.Else) })
		l.b.Mark(done)
	}
}

func (l *lowerer) iterate(loop ir.Operand, target, test syntax.Expr, body func()) {
	exits := loopExits{l.b.Label(), l.b.Label(), l.depth}
	l.loops = append(l.loops, exits)
	l.b.Mark(exits.next)
	item := l.emit(target, ir.OpNext, loop, exits.done)
	l.scope(func() {
		skip := l.b.Label()
		if l.assignTo(target, item); test != nil {
			l.emit(test, ir.OpJumpUnless, l.expr(test), skip)
			l.b.Emit(ir.OpKeep, loop)
		}
		body()
		l.b.Mark(skip)
	})
	l.b.Emit(ir.OpJump, exits.next)
	l.b.Mark(exits.done)
	l.loops = l.loops[:len(l.loops)-1]
}

func isLoopControl(stmt syntax.Stmt) bool {
	_, ok := stmt.(*syntax.LoopControl)
	return ok
}

func (l *lowerer) loopControl(s *syntax.LoopControl) {
	exits := l.loops[len(l.loops)-1]
	if l.leaveTo(exits.depth); s.Tag == "break" {
		l.b.Emit(ir.OpJump, exits.done)
	} else {
		l.b.Emit(ir.OpJump, exits.next)
	}
}

func (l *lowerer) macro(s *syntax.Macro) {
	body := l.function(s.Name, func(l *lowerer) ir.Operand {
		for _, param := range s.Params {
			if param.Value != nil {
				passed := l.b.Label()
				l.b.Emit(ir.OpJumpIf, l.b.Emit(ir.OpPassed, l.b.Name(param.Name)), passed)
				l.bind(param.Name, l.assignable(param.Value))
				l.b.Mark(passed)
			}
		}
		return l.reread(l.output(s.Body, false), "")
	})
	var params []ir.Operand
	for _, param := range s.Params {
		params = append(params, l.b.Name(param.Name))
	}
	var traits ir.Operand
	for i, name := range []string{"varargs", "kwargs", "caller"} {
		if mentions(s.Body, name) && !slices.Contains(params, l.b.Name(name)) {
			traits |= [...]ir.Operand{ir.MacroVarargs, ir.MacroKwargs, ir.MacroCaller}[i]
		}
	}
	if macro := l.emit(s, ir.OpMacro, body, l.b.List(params...), traits); s.Call == nil {
		l.bind(s.Name, macro)
	} else {
		l.print(s, l.call(s.Call, l.b.Name("caller"), macro))
	}
}
