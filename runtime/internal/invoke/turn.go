package invoke

import (
	"cmp"
	"strings"
	"time"

	"playc/ir"
	"playc/ir/secret"
	"playc/ir/value"
	"playc/runtime/config"
	"playc/runtime/event"
	"playc/runtime/files"
	"playc/runtime/internal/emit"
	"playc/runtime/project"
	"playc/runtime/python"
	"playc/runtime/transport"
	"playc/runtime/vars"
	"playc/vm"
	"playc/vm/play"
)

// Setup says whose turn it is, and at what.
type Setup struct {
	Step  *play.Step
	Host  *play.Host
	Play  *vars.Play
	Vars  *vars.Host // the host's own, or a scout's draft
	Shown emit.Turn
	Edits *Edits // by the debugger or a scout; may be nil
	// Finished are the items that an earlier run has been through.
	Finished []play.Trace
	// Within is the turn whose loop a scout goes on with.
	Within *play.Turn
	// PlayNumber is the journal's.
	PlayNumber int
	// Ahead is the loader of a scout's turn.
	Ahead *files.Loader
	// Cost, if not nil, is told what the turn takes.
	Cost *event.Cost
}

// Edits are what the debugger has changed for the next try of a task.
type Edits struct {
	Args *value.Dict // omit removes one
	Vars *value.Dict
}

// Apply edits arguments. It does nothing for nil.
func (e *Edits) Apply(args *value.Dict) {
	if e == nil {
		return
	}
	for name, v := range e.Args.All() {
		if args.Set(name, v); v == value.Omit {
			args.Delete(name)
		}
	}
}

// Turn is one host's turn at a task: its variables, and how the attempt in hand reaches its host.
type Turn struct {
	Setup
	Runner   *Runner
	Attempt  *play.Attempt
	Keywords *play.Keywords

	machine    play.Turn
	controller project.Controller
	view       vars.View
	frame      *vm.Frame
	plugins    python.Session // holds the sidecar that runs the task's plugins, from item to item

	delegate  *vars.View
	resolved  *transport.Target
	firstTrip struct {
		target transport.Target
		at     time.Time
	}
}

// Loop is a scout's Within. It is nil outside a loop.
func (t *Turn) Loop() *play.Turn {
	if !t.machine.InLoop() {
		return nil
	}
	return &t.machine
}

// HasFailedItem reports whether an earlier item of the task's loop has failed.
func (t *Turn) HasFailedItem() bool { return t.machine.HasFailedItem() }

func (t *Turn) config() *config.Config { return t.Runner.Project.Config }

// hostView has the variables of the host that is acted on.
func (t *Turn) hostView() *vars.View { return cmp.Or(t.delegate, &t.view) }

// hostVariable renders a variable of the host that is acted on.
func (t *Turn) hostVariable(name string) (v value.Value, set bool, err error) {
	view := t.hostView()
	if v, set = view.Defined(name); value.IsLazy(v) {
		var env vm.Env
		if env = t.frame.Env(); view != &t.view {
			env = view.Env()
		}
		v, err = env.Resolve(v)
		set = err == nil && v != value.Omit
	}
	if v != nil && secret.IsLogin(name) {
		t.Runner.Secrets.AddLogin(v)
	}
	return v, set, err
}

// chosen returns a setting of the connection. A variable beats the keyword, and that the configuration.
func (t *Turn) chosen(keyword ir.Keyword, setting string) value.Value {
	v, set, _ := t.hostVariable("ansible_" + keyword.String()) // resolving the target reports an error
	if !set {
		v = t.Keywords.Connection.At(keyword.String())
	}
	if value.TextOrEmpty(v) == "" {
		v, _, _ = t.config().Value(setting)
	}
	return v
}

