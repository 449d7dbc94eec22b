// Package transfer has the actions that move files between the controller and a host.
//
// Each is one request. It offers content by size and checksum, and the module on the
// host pulls only what it lacks.
package transfer

import (
	"playc/builtins/action"
	"playc/ir"
	"playc/ir/value"
	"playc/modules"
	"playc/modules/module"
)

const (
	copyName      = "ansible.builtin.copy"
	assembleName  = "ansible.builtin.assemble"
	unarchiveName = "ansible.builtin.unarchive"
	uriName       = "ansible.builtin.uri"
	patchName     = "ansible.posix.patch"

	effects = ir.ReadsController | ir.ReadsHost | ir.Changes
)

// Actions is the family's row in the table of actions.
var Actions = []*action.Action{
	{Name: copyName, Spec: modules.Find(copyName), Effects: effects, Probes: true, Run: runCopy},
	{Name: templateSpec.Name, Spec: &templateSpec, Effects: effects | ir.ReadsVariables | ir.ReadsOtherHosts, Probes: true, Run: runTemplate},
	{Name: assembleName, Spec: modules.Find(assembleName), Effects: effects, Probes: true, Run: runAssemble},
	{Name: fetchSpec.Name, Spec: &fetchSpec, Effects: effects, Run: runFetch},
	{Name: unarchiveName, Spec: modules.Find(unarchiveName), Effects: effects, Run: runUnarchive},
	{Name: uriName, Spec: modules.Find(uriName), Effects: effects, Async: true, Run: runURI},
	{Name: patchName, Spec: modules.Find(patchName), Effects: effects, Run: runPatch},
}

// find looks for a file along the task's search path.
func find(t action.Task, subdir, name string) (string, error) {
	path, tried := t.Env().Controller().FindFile(subdir, name)
	if path != "" {
		return path, nil
	}
	return "", action.NotFound(name, tried)
}

// flag reads a boolean as the reference's actions do: what is no boolean is false.
func flag(args *value.Dict, name string, fallback bool) bool {
	given, ok := args.Get(name)
	if !ok {
		return fallback
	}
	truth, ok := value.ParseBool(given)
	return truth && ok
}

// failure is a result, which failed_when and until may overrule. What the reference raises is an action.Failf instead.
func failure(msg string) *value.Dict { return module.Fields("failed", true, "msg", msg) }
