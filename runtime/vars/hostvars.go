package vars

import (
	"fmt"
	"slices"

	"playc/ir"
	"playc/ir/value"
	"playc/vm"
)

const maxNesting = 20

// hostVars is the hostvars variable. It copies nothing, so it is always current.
type hostVars struct{ from *View }

func (hostVars) TypeName() string { return "HostVars" }
func (h hostVars) Len() int       { return len(h.from.store.Inventory.Hosts()) }

func (h hostVars) Keys() []value.Value {
	return value.Strings(h.from.store.Inventory.Hosts()).Items()
}

// Stamp changes with anything that a member can be built from.
func (h hostVars) Stamp() any {
	type stamp struct {
		inventory, edits uint64
		dir              string
	}
	return stamp{h.from.store.Inventory.Version(), h.from.store.edits.Load(), h.from.Dir}
}

// Lookup gives another host's variables as the reference does: without those of any play or role.
func (h hostVars) Lookup(key value.Value) (value.Value, bool) {
	name, _ := key.(value.Str)
	store := h.from.store
	host, ok := store.Inventory.Host(name.Text)
	if !ok {
		return nil, false
	}
	other := &View{}
	if err := store.Open(other, Place{Host: store.Host(host.Name), Dir: h.from.Dir, Controller: h.from.Controller}); err != nil {
		return &value.Undefined{Err: err, Broken: true}, true
	}
	other.foreign = true
	return variables{view: other}, true
}

// variables is a View as a value: vars, or one member of hostvars.
type variables struct {
	view *View
	own  vm.Env // of vars
}

// env is made on demand for another host, since most of what is read of one is plain data.
func (m variables) env() vm.Env {
	if m.own != nil {
		return m.own
	} else if m.view.foreignEnv == nil {
		m.view.foreignEnv = m.view.Env()
	}
	return m.view.foreignEnv
}

func (variables) TypeName() string { return "HostVarsVars" }
func (m variables) Len() int       { return len(m.Keys()) }

func (m variables) Keys() []value.Value {
	return value.Strings(slices.DeleteFunc(m.view.Names(), func(name string) bool {
		return name == "vars" || name == "ansible_current_hosts" || name == "ansible_failed_hosts" || name == "ansible_search_path"
	})).Items()
}

func (m variables) Lookup(key value.Value) (value.Value, bool) {
	name, _ := key.(value.Str)
	raw, ok := m.view.Defined(name.Text)
	if !ok || !value.IsLazy(raw) {
		return raw, ok
	}
	// A variable may reach itself through this mapping, where the VM cannot see the cycle.
	if m.view.nesting == maxNesting {
		return &value.Undefined{Err: fmt.Errorf("recursive loop detected in the template of '%s'", name.Text), Broken: true}, true
	}
	m.view.nesting++
	defer func() { m.view.nesting-- }()
	v := m.env().Var(name.Text)
	if m.view.foreign && m.env().Dialect().Has(ir.LenientHostVars) && value.FirstUndefined(v) != nil {
		v = vm.ExpandForeign(m.env(), raw)
	}
	return v, true
}
