package jinja

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/nikolalohinski/gonja/v2/config"
	"github.com/nikolalohinski/gonja/v2/nodes"
	gonja "github.com/nikolalohinski/gonja/v2/parser"
	"github.com/nikolalohinski/gonja/v2/tokens"

	"playc/ir/value"
)

// trees writes out both readers' trees for one expression. It is not ok outside the grammar that gonja reads rightly.
func trees(ours []token, theirs []tokens.Token) (mine, other string, ok bool) {
	keywords := map[string]tokens.Type{"and": tokens.And, "or": tokens.Or, "not": tokens.Not, "in": tokens.In, "is": tokens.Is}
	ours, stream := slices.Clone(ours), []*tokens.Token{{Type: tokens.VariableBegin}}
	for i, tok := range theirs {
		if keyword, is := keywords[tok.Val]; tok.Type == tokens.String {
			if i > 0 && theirs[i-1].Type == tokens.String {
				return "", "", false // gonja does not join them
			}
			ours[i].text, tok.Val = strconv.Itoa(i), strconv.Itoa(i) // so that its way with escapes plays no part
		} else if is {
			tok.Type = keyword // its lexer wants a space after one
		}
		stream = append(stream, &tok)
	}
	p := &parser{tokens: append(ours, token{kind: tokenEnd})}
	var w writer
	if mine = w.top(p.expression()); w.beyond || p.peek().kind != tokenEnd {
		return "", "", false
	}
	stream = append(stream, &tokens.Token{Type: tokens.VariableEnd}, &tokens.Token{Type: tokens.EOF})
	node, err := gonja.NewParser("", tokens.NewStream(stream), config.New(), nil, nil).ParseExpressionNode()
	if err != nil {
		return "", "", false
	}
	return mine, gonjaTree(node), true
}

func form(head string, parts ...string) string {
	return "(" + strings.Join(append([]string{head}, parts...), " ") + ")"
}

func each[T any](items []T, write func(T) string) (parts []string) {
	for _, item := range items {
		parts = append(parts, write(item))
	}
	return parts
}

// named writes keyword arguments in the order of their names, since gonja loses their own.
func named[T any](args map[string]T, write func(T) string) []string {
	return each(slices.Sorted(maps.Keys(args)), func(name string) string { return name + "=" + write(args[name]) })
}

// writer writes playc's tree, and notes what gonja would read wrongly without an error.
type writer struct {
	beyond bool
	tests  int
}

func (w *writer) limit(exceeded bool) { w.beyond = w.beyond || exceeded }

// top is the only place where gonja has an inline if.
func (w *writer) top(x Expr) string {
	choice, ok := x.(*Choice)
	if !ok {
		return w.expr(x)
	}
	then := w.expr(choice.Then)
	w.limit(w.tests > 0) // the `if` would be the test's argument
	return form("if", w.expr(choice.Test), then, w.expr(choice.Else))
}

// operand writes what an operator or a filter works on. In gonja a test would take all that is left of it.
func (w *writer) operand(x Expr) string {
	before := w.tests
	text := w.expr(x)
	w.limit(w.tests > before)
	return text
}

func (w *writer) arguments(args Args) []string {
	byName := map[string]Expr{}
	for _, arg := range args.Named {
		byName[arg.Name] = arg.Value
		w.limit(arg.Name[0] == '*')
	}
	return append(each(args.Positional, w.expr), named(byName, w.expr)...)
}

func (w *writer) expr(x Expr) string {
	switch x := x.(type) {
	case nil:
		return "-"
	case *Const:
		return value.Repr(x.Value)
	case *Name:
		w.limit(slices.Contains([]string{"nil", "and", "or", "not", "in", "is", "else"}, x.Name))
		return x.Name
	case *List:
		return form(map[bool]string{true: "tuple", false: "list"}[x.Tuple], each(x.Items, w.expr)...)
	case *Dict:
		return form("dict", each(x.Items, w.expr)...)
	case *Attr:
		return form(".", w.expr(x.X), x.Name)
	case *Item:
		key, _ := x.Key.(*List)
		w.limit(key != nil && key.Tuple)
		return form("item", w.expr(x.X), w.expr(x.Key))
	case *Slice:
		return form("slice", each(append([]Expr{x.X}, x.Bounds[:]...), w.expr)...)
	case *Call:
		_, filtered := x.Fn.(*Filter)
		w.limit(filtered)
		return form("call", append([]string{w.expr(x.Fn)}, w.arguments(x.Args)...)...)
	case *Filter:
		return w.filter(x)
	}
	return w.operation(x)
}

