package pyxml

import (
	"slices"
	"strings"
)

// String writes a node and all below it. A document starts with its XML declaration.
func (n *Node) String() string { return n.Format(false) }

// Format is String, and with pretty indents the elements that hold no text.
func (n *Node) Format(pretty bool) string {
	w := writer{
		text:      strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "\r", "&#13;"),
		attribute: strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "\r", "&#13;", `"`, "&quot;", "\n", "&#10;", "\t", "&#9;"),
	}
	w.node(n, 0, pretty)
	return w.String()
}

type writer struct {
	strings.Builder
	text, attribute *strings.Replacer
}

func (w *writer) node(n *Node, level int, pretty bool) {
	switch n.Kind {
	case Document:
		w.WriteString("<?xml version='1.0' encoding='UTF-8'?>\n")
		for _, child := range n.Children {
			if w.node(child, 0, pretty); pretty || child.Kind == Doctype {
				w.WriteByte('\n')
			}
		}
	case Element:
		w.element(n, level, pretty && !slices.ContainsFunc(n.Children, (*Node).IsText))
	case Attribute, Declaration:
		w.WriteString(" " + n.Name() + `="` + w.attribute.Replace(n.Data) + `"`)
	case Text:
		w.WriteString(w.text.Replace(n.Data))
	case CData:
		w.WriteString("<![CDATA[" + strings.ReplaceAll(n.Data, "]]>", "]]]]><![CDATA[>") + "]]>")
	case Comment:
		w.WriteString("<!--" + n.Data + "-->")
	case Instruction:
		w.WriteString("<?" + n.Local + n.Data + "?>")
	case Doctype:
		w.WriteString("<!DOCTYPE " + n.Data + ">")
	}
}

func (w *writer) element(n *Node, level int, pretty bool) {
	w.WriteString("<" + n.Name())
	for _, kind := range [...]Kind{Declaration, Attribute} {
		for _, a := range n.Attributes {
			if a.Kind == kind {
				w.node(a, 0, false)
			}
		}
	}
	if len(n.Children) == 0 {
		w.WriteString("/>")
		return
	}
	indent := func(level int) {
		const deepest = 30 // as in libxml2
		if pretty {
			w.WriteString("\n" + strings.Repeat("  ", min(level, deepest)))
		}
	}
	w.WriteByte('>')
	for _, child := range n.Children {
		indent(level + 1)
		w.node(child, level+1, pretty)
	}
	indent(level)
	w.WriteString("</" + n.Name() + ">")
}
