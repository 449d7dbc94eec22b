package engine

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"playc/builtins/action"
	"playc/builtins/catalog"
	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/modules/module"
	"playc/optimize"
	"playc/runtime/python"
	"playc/runtime/transport"
	"playc/vm"
)

// Python is the run's bridge.
func (e *Engine) Python() *python.Bridge { return e.python }

func (e *Engine) openBridge() {
	options, cfg := e.options, e.options.Config
	if e.python = options.Python; e.python == nil {
		e.python = python.New(python.Options{Config: cfg, Warn: e.out.warn, Decrypt: options.Files.Decrypt})
	}
	e.catalog = catalog.New(catalog.Options{
		Site: e.python.Site, PreferPython: !cfg.Bool("playc.native"),
		Load: options.Files.Load, CollectionPaths: cfg.List("COLLECTIONS_PATHS"),
		ModulePaths: cfg.List("DEFAULT_MODULE_PATH"), ActionPaths: cfg.List("DEFAULT_ACTION_PLUGIN_PATH"),
	})
	e.python.Use(e.catalog)
}

// withBridge tells the pre-flight what the bridge can run.
func (e *Engine) withBridge(o optimize.Options) optimize.Options {
	o.Connection, o.BecomeMethod, o.Plugin = reason(e.checkConnection), reason(e.checkBecome), e.unrunnablePlugin
	return o
}

// pluginRunsOnce reports whether the task's action plugin asks to run for the first host only.
func (e *Engine) pluginRunsOnce(task *ir.Task) bool {
	if task.Resolved == "" {
		return false
	}
	found, err := e.catalog.Action(task.Resolved, nil)
	if err != nil || found.Plugin == "" {
		return false
	}
	source, _ := os.ReadFile(found.Plugin) // running it reports a file that cannot be read
	return bytes.Contains(source, []byte("BYPASS_HOST_LOOP = True"))
}

// dispatch runs the action natively or through the bridge.
func (c *actionCall) dispatch() (*value.Dict, error) {
	run := c.run
	if c.keywords.async > 0 {
		run = c.runAsync
	}
	if native := c.found.Native; native != nil && native.Local {
		return run()
	}
	target, err := c.target()
	if err != nil && c.reachedByPlugins() {
		return c.runPlugin(false)
	} else if err != nil {
		return nil, err
	}
	var args *value.Dict
	if !target.IsLocal() {
		args = c.args.Copy() // an action may use its arguments up
	}
	result, err := run()
	if missing, ok := errors.AsType[*transport.NoAgentError](err); ok && args != nil {
		c.args = args
		return c.withoutAgent(missing)
	}
	return result, err
}

// foreignCall returns the call of the agent that runs a module that is not native.
func (c *actionCall) foreignCall(found *catalog.Action, call action.ModuleCall, request *module.Request) (action.ModuleCall, error) {
	return c.python.Module(python.ModuleCall{Module: found, Name: call.Name, Request: request, Var: c.hostVariable})
}

// needsBridge says why name, which file has, cannot run, or "" if it can.
func (e *Engine) needsBridge(name, file string) string {
	if err := e.python.Missing(); err != nil {
		return fmt.Sprintf("%s (%s) needs ansible-core, but %v", name, file, err)
	}
	return ""
}

// unrunnable says why an action that is not native cannot run, or "" if it can.
func (e *Engine) unrunnable(a *catalog.Action) string {
	if !e.python.Needed(a) {
		return ""
	}
	return e.needsBridge(a.Name, cmp.Or(a.Plugin, a.Source))
}

func (e *Engine) unrunnablePlugin(kind vm.BuiltinKind, name string) string {
	if file := e.PluginFile(kind, name); file != "" {
		return e.needsBridge(name, file)
	}
	return ""
}

// orPlugin lets through a connection or become method that playc lacks, if the sidecar has a plugin for it.
func (e *Engine) orPlugin(kind, setting string, check func(string) error) func(string) error {
	return func(name string) error {
		err := check(name)
		if err == nil {
			return nil
		}
		file := e.catalog.PluginFile(kind, name, e.options.Config.List(setting))
		if file == "" {
			return err
		}
		if reason := e.needsBridge(name, file); reason != "" {
			return errors.New(reason)
		}
		return nil
	}
}

func (e *Engine) checkConnection(name string) error {
	return e.orPlugin("connection", "DEFAULT_CONNECTION_PLUGIN_PATH", transport.CheckConnection)(name)
}

func (e *Engine) checkBecome(name string) error {
	return e.orPlugin("become", "BECOME_PLUGIN_PATH", transport.CheckBecome)(name)
}

// reachedByPlugins reports whether the host's connection, become method or shell is one that only Ansible's plugins have.
func (c *actionCall) reachedByPlugins() bool {
	choice := func(variable, keyword, setting string) string {
		v, set, _ := c.hostVariable(variable) // an error has been met in resolving the target
		if !set {
			v = c.keywords.connection.At(keyword)
		}
		return cmp.Or(text(v), c.options.Config.String(setting))
	}
	connection, method := choice("ansible_connection", "connection", "DEFAULT_TRANSPORT"), choice("ansible_become_method", "become_method", "DEFAULT_BECOME_METHOD")
	shell, _, _ := c.hostVariable("ansible_shell_type")
	windows := shell != nil && (strings.HasSuffix(text(shell), "powershell") || strings.HasSuffix(text(shell), "cmd"))
	return (windows || transport.CheckConnection(connection) != nil || transport.CheckBecome(method) != nil) &&
		c.checkConnection(connection) == nil && c.checkBecome(method) == nil && c.python.Missing() == nil
}

