// Package jmespath evaluates JMESPath over playc's values, as Python's jmespath does.
//
// An expression compiles to nested closures. The libraries for Go work on unordered maps
// and floats, so they would reorder a dictionary's values and turn its integers to floats.
package jmespath

import (
	"cmp"
	"fmt"

	"playc/ir/value"
)

const maxNesting = 500

// node gives a value for the current one. A failure is a *value.Undefined, which every node hands on.
type node func(current value.Value) value.Value

// Search evaluates an expression.
func Search(data value.Value, expression string) (value.Value, error) {
	tokens, err := lex(expression)
	if err != nil {
		return nil, err
	}
	p := parser{tokens: tokens}
	root := p.expression(0)
	if p.expect(endToken); p.err != nil {
		return nil, p.err
	}
	found := root(data)
	if failure, failed := found.(*value.Undefined); failed {
		return nil, failure.Err
	}
	return found, nil
}

// How tightly each operator binds.
const (
	bindsPipe = iota + 1
	bindsOr
	bindsAnd
	bindsComparison
	bindsFlatten
	bindsStar // from here on an operator continues a projection
	bindsFilter
	bindsDot
	bindsNot
	bindsIndex
)

func binding(kind string) int {
	switch kind {
	case "|":
		return bindsPipe
	case "||":
		return bindsOr
	case "&&":
		return bindsAnd
	case "==", "!=", "<", "<=", ">", ">=":
		return bindsComparison
	case "[]":
		return bindsFlatten
	case "[?":
		return bindsFilter
	case ".":
		return bindsDot
	case "[":
		return bindsIndex
	}
	return 0
}

type parser struct {
	tokens []token // what is left; the last is the end
	depth  int
	err    error // the first problem; the rest is then skipped
}

func (p *parser) sees(kind string) bool { return p.tokens[0].kind == kind }

func (p *parser) next() token {
	t := p.tokens[0]
	if len(p.tokens) > 1 {
		p.tokens = p.tokens[1:]
	}
	return t
}

func (p *parser) take(kind string) bool { return p.sees(kind) && p.next().kind == kind }

func (p *parser) expect(kind string) {
	if !p.take(kind) {
		p.fail(p.tokens[0], "expected "+kind+", found")
	}
}

func (p *parser) fail(t token, problem string) node {
	p.err = cmp.Or(p.err, fmt.Errorf("bad JMESPath expression at column %d: %s %s", t.at+1, problem, t.kind))
	p.tokens = p.tokens[len(p.tokens)-1:]
	return identity
}

func (p *parser) expression(above int) node {
	if p.depth++; p.depth > maxNesting {
		return p.fail(p.tokens[0], "too much nesting before")
	}
	left := p.prefix(p.next())
	for binding(p.tokens[0].kind) > above {
		left = p.infix(p.next().kind, left)
	}
	p.depth--
	return left
}

func (p *parser) prefix(t token) node {
	switch t.kind {
	case literalToken:
		return constant(t.value)
	case nameToken, quotedToken:
		if t.kind == nameToken && p.take("(") {
			return call(value.Text(t.value), p.list(")"))
		}
		return field(t.value)
	case "@":
		return identity
	case "*":
		return project(objectValues, p.projected(bindsStar))
	case "!":
		return chain(p.expression(bindsNot), func(v value.Value) value.Value { return value.Bool(!isTrue(v)) })
	case "&":
		return constant(&reference{p.expression(0)})
	case "(":
		inner := p.expression(0)
		p.expect(")")
		return inner
	case "{":
		return p.object()
	case "[]", "[?":
		return p.infix(t.kind, identity)
	case "[":
		if p.sees(numberToken) || p.sees(":") || p.sees("*") && p.tokens[1].kind == "]" {
			return p.bracket()
		}
		return p.array()
	}
	return p.fail(t, "did not expect")
}

func (p *parser) infix(operator string, left node) node {
	switch operator {
	case ".":
		if p.take("*") {
			return chain(left, project(objectValues, p.projected(bindsDot)))
		}
		return chain(left, p.afterDot(bindsDot))
	case "[":
		return chain(left, p.bracket())
	case "[]":
		return chain(left, project(flattened, p.projected(bindsFlatten)))
	case "[?":
		condition := p.expression(0)
		p.expect("]")
		return chain(left, project(identity, logical(chain(condition, trueOrNull), p.projected(bindsFilter), true)))
	case "|":
		return chain(left, p.expression(bindsPipe))
	case "||", "&&":
		return logical(left, p.expression(binding(operator)), operator == "&&")
	}
	return comparison(operator, left, p.expression(bindsComparison))
}

// bracket reads the rest of [*], an index or a slice.
func (p *parser) bracket() node {
	if p.take("*") {
		p.expect("]")
		return project(identity, p.projected(bindsStar))
	}
	bounds, colons := [3]value.Value{value.None, value.None, value.None}, 0
	for ; ; colons++ {
		if p.sees(numberToken) {
			bounds[colons] = p.next().value
		}
		if colons == len(bounds)-1 || !p.take(":") {
			break
		}
	}
	if p.expect("]"); colons == 0 {
		return index(bounds[0])
	}
	return project(slice(bounds), p.projected(bindsStar))
}

// projected reads what a projection applies to each item.
func (p *parser) projected(above int) node {
	switch {
	case binding(p.tokens[0].kind) < bindsStar:
		return identity
	case p.take("."):
		return p.afterDot(above)
	}
	return p.expression(above)
}

func (p *parser) afterDot(above int) node {
	switch {
	case p.take("["):
		return p.array()
	case p.take("{"):
		return p.object()
	case p.sees(nameToken) || p.sees(quotedToken) || p.sees("*"):
		return p.expression(above)
	}
	return p.fail(p.tokens[0], "expected a name after the dot, found")
}

func (p *parser) list(end string) (members []node) {
	for more := end == "]" || !p.sees(end); more; more = p.take(",") {
		members = append(members, p.expression(0))
	}
	p.expect(end)
	return members
}

func (p *parser) array() node { return unlessNull(gather(p.list("]"))) }

func (p *parser) object() node {
	var keys []value.Value
	var members []node
	for more := true; more; more = p.take(",") {
		key := p.next()
		if key.kind != nameToken && key.kind != quotedToken {
			return p.fail(key, "expected a key, found")
		}
		p.expect(":")
		keys, members = append(keys, key.value), append(members, p.expression(0))
	}
	p.expect("}")
	return unlessNull(chain(gather(members), func(values value.Value) value.Value {
		dict := value.NewDict(len(keys))
		for i, v := range values.(*value.List).Items() {
			dict.Put(keys[i], v)
		}
		return dict
	}))
}
