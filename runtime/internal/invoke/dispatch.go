package invoke

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"playc/builtins/action"
	"playc/ir"
	"playc/ir/value"
	"playc/modules/module"
	"playc/runtime/transport"
	"playc/vm/play"
)

// perform runs the action within the task's time limit.
func (c *Call) perform() (result *value.Dict, err error) {
	t := c.Turn
	switch {
	case c.Found.Control:
		return nil, fmt.Errorf("%s cannot be chosen by a template", c.Found.Name)
	case !c.Found.IsNative() && c.project().Unrunnable(c.Found) != "":
		return nil, errors.New(c.project().Unrunnable(c.Found))
	}
	if err := c.effects.Start(c); err != nil {
		return nil, err
	}
	defer func() {
		if c.effects.End(c, err); result.Has("_ansible_raised") && value.Truth(result.At("failed")) {
			result, err = nil, play.RaisedError{Result: result}
		}
	}()
	if seconds := t.Keywords.Timeout; seconds > 0 {
		if !c.IsLocal() { // the time limit is not for the queue
			if err := c.change(); err != nil {
				return nil, err
			}
		}
		var cancel context.CancelFunc
		c.ctx, cancel = context.WithTimeoutCause(c.ctx, time.Duration(seconds)*time.Second, play.TimeoutError(seconds))
		defer func() {
			if cause := context.Cause(c.ctx); cause != nil {
				result, err = nil, cause
			}
			cancel()
		}()
	}
	if t.delegate != nil {
		if target, err := t.target(); err == nil {
			t.Attempt.Address, t.Attempt.Via = target.Connection().Address, delegatedVars(target.Connection())
		}
	}
	return c.dispatch()
}

// delegatedVars is what a result tells programs of the connection to its delegate.
func delegatedVars(c action.Connection) *value.Dict {
	if c.Kind != "ssh" {
		return module.Fields("ansible_connection", c.Kind)
	}
	port := value.None
	if c.Port != 0 {
		port = value.Int(c.Port)
	}
	return module.Fields("ansible_connection", c.Kind, "ansible_host", c.Address, "ansible_port", port, "ansible_user", orNone(c.User))
}

// lacksOutput reports whether a command printed more than was kept.
func lacksOutput(result *value.Dict) bool {
	stderr, _ := result.At("stderr").(value.Str)
	return strings.HasSuffix(stderr.Text, module.OutputDropped+"\n") ||
		slices.ContainsFunc(value.Listed(result.At("warnings")), func(w value.Value) bool { return value.Text(w) == module.OutputDropped })
}

// dispatch runs the action, and completes its result with what plugins have had to say.
func (c *Call) dispatch() (*value.Dict, error) {
	result, err := c.route()
	if err != nil {
		return result, err
	}
	if warnings := c.Turn.plugins.TakeWarnings(); warnings != nil {
		result.Set("warnings", value.NewList(slices.Concat(value.Strings(warnings).Items(), value.Listed(result.At("warnings")))...))
	}
	if c.Found.Source != "" && !isUTF8(result) {
		return nil, errors.New("Refusing to deserialize an invalid UTF8 string value in the module's result.")
	}
	if c.Info().Register() != "" && lacksOutput(result) { // later tasks would take a part for the whole
		result.Set("failed", value.True).Set("msg", value.String(module.OutputDropped))
	}
	if result.At("changed") == value.True {
		c.project().Inventory.AskPluginsAgain()
	}
	return result, nil
}

func isUTF8(v value.Value) bool {
	switch v := v.(type) {
	case value.Str:
		return utf8.ValidString(v.Text)
	case *value.List:
		return !slices.ContainsFunc(v.Items(), func(item value.Value) bool { return !isUTF8(item) })
	case *value.Dict:
		return !slices.ContainsFunc(v.Entries(), func(e value.Entry) bool { return !isUTF8(e.Key) || !isUTF8(e.Value) })
	}
	return true
}

// route runs the action natively or through the bridge.
func (c *Call) route() (*value.Dict, error) {
	run := c.run
	if c.Turn.Keywords.Async > 0 {
		run = func() (*value.Dict, error) { return c.runAsync(c.run) }
	}
	if c.IsLocal() && c.Found.Module == nil {
		return run()
	}
	if !c.IsLocal() {
		if foreign, err := c.reachedByPlugins(); err != nil {
			return nil, err
		} else if foreign {
			return c.runPlugin(false)
		} else if c.Found.Plugin != "" {
			return run()
		}
	}
	given := c.args
	c.args = given.Copy() // an action may use its arguments up
	result, err := run()
	if missing, ok := errors.AsType[transport.NoAgentError](err); ok && c.project().Python.Missing() == nil {
		c.args = given
		c.warnOfNoAgent(missing)
		return c.runPlugin(true)
	}
	if err == nil && c.Found.IsNative() && c.handOver {
		if other := c.project().StandIn(c.Found.Name); other != nil {
			c.Found, c.args = other, given
			return run()
		}
	}
	return result, err
}

// reachedByPlugins reports whether the host's connection, become method or shell is one that only a plugin has.
func (c *Call) reachedByPlugins() (bool, error) {
	target, err := c.Turn.target()
	shell := "sh"
	if chosen, set, _ := c.Turn.hostVariable("ansible_shell_type"); set {
		shell = cmp.Or(value.TextOrEmpty(chosen), shell)
	}
	if own := c.project().Catalog.OwnFile("shell", strings.TrimPrefix(shell, "ansible.legacy.")); own != "" || !slices.Contains([]string{"sh", "csh", "fish"}, shell[strings.LastIndex(shell, ".")+1:]) {
		return true, c.project().NeedsBridge("the shell "+shell, cmp.Or(own, "ansible_shell_type"))
	}
	if err == nil && c.project().Catalog.OwnFile("connection", target.Kind()) == "" && !c.project().Catalog.HasOwn("become") {
		return false, nil
	}
	file, missing := c.project().PluginFor("connection", value.Text(c.Turn.chosen(ir.Connection, "DEFAULT_TRANSPORT")), transport.CheckConnection)
	if file == "" && missing == nil && (err != nil || target != target.WithoutBecome()) {
		file, missing = c.project().PluginFor("become", value.Text(c.Turn.chosen(ir.BecomeMethod, "DEFAULT_BECOME_METHOD")), transport.CheckBecome)
	}
	if file != "" {
		return true, missing
	}
	return false, err
}

// run carries the action out through playc's own connection.
func (c *Call) run() (*value.Dict, error) {
	if c.Found.Plugin != "" {
		return c.runPlugin(true)
	}
	return c.runNative()
}

func (c *Call) runNative() (*value.Dict, error) {
	native := c.Found.Native
	switch {
	case native == nil:
		return c.module(c.Found, action.ModuleCall{Name: c.Info().Action, Args: c.args})
	case !native.Local && !native.Probes:
		if err := c.change(); err != nil {
			return nil, err
		}
	case native.Local && native.Effects&ir.Changes != 0: // it waits
		defer c.Turn.Runner.Changes.Begin()()
	}
	return native.Run(c)
}
