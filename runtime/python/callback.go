package python

import (
	"context"
	"errors"
	"fmt"

	"playc/ir/diag"
	"playc/ir/value"
	"playc/modules/module"
	"playc/runtime/event"
)

// callbacks hands events to callback plugins, in a sidecar of their own.
type callbacks struct {
	bridge  *Bridge
	process *process
	task    *event.Task
	err     error
}

// Callback returns a consumer that runs the callback plugin with that name, or nil if there is none.
func (b *Bridge) Callback(name string, stdout bool) (event.Consumer, error) {
	if b.catalog.PluginFile("callback", name, b.options.Config.List("DEFAULT_CALLBACK_PLUGIN_PATH")) == "" {
		return nil, nil
	}
	return b.callbacks(module.Fields("name", name, "stdout", stdout))
}

// UnnamedCallbacks returns a consumer for the user's callback plugins that run without being enabled, or nil.
func (b *Bridge) UnnamedCallbacks() (event.Consumer, error) {
	cfg := b.options.Config
	dirs := b.catalog.PluginDirs("callback_plugins", cfg.List("DEFAULT_CALLBACK_PLUGIN_PATH"))
	names := b.catalog.SelfEnabledCallbacks(dirs)
	for _, name := range append(cfg.List("CALLBACKS_ENABLED"), cfg.String("DEFAULT_STDOUT_CALLBACK")) {
		delete(names, name)
	}
	if len(names) == 0 {
		return nil, nil
	}
	list := value.NewList()
	for name := range names {
		list.Append(value.String(name))
	}
	return b.callbacks(module.Fields("unnamed", list))
}

func (b *Bridge) callbacks(which *value.Dict) (event.Consumer, error) {
	p, err := b.start()
	if err != nil {
		return nil, fmt.Errorf("the callback plugins %s need the Python bridge: %w", value.Repr(which.Entries()[0].Value), err)
	}
	b.pool.mu.Lock()
	b.pool.held = append(b.pool.held, p)
	b.pool.mu.Unlock()
	_, err = b.call(context.Background(), p, b.converse(), "load_callbacks", which)
	return &callbacks{bridge: b, process: p}, err
}

var eventNames = [...]string{
	event.PlaybookStart: "playbook", event.PlayStart: "play", event.NoHostsMatched: "no_hosts_matched", event.NoHostsRemaining: "no_hosts_remaining",
	event.TaskStart: "task", event.HostStart: "host", event.Result: "result", event.ItemResult: "item", event.Retry: "retry", event.Diff: "diff",
	event.AsyncPoll: "async_poll", event.AsyncOK: "async_ok", event.AsyncFailed: "async_failed", event.Included: "include",
	event.Notified: "notify", event.Recap: "stats",
}

func (c *callbacks) Consume(ev *event.Event) {
	if c.err != nil || int(ev.Kind) >= len(eventNames) || eventNames[ev.Kind] == "" {
		return
	}
	args := module.Fields("kind", eventNames[ev.Kind], "host", ev.Host, "hosts", value.Strings(ev.Hosts), "path", ev.Path)
	if p := ev.Play; p != nil {
		args.Set("play", module.Fields("name", p.Name, "hosts", p.Pattern, "strategy", p.Strategy, "check_mode", p.Check))
	}
	if t := ev.Task; t != nil {
		args.Set("task", module.Fields("id", fmt.Sprintf("%p", t), "title", t.Name, "action", t.Action, "resolved", t.Resolved, "role", t.Role,
			"path", fmt.Sprintf("%s:%d", t.Pos.File, t.Pos.Line), "args", t.Args.Copy(), "tags", value.Strings(t.Tags), "handler", t.Handler,
			"check_mode", t.Check, "no_log", t.NoLog))
		c.task = t // kept alive, so that the next task cannot have its address
	}
	if o := ev.Outcome; o != nil {
		label := o.Label
		if label == nil {
			label = value.None
		}
		args.Set("outcome", module.Fields("status", [...]string{"ok", "ok", "skipped", "failed", "unreachable"}[o.Status], "data", o.Data.Copy(),
			"delegate", o.Delegate, "label", label, "in_loop", o.InLoop, "loop", o.Loop, "ignored", o.Ignored, "verbose", o.Verbose, "no_log", o.NoLog))
	}
	if s := ev.Stats; s != nil {
		hosts := &value.Dict{}
		for _, h := range s.Hosts {
			hosts.Set(h.Name, module.Fields("ok", h.OK, "changed", h.Changed, "dark", h.Unreachable, "failures", h.Failed, "skipped", h.Skipped, "rescued", h.Rescued, "ignored", h.Ignored))
		}
		args.Set("stats", module.Fields("hosts", hosts, "custom", s.Custom.Copy()))
	}
	if _, err := c.bridge.call(context.Background(), c.process, c.bridge.converse(), "event", args); errors.Is(err, errDied) {
		c.err = err
	} else if err != nil {
		c.bridge.options.Warn(diag.Warnf(diag.Pos{}, "a callback plugin failed: %v", err))
	}
}

func (c *callbacks) Flush() error { return c.err }
