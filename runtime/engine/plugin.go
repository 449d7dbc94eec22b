package engine

import (
	"bytes"
	"errors"
	"fmt"
	"os"

	"playc/builtins/action"
	"playc/builtins/outfile"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/modules/agent/launch"
	"playc/modules/module"
	"playc/parse/playbook"
	"playc/runtime/event"
	"playc/runtime/python"
	"playc/runtime/transport"
)

func (c *actionCall) warnOfNoAgent(cause error) {
	c.out.warn(diag.Warnf(diag.Pos{}, "%s runs ordinary Python modules, which is slower: %v", c.Host(), cause))
	c.hideIfUnmasked()
}

// hideIfUnmasked treats the task as no_log if an untested ansible-core sends its module itself, where playc cannot mask no_log parameters.
func (c *actionCall) hideIfUnmasked() {
	if c.python.Untested() {
		c.keywords.noLog = value.True
	}
}

// runPlugin runs the action in the sidecar: through playc's connection, or through Ansible's own.
func (c *actionCall) runPlugin(throughPlayc bool) (*value.Dict, error) {
	if c.scout != nil {
		return nil, c.scout.stop()
	}
	if err := c.change(); err != nil {
		return nil, err
	}
	if c.current.bridged = true; !throughPlayc {
		c.hideIfUnmasked()
	}
	// Ansible works out the connection variables that nothing sets, and must not take playc's answers for the user's.
	flags, own := c.options.Connection, c.view
	own.Fallback = nil
	call := python.ActionCall{
		Task: c.step.task, Resolved: c.found.Name, Keywords: c.taskKeywords(), SearchPath: c.controller.SearchPath(),
		Host: c.Host(), Connection: c.choice("connection", "DEFAULT_TRANSPORT"), Variables: &own, Serve: c.servePlugin,
		Passwords: module.Fields("conn_pass", orNone(flags.Password), "become_pass", orNone(flags.BecomePassword)),
	}
	if c.keywords.delegate != nil {
		call.Delegate = c.keywords.delegate
	}
	if target, _ := c.target(); throughPlayc { // it has been resolved
		call.Through = target.Kind()
	}
	result, err := c.python.Action(c.ctx, &c.plugins, call)
	if failed, ok := errors.AsType[*python.PluginError](err); ok && failed.Unreachable {
		return nil, &transport.UnreachableError{Msg: failed.Text}
	} else if err != nil {
		return nil, err
	}
	c.keywords.diff = result.At("_ansible_diff") == value.True
	if cause, ok := result.Get("exception"); ok {
		c.current.cause = diag.Errorf(c.step.task.Pos, "%s", value.Text(cause))
		result.Set("exception", noTraceback)
	}
	if !result.Has("failed") {
		result.Set("_ansible_raised", value.True)
	}
	if (result.Has("add_host") || result.Has("add_group")) && !value.Truth(result.At("failed")) {
		err = c.changeInventory(result)
	}
	return result, err
}

func orNone(text string) value.Value {
	if text == "" {
		return value.None
	}
	return value.String(text)
}

// taskKeywords gives a plugin its task. Conditions, loops, retries and the time limit stay with playc.
func (c *actionCall) taskKeywords() *value.Dict {
	k, task := &c.keywords, c.step.task
	keywords := module.Fields(
		"action", task.Action, "args", c.args, "name", renderName(c.vm.Env(), task), "check_mode", k.check, "diff", k.diff, "no_log", c.noLog(),
		"async_val", k.async, "poll", k.poll, "timeout", 0, "environment", value.NewList(k.environment.Copy()), "module_defaults", c.otherDefaults(),
		"delegate_to", value.None, "delegate_facts", c.current.delegateFacts, "run_once", c.step.once,
	)
	if task.Resolved == "" {
		keywords.Set("action", value.String(c.found.Name))
	}
	if c.detach != 0 { // playc polls
		keywords.Set("poll", value.Int(0))
	}
	if k.delegate != nil {
		keywords.Set("delegate_to", value.String(c.current.delegateName))
	}
	return keywords.Update(k.connection)
}

// otherDefaults returns the module_defaults of the modules that the plugin may call, as they were written.
func (c *actionCall) otherDefaults() *value.List {
	byAction, _ := c.step.task.Keywords.At("module_defaults").(*value.Dict)
	all := value.NewDict(byAction.Len())
	for name, layers := range byAction.All() {
		if name == c.found.Name {
			continue
		}
		for _, layer := range playbook.Listed(layers) {
			if merged, err := layered(all.At(name), layer); err == nil {
				layer = merged
			}
			all.Set(name, layer)
		}
	}
	return value.NewList(all)
}

// servePlugin does on the host what an action plugin asks for. As in the reference, files move as the login user.
func (c *actionCall) servePlugin(question string, args *value.Dict) (value.Value, error) {
	local, remote := text(args.At("local")), launch.Quote(text(args.At("remote")))
	switch question {
	case "module":
		return c.pluginModule(args)
	case "command":
		call := action.ShellCall{Command: text(args.At("command")), NoBecome: args.At("become") != value.True, Terminal: args.At("terminal") == value.True}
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
			err = outfile.Write(local, content, outfile.Options{Inputs: c.options.Config.Inputs()})
		}
		return value.None, err
	case "reset":
		c.Reconnect()
		return value.None, nil
	case "progress":
		kinds := map[string]event.Kind{"async_poll": event.AsyncPoll, "async_ok": event.AsyncOK, "async_failed": event.AsyncFailed}
		if status, ok := args.At("result").(*value.Dict); ok && kinds[text(args.At("kind"))] != 0 {
			c.progress(kinds[text(args.At("kind"))], fromHost(status))
		}
		return value.None, nil
	}
	return nil, fmt.Errorf("playc cannot do %s for a plugin", question)
}

func (c *actionCall) transfer(call action.ShellCall) ([]byte, error) {
	call.NoBecome, call.Portable = true, true
	out, err := c.Shell(call)
	if err == nil && out.Code != 0 {
		err = fmt.Errorf("failed to transfer the file: %s", bytes.TrimSpace(out.Stderr))
	}
	return out.Stdout, err
}

// pluginModule runs a module for an action plugin. That is the one in Python, whose private arguments the plugin may use.
// It answers None if the host has no agent, and Ansible then sends the module itself.
func (c *actionCall) pluginModule(args *value.Dict) (value.Value, error) {
	name := text(args.At("name"))
	var search []string
	for _, collection := range playbook.Listed(args.At("collections")) {
		search = append(search, text(collection))
	}
	found, err := c.catalog.Interpreted(name, search)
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
	defer func(k keywordValues, detach int) {
		k.noLog = c.keywords.noLog
		c.keywords, c.detach = k, detach
	}(c.keywords, c.detach)
	k := &c.keywords
	k.check, k.diff = args.At("check") == value.True, args.At("diff") == value.True
	k.environment, _ = args.At("environment").(*value.Dict)
	if args.At("become") != value.True {
		k.target = k.target.WithoutBecome()
	}
	if args.At("detach") != value.True {
		c.detach = 0
	}
	result, err := c.module(found, action.ModuleCall{Name: name, Args: own})
	if missing, ok := errors.AsType[transport.NoAgentError](err); ok && c.detach == 0 {
		c.warnOfNoAgent(missing)
		return value.None, nil
	}
	return result, err
}
