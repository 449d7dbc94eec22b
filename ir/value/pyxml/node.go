// Package pyxml holds an XML document as lxml does, and writes the bytes that lxml would.
package pyxml

import (
	"iter"
	"slices"
	"strings"
)

// Kind is what a Node stands for.
type Kind uint8

// The kinds of node.
const (
	Document Kind = iota
	Element
	Attribute
	Declaration // of a namespace, among an element's Attributes
	Text
	CData
	Comment
	Instruction
	Doctype
)

// XMLSpace is the namespace that the prefix xml always has.
const XMLSpace = "http://www.w3.org/XML/1998/namespace"

// Node is a part of a document. A Declaration has the prefix that it declares in Local, and the namespace in Data.
type Node struct {
	Kind                 Kind
	Space, Prefix, Local string
	Data                 string
	Parent               *Node
	Attributes, Children []*Node
}

// Name is the name as it is written.
func (n *Node) Name() string {
	switch {
	case n.Kind == Declaration:
		return strings.TrimSuffix("xmlns:"+n.Local, ":")
	case n.Prefix != "":
		return n.Prefix + ":" + n.Local
	}
	return n.Local
}

// Tag is the name with its namespace, as in {uri}name.
func (n *Node) Tag() string {
	if n.Space == "" {
		return n.Local
	}
	return "{" + n.Space + "}" + n.Local
}

// IsText reports whether the node is text, in a CDATA section or not.
func (n *Node) IsText() bool { return n.Kind == Text || n.Kind == CData }

// Root is a document's element.
func (n *Node) Root() *Node {
	for _, child := range n.Children {
		if child.Kind == Element {
			return child
		}
	}
	return nil
}

// All visits the node, its attributes and all below it, in the document's order.
func (n *Node) All() iter.Seq[*Node] {
	return func(yield func(*Node) bool) { n.visit(yield) }
}

func (n *Node) visit(yield func(*Node) bool) bool {
	stops := func(part *Node) bool { return !part.visit(yield) }
	return yield(n) && !slices.ContainsFunc(n.Attributes, stops) && !slices.ContainsFunc(n.Children, stops)
}

// Content is all the text within an element or document, or any other node's own.
func (n *Node) Content() string {
	if n.Kind != Element && n.Kind != Document {
		return n.Data
	}
	var text strings.Builder
	for part := range n.All() {
		if part.IsText() {
			text.WriteString(part.Data)
		}
	}
	return text.String()
}

// Resolve returns the namespace that a prefix has at this node, or "".
func (n *Node) Resolve(prefix string) string {
	if prefix == "xml" {
		return XMLSpace
	}
	for ; n != nil; n = n.Parent {
		for _, a := range n.Attributes {
			if a.Kind == Declaration && a.Local == prefix {
				return a.Data
			}
		}
	}
	return ""
}

// Append adds a last child, or an attribute, that has no parent.
func (n *Node) Append(part *Node) {
	if part.Parent = n; part.Kind == Attribute || part.Kind == Declaration {
		n.Attributes = append(n.Attributes, part)
	} else {
		n.Children = append(n.Children, part)
	}
}
