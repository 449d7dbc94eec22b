// Package xml has the module that reads and edits XML files. It changes a copy in memory, so it can hand over until it writes.
package xml

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/ir/value/pyjson"
	"playc/ir/value/pyxml"
	"playc/modules/argspec"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

type xmlArgs struct {
	Path           string              `type:"path" aliases:"dest file" doc:"The file."`
	Xmlstring      string              `doc:"A document to work on instead. The result has the new one."`
	Xpath          argspec.Opt[string] `doc:"Selects the nodes, in XPath 1.0. A simple path that selects none is created."`
	Namespaces     *value.Dict         `default:"{}" doc:"The namespace of each prefix in it."`
	State          string              `aliases:"ensure" default:"present" choices:"absent|present" doc:"What the nodes are to be."`
	Value          value.Value         `doc:"The text that they, or their 'attribute', are to have."`
	Attribute      value.Value         `doc:"The attribute to set."`
	AddChildren    []value.Value       `elements:"raw" doc:"Elements to add."`
	SetChildren    []value.Value       `elements:"raw" doc:"Elements to replace their children with."`
	InputType      string              `default:"yaml" choices:"xml|yaml" doc:"How those are written."`
	Insertbefore   bool                `default:"false" doc:"Add them before the first match, and not inside it."`
	Insertafter    bool                `default:"false" doc:"Add them after the last match."`
	Count          bool                `default:"false" doc:"Only count the matches."`
	PrintMatch     bool                `default:"false" doc:"Only give their paths."`
	Content        string              `choices:"attribute|text" doc:"Only give their attributes or text."`
	PrettyPrint    bool                `default:"false" doc:"Indent the document afresh."`
	StripCdataTags bool                `default:"false" doc:"Turn CDATA sections into ordinary text."`
	Backup         bool                `default:"false" doc:"Keep a dated copy of the old file."`
}

var needsXpath = []string{"xpath"}

// Specs are the package's modules.
var Specs = []*module.Spec{{
	Name:  "community.general.xml",
	Doc:   "Reads and edits the nodes of an XML document.",
	Check: true, Diff: true,
	Rules: argspec.Rules{
		RequiredBy: []argspec.Requirement{
			{Param: "add_children", Needs: needsXpath}, {Param: "attribute", Needs: []string{"value"}}, {Param: "content", Needs: needsXpath},
			{Param: "set_children", Needs: needsXpath}, {Param: "value", Needs: needsXpath},
		},
		RequiredIf: []argspec.Requirement{
			{Param: "count", Value: true, Needs: needsXpath}, {Param: "print_match", Value: true, Needs: needsXpath},
			{Param: "insertbefore", Value: true, Needs: needsXpath}, {Param: "insertafter", Value: true, Needs: needsXpath},
		},
		RequiredOneOf: [][]string{{"path", "xmlstring"}},
		MutuallyExclusive: [][]string{
			{"add_children", "content", "count", "print_match", "set_children", "value"}, {"path", "xmlstring"}, {"insertbefore", "insertafter"},
		},
	},
	Result: &ir.Record{Name: "xml", Fields: []ir.Field{
		{Name: "actions", Type: ir.Dict}, {Name: "count", Type: ir.Int}, {Name: "matches", Type: ir.Any}, {Name: "msg", Type: ir.Any},
		{Name: "xmlstring", Type: ir.Str}, {Name: "backup_file", Type: ir.Str}, {Name: "diff", Type: ir.Dict},
	}},
	Main: module.Func[xmlArgs](editXML),
}}

type editor struct {
	*module.Handle
	*xmlArgs
	prefixes
	document, root *pyxml.Node
	spaces         map[string]string
}

func (e *editor) parse(options pyxml.Options, text, complaint string) *pyxml.Node {
	document, err := options.Parse(text)
	if unsupported, ok := errors.AsType[pyxml.UnsupportedError](err); ok {
		e.Refuse(string(unsupported))
	} else if err != nil && strings.Contains(text, "<!DOCTYPE") {
		e.Refuse("a document that may use its DOCTYPE's entities: " + err.Error())
	} else if err != nil {
		e.Failf(complaint, err)
	}
	for part := range document.All() {
		if part.Kind == pyxml.Doctype && strings.Contains(part.Data, "XHTML") {
			e.Refuse("XHTML") // libxml2 has other rules for writing it
		}
	}
	return document
}

func (e *editor) find(context *pyxml.Node, path string) []*pyxml.Node {
	nodes, holds, err := evaluate(path, e.spaces, context)
	if err != nil {
		e.Refuse(fmt.Sprintf("the xpath %s: %v", path, err))
	} else if holds {
		e.Failf("Xpath %s gives a value, and not nodes. To find a node by its value, put the comparison in [brackets].", path)
	}
	return nodes
}

