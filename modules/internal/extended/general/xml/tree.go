package xml

import (
	"slices"
	"strconv"
	"strings"

	"playc/ir/value/pyxml"
)

// As in lxml, an element's text is what comes before its first child, and the text after an element goes where that goes.

// textRun returns how many nodes at the start of a list are text, and that text.
func textRun(list []*pyxml.Node) (count int, text string) {
	for count < len(list) && list[count].IsText() {
		text += list[count].Data
		count++
	}
	return count, text
}

func setText(element *pyxml.Node, text string) {
	if count, have := textRun(element.Children); count == 0 || have != text {
		element.Children = slices.Replace(element.Children, 0, count, &pyxml.Node{Kind: pyxml.Text, Data: text, Parent: element})
	}
}

func detach(node *pyxml.Node) {
	parent := node.Parent
	if parent == nil {
		return
	}
	if at := slices.Index(parent.Children, node); at >= 0 {
		tail, _ := textRun(parent.Children[at+1:])
		parent.Children = slices.Delete(parent.Children, at, at+1+tail)
	}
	parent.Attributes = slices.DeleteFunc(parent.Attributes, func(a *pyxml.Node) bool { return a == node })
	node.Parent = nil
}

// members are an element's children without its text.
func members(element *pyxml.Node) []*pyxml.Node {
	return slices.DeleteFunc(slices.Clone(element.Children), (*pyxml.Node).IsText)
}

// prefixes makes up those of one document.
type prefixes struct{ made int }

// insert moves new elements into a parent, before one of its members or else at the end. They drop the declarations that hold there already.
func (p *prefixes) insert(parent, before *pyxml.Node, elements ...*pyxml.Node) {
	for _, element := range elements {
		detach(element)
		at := slices.Index(parent.Children, before)
		if at < 0 {
			at = len(parent.Children)
		}
		element.Parent, parent.Children = parent, slices.Insert(parent.Children, at, element)
		for _, part := range slices.Collect(element.All()) {
			if part.Kind == pyxml.Declaration && declarationOf(part.Parent.Parent, part.Data, false) != nil {
				detach(part)
			}
		}
		for _, part := range slices.Collect(element.All()) {
			p.qualify(part)
		}
	}
}

// declarationOf returns the nearest declaration of a namespace that holds at an element, or nil.
func declarationOf(element *pyxml.Node, space string, needsPrefix bool) *pyxml.Node {
	for at := element; at != nil; at = at.Parent {
		for _, a := range at.Attributes {
			if a.Kind == pyxml.Declaration && a.Data == space && element.Resolve(a.Local) == space && (a.Local != "" || !needsPrefix) {
				return a
			}
		}
	}
	return nil
}

// qualify gives an element or attribute a prefix that stands for its namespace, and declares one if it must.
func (p *prefixes) qualify(node *pyxml.Node) {
	element, isAttribute := node, node.Kind == pyxml.Attribute
	if isAttribute {
		element = node.Parent
	}
	if node.Space == pyxml.XMLSpace {
		node.Prefix = "xml"
	}
	if node.Space == "" || element.Resolve(node.Prefix) == node.Space && (node.Prefix != "" || !isAttribute) {
		return
	}
	if declared := declarationOf(element, node.Space, isAttribute); declared != nil {
		node.Prefix = declared.Local
		return
	}
	node.Prefix = map[string]string{
		"http://www.w3.org/1999/xhtml": "html", "http://www.w3.org/1999/XSL/Transform": "xsl", "http://www.w3.org/1999/02/22-rdf-syntax-ns#": "rdf",
		"http://schemas.xmlsoap.org/wsdl/": "wsdl", "http://www.w3.org/2001/XMLSchema": "xs", "http://www.w3.org/2001/XMLSchema-instance": "xsi",
		"http://purl.org/dc/elements/1.1/": "dc",
	}[node.Space]
	for node.Prefix == "" || element.Resolve(node.Prefix) != "" {
		node.Prefix = "ns" + strconv.Itoa(p.made)
		p.made++
	}
	element.Append(&pyxml.Node{Kind: pyxml.Declaration, Local: node.Prefix, Data: node.Space})
}

func (p *prefixes) setAttribute(element, attribute *pyxml.Node) {
	for _, a := range element.Attributes {
		if a.Kind == pyxml.Attribute && a.Tag() == attribute.Tag() {
			a.Data = attribute.Data
			return
		}
	}
	element.Append(attribute)
	p.qualify(attribute)
}

// named makes a node from a name such as "port" or "{uri}port". It is nil if that is no name.
func named(kind pyxml.Kind, tag string) *pyxml.Node {
	node := &pyxml.Node{Kind: kind, Local: tag}
	if rest, ok := strings.CutPrefix(tag, "{"); ok {
		node.Space, node.Local, _ = strings.Cut(rest, "}")
	}
	probe, err := pyxml.Options{}.Parse("<" + node.Local + "/>")
	if err != nil || probe.Root().Local != node.Local || strings.Contains(node.Local, ":") {
		return nil
	}
	return node
}
