// Package native tells the passes what playc's own actions and modules declare.
package native

import (
	"strings"

	"playc/builtins/actiontable"
	"playc/ir"
	"playc/modules"
	"playc/modules/module"
)

// Action is what is known of a task's action.
type Action struct {
	Spec    *module.Spec // nil unless it is native and has one
	Effects ir.Effects
}

// Result is the record of the action's result, or nil.
func (a Action) Result() *ir.Record {
	if a.Spec == nil {
		return nil
	}
	return a.Spec.Result
}

// Table remembers what it has found. The zero Table is ready to use.
type Table struct{ found map[string]Action }

// Find takes the name that lowering resolved. Of anything that is not native it assumes the worst.
func (t *Table) Find(resolved string) Action {
	a, ok := t.found[resolved]
	if !ok {
		if t.found == nil {
			t.found = map[string]Action{}
		}
		a = find(resolved)
		t.found[resolved] = a
	}
	return a
}

func find(resolved string) Action {
	a := Action{Effects: ir.ReadsHost | ir.Changes}
	switch {
	case resolved == "" || strings.HasPrefix(resolved, "ansible.legacy."): // the user's own, whatever it shadows
		return a
	case resolved == "ansible.builtin.include_tasks" || resolved == "ansible.builtin.include_role":
		return Action{Effects: ir.ReadsController}
	}
	a.Spec = modules.Find(resolved)
	if controller := actiontable.Find(resolved); controller != nil {
		if a.Effects = controller.Effects; controller.Spec != nil {
			a.Spec = controller.Spec
		}
	}
	return a
}
