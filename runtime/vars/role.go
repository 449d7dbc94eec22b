package vars

import (
	"cmp"
	"path/filepath"
	"slices"

	"playc/ir"
	"playc/ir/value"
)

// roleLayers is what the tasks of one role see of it and of the roles around it.
type roleLayers struct {
	defaults, vars tier
	params         []Layer
}

func defaultsOf(r *ir.Role) Layer {
	return Layer{Level: ir.InRoleDefaults, Label: "role defaults of " + r.FullName(), Vars: r.Defaults}
}
func varsOf(r *ir.Role) Layer {
	return Layer{Level: ir.InRoleVars, Label: "role vars of " + r.FullName(), Vars: r.Vars}
}
func entryOf(r *ir.Role) Layer {
	return Layer{Label: "vars given to role " + r.FullName(), Vars: r.EntryVars}
}

func appendLayers(layers []Layer, more ...Layer) []Layer {
	for _, layer := range more {
		if layer.Vars.Len() > 0 {
			layers = append(layers, layer)
		}
	}
	return layers
}

// appendTree adds the layers of a role's dependencies, and then its own.
func appendTree(layers []Layer, r *ir.Role, of func(*ir.Role) Layer) []Layer {
	return appendLayers(appendDeps(layers, r, of), of(r))
}

func appendDeps(layers []Layer, r *ir.Role, of func(*ir.Role) Layer) []Layer {
	for _, dep := range r.Deps {
		layers = appendTree(layers, dep, of)
	}
	return layers
}

// RoleChain lists the roles that led to r, by dependency or inclusion, and then r.
func RoleChain(r *ir.Role) []*ir.Role {
	var chain []*ir.Role
	for ; r != nil; r = cmp.Or(r.Parent, r.Includer) {
		chain = append(chain, r)
	}
	slices.Reverse(chain)
	return chain
}

// TaskDirs lists the folders of a task's roles, the nearest first, and then that of its file. scope may be nil.
func TaskDirs(scope *ir.Scope) (dirs []string) {
	if scope == nil {
		return nil
	}
	add := func(dir string) {
		if !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	for _, role := range slices.Backward(RoleChain(scope.Role)) {
		add(role.Path)
	}
	if filepath.IsAbs(scope.Pos.File) {
		add(filepath.Dir(scope.Pos.File))
	}
	return dirs
}

func (p *Play) roleLayers(r *ir.Role) *roleLayers {
	if known, ok := p.byRole.Load(r); ok {
		return known.(*roleLayers)
	}
	l := &roleLayers{}
	l.defaults.exact = appendDeps(nil, r, defaultsOf)
	for _, link := range RoleChain(r) {
		l.defaults.exact = appendLayers(l.defaults.exact, defaultsOf(link))
		l.params = appendLayers(l.params, Layer{Label: "parameters of role " + link.FullName(), Vars: link.Params})
		if link != r {
			l.vars.exact = appendLayers(l.vars.exact, entryOf(link), varsOf(link))
		}
	}
	l.vars.exact = appendLayers(appendTree(l.vars.exact, r, varsOf), entryOf(r))
	l.defaults.flat, l.vars.flat = l.defaults.exact, l.vars.exact
	if len(l.defaults.exact)+len(l.vars.exact) > 12 {
		l.defaults.flat, l.vars.flat = p.store.flatten("role defaults", l.defaults.exact), p.store.flatten("role vars", l.vars.exact)
	}
	p.byRole.Store(r, l)
	return l
}

// roleNames lists the play's own roles, those that they depend on, or both.
func roleNames(roles []*ir.Role, own, dependent bool) *value.List {
	var names []string
	var visit func(*ir.Role)
	visit = func(r *ir.Role) {
		for _, dep := range r.Deps {
			if visit(dep); !slices.Contains(names, dep.FullName()) {
				names = append(names, dep.FullName())
			}
		}
	}
	for _, r := range roles {
		if dependent {
			visit(r)
		}
		if own && (!dependent || !slices.Contains(names, r.FullName())) {
			names = append(names, r.FullName())
		}
	}
	return value.Strings(names)
}

// includers describes each role that included r or a role around it, nearest first. It may return nil.
func includers(r *ir.Role, describe func(*ir.Role) string) value.Value {
	var names []string
	for _, link := range slices.Backward(RoleChain(r)) {
		if link.Includer != nil {
			names = append(names, describe(link.Includer))
		}
	}
	if names == nil {
		return nil
	}
	return value.Strings(names)
}
