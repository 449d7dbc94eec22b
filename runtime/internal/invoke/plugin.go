package invoke

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"

	"playc/builtins/action"
	"playc/builtins/outfile"
	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/ir/value/shlex"
	"playc/modules/module"
	"playc/runtime/event"
	"playc/runtime/internal/emit"
	"playc/runtime/python"
	"playc/runtime/transport"
	"playc/vm/play"
)

func (c *Call) warnOfNoAgent(cause error) {
	c.effects.Warn(diag.Warnf(diag.Pos{}, "%s runs ordinary Python modules, which is slower: %v", c.Host(), cause))
	c.hideIfUnmasked()
}

// hideIfUnmasked treats the task as no_log if an untested ansible-core sends its module itself, where playc cannot mask no_log parameters.
func (c *Call) hideIfUnmasked() {
	if c.project().Python.Untested() {
		c.Turn.Keywords.NoLog, c.Turn.Attempt.NoLog = true, true
	}
}

// runPlugin runs the action in the sidecar: through playc's connection, or through Ansible's own.
func (c *Call) runPlugin(throughPlayc bool) (*value.Dict, error) {
	if err := c.change(); err != nil {
		return nil, err
	}
	if c.Turn.Attempt.Bridged = true; !throughPlayc {
		c.hideIfUnmasked()
	}
	// Ansible works out the connection variables that nothing sets, and must not take playc's answers for the user's.
	flags, own := c.project().Connection, c.Turn.view
	own.Fallback = nil
	call := python.ActionCall{
		Task: c.Info(), Resolved: c.Found.Name, Keywords: c.taskKeywords(), SearchPath: c.Turn.controller.SearchPath(),
		Host: c.Host(), Connection: value.Text(c.Turn.chosen(ir.Connection, "DEFAULT_TRANSPORT")), Variables: &own, Serve: c.servePlugin,
		Passwords: module.Fields("conn_pass", orNone(flags.Password), "become_pass", orNone(flags.BecomePassword)),
	}
	if c.Turn.delegate != nil {
		call.Delegate = c.Turn.delegate
	}
	if target, _ := c.Turn.target(); throughPlayc { // it has been resolved
		call.Through = target.Kind()
	}
	result, err := c.project().Python.Action(c.ctx, &c.Turn.plugins, call)
	if failed, ok := errors.AsType[*python.PluginError](err); ok && failed.Unreachable {
		return nil, &transport.UnreachableError{Msg: failed.Text}
	} else if err != nil {
		return nil, err
	}
	c.Turn.Keywords.Diff = result.At("_ansible_diff") == value.True
	if cause, ok := result.Get("_ansible_cause"); ok {
		c.Turn.Attempt.Cause = diag.Errorf(c.Info().Pos, "%s", value.Text(cause))
	}
	if result.Has("exception") {
		result.Set("exception", play.NoTraceback)
	}
	// Older releases of Ansible's own actions return the refusals that newer ones raise.
	returned := result.At("_ansible_raised") != value.True || c.Env().Dialect().Has(ir.JudgedActions) && c.project().Catalog.InCore(c.Found.Plugin)
	if result.Set("_ansible_raised", value.True); returned && result.Has("failed") {
		result.Delete("_ansible_raised")
	}
	return result, nil
}

func orNone(text string) value.Value {
	if text == "" {
		return value.None
	}
	return value.String(text)
}

// taskKeywords gives a plugin its task. Conditions, loops, retries and the time limit stay with playc.
func (c *Call) taskKeywords() *value.Dict {
	k, task := c.Turn.Keywords, c.Info()
	keywords := module.Fields(
		"action", task.Action, "args", c.args, "name", emit.TaskName(c.Env(), task), "check_mode", k.Check, "diff", k.Diff, "no_log", c.Turn.Keywords.NoLog,
		"async_val", k.Async, "poll", k.Poll, "timeout", 0, "environment", value.NewList(k.Environment.Copy()), "module_defaults", c.otherDefaults(),
		"delegate_to", value.None, "delegate_facts", c.Turn.Attempt.DelegatesFacts(), "run_once", c.Turn.Step.Once(),
	)
	if task.Resolved == "" {
		keywords.Set("action", value.String(c.Found.Name))
	}
	if c.detach != 0 { // playc polls
		keywords.Set("poll", value.Int(0))
	}
	if c.Turn.delegate != nil {
		keywords.Set("delegate_to", value.String(c.Turn.Attempt.DelegateName))
	}
	return keywords.Update(k.Connection)
}

// otherDefaults returns the module_defaults of the modules that the plugin may call, as they were written.
func (c *Call) otherDefaults() *value.List {
	byAction := c.Info().DefaultsByAction()
	all := value.NewDict(byAction.Len())
	for name, layers := range byAction.All() {
		if name == c.Found.Name {
			continue
		}
		for _, layer := range value.Listed(layers) {
			below, _ := all.At(name).(*value.Dict)
			if above, ok := layer.(*value.Dict); ok && below != nil {
				layer = below.Copy().Update(above)
			}
			all.Set(name, layer)
		}
	}
	return value.NewList(all)
}

