// Package actiontable is the table of actions: the tasks that have a part on the controller.
// Each family of actions lives under builtins/internal and has one row here.
package actiontable

import (
	"slices"
	"strings"

	"playc/builtins/action"
	"playc/builtins/internal/control"
	"playc/builtins/internal/inputs"
	"playc/builtins/internal/keypipe"
	"playc/builtins/internal/remote"
	"playc/builtins/internal/shell"
	"playc/builtins/internal/system"
	"playc/builtins/internal/transfer"
	"playc/modules/module"
)

func families() [][]*action.Action {
	return [][]*action.Action{
		control.Actions,
		inputs.Actions,
		transfer.Actions,
		shell.Actions,
		remote.Actions,
		system.Actions,
		system.Pipx,
		keypipe.Actions,
	}
}

// Find returns the action that a task calls by a short name, a full name or an alias, or nil.
func Find(name string) *action.Action {
	for _, family := range families() {
		for _, a := range family {
			if module.Answers(name, a.Name, a.Aliases) {
				return a
			}
		}
	}
	return nil
}

// All returns every action, sorted by full name.
func All() []*action.Action {
	all := slices.Concat(families()...)
	slices.SortFunc(all, func(a, b *action.Action) int { return strings.Compare(a.Name, b.Name) })
	return all
}