// target is how the attempt reaches its host.
func (t *Turn) target() (transport.Target, error) {
	if t.resolved != nil {
		return *t.resolved, nil
	}
	target, err := transport.Resolve(transport.Inputs{
		Host: t.hostView().Host.Name, Var: t.hostVariable, Keywords: t.Keywords.Connection, Defaults: t.Runner.connections().defaults,
	})
	if err != nil {
		return target, err
	}
	if t.resolved = &target; t.Runner.Project.Needs(t.Play.Play).Extended {
		t.Runner.Pool().Extend(target) // at its login, and not in the core agent's place later
	}
	return target, nil
}

// CountRoundTrip notes that the turn waits for an answer from target.
func (t *Turn) CountRoundTrip(target transport.Target) {
	if t.Cost != nil && !target.IsLocal() {
		if t.Cost.RoundTrips++; t.Cost.RoundTrips == 1 {
			t.firstTrip.target, t.firstTrip.at = target, time.Now()
		}
	}
}

// settleCost completes the turn's Cost.
func (t *Turn) settleCost() {
	if t.Cost == nil {
		return
	}
	if t.Cost.Python, t.Cost.Starting = t.plugins.Used, t.plugins.Starting; t.Cost.RoundTrips > 0 {
		t.Cost.Login = max(0, t.Runner.Pool().ReadyAt(t.firstTrip.target).Sub(t.firstTrip.at))
	}
}

// reconnect makes the next call log in again.
func (t *Turn) reconnect() {
	t.Runner.Project.Python.Disconnect(t.hostView().Host.Name)
	if target, err := t.target(); err == nil {
		defer t.Runner.Changes.Begin()()
		t.Runner.Pool().Reset(target)
	}
}

func (t *Turn) environment() (pairs []string) {
	for name, v := range t.Keywords.Environment.All() {
		pairs = append(pairs, name+"="+value.Text(v))
	}
	return pairs
}

// progress shows a result that is not the attempt's last.
func (t *Turn) progress(kind event.Kind, data *value.Dict) {
	a := *t.Attempt
	a.Data, a.NoLog = data, t.Keywords.NoLog
	t.Shown.Emit(event.Event{Kind: kind, Outcome: emit.Shown(&a, a.Status())})
}

// connectionVariable gives the connection variables that a task can read although nothing sets them.
func (t *Turn) connectionVariable(name string) (value.Value, bool) {
	short, ok := strings.CutPrefix(name, "ansible_")
	if !ok {
		return nil, false
	}
	setting, keyword := "", ir.Setting{Written: value.None}
	scope := t.Step.Task.Scope
	plain := strings.TrimPrefix(short, "ssh_")
	switch plain {
	case "delegated_vars":
		if t.delegate == nil {
			return nil, false
		}
		all, _ := t.delegate.Defined("vars")
		return value.NewDict(1).Set(t.Attempt.DelegateName, all), true
	case "host":
	case "module_compression":
		setting = "DEFAULT_MODULE_COMPRESSION"
	case "connection":
		keyword, setting = scope.Inherited(ir.Connection), "DEFAULT_TRANSPORT"
	case "user":
		keyword, setting = scope.Inherited(ir.RemoteUser), "DEFAULT_REMOTE_USER"
	case "port":
		keyword, setting = scope.Inherited(ir.Port), "DEFAULT_REMOTE_PORT"
	case "timeout":
		setting = "DEFAULT_TIMEOUT"
	case "private_key_file":
		setting = "DEFAULT_PRIVATE_KEY_FILE"
	case "shell_executable":
		setting = "DEFAULT_EXECUTABLE"
	case "pipelining":
		setting = "ssh.pipelining"
	default:
		return nil, false
	}
	for _, alias := range []string{"ansible_ssh_" + plain, "ansible_" + plain} {
		if v, ok := t.hostView().Defined(alias); ok {
			return v, true
		}
	}
	if plain == "host" {
		if t.delegate != nil {
			return value.String(t.Attempt.DelegateName), true
		}
		name := t.Host.Name
		if host, _ := t.Runner.Project.Inventory.Host(name); host.Implicit {
			return value.String("127.0.0.1"), true
		}
		return value.String(name), true
	}
	v := keyword.Written
	if v == value.None {
		v, _, _ = t.config().Value(setting)
	}
	return v, v != nil && v != value.None
}
