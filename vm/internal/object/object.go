// Package object has the objects that live only inside a template: loops,
// namespaces, cyclers and joiners. Each belongs to one evaluation, and may change.
package object

import (
	"errors"
	"fmt"
	"slices"

	"playc/ir/value"
)

// Function is a method of one of these objects. It takes its arguments by position.
type Function struct {
	Name string
	Call func(args []value.Value) (value.Value, error)
}

// TypeName is "method".
func (*Function) TypeName() string { return "method" }

func withoutArguments(name string, call func() value.Value) *Function {
	return &Function{name, func(args []value.Value) (value.Value, error) {
		if len(args) > 0 {
			return nil, fmt.Errorf("%s() takes no arguments", name)
		}
		return call(), nil
	}}
}

// Namespace holds attributes that a set in any scope can change.
type Namespace struct {
	attrs    *value.Dict
	printing bool // it may hold itself
}

// NewNamespace returns a namespace that owns attrs.
func NewNamespace(attrs *value.Dict) *Namespace { return &Namespace{attrs: attrs} }

// TypeName is "Namespace".
func (*Namespace) TypeName() string { return "Namespace" }

// Attr implements value.Object.
func (n *Namespace) Attr(name string) (value.Value, bool) { return n.attrs.Get(name) }

// Own makes an attribute's container one that the template may change in place.
func (n *Namespace) Own(name string) {
	if v, ok := n.attrs.Get(name); ok && value.OwnershipOf(v) == value.Shared {
		n.attrs.Set(name, value.Own(v, value.Adopted))
	}
}

func (n *Namespace) String() string {
	if n.printing {
		return "<Namespace {...}>"
	}
	n.printing = true
	defer func() { n.printing = false }()
	return "<Namespace " + value.Repr(n.attrs) + ">"
}

// SetAttr is {% set target.name = v %}.
func SetAttr(target value.Value, name string, v value.Value) error {
	n, ok := target.(*Namespace)
	if !ok {
		return errors.New("cannot assign attribute on non-namespace object")
	}
	n.attrs.Set(name, v)
	return nil
}

type cycler struct {
	items []value.Value
	at    int
}

// NewCycler returns an object that gives the items in turn.
func NewCycler(items []value.Value) (value.Value, error) {
	if len(items) == 0 {
		return nil, errors.New("a cycler needs at least one item")
	}
	return &cycler{items: slices.Clone(items)}, nil
}

func (*cycler) TypeName() string { return "Cycler" }

func (c *cycler) Attr(name string) (value.Value, bool) {
	switch name {
	case "current":
		return c.items[c.at], true
	case "items":
		return value.NewTuple(c.items...), true
	case "pos":
		return value.Int(c.at), true
	case "next":
		return withoutArguments(name, func() value.Value {
			item := c.items[c.at]
			c.at = (c.at + 1) % len(c.items)
			return item
		}), true
	case "reset":
		return withoutArguments(name, func() value.Value {
			c.at = 0
			return value.None
		}), true
	}
	return nil, false
}

// NewJoiner returns a function that gives an empty string at first, and then the separator.
func NewJoiner(separator value.Value) *Function {
	var next value.Value = value.String("")
	return withoutArguments("joiner", func() (v value.Value) {
		v, next = next, separator
		return v
	})
}
