package xml

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/antchfx/xpath"

	"playc/ir/value/pyxml"
)

// navigator shows a document to the XPath engine.
type navigator struct {
	node *pyxml.Node
	hint int // its place among its siblings, if that is known
}

func (n *navigator) NodeType() xpath.NodeType {
	switch n.node.Kind {
	case pyxml.Document:
		return xpath.RootNode
	case pyxml.Element:
		return xpath.ElementNode
	case pyxml.Attribute:
		return xpath.AttributeNode
	case pyxml.Text, pyxml.CData:
		return xpath.TextNode
	default:
		return xpath.CommentNode
	}
}

// Prefix makes one up for the default namespace, which a name without a prefix must not match.
func (n *navigator) Prefix() string {
	if n.node.Space != "" {
		return cmp.Or(n.node.Prefix, "#default")
	}
	return ""
}

func (n *navigator) LocalName() string         { return n.node.Local }
func (n *navigator) NamespaceURL() string      { return n.node.Space }
func (n *navigator) Value() string             { return n.node.Content() }
func (n *navigator) Copy() xpath.NodeNavigator { return new(*n) }

func (n *navigator) MoveToRoot() {
	for n.node.Parent != nil {
		n.node = n.node.Parent
	}
}

func (n *navigator) MoveToParent() bool {
	parent := n.node.Parent
	n.node = cmp.Or(parent, n.node)
	return parent != nil
}

func (n *navigator) MoveTo(other xpath.NodeNavigator) bool {
	to, ok := other.(*navigator)
	if ok {
		*n = *to
	}
	return ok
}

// seek moves to the first node that XPath can see, going through a list from a place.
func (n *navigator) seek(list []*pyxml.Node, from, step int) bool {
	for at := from; at >= 0 && at < len(list); at += step {
		if kind := list[at].Kind; kind != pyxml.Declaration && kind != pyxml.Doctype {
			n.node, n.hint = list[at], at
			return true
		}
	}
	return false
}

func (n *navigator) siblings() (list []*pyxml.Node, place int) {
	if n.node.Parent == nil || n.node.Kind == pyxml.Attribute {
		return nil, 0
	}
	if list = n.node.Parent.Children; n.hint < len(list) && list[n.hint] == n.node {
		return list, n.hint
	}
	return list, slices.Index(list, n.node)
}

func (n *navigator) MoveToNextAttribute() bool {
	if n.node.Kind == pyxml.Attribute {
		list := n.node.Parent.Attributes
		return n.seek(list, slices.Index(list, n.node)+1, 1)
	}
	return n.seek(n.node.Attributes, 0, 1)
}

func (n *navigator) MoveToChild() bool { return n.seek(n.node.Children, 0, 1) }

func (n *navigator) MoveToFirst() bool {
	list, place := n.siblings()
	return place > 0 && n.seek(list, 0, 1)
}

func (n *navigator) MoveToNext() bool {
	list, place := n.siblings()
	return n.seek(list, place+1, 1)
}

func (n *navigator) MoveToPrevious() bool {
	list, place := n.siblings()
	return n.seek(list, place-1, -1)
}

// uncompared finds what the engine lacks, has beyond XPath 1.0, or was not seen to do as libxml2 does.
func uncompared(expression string, document *pyxml.Node) string {
	code := regexp.MustCompile(`'[^']*'|"[^"]*"`).ReplaceAllString(expression, "''")
	known := strings.Fields("and or text node comment last position count not true false contains starts-with normalize-space string string-length concat local-name name namespace-uri")
	for part := range document.All() {
		if part.Kind == pyxml.Instruction {
			known = slices.DeleteFunc(known, func(name string) bool { return name == "comment" })
		} else if part.Space != "" && part.Prefix == "" {
			known = slices.DeleteFunc(known, func(name string) bool { return name == "name" })
		}
	}
	for _, call := range regexp.MustCompile(`([a-zA-Z][\w-]*)\s*\(`).FindAllStringSubmatch(code, -1) {
		if !slices.Contains(known, call[1]) {
			return call[1] + "()"
		}
	}
	return regexp.MustCompile(`[^:]:\*|\$|(namespace|following|preceding)::`).FindString(code)
}

// evaluate returns the nodes that an expression selects, in the document's order. If it gives a number, text or truth instead, holds is whether that is true.
func evaluate(expression string, namespaces map[string]string, context *pyxml.Node) (nodes []*pyxml.Node, holds bool, err error) {
	defer func() {
		if fault := recover(); fault != nil { // the engine's way to report operands that do not fit
			err = fmt.Errorf("%v", fault)
		}
	}()
	// The engine stops reading at a stray word or bracket, and would select too much. Within brackets it notices.
	var compiled *xpath.Expr
	for _, form := range [...]string{"(" + expression + ")", "*[" + expression + "]", expression} {
		if compiled, err = xpath.CompileWithNS(form, namespaces); err != nil {
			return nil, false, err
		}
	}
	start := &navigator{node: context}
	switch result := compiled.Evaluate(start.Copy()).(type) {
	case bool:
		return nil, result, nil
	case float64:
		return nil, result != 0 || math.IsNaN(result), nil
	case string:
		return nil, result != "", nil
	}
	selected := map[*pyxml.Node]bool{}
	for found := compiled.Select(start.Copy()); found.MoveNext(); {
		if at, ok := found.Current().(*navigator); ok {
			selected[at.node] = true
		}
	}
	start.MoveToRoot()
	for part := range start.node.All() {
		if selected[part] && part.Kind != pyxml.Document {
			nodes = append(nodes, part)
		}
	}
	return nodes, false, nil
}

// pathOf returns an expression that selects just one element.
func pathOf(element *pyxml.Node) string {
	if element.Kind != pyxml.Element {
		return ""
	}
	step, nameless := element.Name(), element.Space != "" && element.Prefix == ""
	if nameless {
		step = "*"
	}
	alike := slices.DeleteFunc(slices.Clone(element.Parent.Children), func(other *pyxml.Node) bool {
		return other.Kind != pyxml.Element || !nameless && (other.Name() != step || (other.Space == "") != (element.Space == ""))
	})
	if len(alike) > 1 {
		step += fmt.Sprintf("[%d]", slices.Index(alike, element)+1)
	}
	return pathOf(element.Parent) + "/" + step
}
