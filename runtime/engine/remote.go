package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"playc/builtins/action"
	"playc/builtins/catalog"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/modules/foreign"
	"playc/modules/module"
	"playc/runtime/engine/internal/pace"
	"playc/runtime/event"
	"playc/runtime/transport"
	"playc/runtime/vars"
	"playc/vm"
)

// connections is the run's way to its hosts. It is made when a task first needs it.
type connections struct {
	pool     *transport.Pool
	defaults *transport.Defaults
	stats    transport.Stats
}

func (e *Engine) connections() *connections {
	e.connectOnce.Do(func() {
		cfg := e.options.Config
		c := &connections{defaults: transport.NewDefaults(cfg, e.options.Connection)}
		options := transport.Options{
			Warn: e.out.warn, Stats: &c.stats, Environ: cfg.Environ(), Dir: cfg.Dir(),
			Notice: func(host, text string) { e.out.warn(diag.Warnf(diag.Pos{}, "%s: %s", host, text)) },
			Verbose: func(level int, host, text string) {
				if level <= e.settings.verbosity {
					e.out.message(level, "<"+host+"> "+text)
				}
			},
		}
		if socket := cfg.String("SSH_AGENT"); socket != "none" && socket != "auto" {
			options.Environ = append(slices.DeleteFunc(options.Environ, func(pair string) bool { return strings.HasPrefix(pair, "SSH_AUTH_SOCK=") }), "SSH_AUTH_SOCK="+socket)
		}
		if e.options.Terminal != nil {
			options.Prompt = func(text string, echo bool) (string, error) {
				if !e.interactive() {
					return "", errors.New("there is no terminal to ask on")
				}
				return e.ask(e.asking, text, echo)
			}
		}
		c.pool = transport.NewPool(options)
		e.connected.Store(c)
	})
	return e.connected.Load()
}

// hostView has the variables of the host that is acted on.
func (t *turn) hostView() *vars.View {
	if t.keywords.delegate != nil {
		return t.keywords.delegate
	}
	return &t.view
}

// hostVariable renders a variable of the host that is acted on.
func (t *turn) hostVariable(name string) (value.Value, bool, error) {
	view := t.hostView()
	v, ok := view.Defined(name)
	if !value.IsLazy(v) {
		t.noteLogin(name, v)
		return v, ok, nil
	}
	var env vm.Env
	if env = t.vm.Env(); view != &t.view {
		env = view.Env()
	}
	v, err := env.Resolve(v)
	t.noteLogin(name, v)
	return v, err == nil && v != value.Omit, err
}

// target is how the attempt reaches its host.
func (t *turn) target() (target transport.Target, err error) {
	if t.keywords.resolved {
		return t.keywords.target, nil
	}
	defer func() { t.keywords.target, t.keywords.resolved = target, err == nil }()
	return transport.Resolve(transport.Inputs{
		Host: t.hostView().Host.Name, Var: t.hostVariable, Keywords: t.keywords.connection, Defaults: t.connections().defaults,
	})
}

// Reconnect makes the next call log in again.
func (t *turn) Reconnect() {
	t.python.Disconnect(t.hostView().Host.Name)
	if target, err := t.target(); err == nil {
		defer t.changes.begin()()
		t.connections().pool.Reset(target)
	}
}

func (c *actionCall) Connection() (action.Connection, error) {
	target, err := c.target()
	if err != nil {
		return action.Connection{}, err
	}
	return target.Connection(), nil
}

func (c *actionCall) workingDir(target transport.Target) string {
	if target.IsLocal() {
		return c.play.Dir
	}
	return ""
}

func (c *actionCall) Shell(call action.ShellCall) (action.ShellResult, error) {
	target, err := c.target()
	if err != nil || c.scout != nil {
		return action.ShellResult{}, errors.Join(err, c.scout.stop())
	}
	if err := c.change(); err != nil {
		return action.ShellResult{}, err
	}
	shell := transport.ShellCall{ShellCall: call, Env: c.environment(), Dir: c.workingDir(target), Direct: c.found.Name == "ansible.builtin.reboot"}
	if call.Terminal && !shell.Direct { // the user's own command, and not an action's
		shell.Output = c.liveOutput()
	}
	return c.connections().pool.Shell(c.ctx, target, shell)
}

