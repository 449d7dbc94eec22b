// Package jinja parses Jinja 3.1 templates and expressions into syntax trees.
//
// The lexer applies whitespace control and decodes literals, so a tree holds
// exactly the text that is to be written. Each node knows its place in the
// file that the template came from. The parser accepts the tags of the do and
// loopcontrols extensions, and knows nothing of which filters exist.
package jinja

import (
	"fmt"
	"strings"

	"playc/ir/diag"
	"playc/ir/value"
)

// maxNesting bounds brackets and blocks within each other.
const maxNesting = 200

// maxChain bounds operators and filters in a row, each of which makes the tree one deeper.
const maxChain = 2000

// Template is a parsed template.
type Template struct {
	Header string // the settings of its #jinja2: line, if any
	Body   []Stmt
}

// Parse reads a template that may open with a #jinja2: line. An error is a *diag.Diagnostic.
func Parse(source value.Str, syntax Syntax) (t Template, err error) {
	defer catch(&err, "template", source)
	l := newLexer(source, syntax)
	if rest, ok := strings.CutPrefix(l.text, headerPrefix); ok {
		if t.Header, _, ok = strings.Cut(rest, "\n"); !ok {
			fail(l.pos, "missing newline after the %s header", headerPrefix)
		}
		if l.Syntax, err = l.WithHeader(t.Header); err != nil {
			fail(l.pos, "%v", err)
		}
		l.at = len(headerPrefix) + len(t.Header) + 1
	}
	t.Body = parseBody(l)
	return t, nil
}

// ParseIncluded reads a template that another one includes, in which a #jinja2: line is only text.
func ParseIncluded(source value.Str, syntax Syntax) (body []Stmt, err error) {
	defer catch(&err, "template", source)
	return parseBody(newLexer(source, syntax)), nil
}

// ParseExpression reads an expression without delimiters, such as a conditional.
func ParseExpression(source value.Str) (x Expr, err error) {
	defer catch(&err, "expression", source)
	l := newLexer(source, Syntax{})
	defer l.release()
	l.code(tokenEnd, false, func() bool { return false })
	l.emit(tokenEnd, "", len(l.text))
	p := &parser{tokens: l.tokens}
	parsed := p.expression()
	if p.peek().kind != tokenEnd {
		fail(p.peek().pos, "unexpected %s after the expression", p.peek())
	}
	return parsed, nil
}

func parseBody(l *lexer) []Stmt {
	defer l.release()
	l.template()
	p := &parser{tokens: l.tokens}
	return p.body()
}

// syntaxError carries a mistake up through the recursive descent.
type syntaxError struct {
	pos  diag.Pos
	text string
}

func fail(pos diag.Pos, format string, args ...any) {
	panic(syntaxError{pos, fmt.Sprintf(format, args...)})
}

func catch(err *error, kind string, source value.Str) {
	switch e := recover().(type) {
	case nil:
	case syntaxError:
		separator := ": "
		if source.Origin != nil && source.Origin.Secret {
			e.text = "the details are withheld, since the text came out of a vault"
		} else if kind == "expression" && value.HasMarkers(source.Text) {
			separator = ". Template delimiters are not supported in expressions: "
		}
		*err = &diag.Diagnostic{Name: "template-syntax", Pos: e.pos, Text: "Syntax error in " + kind + separator + e.text}
	default:
		panic(e)
	}
}

type parser struct {
	tokens []token // the last is tokenEnd, which is never consumed
	depth  int
	loops  int // the for loops that break could leave
	blocks map[string]bool
}

func (t token) String() string {
	switch t.kind {
	case tokenEnd:
		return "'end of template'"
	case tokenPrintEnd:
		return "'end of print statement'"
	case tokenTagEnd:
		return "'end of statement block'"
	case tokenString:
		return "'string'"
	}
	return "'" + t.text + "'"
}

// is reports whether t is the name or the operator.
func (t token) is(text string) bool {
	return t.text == text && (t.kind == tokenName || t.kind == tokenOperator)
}

func (p *parser) peek() token { return p.tokens[0] }

func (p *parser) second() token { return p.tokens[min(1, len(p.tokens)-1)] }

func (p *parser) at() At { return At{p.peek().pos} }

func (p *parser) next() token {
	t := p.tokens[0]
	if len(p.tokens) > 1 {
		p.tokens = p.tokens[1:]
	}
	return t
}

func (p *parser) take(text string) bool {
	found := p.peek().is(text)
	if found {
		p.next()
	}
	return found
}

func (p *parser) expect(text string) {
	if !p.take(text) {
		fail(p.peek().pos, "expected token '%s', got %s", text, p.peek())
	}
}

func (p *parser) expectKind(kind tokenKind) token {
	if p.peek().kind != kind {
		fail(p.peek().pos, "expected token %s, got %s", token{kind: kind, text: "name"}, p.peek())
	}
	return p.next()
}

func (p *parser) name() string { return p.expectKind(tokenName).text }

// commaList calls item for each member of a list up to the closer, which may follow a comma.
func (p *parser) commaList(closer string, item func()) {
	for first := true; !p.take(closer); first = false {
		if !first {
			if p.expect(","); p.take(closer) {
				return
			}
		}
		item()
	}
}

func (p *parser) descend() {
	if p.depth++; p.depth > maxNesting {
		fail(p.peek().pos, "nested more than %d deep", maxNesting)
	}
}

// chained counts one more link of a chain.
func (p *parser) chained(links int) int {
	if links >= maxChain {
		fail(p.peek().pos, "more than %d operators or filters in a row; use a list with a filter such as sum", maxChain)
	}
	return links + 1
}

func (p *parser) ascend() { p.depth-- }
