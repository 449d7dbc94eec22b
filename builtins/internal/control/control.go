// Package control has the actions that never leave the controller. Those that
// change variables or the inventory say so in their result, and the scheduler does it.
package control

import (
	"slices"
	"strings"

	"playc/builtins/action"
	"playc/ir/value"
	"playc/modules/module"
)

// Actions is this family's row in the table of actions.
var Actions = []*action.Action{&debug, &assert, &fail, &setFact, &setStats, &addHost, &groupBy}

// showAlways is the result's key that has the transcript print it at any verbosity.
const showAlways = "_ansible_verbose_always"

func failure(msg value.Value) *value.Dict {
	return value.NewDict(4).Set("failed", value.True).Set("msg", msg)
}

// invalid reports arguments that a spec rejects, and names the action as the task does.
func invalid(t action.Task, spec *module.Spec, err error) error {
	return action.Failf("%s", strings.Replace(err.Error(), "("+spec.Name+")", "("+t.Info().Action+")", 1))
}

// onlyArgs checks the names of arguments whose values are taken as they are.
func onlyArgs(t action.Task, valid ...string) error {
	var invalid []string
	for name := range t.Args().All() {
		if !slices.Contains(valid, name) {
			invalid = append(invalid, name)
		}
	}
	if invalid != nil {
		return action.Failf("Invalid options for %s: %s", t.Info().Action, strings.Join(invalid, ","))
	}
	return nil
}
