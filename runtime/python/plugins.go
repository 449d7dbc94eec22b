package python

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/module"
	"playc/runtime/factcache"
	"playc/vm"
)

func (b *Bridge) converse() *conversation { return &conversation{decrypt: b.options.Decrypt} }

// Builtin returns a stand-in that calls the filter, test or lookup with that name in the sidecar.
func (b *Bridge) Builtin(kind vm.BuiltinKind, name string) *vm.Builtin {
	call := [...]string{vm.Filter: "filter", vm.Test: "test", vm.Lookup: "lookup"}[kind]
	return &vm.Builtin{
		Name: name, Rest: true, Keywords: true, Effects: ir.ReadsVariables | ir.ReadsController | ir.Changes,
		Fn: func(env vm.Env, c vm.Call) (value.Value, error) {
			return b.ask(env.Controller().Context(), b.converse(), call, module.Fields(
				"name", name, "args", value.NewList(slices.Clone(c.Rest)...), "named", c.Keywords.Copy(), "variables", variables{env.Variables()},
			))
		},
	}
}

// Defines reports whether the user's own plugins have a filter or test with that name, which then hides playc's.
func (b *Bridge) Defines(ctx context.Context, kind, name string) (bool, error) {
	defined, err := b.ask(ctx, b.converse(), "defines", module.Fields("kind", kind, "name", name))
	return defined == value.True, err
}

// ActionCall is one call of an action in the sidecar.
type ActionCall struct {
	Name string
	Args *value.Dict
	// Task has the task's keywords, under the reference's names.
	Task *value.Dict
	// Connection describes playc's connection to the host. If it is nil, Ansible's own plugins connect.
	Connection *value.Dict
	// Passwords has those of the command line, for Ansible's own plugins.
	Passwords *value.Dict

	Variables, HostVariables vm.Variables
	// Serve runs the modules and commands that the plugin asks for: "module", "command", "put", "fetch" and "reset".
	Serve func(question string, args *value.Dict) (value.Value, error)
}

// Action runs an action plugin.
func (b *Bridge) Action(ctx context.Context, call ActionCall) (*value.Dict, error) {
	c := b.converse()
	c.task = call.Serve
	args := module.Fields("name", call.Name, "args", call.Args, "keywords", call.Task, "passwords", call.Passwords.Copy(),
		"variables", variables{call.Variables}, "host_variables", variables{call.HostVariables}, "connection", value.None)
	if call.Connection != nil {
		args.Set("connection", call.Connection)
	}
	result, err := b.ask(ctx, c, "action", args)
	if failed, ok := errors.AsType[*PluginError](err); ok && c.refused != nil && failed.Text == c.refused.Error() {
		return nil, c.refused // playc's own error has only passed through
	} else if err != nil {
		return nil, err
	}
	if result, err = value.Finish(result); err != nil {
		return nil, err
	}
	d, ok := result.(*value.Dict)
	if !ok {
		return nil, fmt.Errorf("the action plugin %s returned a %s, not a dict", call.Name, result.TypeName())
	}
	return d, nil
}

// Inventory runs an inventory plugin on a source, and answers as a script does to --list.
func (b *Bridge) Inventory(ctx context.Context, plugin, source string) (*value.Dict, error) {
	return b.authored(ctx, "inventory", module.Fields("name", plugin, "source", source))
}

// Vars returns what vars plugins have in dir for a host or a group.
func (b *Bridge) Vars(dir, name string, isHost bool) (*value.Dict, error) {
	return b.authored(context.Background(), "vars", module.Fields("path", dir, "name", name, "is_host", isHost))
}

func (b *Bridge) authored(ctx context.Context, call string, args *value.Dict) (*value.Dict, error) {
	c := b.converse()
	c.trusting = true
	result, err := b.ask(ctx, c, call, args)
	d, _ := result.(*value.Dict)
	return d, err
}

// Session is one host's turn at a task.
type Session struct{}

// End ends the turn.
func (*Session) End() {}

// Disconnect ends the connections that Ansible's own plugins keep open to a host.
func (*Bridge) Disconnect(string) {}

// FactCache returns the cache plugin with that name.
func (*Bridge) FactCache(name string) (factcache.Plugin, error) {
	return nil, fmt.Errorf("The cache plugin %s is not supported.", name)
}
