package vm

import (
	"playc/ir"
	"playc/ir/value"
	"slices"
)

// scope holds the names that a template has set, where registers cannot.
// The outermost scope holds the template's own copies of variables.
type scope struct {
	parent   *scope
	names    []scopeEntry
	isolated bool // of an outermost scope: the variables are out of sight
}

type scopeEntry struct {
	name    string
	value   value.Value
	missing bool // a parameter that the macro's caller did not pass
}

func (s *scope) entry(name string) *scopeEntry {
	for i := range s.names {
		if s.names[i].name == name {
			return &s.names[i]
		}
	}
	return nil
}

func (s *scope) set(name string, v value.Value) {
	if entry := s.entry(name); entry != nil {
		entry.value = v
	} else {
		s.names = append(s.names, scopeEntry{name: name, value: v})
	}
}

func (s *scope) passed(name string) bool { return !s.entry(name).missing }

// snapshot has the names as they are now. The template's copies of variables stay shared.
func (s *scope) snapshot() *scope {
	if s == nil || s.parent == nil {
		return s
	}
	return &scope{parent: s.parent.snapshot(), names: slices.Clone(s.names)}
}

// find returns the nearest entry for name, or else the outermost scope.
func (s *scope) find(name string) (entry *scopeEntry, outermost *scope) {
	for ; s != nil; s = s.parent {
		if entry := s.entry(name); entry != nil {
			return entry, nil
		}
		outermost = s
	}
	return nil, outermost
}

// lookup finds a name in the scopes, the variables or the globals.
func (a *activation) lookup(name string) (value.Value, bool) {
	entry, outermost := a.scope.find(name)
	if entry != nil {
		return entry.value, true
	}
	if outermost == nil || !outermost.isolated {
		if v, ok := a.vars.Lookup(name); ok {
			return v, true
		}
	}
	return global(name, a.machine.Dialect)
}

func (a *activation) load(name string) value.Value {
	v, ok := a.lookup(name)
	if !ok {
		return a.undefinedName(name)
	}
	if !value.IsLazy(v) {
		return v
	}
	if v = a.force(v); a.machine.Dialect.Has(ir.WholeVariables) {
		v = a.wholly(v)
	}
	if u, ok := v.(*value.Undefined); ok {
		return &value.Undefined{Err: through(u.Err, a.pos(), "the variable", name), Broken: u.Broken}
	}
	return v
}

func (a *activation) undefinedName(name string) *value.Undefined {
	if a.sites != nil {
		if known := a.sites[a.pc-1].Load(); known != nil {
			return known.undefined
		}
	}
	u := a.placed(&value.Undefined{Err: &value.UndefinedError{Name: name}})
	if a.sites != nil {
		a.sites[a.pc-1].Store(&site{undefined: u})
	}
	return u
}

// own returns v as a container that the template may change. One that was read by name
// replaces what the name stood for.
func (a *activation) own(v value.Value, name string, isLiteral bool) value.Value {
	a.lineage.mutates = true
	switch {
	case isLiteral && !a.machine.Dialect.Has(ir.SharedContainers):
		return value.Own(v, value.Literal)
	case name == "":
		return value.Own(v, value.Adopted)
	case value.OwnershipOf(v) != value.Shared:
		return v
	}
	entry, outermost := a.scope.find(name)
	if entry != nil && value.OwnershipOf(entry.value) != value.Shared {
		return entry.value // the read was folded, and this is its copy
	}
	if v = value.Own(v, value.Adopted); value.OwnershipOf(v) == value.Shared {
		return v
	}
	if entry != nil {
		entry.value = v
	} else {
		outermost.set(name, v)
	}
	return v
}

// runTemplate runs a template that has scopes.
func (a *activation) runTemplate(fn *ir.Func) (value.Value, error) {
	c := &lineage{top: &scope{parent: &scope{}}, rendering: &rendering{file: a.file}}
	v, err := a.execute(activation{fn: fn, lineage: c, scope: c.top})
	if err == nil && c.mutates {
		v = freeze(v)
	}
	return v, err
}
