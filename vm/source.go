package vm

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
)

// templateFile is the file that a rendering started from.
type templateFile struct {
	options TemplateOptions
	dir     string
}

// rendering is what a template shares with all that it includes.
type rendering struct {
	file    *templateFile       // nil if the template is a string
	sources map[string]*ir.Func // by the name that it used; nil for one that was not found
	mutates bool
}

// lineage is what a template shares with those that it extends.
type lineage struct {
	*rendering
	top    *scope
	blocks map[string][]block // the child's first
}

type block struct {
	fn       *ir.Func
	required bool
}

func (c *lineage) defineBlock(name string, b block) {
	if c.blocks == nil {
		c.blocks = map[string][]block{}
		c.top.set("self", templateReference{c})
	}
	c.blocks[name] = append(c.blocks[name], b)
}

// templateReference is `self`, whose attributes are the blocks.
type templateReference struct{ lineage *lineage }

func (templateReference) TypeName() string { return "TemplateReference" }

func (t templateReference) Attr(name string) (value.Value, bool) {
	return blockReference{t.lineage, t.lineage.top, name, 0}, t.lineage.blocks[name] != nil
}

// blockReference is one definition of a block, as `super` is.
type blockReference struct {
	lineage *lineage
	scope   *scope
	name    string
	level   int
}

func (blockReference) TypeName() string { return "BlockReference" }

func (r blockReference) Attr(name string) (value.Value, bool) { return r.super(), name == "super" }

func (r blockReference) super() value.Value {
	if r.level++; r.level == len(r.lineage.blocks[r.name]) {
		return value.NewUndefined("there is no parent block called '%s'.", r.name)
	}
	return r
}

func (e *evaluator) callBlock(r blockReference) (value.Value, error) {
	s := &scope{parent: r.scope}
	s.set("super", r.super())
	return e.execute(activation{fn: r.lineage.blocks[r.name][r.level].fn, lineage: r.lineage, scope: s})
}

func (a *activation) showBlock(name string, scoped bool) (value.Value, error) {
	if a.lineage.blocks[name][0].required {
		return nil, fmt.Errorf("required block '%s' not found", name)
	}
	r := blockReference{a.lineage, a.lineage.top, name, 0}
	if scoped {
		r.scope = a.scope
	}
	return a.callBlock(r)
}

// module is an imported template. Its attributes are the names that it set at its top level.
type module struct {
	top    *scope
	output value.Value
}

func (*module) TypeName() string { return "TemplateModule" }

func (m *module) String() string { return value.Text(m.output) }

func (m *module) Attr(name string) (value.Value, bool) {
	if entry := m.top.entry(name); entry != nil && !strings.HasPrefix(name, "_") {
		return entry.value, true
	}
	return nil, false
}

// source includes, imports or extends the first file among names that exists.
func (a *activation) source(names value.Value, header string, mode ir.Operand) (value.Value, error) {
	fn, name, err := a.chooseSource(names, header, mode)
	if err != nil || fn == nil {
		return value.None, err
	}
	c := a.lineage
	if mode&ir.SourceExtends == 0 {
		c = &lineage{rendering: c.rendering, top: &scope{parent: a.scope}}
		if mode&ir.SourceIsolated != 0 {
			c.top.parent = &scope{isolated: true}
		} else if mode&ir.SourceImport != 0 {
			c.top.parent = a.scope.snapshot()
		}
	}
	output, err := a.execute(activation{fn: fn, lineage: c, scope: c.top})
	if u, ok := output.(*value.Undefined); ok && mode&ir.SourceImport == 0 {
		return &value.Undefined{Err: through(u.Err, a.pos(), "the template", name), Broken: u.Broken}, nil
	}
	if err != nil {
		return nil, through(err, a.pos(), "the template", name)
	}
	if mode&ir.SourceImport != 0 {
		return &module{c.top, output}, nil
	}
	return output, nil
}

func (a *activation) chooseSource(names value.Value, header string, mode ir.Operand) (fn *ir.Func, name string, err error) {
	candidates := []value.Value{names}
	if list, ok := a.expand(names).(*value.List); ok && mode&ir.SourceInclude != 0 {
		candidates = list.Items()
	} else if u, ok := names.(*value.Undefined); ok {
		return nil, "", u.Err
	}
	var tried []string
	for _, candidate := range candidates {
		if _, undefined := candidate.(*value.Undefined); undefined {
			continue
		}
		s, ok := candidate.(value.Str)
		if !ok {
			return nil, "", fmt.Errorf("a template's name must be a string, not %s", candidate.TypeName())
		}
		if fn, err = a.loadSource(s.Text, header); fn != nil || err != nil {
			return fn, s.Text, err
		}
		tried = append(tried, value.Repr(s))
	}
	if mode&ir.SourceOptional != 0 {
		return nil, "", nil
	}
	return nil, "", &fault{
		cause: errors.New(strings.Join(tried, ", ") + " not found in the search paths for templates"), pos: a.pos(),
		hint: "A name is relative to the role's or the playbook's templates folder, or to the first template, and cannot hold '..'.",
	}
}

// loadSource returns nil and no error for a file that does not exist.
func (a *activation) loadSource(name, header string) (*ir.Func, error) {
	r := a.lineage.rendering
	fn, known := r.sources[name]
	if known {
		return fn, nil
	}
	if path := a.findSource(name); path != "" {
		text, err := a.controller.ReadFile(path)
		if err != nil {
			return nil, err
		}
		source := Source{Text: value.Authored(string(text), diag.Pos{File: path, Line: 1, Col: 1}), Kind: IncludedSource, Header: header}
		if r.file != nil {
			source.Options = r.file.options
		}
		fn = a.machine.Compiler.Compile(source)
	}
	if r.sources == nil {
		r.sources = map[string]*ir.Func{}
	}
	r.sources[name] = fn
	return fn, nil
}

// findSource keeps to the search path, as Jinja does: a leading slash counts for nothing, and ".." finds nothing.
func (a *activation) findSource(name string) string {
	name = strings.TrimLeft(name, "/")
	if a.controller == nil || name == "" || slices.Contains(strings.Split(filepath.ToSlash(name), "/"), "..") {
		return ""
	}
	dirs := a.controller.SearchPath()
	if file := a.lineage.file; file != nil {
		dirs = append(slices.Clip(dirs), file.dir)
	}
	for _, dir := range dirs {
		for _, subdir := range []string{"templates", ""} {
			candidate, err := filepath.Abs(filepath.Join(dir, subdir, name))
			if path, _ := a.controller.FindFile("templates", candidate); err == nil && path != "" {
				return path
			}
		}
	}
	return ""
}