// servePlugin does on the host what an action plugin asks for. As in the reference, files move as the login user.
func (c *Call) servePlugin(question string, args *value.Dict) (value.Value, error) {
	local, remote := value.TextOrEmpty(args.At("local")), shlex.Quote(value.TextOrEmpty(args.At("remote")))
	switch question {
	case "module":
		return c.pluginModule(args)
	case "command":
		call := action.ShellCall{Command: value.TextOrEmpty(args.At("command")), NoBecome: args.At("become") != value.True, Terminal: args.At("terminal") == value.True}
		if stdin, _ := args.At("stdin").(value.Bytes); stdin != "" {
			call.Stdin = bytes.NewReader([]byte(stdin))
		}
		out, err := c.Shell(call)
		return value.NewList(value.Int(out.Code), value.Bytes(out.Stdout), value.Bytes(out.Stderr)), err
	case "put":
		file, err := os.Open(local)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		_, err = c.transfer(action.ShellCall{Command: "cat > " + remote, Stdin: file})
		return value.None, err
	case "fetch":
		content, err := c.transfer(action.ShellCall{Command: "cat < " + remote})
		if err == nil {
			err = outfile.Write(local, content, outfile.Options{Inputs: c.Turn.config().Inputs()})
		}
		return value.None, err
	case "reset":
		c.Reconnect()
		return value.None, nil
	case "progress":
		kinds := map[string]event.Kind{"async_poll": event.AsyncPoll, "async_ok": event.AsyncOK, "async_failed": event.AsyncFailed}
		if status, ok := args.At("result").(*value.Dict); ok && kinds[value.TextOrEmpty(args.At("kind"))] != 0 {
			c.Turn.progress(kinds[value.TextOrEmpty(args.At("kind"))], fromHost(status))
		}
		return value.None, nil
	}
	return nil, fmt.Errorf("playc cannot do %s for a plugin", question)
}

func (c *Call) transfer(call action.ShellCall) ([]byte, error) {
	call.NoBecome, call.Portable = true, true
	out, err := c.Shell(call)
	if err == nil && out.Code != 0 {
		err = fmt.Errorf("failed to transfer the file: %s", bytes.TrimSpace(out.Stderr))
	}
	return out.Stdout, err
}

// pluginModule runs a module for an action plugin. That is the native one if it takes the arguments, and else the one in Python.
// It answers None if the host has no agent, and Ansible then sends the module itself.
func (c *Call) pluginModule(args *value.Dict) (value.Value, error) {
	name := value.TextOrEmpty(args.At("name"))
	var search []string
	for _, collection := range value.Listed(args.At("collections")) {
		search = append(search, value.TextOrEmpty(collection))
	}
	found, err := c.project().Catalog.Interpreted(name, search)
	if err != nil || found.Source == "" && found.Module == nil {
		return nil, fmt.Errorf("The module %s was not found in configured module paths", name)
	}
	given, err := value.Finish(args.At("args"))
	if err != nil {
		return nil, err
	}
	own, _ := given.(*value.Dict)
	if own = own.Copy(); found.Source == "" {
		own.Delete("_ansible_tmpdir")
	}
	k := c.Turn.Keywords
	defer func(before play.Keywords, target *transport.Target, detach int) {
		k.Check, k.Diff, k.Environment, c.Turn.resolved, c.detach = before.Check, before.Diff, before.Environment, target, detach
	}(*k, c.Turn.resolved, c.detach)
	k.Check, k.Diff = args.At("check") == value.True, args.At("diff") == value.True
	k.Environment, _ = args.At("environment").(*value.Dict)
	if args.At("become") != value.True && c.Turn.resolved != nil {
		c.Turn.resolved = new(c.Turn.resolved.WithoutBecome())
	}
	if args.At("detach") != value.True {
		c.detach = 0
	}
	result, err := c.nativeForPlugin(name, search, own)
	if result == nil && err == nil {
		result, err = c.module(found, action.ModuleCall{Name: name, Args: own})
	}
	if missing, ok := errors.AsType[transport.NoAgentError](err); ok && c.detach == 0 {
		c.warnOfNoAgent(missing)
		return value.None, nil
	}
	return result, err
}

// nativeForPlugin gives no result unless a native module has done the work. The private arguments of Ansible's
// modules are for its own actions, and a native module with an action of playc's may count on that.
func (c *Call) nativeForPlugin(name string, search []string, given *value.Dict) (*value.Dict, error) {
	found, err := c.project().Catalog.Action(name, search)
	if err != nil || found.Module == nil || found.Native != nil || !found.IsNative() {
		return nil, nil //nolint:nilerr // the module in Python has been found
	}
	args := given.Copy()
	args.Delete("_ansible_tmpdir")
	for key := range args.All() {
		if private := strings.HasPrefix(key, "_") && !found.Module.FreeForm; private || found.Module.In(c.Env().Dialect()).Param(key) == nil {
			return nil, nil
		}
	}
	defer func(earlier bool) { c.changed = c.changed || earlier }(c.changed)
	c.changed = false // only this module's own changes keep it from handing over
	result, err := c.module(found, action.ModuleCall{Name: name, Args: args})
	if err == nil && c.handOver {
		return nil, nil
	}
	return result, err
}
