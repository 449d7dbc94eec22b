package engine

import (
	"cmp"
	"slices"
	"sync/atomic"

	"playc/builtins/catalog"
	"playc/ir/value"
	"playc/optimize/check"
)

// admission is the run's policy.
type admission struct {
	admit  func(check.Call) error
	denied atomic.Bool
}

// Admit has each call put to admit, with its real arguments, before anything of it is done.
// An error fails the task and the run. Call it before Run; admit is called concurrently.
func (e *Engine) Admit(admit func(check.Call) error) { e.policy.admit = admit }

func (t *turn) admitCall(found *catalog.Action, args *value.Dict) error {
	task := t.step.task
	if t.policy.admit == nil || t.scout != nil || task.Implicit {
		return nil
	}
	// A variable beats the keyword, and that the setting.
	chosen := func(keyword, setting string) value.Value {
		v, set, _ := t.hostVariable("ansible_" + keyword) // resolving the target reports an error
		if !set {
			v = t.keywords.connection.At(keyword)
		}
		if v == value.None {
			v, _, _ = t.options.Config.Value(setting)
		}
		return v
	}
	become, _ := value.ParseBool(chosen("become", "DEFAULT_BECOME"))
	err := t.policy.admit(check.Call{
		Play: t.play.Play, Task: task, Action: found.Name, Args: args, Host: t.frame.name, DelegateTo: t.current.delegateName,
		Become: become, BecomeUser: cmp.Or(text(chosen("become_user", "DEFAULT_BECOME_USER")), "root"),
		NoLog: t.noLog(), IgnoreErrors: t.keywords.ignoreErrors == value.True || t.keywords.ignoreErrors == nil && flag(t.vm.Env(), task, "ignore_errors", false),
	})
	if err != nil {
		t.policy.denied.Store(true)
		return callError{err}
	}
	return nil
}

// admitModule puts to the policy the module that an action plugin calls, or that an action picks for the host.
func (c *actionCall) admitModule(found *catalog.Action, args *value.Dict) error {
	picks := slices.Contains([]string{"ansible.builtin.package", "ansible.builtin.service"}, c.found.Name) && found.Name != "ansible.builtin.setup"
	if own := c.found.Plugin != "" && !c.catalog.InCore(c.found.Plugin); own || picks && found.Name != c.found.Name {
		return c.admitCall(found, args)
	}
	return nil
}
