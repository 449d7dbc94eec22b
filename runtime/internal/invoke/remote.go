package invoke

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"playc/builtins/action"
	"playc/builtins/catalog"
	"playc/ir"
	"playc/ir/value"
	"playc/modules/foreign"
	"playc/modules/module"
	"playc/runtime/event"
	"playc/runtime/internal/pace"
	"playc/runtime/python"
	"playc/runtime/transport"
	"playc/vm/play"
)

func (c *Call) workingDir(target transport.Target) string {
	if target.IsLocal() {
		return c.Turn.Play.Dir
	}
	return ""
}

func (c *Call) Shell(call action.ShellCall) (action.ShellResult, error) {
	target, err := c.Turn.target()
	if err == nil {
		err = c.change()
	}
	if err != nil {
		return action.ShellResult{}, err
	}
	shell := transport.ShellCall{ShellCall: call, Env: c.Turn.environment(), Dir: c.workingDir(target), Direct: c.Found.Name == "ansible.builtin.reboot"}
	shell.ModulesFollow = c.Found.Name == rawAction && c.modulesFollow()
	shell.UnitStarted = func() { c.effects.UnitStarted(c) }
	if call.Terminal && !shell.Direct { // the user's own command, and not an action's
		shell.Output = c.liveOutput()
	}
	what := shellWork
	if !call.Terminal && c.Found.Plugin == "" {
		what = ""
	}
	ctx, err := c.reach(what)
	if err != nil {
		return action.ShellResult{}, err
	}
	c.step.NotKept("a command")
	c.Turn.CountRoundTrip(target)
	result, err := c.Turn.Runner.Pool().Shell(ctx, target, shell)
	c.reached(what, err)
	return result, err
}

const rawAction = "ansible.builtin.raw"

// modulesFollow reports whether the play has a task that surely needs a POSIX shell where this one logs in.
func (c *Call) modulesFollow() bool {
	own := c.Info()
	isPlain := func(task *ir.Task) bool {
		return task.Scope.Vars.Len() == 0 && !task.Scope.Inherited(ir.DelegateTo).IsSet() &&
			!slices.ContainsFunc([]ir.Keyword{ir.Connection, ir.RemoteUser, ir.Port}, func(k ir.Keyword) bool {
				return value.Text(task.Scope.Inherited(k).Written) != value.Text(own.Scope.Inherited(k).Written)
			})
	}
	return c.Turn.delegate == nil && isPlain(own) && slices.ContainsFunc(c.Turn.Play.Body.Tasks, func(task *ir.Task) bool {
		if task.Kind != ir.ActionTask || task.Resolved == "" || task.Resolved == rawAction || task.Implicit || task.Excluded || task.Conditional || !isPlain(task) {
			return false
		}
		found, err := c.project().Catalog.Action(task.Resolved, nil)
		return err == nil && found.IsNative() && (found.Native == nil || !found.Native.Local)
	})
}

// liveOutput shows what a running command prints. It is nil unless that is wanted and allowed.
func (c *Call) liveOutput() func(stream int, data []byte) {
	if !c.Turn.Runner.Live || c.Turn.Keywords.NoLog {
		return nil
	}
	out, task, host := c.Turn.Runner.Out, c.Turn.Shown.Task, c.Turn.Host.Name
	return func(stream int, data []byte) {
		out.Emit(&event.Event{Kind: event.LiveOutput, Task: task, Host: host, Stream: stream, Text: string(data)})
	}
}

func (c *Call) Module(call action.ModuleCall) (*value.Dict, error) {
	found, err := c.project().Catalog.Action(call.Name, nil)
	if err != nil {
		return nil, err
	}
	return c.module(found, call)
}

func (c *Call) module(found *catalog.Action, call action.ModuleCall) (result *value.Dict, err error) {
	if found.Module == nil && found.Source == "" {
		return nil, fmt.Errorf("%s has no module to run on the host", call.Name)
	}
	args := call.Args
	if found.Name != c.Found.Name && c.Found.Plugin == "" {
		if args, err = play.WithDefaults(c.Info(), found.Name, false, args, c.Env().Resolve); err != nil {
			return nil, err
		}
	}
	if err := c.admitModule(found, args); err != nil {
		return nil, err
	}
	target, err := c.Turn.target()
	if call.OnController {
		target, err = c.Turn.Runner.controller()
	}
	if err != nil {
		return nil, err
	}
	request := &module.Request{
		Args: args, Env: c.Turn.environment(), Dir: c.workingDir(target), Sources: call.Sources,
		Check: c.Check(), Diff: c.Diff(), NoLog: c.Turn.Keywords.NoLog, Verbosity: c.Verbosity(), Dialect: c.Env().Dialect(),
		Async: cmp.Or(call.Async, c.detach), AsyncDir: cmp.Or(call.AsyncDir, c.asyncDir),
	}
	if request.Audit, err = c.audit(); err != nil {
		return nil, err
	}
	spec := found.Module
	if spec == nil {
		if call, err = c.foreignCall(found, call, request); err != nil {
			return nil, err
		}
		spec, request.Args, request.Sources, c.Turn.Attempt.Bridged = &foreign.Spec, call.Args, call.Sources, true
	}
	if request.Module = spec.Name; c.Found.Native == nil && c.Found.Plugin == "" && c.Info().Resolved != "" {
		request.Called = c.Info().Action
	}
	streams := transport.Streams{Open: call.Open, Sink: call.Sink, Output: c.liveOutput()}
	result, err = c.effects.Send(c, target, request, streams, streams.Sink == nil && c.worthProbing(request, spec))
	if err != nil {
		return nil, err
	}
	c.handOver, c.changed = result.Has(module.HandOver) && !c.changed, c.changed || result.At("changed") == value.True
	return fromHost(result), nil
}

