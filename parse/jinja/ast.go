package jinja

import (
	"playc/ir/diag"
	"playc/ir/value"
)

// Node is an expression or a statement.
type Node interface{ Position() diag.Pos }

// At is where a node stands in its file.
type At struct{ Pos diag.Pos }

// Position returns the place.
func (a At) Position() diag.Pos { return a.Pos }

// Expr is an expression.
type Expr = Node

// Stmt is a statement.
type Stmt = Node

// The expressions.
type (
	// Const is a literal number, string, boolean or none.
	Const struct {
		At
		Value value.Value
	}
	// Name reads a name or, as a target, sets it.
	Name struct {
		At
		Name string
	}
	// List is [a, b], or (a, b) if Tuple.
	List struct {
		At
		Items []Expr
		Tuple bool
	}
	// Dict is {k: v}, with keys and values alternating.
	Dict struct {
		At
		Items []Expr
	}
	// Attr is x.name. As a target it sets a namespace's attribute.
	Attr struct {
		At
		X    Expr
		Name string
	}
	// Item is x[key].
	Item struct {
		At
		X, Key Expr
	}
	// Slice is x[start:stop:step]. A bound that was left out is nil.
	Slice struct {
		At
		X      Expr
		Bounds [3]Expr
	}
	// Unary is not, - or +.
	Unary struct {
		At
		Op string
		X  Expr
	}
	// Binary is arithmetic, `and` or `or`.
	Binary struct {
		At
		Op   string
		X, Y Expr
	}
	// Tilde is a ~ b ~ c.
	Tilde struct {
		At
		Items []Expr
	}
	// Compare is a chain of comparisons, with one operand more than operators.
	Compare struct {
		At
		Ops      []string // ==, !=, <, <=, >, >=, in, not in
		Operands []Expr
	}
	// Choice is `Then if Test else Else`, where Else may be nil.
	Choice struct {
		At
		Test, Then, Else Expr
	}
	// Call is fn(args).
	Call struct {
		At
		Fn Expr
		Args
	}
	// Filter is x | name(args), or `x is name(args)` if Test. X is nil where a block gives the input.
	Filter struct {
		At
		X    Expr
		Name string
		Test bool
		Args
	}
)

// Args are the arguments of a call, a filter or a test.
type Args struct {
	Positional []Expr
	Named      []Named // in order; *x and **x have the names "*" and "**"
}

// Named is a name with an expression: an argument, or a parameter with its default, which may be nil.
type Named struct {
	Name  string
	Value Expr
}

// The statements.
type (
	// Text is what stands between tags, after whitespace control.
	Text struct {
		At
		Text string
	}
	// Print is {{ x }}.
	Print struct {
		At
		X Expr
	}
	// If holds an elif as the only statement of Else.
	If struct {
		At
		Test       Expr
		Then, Else []Stmt
	}
	// For is a loop. Test may be nil.
	For struct {
		At
		Target, Over, Test Expr
		Recursive          bool
		Body, Else         []Stmt
	}
	// LoopControl is break or continue.
	LoopControl struct {
		At
		Tag string
	}
	// Do evaluates X and drops its value.
	Do struct {
		At
		X Expr
	}
	// Set assigns X to Target.
	Set struct {
		At
		Target, X Expr
	}
	// Capture passes the output of Body through Filter, which may be nil. It assigns the
	// result to Target, as a block set does, or prints it if Target is nil, as filter does.
	Capture struct {
		At
		Target, Filter Expr
		Body           []Stmt
	}
	// With is a scope that starts with some assignments.
	With struct {
		At
		Targets, Values []Expr
		Body            []Stmt
	}
	// Macro defines a macro. If Call is set it is a call block, and is passed to that call as caller.
	Macro struct {
		At
		Name   string
		Params []Named
		Call   *Call
		Body   []Stmt
	}
	// Block is a part that a child template may replace.
	Block struct {
		At
		Name             string
		Scoped, Required bool
		Body             []Stmt
	}
	// Extends names the parent template.
	Extends struct {
		At
		File Expr
	}
	// Include prints another template.
	Include struct {
		At
		File               Expr
		Optional, Isolated bool
	}
	// Import binds another template to As, or some of its Names.
	Import struct {
		At
		File     Expr
		As       string
		Names    []Imported
		Isolated bool
	}
)

// Imported is `Name as As`.
type Imported struct{ Name, As string }
