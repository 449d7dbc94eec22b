// Package shell is the controller's part of the shell module: it picks the host's shell.
package shell

import (
	"playc/builtins/action"
	"playc/ir"
	"playc/ir/value"
	"playc/modules"
	"playc/modules/module"
)

const name = "ansible.builtin.shell"

// Actions is the family's row in the table of actions.
var Actions = []*action.Action{{Name: name, Spec: modules.Find(name), Effects: ir.Changes, Async: true, Probes: true, Run: run}}

func run(t action.Task) (*value.Dict, error) {
	args := t.Args()
	if args.Has("expand_argument_vars") {
		return module.Fields("failed", true, "msg", "Unsupported parameters for ("+t.Info().Action+") module: expand_argument_vars"), nil
	}
	if !value.Truth(args.At("executable")) {
		executable, _, _ := t.Env().Controller().Setting("DEFAULT_EXECUTABLE")
		for _, variable := range [...]string{"ansible_executable", "ansible_shell_executable"} {
			if _, set := t.HostEnv().Variables().Lookup(variable); set {
				executable = t.HostEnv().Var(variable)
			}
		}
		if path, ok := executable.(value.Str); ok && path.Text != "/bin/sh" {
			args.Set("executable", value.String(path.Text))
		}
	}
	return t.Module(action.ModuleCall{Name: name, Args: args})
}