func (w *writer) filter(x *Filter) string {
	parts := append([]string{w.operand(x.X), x.Name}, w.arguments(x.Args)...)
	if !x.Test {
		return form("|", parts...)
	}
	w.tests++
	w.limit(len(x.Positional) == 1 && strings.HasPrefix(parts[2], "(tuple")) // gonja takes a test's arguments for one tuple
	return form("is", parts...)
}

func (w *writer) operation(x Expr) string {
	switch x := x.(type) {
	case *Unary:
		if x.Op == "not" {
			return form(x.Op, w.expr(x.X))
		}
		return form(x.Op, w.operand(x.X))
	case *Binary:
		if x.Op == "and" || x.Op == "or" {
			return form(x.Op, w.expr(x.X), w.expr(x.Y))
		}
		return form(x.Op, w.operand(x.X), w.operand(x.Y))
	case *Tilde:
		text := w.operand(x.Items[0])
		for _, item := range x.Items[1:] {
			text = form("~", text, w.operand(item))
		}
		return text
	case *Compare:
		return w.comparison(x)
	}
	w.limit(true)
	return ""
}

func (w *writer) comparison(x *Compare) string {
	w.limit(len(x.Ops) > 1) // gonja has no chains
	left, right := w.operand(x.Operands[0]), w.operand(x.Operands[1])
	if !strings.HasSuffix(x.Ops[0], "in") {
		return form(x.Ops[0], left, right)
	}
	switch y := x.Operands[1].(type) { // gonja's `in` is a test, which takes only a primary
	case *Unary, *Binary, *Tilde, *Filter:
		w.limit(true)
	case *List:
		if y.Tuple {
			right = strings.Join(each(y.Items, w.expr), " ")
			w.limit(len(y.Items) == 0)
		}
	}
	text := form("is", left, "in", right)
	if x.Ops[0] == "not in" {
		return form("not", text)
	}
	return text
}

func gonjaTree(node nodes.Node) string {
	write := func(x nodes.Expression) string { return gonjaTree(x) }
	arguments := func(first []string, args []nodes.Expression, byName map[string]nodes.Expression) []string {
		return slices.Concat(first, each(args, write), named(byName, write))
	}
	switch x := node.(type) {
	case *nodes.Output:
		if x.Condition == nil {
			return write(x.Expression)
		}
		return form("if", write(x.Condition), write(x.Expression), write(x.Alternative))
	case *nodes.List:
		return form("list", each(x.Val, write)...)
	case *nodes.Tuple:
		return form("tuple", each(x.Val, write)...)
	case *nodes.Dict:
		return form("dict", each(x.Pairs, func(pair *nodes.Pair) string { return write(pair.Key) + " " + write(pair.Value) })...)
	case *nodes.GetAttribute:
		if x.Attribute == "" {
			return form("item", write(x.Node), strconv.Itoa(x.Index))
		}
		return form(".", write(x.Node), x.Attribute)
	case *nodes.GetItem:
		return form("item", write(x.Node), write(x.Arg))
	case *nodes.GetSlice:
		return form("slice", write(x.Node), write(x.Start), write(x.End), write(x.Step))
	case *nodes.Call:
		return form("call", arguments([]string{write(x.Func)}, x.Args, x.Kwargs)...)
	case *nodes.FilteredExpression:
		text := write(x.Expression)
		for _, filter := range x.Filters {
			text = form("|", arguments([]string{text, filter.Name}, filter.Args, filter.Kwargs)...)
		}
		return text
	case *nodes.TestExpression:
		args := x.Test.Args
		if len(args) == 1 {
			if tuple, ok := args[0].(*nodes.Tuple); ok {
				args = tuple.Val
			}
		}
		return form("is", arguments([]string{write(x.Expression), x.Test.Name}, args, nil)...)
	case *nodes.Negation:
		return form("not", write(x.Term))
	case *nodes.UnaryExpression:
		return form(x.Operator.Val, write(x.Term))
	case *nodes.BinaryExpression:
		return form(x.Operator.Token.Val, write(x.Left), write(x.Right))
	}
	return gonjaLeaf(node)
}

func gonjaLeaf(node nodes.Node) string {
	switch x := node.(type) {
	case nil:
		return "-"
	case *nodes.String:
		return value.Repr(value.String(x.Val))
	case *nodes.Integer:
		return strconv.Itoa(x.Val)
	case *nodes.Float:
		return value.Repr(value.Float(x.Val))
	case *nodes.Bool:
		return value.Repr(value.Bool(x.Val))
	case *nodes.None:
		return "None"
	case *nodes.Name:
		if x.Name.Val == "none" {
			return "None"
		}
		return x.Name.Val
	}
	return fmt.Sprintf("%T", node)
}