// audit says how the host's log hears of a call.
func (c *Call) audit() (module.Audit, error) {
	var values [3]value.Value
	for i, names := range [...][2]string{
		{"ansible_no_target_syslog", "DEFAULT_NO_TARGET_SYSLOG"}, {"ansible_syslog_facility", "DEFAULT_SYSLOG_FACILITY"}, {"ansible_target_log_info", "TARGET_LOG_INFO"},
	} {
		v, set, err := c.Turn.hostVariable(names[0])
		if err != nil {
			return module.Audit{}, err
		} else if !set {
			v, _, _ = c.Turn.config().Value(names[1])
		}
		values[i] = v
	}
	silent, _ := value.ParseBool(values[0])
	return module.Audit{On: !silent, Facility: value.TextOrEmpty(values[1]), Prefix: value.TextOrEmpty(values[2])}, nil
}

// foreignCall returns the call of the agent that runs a module that is not native.
func (c *Call) foreignCall(found *catalog.Action, call action.ModuleCall, request *module.Request) (action.ModuleCall, error) {
	variable := func(name string) (value.Value, bool, error) {
		v, set, err := c.Turn.hostVariable(name)
		// The implicit localhost uses the Python that has ansible-core, and with it the libraries that were installed for it.
		if given, isText := v.(value.Str); name == "ansible_python_interpreter" && isText && given.Origin == nil && given.Text == "/usr/bin/python3" {
			if host, _ := c.project().Inventory.Host(c.Host()); host.Implicit {
				v = value.String(cmp.Or(c.project().Python.Interpreter(), given.Text))
			}
		}
		return v, set, err
	}
	if err := c.change(); err != nil {
		return call, err
	}
	if target, err := c.Turn.target(); err == nil && !call.OnController {
		c.Turn.Runner.Pool().Warm(c.ctx, target) // the login goes on while module_utils are bundled
	}
	return c.project().Python.Module(python.ModuleCall{
		Module: found, Name: call.Name, Request: request, Var: variable, Host: c.Turn.Host.Name, Delegated: c.Turn.delegate != nil && !c.Turn.Attempt.DelegatesFacts(),
	})
}

// fromHost drops the keys by which a host could speak to the engine, and adds those that the controller derives.
func fromHost(result *value.Dict) *value.Dict {
	for _, key := range result.Keys() {
		name := value.Text(key)
		if strings.HasPrefix(name, "_ansible_") || name == "add_host" || name == "add_group" ||
			name == "invocation" && result.At(name) == value.None || (name == "warnings" || name == "deprecations") && !value.Truth(result.At(name)) {
			result.Delete(name)
		}
	}
	if result.Delete("exception"); value.Truth(result.At("failed")) {
		result.Set("exception", play.NoTraceback)
	}
	for _, stream := range [...][2]string{{"stdout", "stdout_lines"}, {"stderr", "stderr_lines"}} {
		if output, ok := result.Get(stream[0]); ok && !result.Has(stream[1]) {
			s, _ := output.(value.Str)
			result.Set(stream[1], value.Strings(value.SplitLines(s.Text, false)))
		}
	}
	return result
}

// worthProbing reports whether a probe could find nothing to do.
func (c *Call) worthProbing(request *module.Request, spec *module.Spec) bool {
	switch r := c.Turn.Runner; {
	case !r.Probes || c.changing || c.flight.owed != nil || c.Turn.Keywords.Timeout > 0 || request.Async > 0 || spec == &foreign.Spec:
		return false
	case spec.FreeForm:
		return request.Args.Has("creates") || request.Args.Has("removes")
	default:
		kind, _ := c.pace()
		return !kind.Judges() || !r.Pacer.Settling()
	}
}

// pace returns what the action can do to a service, and what the reference spends on it.
func (c *Call) pace() (pace.Kind, pace.Lag) {
	switch {
	case !c.Found.IsNative():
		return pace.OfPlugin()
	case c.IsLocal():
		return pace.Harmless, pace.ControllerCost
	}
	return pace.Of(c.Found.Name)
}

// admitModule puts to the policy the module that an action plugin calls, or that an action picks for the host.
func (c *Call) admitModule(found *catalog.Action, args *value.Dict) error {
	picks := slices.Contains([]string{"ansible.builtin.package", "ansible.builtin.service"}, c.Found.Name) && found.Name != "ansible.builtin.setup"
	if own := c.Found.Plugin != "" && !c.project().Catalog.InCore(c.Found.Plugin); own || picks && found.Name != c.Found.Name {
		return c.effects.Admit(c.Turn, found.Name, args)
	}
	return nil
}
