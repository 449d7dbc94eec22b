// Package remote has the actions that concern the connection itself: those that
// need no agent, those that wait for a host, and the one that hands the connection to rsync.
package remote

import (
	"strings"
	"time"

	"playc/builtins/action"
	"playc/ir"
	"playc/ir/value"
	"playc/modules"
	"playc/modules/module"
)

const (
	asyncStatusName = "ansible.builtin.async_status"
	synchronizeName = "ansible.posix.synchronize"

	effects = ir.ReadsHost | ir.Changes
)

// Actions is the family's row in the table of actions.
var Actions = []*action.Action{
	{Name: rawSpec.Name, Spec: &rawSpec, Effects: effects, Run: runRaw},
	{Name: scriptSpec.Name, Spec: &scriptSpec, Effects: effects | ir.ReadsController, Run: runScript},
	{Name: rebootSpec.Name, Spec: &rebootSpec, Effects: effects, Run: runReboot},
	{Name: waitSpec.Name, Spec: &waitSpec, Effects: effects, Run: runWait},
	{Name: asyncStatusName, Spec: modules.Find(asyncStatusName), Effects: effects, Run: runAsyncStatus},
	{Name: synchronizeName, Spec: modules.Find(synchronizeName), Effects: effects | ir.ReadsController | ir.ReadsVariables, Run: runSynchronize},
}

func runAsyncStatus(t action.Task) (*value.Dict, error) {
	args := t.Args().Set("_async_dir", value.String(shellOption(t, "async_dir")))
	return t.Module(action.ModuleCall{Name: asyncStatusName, Args: args})
}

// shellOption returns a setting of the host's shell, such as remote_tmp.
func shellOption(t action.Task, name string) string {
	if v, ok := t.HostEnv().Var("ansible_" + name).(value.Str); ok {
		return v.Text
	}
	v, _, _ := t.Env().Controller().Setting("sh." + name)
	return value.Text(v)
}

// sets reports whether the task has or inherits a keyword.
func sets(t action.Task, keyword string) bool {
	for scope := t.Info().Scope; scope != nil; scope = scope.Parent {
		if v, set := scope.Keywords.Get(keyword); set {
			return value.Truth(v)
		}
	}
	return false
}

// validate checks the arguments of an action that, in the reference, has words of its own for an unknown one.
func validate[A any](t action.Task, spec *module.Spec) (*A, error) {
	var unknown []string
	for name := range t.Args().All() {
		if spec.Param(name) == nil {
			unknown = append(unknown, name)
		}
	}
	if unknown != nil {
		return nil, action.Failf("Invalid options for %s: %s", t.Info().Action, strings.Join(unknown, ","))
	}
	return module.Validate[A](spec, t.Args())
}

func failure(msg string, pairs ...any) *value.Dict {
	return module.Add(module.Fields("failed", true, "msg", msg), pairs...)
}

func seconds(n int) time.Duration { return time.Duration(n) * time.Second }
