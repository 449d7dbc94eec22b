// Package system has the controller's side of fact gathering, packages and services.
//
// Its actions tell a module what the controller knows of the host: its Python, and the
// managers that its facts name. What the controller does not know, the module finds out on
// the host in the same request.
package system

import (
	"strings"

	"playc/builtins/action"
	"playc/ir"
	"playc/ir/value"
	"playc/modules"
)

const (
	setupName   = "ansible.builtin.setup"
	packageName = "ansible.builtin.package"
	serviceName = "ansible.builtin.service"
	dnfName     = "ansible.builtin.dnf"
	pipName     = "ansible.builtin.pip"
	changes     = ir.ReadsVariables | ir.ReadsHost | ir.Changes
)

// Actions is the family's row in the table of actions.
var Actions = []*action.Action{
	{Name: gatherSpec.Name, Spec: &gatherSpec, Effects: ir.ReadsVariables | ir.ReadsHost, Run: gatherFacts},
	{Name: setupName, Spec: modules.Find(setupName), Effects: ir.ReadsVariables | ir.ReadsHost, Async: true, Run: runSetup},
	{Name: packageName, Spec: modules.Find(packageName), Effects: changes, Async: true, Probes: true, Run: runPackage},
	{Name: serviceName, Spec: modules.Find(serviceName), Effects: changes, Async: true, Probes: true, Run: runService},
	{Name: dnfName, Aliases: []string{"yum"}, Spec: modules.Find(dnfName), Effects: changes, Async: true, Probes: true, Run: runDNF},
	{Name: pipName, Spec: modules.Find(pipName), Effects: changes, Async: true, Run: runPip},
}

// textOf returns a string's text, and "" for anything else, such as an undefined variable.
func textOf(v value.Value) string {
	text, _ := v.(value.Str)
	return text.Text
}

// fact returns one of the host's facts, or "" if it has not been gathered.
func fact(t action.Task, name string) string {
	facts, _ := t.HostEnv().Var("ansible_facts").(value.Mapping)
	if facts == nil {
		return ""
	}
	found, _ := facts.Lookup(value.String(name))
	return textOf(found)
}

// withPython adds the interpreter that the user chose for the host, if any, to a module's arguments.
func withPython(t action.Task, args *value.Dict) *value.Dict {
	python := textOf(t.HostEnv().Var("ansible_python_interpreter"))
	if python == "" {
		setting, _, _ := t.Env().Controller().Setting("INTERPRETER_PYTHON")
		python = textOf(setting)
	}
	if python != "" && !strings.HasPrefix(python, "auto") {
		args.Set("_python", value.String(python))
	}
	return args
}
