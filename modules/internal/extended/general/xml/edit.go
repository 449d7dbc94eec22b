package xml

import (
	"regexp"
	"slices"
	"strings"

	"playc/ir/value"
	"playc/ir/value/pyxml"
)

// text returns an argument that is to become text in the document.
func (e *editor) text(v value.Value) string {
	text, ok := v.(value.Str)
	if !ok {
		e.Failf("Argument must be bytes or unicode, got '%s': put %s in quotes", v.TypeName(), value.Repr(v))
	} else if !pyxml.IsText(text.Text) {
		e.Fail("All strings must be XML compatible: Unicode or ASCII, no NULL bytes or control characters")
	}
	return text.Text
}

func (e *editor) newElement(tag string) *pyxml.Node {
	element := named(pyxml.Element, tag)
	if element == nil {
		e.Failf("Invalid tag name '%s'", tag)
	}
	new(prefixes).qualify(element)
	return element
}

func (e *editor) newAttribute(tag, text string) *pyxml.Node {
	attribute := named(pyxml.Attribute, tag)
	if attribute == nil {
		e.Failf("Invalid attribute name '%s'", tag)
	}
	attribute.Data = text
	return attribute
}

// expand turns prefix:name into {uri}name.
func (e *editor) expand(name string) string {
	prefix, local, ok := strings.Cut(name, ":")
	if !ok {
		return name
	} else if !e.Namespaces.Has(prefix) {
		e.Failf("the prefix of %s is not in namespaces", name)
	}
	return "{" + e.spaces[prefix] + "}" + local
}

func (e *editor) newChildren(described []value.Value, asXML bool) (children []*pyxml.Node) {
	for _, child := range described {
		if asXML {
			root := e.parse(pyxml.Options{PlainText: true}, value.Text(child), "Error while parsing child element: %v").Root()
			root.Parent = nil
			children = append(children, root)
		} else {
			children = append(children, e.newChild(child))
		}
	}
	return children
}

// newChild builds an element from a name, or from a name with its text or with a dict of attributes, children (_) and text (+value).
func (e *editor) newChild(described value.Value) *pyxml.Node {
	dict, isDict := described.(*value.Dict)
	if name, ok := described.(value.Str); ok {
		return e.newElement(name.Text)
	} else if !isDict {
		e.Failf("Invalid child type: <class '%s'>. Children must be either strings or hashes.", described.TypeName())
	} else if dict.Len() != 1 {
		e.Fail("Can only create children from hashes with one key")
	}
	tag := value.Text(dict.Keys()[0])
	element, content, own := e.newElement(tag), dict.At(tag), prefixes{}
	if details, ok := content.(*value.Dict); ok {
		for name, v := range details.All() {
			if name != "_" && name != "+value" {
				own.setAttribute(element, e.newAttribute(name, e.text(v)))
			}
		}
		if inner := details.At("_"); inner.TypeName() == "list" {
			own.insert(element, nil, e.newChildren(value.Listed(inner), false)...)
		} else if inner != value.None {
			e.Failf("Invalid children type: <class '%s'>, must be list.", inner.TypeName())
		}
		content = details.At("+value")
	}
	if content != value.None {
		setText(element, e.text(content))
	}
	return element
}

func (e *editor) remove() {
	if !e.Xpath.Given {
		e.Fail("Couldn't delete xpath target: xpath is not given")
	}
	for _, node := range e.find(e.root, e.Xpath.V) {
		if node == e.root || node.IsText() || node.Parent.Kind == pyxml.Document {
			e.Failf("Couldn't delete xpath target: %s (only attributes, and what is inside the root element, can be deleted)", e.Xpath.V)
		}
		detach(node)
	}
}

// replaceChildren gives each match children of its own. The reference moves one set on, which leaves all but the last match empty.
func (e *editor) replaceChildren() {
	var want, have strings.Builder
	for _, child := range e.newChildren(e.SetChildren, e.InputType == "xml") {
		want.WriteString(child.String())
	}
	matches := e.elements(e.root, e.Xpath.V)
	if matches == nil && e.find(e.root, e.Xpath.V) != nil {
		e.Failf("Xpath %s does not reference a node!", e.Xpath.V)
	}
	for _, match := range matches {
		have.Reset()
		own, _ := textRun(match.Children)
		for _, child := range match.Children[own:] {
			have.WriteString(child.String())
		}
		if have.String() != want.String() {
			for _, child := range members(match) {
				detach(child)
			}
			e.insert(match, nil, e.newChildren(e.SetChildren, e.InputType == "xml")...)
		}
	}
}