// withoutAgent runs the action over Ansible's own plugins, on a host where the agent cannot run.
func (c *actionCall) withoutAgent(cause error) (*value.Dict, error) {
	if c.python.Missing() != nil {
		return nil, cause
	}
	c.out.warn(diag.Warnf(diag.Pos{}, "%s runs ordinary Python modules, which is slower: %v", c.Host(), cause))
	return c.runPlugin(false)
}

// runPlugin runs the action in the sidecar: through playc's connection or through Ansible's own.
func (c *actionCall) runPlugin(throughPlayc bool) (*value.Dict, error) {
	if c.scout != nil {
		return nil, c.scout.stop()
	}
	defer c.change()()
	c.current.bridged = true
	flags, view := c.options.Connection, *c.hostView()
	view.Fallback = c.fallback
	call := python.ActionCall{
		Name: c.found.Name, Args: c.args, Task: c.taskKeywords(), Variables: &c.view, HostVariables: &view, Serve: c.servePlugin,
		Passwords: module.Fields("conn_pass", flags.Password, "become_pass", flags.BecomePassword),
	}
	if target, _ := c.target(); throughPlayc {
		call.Connection = describeConnection(target.Connection())
	}
	result, err := c.python.Action(c.ctx, call)
	if failed, ok := errors.AsType[*python.PluginError](err); ok && failed.Unreachable {
		return nil, &transport.UnreachableError{Msg: failed.Text}
	} else if err != nil {
		return nil, err
	}
	result.Delete("exception")
	return result, nil
}

// taskKeywords gives a plugin its task.
func (c *actionCall) taskKeywords() *value.Dict {
	k, cfg, role := &c.keywords, c.options.Config, ""
	if c.step.task.Scope.Role != nil {
		role = c.step.task.Scope.Role.Path
	}
	keywords := module.Fields(
		"host", c.Host(), "name", c.step.event.Name, "check_mode", k.check, "diff", k.diff, "no_log", c.noLog(), "async_val", c.detach, "poll", k.poll,
		"environment", value.NewList(k.environment.Copy()), "search_path", value.Strings(c.controller.SearchPath()), "role_path", role,
		"delegate_facts", c.current.delegateFacts, "become", cfg.Bool("DEFAULT_BECOME"), "become_method", cfg.String("DEFAULT_BECOME_METHOD"),
		"connection", cfg.String("DEFAULT_TRANSPORT"),
	)
	for keyword, flag := range map[string]string{"remote_user": c.options.Connection.User, "become_user": c.options.Connection.BecomeUser} {
		if flag != "" {
			keywords.Set(keyword, value.String(flag))
		}
	}
	return keywords.Update(k.connection)
}

// describeConnection has the plugin act as the user that playc becomes, so that its files are that user's.
func describeConnection(c action.Connection) *value.Dict {
	described := module.Fields("kind", c.Kind, "host", c.Address, "port", value.None, "remote_user", value.None, "remote_tmp", "~/.ansible/tmp")
	if c.Port != 0 {
		described.Set("port", value.Int(c.Port))
	}
	if c.BecomeMethod != "" {
		described.Set("remote_user", value.String(c.BecomeUser)).Set("remote_tmp", value.String("/var/tmp"))
	} else if c.User != "" {
		described.Set("remote_user", value.String(c.User))
	}
	return described
}

// servePlugin does on the host what an action plugin asks for.
func (c *actionCall) servePlugin(question string, args *value.Dict) (value.Value, error) {
	remote := "'" + strings.ReplaceAll(text(args.At("remote")), "'", `'"'"'`) + "'"
	switch question {
	case "module":
		return c.pluginModule(args)
	case "command":
		stdin, ok := args.At("stdin").(value.Bytes)
		if !ok {
			stdin = value.Bytes(text(args.At("stdin")))
		}
		out, err := c.Shell(action.ShellCall{Command: text(args.At("command")), Stdin: strings.NewReader(string(stdin))})
		return value.NewList(value.Int(out.Code), value.Bytes(out.Stdout), value.Bytes(out.Stderr)), err
	case "put":
		file, err := os.Open(text(args.At("local")))
		if err != nil {
			return nil, err
		}
		defer file.Close()
		_, err = c.transfer(action.ShellCall{Command: "cat > " + remote, Stdin: file})
		return value.None, err
	case "fetch":
		content, err := c.transfer(action.ShellCall{Command: "cat < " + remote})
		if err == nil {
			err = os.WriteFile(text(args.At("local")), content, 0o666)
		}
		return value.None, err
	case "reset":
		c.Reconnect()
		return value.None, nil
	}
	return nil, fmt.Errorf("playc cannot do %s for a plugin", question)
}

func (c *actionCall) transfer(call action.ShellCall) ([]byte, error) {
	out, err := c.Shell(call)
	if err == nil && out.Code != 0 {
		err = fmt.Errorf("failed to transfer the file: %s", bytes.TrimSpace(out.Stderr))
	}
	return out.Stdout, err
}

// pluginModule runs a module for an action plugin. That is the one in Python, whose private arguments the plugin may use.
func (c *actionCall) pluginModule(args *value.Dict) (value.Value, error) {
	name := text(args.At("name"))
	found, err := c.catalog.Interpreted(name)
	if err != nil {
		return nil, err
	}
	given, err := value.Finish(args.At("args"))
	if err != nil {
		return nil, err
	}
	own, _ := given.(*value.Dict)
	defer func(k keywordValues, detach int) { c.keywords, c.detach = k, detach }(c.keywords, c.detach)
	if c.keywords.check, c.keywords.diff = args.At("check") == value.True, args.At("diff") == value.True; args.At("detach") != value.True {
		c.detach = 0
	}
	return c.module(found, action.ModuleCall{Name: name, Args: own.Copy()})
}