// elements is nil if a path selects attributes, text or nothing.
func (e *editor) elements(context *pyxml.Node, path string) []*pyxml.Node {
	nodes := e.find(context, path)
	if nodes == nil || nodes[0].Kind == pyxml.Attribute || nodes[0].IsText() {
		return nil
	}
	for _, node := range nodes {
		if node.Kind != pyxml.Element {
			e.Refuse("reading or editing comments, or elements along with other nodes")
		}
	}
	return nodes
}

func (e *editor) dump() string { return value.Repr(value.Bytes(e.root.Format(true) + "\n")) }

// essence is what counts as a change: layout and CDATA sections do not.
func (e *editor) essence() string {
	return e.parse(pyxml.Options{DropBlanks: true, PlainText: true}, e.root.String(), "the document would not be XML: %v").String()
}

func editXML(h *module.Handle, args *xmlArgs) *value.Dict {
	source := args.Xmlstring
	if source == "" && !h.IsFile(args.Path) {
		h.Failf("The target XML source '%s' does not exist.", args.Path)
	} else if source == "" {
		var err error
		source, err = h.ReadText(args.Path)
		h.Must(err)
	}
	e := &editor{Handle: h, xmlArgs: args, spaces: map[string]string{"xml": pyxml.XMLSpace}}
	for prefix, space := range args.Namespaces.All() {
		e.spaces[prefix] = value.Text(space)
	}
	e.document = e.parse(pyxml.Options{DropBlanks: args.PrettyPrint, PlainText: args.StripCdataTags}, source,
		"Error while parsing document: "+strings.ReplaceAll(cmp.Or(args.Path, "xml_string"), "%", "%%")+" (%v)")
	e.root = e.document.Root()
	if part := uncompared(args.Xpath.V, e.document); part != "" {
		h.Refuse(part + " in an xpath")
	}
	if !args.Xpath.Given && args.State == "present" {
		if !args.PrettyPrint {
			h.Fail("Don't know what to do")
		}
		return e.save(module.Fields(), args.Path == "" || e.document.Format(true) != source)
	}
	result := module.Fields("actions", module.Fields("xpath", args.Xpath, "namespaces", args.Namespaces, "state", args.State))
	if args.PrintMatch || args.Count || args.Content != "" {
		e.report(result)
		return e.save(result, false)
	}
	before, shown := e.essence(), ""
	if h.Diff {
		shown = e.document.Format(true)
	}
	switch {
	case args.State == "absent":
		e.remove()
	case args.SetChildren != nil:
		e.replaceChildren()
	case len(args.AddChildren) > 0:
		e.addChildren()
	case args.Value != value.None:
		e.setValue()
	default:
		e.ensure(e.root, args.Xpath.V)
	}
	changed := e.essence() != before
	if changed && h.Diff {
		result.Set("diff", module.Fields("before", shown, "after", e.document.Format(true)))
	}
	return e.save(result, changed)
}

func (e *editor) save(result *value.Dict, changed bool) *value.Dict {
	if e.Xmlstring != "" {
		module.Add(result, "xmlstring", e.document.Format(e.PrettyPrint))
	} else if changed && !e.Check {
		if e.xmlArgs.Backup {
			module.Add(result, "backup_file", e.Handle.Backup(e.Path))
		}
		platform.Save(e.Handle, e.Path, e.document.Format(e.PrettyPrint), module.Attributes{})
	}
	return module.Add(result, "changed", changed)
}

// report answers the tasks that only look.
func (e *editor) report(result *value.Dict) {
	path := e.Xpath.V
	if e.Count {
		if !strings.HasPrefix(path, "//") {
			path = "/" + path // the reference counts at any depth
		}
		count := len(e.find(e.root, path))
		module.Add(result, "count", count, "msg", fmt.Sprintf("found %d.0 nodes", count))
		return
	}
	matches, described := e.elements(e.root, path), value.NewList()
	if matches == nil && (!e.PrintMatch || e.find(e.root, path) != nil) {
		e.Failf("Xpath %s does not reference a node!", path)
	}
	for _, element := range matches {
		described.Append(e.describe(element))
	}
	if !e.PrintMatch {
		module.Add(result, "count", len(matches), "matches", described, "msg", len(matches))
		return
	}
	paths, err := pyjson.Encode(described, pyjson.Options{})
	e.Must(err)
	module.Add(result, "matches", []string{}, "msg", "selector '"+path+"' match: "+paths)
}

func (e *editor) describe(element *pyxml.Node) value.Value {
	if e.PrintMatch {
		return value.String(pathOf(element))
	} else if count, text := textRun(element.Children); e.Content == "text" {
		return module.Fields(element.Tag(), argspec.Opt[string]{V: text, Given: count > 0})
	}
	attributes := module.Fields()
	for _, a := range element.Attributes {
		if a.Kind == pyxml.Attribute {
			module.Add(attributes, a.Tag(), a.Data)
		}
	}
	return module.Fields(element.Tag(), attributes)
}
