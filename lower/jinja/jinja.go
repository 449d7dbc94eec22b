// Package jinja lowers Jinja to the IR.
//
// Value and Condition put a playbook's templates inline in the play's own
// instructions. A Compiler does the same at run time, for variables and files.
// Neither ever fails: a syntax error becomes a raise instruction, since the
// reference only meets it when the template is used.
//
// A template's own names are registers. Where Jinja's scoping is more than
// registers can follow, as with macros, includes and a set under an if, the
// template becomes a Func of its own that keeps its names in scopes.
package jinja

import (
	"errors"
	"strings"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/ir/value/pystr"
	syntax "playc/parse/jinja"
)

// Value lowers a value as the playbook has it, with templates at any depth. The operand
// holds plain data or Omit; anything undefined fails at run time.
func Value(b *ir.Builder, v value.Value) ir.Operand { return valueAt(b, v, inArgument) }

// Items is Value for what a loop goes over, in which an older dialect leaves omit as it is.
func Items(b *ir.Builder, v value.Value) ir.Operand { return valueAt(b, v, inLoop) }

// place is where a value stands, as far as omit depends on it.
type place uint8

const (
	inArgument place = iota
	inList
	inLoop
)

func valueAt(b *ir.Builder, v value.Value, at place) ir.Operand {
	if !value.IsLazy(v) {
		return b.Const(v)
	}
	defer keepPosition(b)()
	var members []ir.Operand
	inDict := inArgument
	if at == inLoop {
		inDict = inLoop
	}
	switch v := v.(type) {
	case *value.List:
		for _, item := range v.Items() {
			members = append(members, valueAt(b, item, max(at, inList)))
		}
		return b.Emit(ir.OpFinish, b.Emit(ir.OpList, b.List(members...)))
	case *value.Dict:
		for _, e := range v.Entries() {
			members = append(members, b.Const(e.Key), valueAt(b, e.Value, inDict))
		}
		return b.Emit(ir.OpFinish, b.Emit(ir.OpDict, b.List(members...)))
	case value.Str:
		// A secret stays whole, so that no dump shows its pieces.
		if b.Pos = v.Pos(); !v.Origin.Secret {
			return finish(b, template(b, v, syntax.Syntax{PlainBackslashes: true}, readingOf(b, false)), at)
		}
	case *value.Vaulted:
		b.Pos = v.Pos
	}
	return finish(b, b.Const(v), at)
}

func finish(b *ir.Builder, output ir.Operand, at place) ir.Operand {
	if b.Dialect.Has(ir.OmitAsText) && at != inLoop {
		output = b.Emit(ir.OpOmit, output, flag(at == inList))
	}
	return b.Emit(ir.OpFinish, output)
}

// Condition lowers one entry of a keyword such as `when`. The operand holds a Bool.
func Condition(b *ir.Builder, v value.Value) ir.Operand {
	if _, ok := v.(value.Bool); ok {
		return b.Const(v)
	}
	defer keepPosition(b)()
	source, _ := v.(value.Str)
	if source.Origin != nil {
		b.Pos = source.Pos()
	}
	switch text := pystr.Strip(source.Text); {
	case text == "":
		return b.Emit(ir.OpCondition, b.Const(v), ir.FromPlaybook)
	case source.Origin == nil:
		return b.Emit(ir.OpRaise, b.Name("Encountered untrusted template or expression."))
	case source.Origin.Spliced:
		return b.Emit(ir.OpCondition, expression(b, source, false), ir.FromExpression)
	case b.Dialect.Has(ir.NestedTemplates) && isNested(source):
		return b.Emit(ir.OpCondition, spliced(b, source), ir.FromTemplate)
	case isDelimited(text):
		source.Text = text
		return b.Emit(ir.OpCondition, template(b, source, syntax.Syntax{PlainBackslashes: true}, asIs), ir.FromTemplate)
	}
	return b.Emit(ir.OpCondition, expression(b, source, true), ir.FromExpression)
}

// isNested reports whether an expression holds a template. One such as `'{{' in x` holds none.
func isNested(source value.Str) bool {
	if !value.HasMarkers(source.Text) {
		return false
	}
	_, asTemplate := syntax.Parse(source, syntax.Syntax{PlainBackslashes: true})
	_, asExpression := syntax.ParseExpression(source)
	return asTemplate == nil || asExpression != nil
}

func isDelimited(text string) bool {
	if len(text) < 4 {
		return false
	}
	start, end := text[:2], text[len(text)-2:]
	return (start == "{{" || start == "{%" || start == "{#") && (end == "}}" || end == "%}" || end == "#}") ||
		strings.HasPrefix(text, "#jinja2:")
}

// keepPosition returns a function that puts the builder's position back.
func keepPosition(b *ir.Builder) func() {
	pos := b.Pos
	return func() { b.Pos = pos }
}

func template(b *ir.Builder, source value.Str, s syntax.Syntax, r reading) ir.Operand {
	defer keepPosition(b)()
	s.LooseHeader = b.Dialect.Has(ir.LooseHeaders)
	parsed, err := syntax.Parse(source, s)
	if err != nil {
		return raise(b, err)
	}
	u := &unit{origin: source.Origin, header: parsed.Header, reading: r}
	if r == asData && b.Dialect.Has(ir.TextResults) {
		u.lone = loneName(source.Text)
	}
	result := lowerBody(b, u, parsed.Body)
	// Jinja drops a final newline, and the reference puts back as many as the source had.
	if newlines := len(source.Text) - len(strings.TrimRight(source.Text, "\n")); newlines > 0 {
		if s.Newline == "" {
			s.Newline = "\n"
		}
		result = b.Emit(ir.OpNewlines, result, ir.Operand(newlines), b.Name(s.Newline))
	}
	return result
}

func expression(b *ir.Builder, source value.Str, isCondition bool) ir.Operand {
	defer keepPosition(b)()
	x, err := syntax.ParseExpression(source)
	if err != nil {
		raised := raise(b, err)
		if isCondition && !b.Dialect.Has(ir.NestedTemplates) && value.HasMarkers(source.Text) {
			b.Func.Code[len(b.Func.Code)-1].B = ir.Operand(ir.NestedTemplate)
		}
		return raised
	}
	body := []syntax.Stmt{&syntax.Print{At: syntax.At{Pos: b.Pos}, X: x}}
	return lowerBody(b, &unit{origin: source.Origin, embeds: isCondition && !b.Dialect.Has(ir.NestedTemplates)}, body)
}

// lowerBody lowers a whole template inline if it can, and otherwise as a Func of its own.
func lowerBody(b *ir.Builder, u *unit, body []syntax.Stmt) ir.Operand {
	l := &lowerer{unit: u, b: b}
	if u.survey(body); !u.scoped {
		return l.root(body)
	}
	return b.Emit(ir.OpTemplate, l.function("template", func(l *lowerer) ir.Operand { return l.root(body) }))
}

func raise(b *ir.Builder, err error) ir.Operand {
	text := err.Error()
	if d, ok := errors.AsType[*diag.Diagnostic](err); ok {
		b.Pos, text = d.Pos, d.Text
	}
	return b.Emit(ir.OpRaise, b.Name(text))
}
