package invoke

import (
	"errors"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/runtime/python"
	"playc/runtime/transport"
)

// doubtfulDelay, in seconds, holds back the herald of a task with a condition. A run that is over by then has spent nothing on it.
const doubtfulDelay = 0.2

// herald names a module whose fork server a target has been asked to start.
type herald struct {
	target transport.Target
	play   *ir.Play // each asks anew, since the agent may have been replaced
	action string
}

// heraldModules has a target that has just answered start the fork servers for the play's Python modules, in the background.
// They go as probes, which never connect or escalate.
func (t *Turn) heraldModules(target transport.Target) {
	r := t.Runner
	tasks := r.Project.Needs(t.Play.Play).Modules
	if len(tasks) == 0 || !r.Probes || t.delegate != nil || t.resolved == nil || *t.resolved != target {
		return
	}
	for _, task := range tasks {
		key := herald{target, t.Play.Play, task.Resolved}
		if _, done := r.heralded.Load(key); done || !reachedAlike(task, t.Step.Task) {
			continue
		}
		r.heralded.Store(key, true)
		found, err := r.Project.Catalog.Action(task.Resolved, nil)
		if err != nil {
			continue
		}
		build := r.Project.Python.Herald(python.ModuleCall{Module: found, Var: t.plainVariable})
		if build == nil {
			continue
		}
		env := slices.DeleteFunc(t.environment(), func(pair string) bool {
			return !strings.HasPrefix(pair, "LANG") && !strings.HasPrefix(pair, "LC_") && !strings.HasPrefix(pair, "TZ=")
		})
		go func() {
			if task.Conditional && sleep(r.Eager, doubtfulDelay) != nil {
				return
			}
			if request := build(); request != nil {
				request.Env = env
				r.Pool().Hint(r.Eager, target, request)
			}
		}()
	}
}

// reachedAlike reports whether two tasks' keywords lead to the same user on the same host.
func reachedAlike(a, b *ir.Task) bool {
	return !slices.ContainsFunc([]ir.Keyword{ir.Become, ir.BecomeUser, ir.BecomeMethod, ir.RemoteUser, ir.Connection, ir.Port, ir.DelegateTo}, func(k ir.Keyword) bool {
		return value.Text(a.Scope.Inherited(k).Written) != value.Text(b.Scope.Inherited(k).Written)
	})
}

var errNotPlain = errors.New("the variable is a template")

// plainVariable is hostVariable for a task that may never run: it renders nothing.
func (t *Turn) plainVariable(name string) (value.Value, bool, error) {
	v, set := t.view.Defined(name)
	if value.IsLazy(v) {
		return nil, false, errNotPlain
	}
	return v, set, nil
}
