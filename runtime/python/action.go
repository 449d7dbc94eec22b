package python

import (
	"context"
	"fmt"
	"slices"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/module"
	"playc/runtime/python/internal/sidecar"
	"playc/vm"
)

// PluginError is an exception in a plugin.
type PluginError = sidecar.PluginError

// ActionCall is one call of an action in the sidecar.
type ActionCall struct {
	Task     *ir.Task
	Resolved string
	// Keywords are the task's, rendered and with its action and args, under the names of the reference's attributes.
	Keywords   *value.Dict
	SearchPath []string
	// Host is the one that is acted on, and Connection names its connection plugin.
	Host, Connection string
	// Through is the kind of playc's own connection to the host. If it is "", Ansible's plugins connect.
	Through string
	// Passwords has those of the command line, for Ansible's plugins.
	Passwords *value.Dict

	Variables vm.Variables
	Delegate  vm.Variables // nil without delegation
	// Serve answers the plugin's questions: "module", "command", "put", "fetch", "reset" and "progress".
	Serve func(question string, args *value.Dict) (value.Value, error)
}

// Action runs an action plugin. An error in it is a failed result, with the error's text as its _ansible_cause.
func (b *Bridge) Action(ctx context.Context, s *Session, call ActionCall) (*value.Dict, error) {
	r, err := b.start()
	if err != nil {
		return nil, err
	}
	if !s.worker.Alive() {
		s.worker, err = s.fork(ctx, r, sidecar.Actions, sidecar.Plugin{Kind: "actions"}, sidecar.Plugin{Kind: "action", Name: call.Resolved},
			sidecar.Plugin{Kind: "connection", Name: call.Connection})
		if err != nil {
			return nil, err
		}
	}
	args := module.Fields("task", describeTask(call.Task, call.Resolved, call.Keywords), "passwords", call.Passwords, "through", call.Through,
		"variables", sidecar.Variables(call.Variables), "delegate", value.None, "search_path", value.Strings(call.SearchPath))
	if call.Delegate != nil {
		args.Set("delegate", sidecar.Variables(call.Delegate))
	}
	result, err := s.worker.Call(ctx, sidecar.Call{Function: "actions.run", Args: args, Trusting: true, Serve: func(question string, args *value.Dict) (value.Value, error) {
		switch question {
		case "persistent":
			r.remember(call.Host, value.Text(args.At("text")))
			return value.None, nil
		case "variables":
			return sidecar.Variables(call.Variables), nil
		case "extra_vars":
			return b.options.ExtraVars.Copy(), nil
		}
		return call.Serve(question, args)
	}})
	if err == nil {
		result, err = value.Finish(result)
	}
	d, ok := result.(*value.Dict)
	if err == nil && !ok {
		err = fmt.Errorf("the action plugin %s returned a %s, not a dict", call.Resolved, result.TypeName())
	}
	return d, err
}

func (r *running) remember(host, socket string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Contains(r.sockets[host], socket) {
		r.sockets[host] = append(r.sockets[host], socket)
	}
}

// Disconnect ends the connections that Ansible's own plugins keep open to a host.
func (b *Bridge) Disconnect(host string) {
	if r := b.started.Load(); r != nil {
		r.mu.Lock()
		sockets := r.sockets[host]
		delete(r.sockets, host)
		r.mu.Unlock()
		r.disconnect(sockets)
	}
}

func (r *running) disconnect(sockets []string) {
	if len(sockets) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), closeLimit)
	defer cancel()
	// One that stays open ends by itself, after the persistent connection timeout.
	_ = r.Call(ctx, sidecar.Call{Function: "parent.disconnect", Args: module.Fields("sockets", value.Strings(sockets))})
}