func (e *editor) addChildren() {
	matches := e.elements(e.root, e.Xpath.V)
	if matches == nil {
		return
	}
	first, last := matches[0], matches[len(matches)-1]
	parent, before := last, (*pyxml.Node)(nil)
	if e.Insertbefore || e.Insertafter {
		if parent, before = first.Parent, first; first == e.root {
			e.Fail("nothing can be inserted beside the root element")
		}
	}
	if e.Insertafter {
		siblings := members(parent)
		before = append(siblings, nil)[min(len(siblings), slices.Index(members(last.Parent), last)+1)]
	}
	e.insert(parent, before, e.newChildren(e.AddChildren, e.InputType == "xml")...)
}

func (e *editor) setValue() {
	e.ensure(e.root, e.Xpath.V)
	matches := e.elements(e.root, e.Xpath.V)
	if matches == nil {
		e.Failf("Xpath %s does not reference a node! tree is %s", e.Xpath.V, e.dump())
	}
	for _, element := range matches {
		if value.Truth(e.Attribute) {
			e.setAttribute(element, e.newAttribute(e.expand(e.text(e.Attribute)), e.text(e.Value)))
		} else {
			setText(element, e.text(e.Value))
		}
	}
}

// ensure creates what a path describes, unless it selects elements.
func (e *editor) ensure(context *pyxml.Node, path string) {
	if e.elements(context, path) == nil {
		e.create(context, path)
	}
}

// lastStep is the end of a path, in a form that says how to create it.
type lastStep struct {
	parent, element, attribute, text string
	conditions                       []string
}

func splitPath(path string) (step lastStep, ok bool) {
	const name, quoted = `[a-zA-Z-][\w.-]*(?::[a-zA-Z-][\w.-]*)?`, `=(?P<text>'.*'|".*")`
	for _, form := range [...]string{
		`(?P<element>` + name + `)(?:/text\(\)` + quoted + `)?`,
		`@(?P<attribute>` + name + `)(?:` + quoted + `)?`,
		`(?P<element>` + name + `)\[(?P<conditions>.*)\]`,
		`text\(\)` + quoted,
	} {
		pattern := regexp.MustCompile(`^(.*)/` + form + `$`)
		match := pattern.FindStringSubmatch(strings.TrimSpace(path))
		if match == nil {
			continue
		}
		group := func(name string) string { return match[max(0, pattern.SubexpIndex(name))] }
		step.parent, match[0] = match[1], ""
		step.element, step.attribute = group("element"), group("attribute")
		if text := group("text"); text != "" {
			step.text = text[1 : len(text)-1]
		}
		if conditions := group("conditions"); conditions != "" {
			step.conditions = strings.Split(conditions, " and ")
		}
		return step, true
	}
	return step, false
}

func (e *editor) create(context *pyxml.Node, path string) {
	step, ok := splitPath(path)
	if !ok {
		e.Failf("Can't process Xpath %s in order to spawn nodes! tree is %s", path, e.dump())
	} else if step.parent == "" || step.parent == "/" {
		hint := ""
		if e.root.Space != "" && !strings.Contains(e.Xpath.V, ":") {
			hint = "XML document has namespace(s) defined, but no namespace prefix(es) used in xpath!\n"
		}
		e.Failf("%sXpath %s causes a failure: nothing matches %s, which cannot be created", hint, e.Xpath.V, path)
	}
	e.ensure(context, step.parent)
	text := e.text(value.String(step.text))
	var element *pyxml.Node
	if step.element != "" {
		if element = e.newElement(e.expand(step.element)); text != "" {
			setText(element, text)
		}
	}
	for _, parent := range e.elements(context, step.parent) {
		switch {
		case element != nil:
			e.insert(parent, nil, element)
			for _, condition := range step.conditions {
				e.create(element, "./"+strings.TrimSpace(condition))
			}
		case step.attribute != "":
			e.setAttribute(parent, e.newAttribute(e.expand(step.attribute), text))
		default:
			setText(parent, text)
		}
	}
}