// liveOutput shows what a running command prints. It is nil unless that is wanted and allowed.
func (c *actionCall) liveOutput() func(stream int, data []byte) {
	if !c.options.Live || c.noLog() {
		return nil
	}
	out, task, host := c.out, c.step.event, c.frame.name
	return func(stream int, data []byte) {
		out.emit(&event.Event{Kind: event.LiveOutput, Task: task, Host: host, Stream: stream, Text: string(data)})
	}
}

func (c *actionCall) Module(call action.ModuleCall) (*value.Dict, error) {
	found, err := c.catalog.Action(call.Name, nil)
	if err != nil {
		return nil, err
	}
	return c.module(found, call)
}

func (c *actionCall) module(found *catalog.Action, call action.ModuleCall) (result *value.Dict, err error) {
	if found.Module == nil && found.Source == "" {
		return nil, fmt.Errorf("%s has no module to run on the host", call.Name)
	}
	args := call.Args
	if found.Name != c.found.Name && c.found.Plugin == "" {
		if args, err = c.withDefaults(found.Name, args); err != nil {
			return nil, err
		}
	}
	if err := c.admitModule(found, args); err != nil {
		return nil, err
	}
	target, err := c.target()
	if call.OnController {
		here := value.NewDict(2).Set("connection", value.String("local")).Set("become", value.False)
		target, err = transport.Resolve(transport.Inputs{Host: "localhost", Keywords: here, Defaults: c.connections().defaults})
	}
	if err != nil {
		return nil, err
	}
	request := &module.Request{
		Args: args, Env: c.environment(), Dir: c.workingDir(target), Sources: call.Sources,
		Check: c.keywords.check, Diff: c.keywords.diff, NoLog: c.noLog(), Verbosity: c.settings.verbosity,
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
		spec, request.Args, request.Sources, c.current.bridged = &foreign.Spec, call.Args, call.Sources, true
	}
	if request.Module = spec.Name; c.found.Native == nil && c.found.Plugin == "" && c.step.task.Resolved != "" {
		request.Called = c.step.task.Action
	}
	streams := transport.Streams{Open: call.Open, Sink: call.Sink, Output: c.liveOutput()}
	result, err = c.send(target, request, streams, spec)
	if err != nil {
		return nil, err
	}
	if result.Has(module.UnitStarted) {
		c.pacer.Started(pace.Start{Task: c.step.task, Host: c.frame.name, Lag: c.outcome.lag})
	}
	return fromHost(result), nil
}

// audit says how the host's log hears of a call.
func (c *actionCall) audit() (module.Audit, error) {
	var values [3]value.Value
	for i, names := range [...][2]string{
		{"ansible_no_target_syslog", "DEFAULT_NO_TARGET_SYSLOG"}, {"ansible_syslog_facility", "DEFAULT_SYSLOG_FACILITY"}, {"ansible_target_log_info", "TARGET_LOG_INFO"},
	} {
		v, set, err := c.hostVariable(names[0])
		if err != nil {
			return module.Audit{}, err
		} else if !set {
			v, _, _ = c.options.Config.Value(names[1])
		}
		values[i] = v
	}
	silent, _ := value.ParseBool(values[0])
	return module.Audit{On: !silent, Facility: text(values[1]), Prefix: text(values[2])}, nil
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
		result.Set("exception", noTraceback)
	}
	for _, stream := range [...][2]string{{"stdout", "stdout_lines"}, {"stderr", "stderr_lines"}} {
		if output, ok := result.Get(stream[0]); ok && !result.Has(stream[1]) {
			s, _ := output.(value.Str)
			result.Set(stream[1], value.Strings(value.SplitLines(s.Text, false)))
		}
	}
	return result
}
