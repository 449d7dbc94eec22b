package jinja

import (
	"strings"

	"playc/ir"
	"playc/ir/value"
	syntax "playc/parse/jinja"
)

// reading is what becomes of a template's output.
type reading uint8

const (
	asIs   reading = iota // a lone piece keeps its type
	asText                // the output of a file
	asData                // text that spells a literal is read back
	asCode                // the output is an expression
)

// readingOf is how the builder's dialect reads the output of a string, or of a file that must give text.
func readingOf(b *ir.Builder, textOnly bool) reading {
	switch {
	case !b.Dialect.Rereads():
		return asIs
	case textOnly:
		return asText
	}
	return asData
}

// reread ends the output of a template, a macro or a captured block. name is the variable that is the whole template, if any.
func (l *lowerer) reread(output ir.Operand, name string) ir.Operand {
	if l.reading == asIs {
		return output
	}
	kept, as := l.b.Const(value.False), ir.AsText
	if l.reading != asText {
		as = ir.AsData
	}
	if name != "" {
		kept = l.b.Emit(ir.OpScalar, l.b.Name(name))
	}
	return l.b.Emit(ir.OpReread, output, kept, as)
}

// loneName returns the name in a template that is `{{ name }}` and nothing else, or "".
func loneName(text string) string {
	inner, opens := strings.CutPrefix(strings.TrimSuffix(text, "\n"), "{{")
	inner, closes := strings.CutSuffix(inner, "}}")
	if inner = strings.TrimSpace(inner); !opens || !closes || !value.ValidName(inner) {
		return ""
	}
	return inner
}

// spliced lowers a template whose output is the text of an expression.
func spliced(b *ir.Builder, source value.Str) ir.Operand {
	defer keepPosition(b)()
	parsed, err := syntax.Parse(source, syntax.Syntax{PlainBackslashes: true})
	if err != nil {
		return raise(b, err)
	}
	return lowerBody(b, &unit{origin: source.Origin, header: parsed.Header, reading: asCode}, parsed.Body)
}

func (l *lowerer) splice(body []syntax.Stmt) ir.Operand {
	start := l.b.Pos
	l.out = l.b.Emit(ir.OpBuffer, 1)
	l.statements(body)
	l.b.Pos = start
	return l.b.Emit(ir.OpSplice, l.out)
}

// written returns text that stands in the template itself. It is data, unless the template spells an expression.
func (l *lowerer) written(text string) ir.Operand {
	if l.reading != asCode {
		return l.b.Name(text)
	}
	return l.b.Const(value.Str{Text: text, Origin: &value.Origin{Pos: l.b.Pos, Secret: l.origin.Secret, Spliced: true}})
}
