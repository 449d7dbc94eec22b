package python

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/modules/module"
	"playc/runtime/event"
	"playc/runtime/python/internal/sidecar"
)

// callbacks hands events to callback plugins, in a worker of their own.
type callbacks struct {
	bridge *Bridge
	worker *sidecar.Worker
	stdout bool // they write the transcript
	play   *ir.Play
	tasks  map[*event.Task]int // those of the play that the worker knows
	err    error               // the worker has gone
	missed error               // an event did not get to the plugins
}

// Callback returns a consumer that runs the callback plugin with that name, or nil if there is none.
func (b *Bridge) Callback(name string, stdout bool) (event.Consumer, error) {
	if b.run.Catalog.PluginFile("callback", name) == "" {
		return nil, nil
	}
	return b.callbacks([]string{name}, stdout, true)
}

// UnnamedCallbacks returns a consumer for the user's callback plugins that run without being enabled, or nil.
func (b *Bridge) UnnamedCallbacks() (event.Consumer, error) {
	cfg := b.options.Config
	names := b.run.Catalog.SelfEnabledCallbacks()
	for _, name := range append(cfg.List("CALLBACKS_ENABLED"), cfg.String("DEFAULT_STDOUT_CALLBACK")) {
		delete(names, strings.TrimPrefix(name, "ansible.legacy."))
	}
	if len(names) == 0 {
		return nil, nil
	}
	return b.callbacks(slices.Sorted(maps.Keys(names)), false, false)
}

func (b *Bridge) callbacks(names []string, stdout, enabled bool) (event.Consumer, error) {
	if err := b.Missing(); err != nil {
		return nil, diag.Parsef(diag.Pos{}, "The callback plugin %s needs ansible-core, but %w.", strings.Join(names, ", "), err)
	}
	w, err := b.hold()
	if err == nil {
		_, err = w.Call(context.Background(), sidecar.Call{Function: "callbacks.load", Args: module.Fields("names", value.Strings(names), "stdout", stdout, "enabled", enabled)})
	}
	if err != nil {
		return nil, err
	}
	b.hasCallbacks.Store(true)
	return &callbacks{bridge: b, worker: w, stdout: stdout, tasks: map[*event.Task]int{}}, nil
}

// HasCallbacks reports whether a callback plugin is running, which wants the rendered arguments of each result.
func (b *Bridge) HasCallbacks() bool { return b.hasCallbacks.Load() }

func (c *callbacks) Flush() error { return cmp.Or(c.err, c.missed) }

func (c *callbacks) Consume(ev *event.Event) {
	switch ev.Kind {
	case event.PlaybookStart:
		c.call("playbook", "path", ev.Path)
	case event.VarsPrompt:
		c.call("prompt", "name", ev.Text)
	case event.PlayStart:
		c.startPlay(ev.Play)
	case event.NoHostsMatched:
		c.call("no_hosts", "why", "matched")
	case event.NoHostsRemaining:
		c.call("no_hosts", "why", "remaining")
	case event.TaskStart:
		c.call("task_start", "task", c.number(ev.Task))
	case event.HostStart:
		c.call("host_start", "task", c.number(ev.Task), "host", ev.Host)
	case event.Notified:
		c.call("notify", "task", c.number(ev.Task), "host", ev.Host)
	case event.Included:
		c.call("include", "task", c.number(ev.Task), "path", ev.Path, "hosts", value.Strings(ev.Hosts), "item", labelled(ev.Outcome, &value.Dict{}))
	case event.Result, event.ItemResult, event.Retry, event.Diff, event.AsyncPoll, event.AsyncOK, event.AsyncFailed:
		o := ev.Outcome
		c.call("result", "task", c.number(ev.Task), "host", ev.Host, "method", method(ev), "data", resultData(o), "delegate", o.Delegate, "args", renderedArgs(o), "in_loop", o.InLoop, "ignored", o.Ignored)
	case event.Recap:
		hosts := &value.Dict{}
		for _, h := range ev.Stats.Hosts {
			hosts.Set(h.Name, module.Fields("ok", h.OK, "changed", h.Changed, "dark", h.Unreachable, "failures", h.Failed, "skipped", h.Skipped, "rescued", h.Rescued, "ignored", h.Ignored))
		}
		c.call("stats", "hosts", hosts, "custom", ev.Stats.Custom.Copy())
	case event.Message:
		if c.stdout && ev.Verbosity <= c.bridge.options.Config.Int("DEFAULT_VERBOSITY") {
			c.bridge.tell(sidecar.Print, ev.Text+"\n")
		}
	case event.Problem: // it is for the plugin to show the error of a failed result
		if c.stdout && (ev.Diagnostic.Severity != diag.Error || ev.Host == "") {
			c.bridge.options.Warn(ev.Diagnostic)
		}
	}
}

func (c *callbacks) call(function string, pairs ...any) {
	if c.err != nil {
		return
	}
	_, err := c.worker.Call(context.Background(), sidecar.Call{Function: "callbacks." + function, Args: module.Fields(pairs...), Serve: c.serve})
	if !c.worker.Alive() {
		c.err = fmt.Errorf("a callback plugin has stopped: %w", err)
	} else if err != nil && c.missed == nil {
		c.missed = fmt.Errorf("a callback plugin has missed an event: %w", err)
	}
}

func (c *callbacks) serve(question string, args *value.Dict) (value.Value, error) {
	switch question {
	case "extra_vars":
		return c.bridge.options.ExtraVars.Copy(), nil
	case "tasks":
		tasks := value.NewList()
		for _, t := range c.play.Body.Tasks {
			if !t.Implicit && !t.Handler && t.Scope.Role == nil {
				tasks.Append(describeTask(t, t.Resolved, module.Add(writtenKeywords(t.Scope), "name", t.Name, "action", t.Action, "args", t.Args.Copy())))
			}
		}
		return tasks, nil
	}
	play := c.play
	if question == "host_variables" { // a host has those of no play
		play = nil
	}
	variables, err := c.bridge.run.Variables(play, value.Text(args.At("host")))
	return sidecar.Variables(variables), err
}

func (c *callbacks) startPlay(p *event.Play) {
	c.play = p.Source
	clear(c.tasks)
	keywords := writtenKeywords(c.play.Scope).Update(c.play.Keywords)
	module.Add(keywords, "name", p.Name, "hosts", value.Strings(strings.Split(p.Pattern, ",")), "strategy", p.Strategy, "check_mode", p.Check,
		"vars", c.play.Scope.Vars.Copy(), "serial", listed(keywords.At("serial")), "tags", listed(keywords.At("tags")))
	c.call("play", "keywords", keywords, "path", fmt.Sprintf("%s:%d", p.Pos.File, p.Pos.Line))
}

// number returns what the worker knows a task by, and tells it of a new one.
func (c *callbacks) number(t *event.Task) int {
	n, known := c.tasks[t]
	if known {
		return n
	}
	n, c.tasks[t] = len(c.tasks), len(c.tasks)
	keywords := writtenKeywords(t.Source.Scope)
	module.Add(keywords, "name", "", "action", t.Action, "args", t.Args.Copy(), "check_mode", t.Check, "no_log", t.NoLog)
	if value.Truth(t.Source.Name) {
		keywords.Set("name", value.String(strings.TrimPrefix(t.Name, t.Role+" : ")))
	}
	if t.Source.Loop != nil {
		keywords.Set("loop", t.Source.Loop)
	}
	if t.LoopWith != "" {
		keywords.Set("loop_with", value.String(t.LoopWith))
	}
	c.call("learn", "number", n, "task", describeTask(t.Source, t.Resolved, keywords), "handler", t.Handler, "include", t.Include)
	return n
}

func method(ev *event.Event) string {
	status := [...]string{event.OK: "ok", event.Changed: "ok", event.Skipped: "skipped", event.Failed: "failed", event.Unreachable: "unreachable"}[ev.Outcome.Status]
	switch ev.Kind {
	case event.ItemResult:
		return "v2_runner_item_on_" + strings.Replace(status, "unreachable", "failed", 1)
	case event.Retry:
		return "v2_runner_retry"
	case event.Diff:
		return "v2_on_file_diff"
	case event.AsyncPoll:
		status = "async_poll"
	case event.AsyncOK:
		status = "async_ok"
	case event.AsyncFailed:
		status = "async_failed"
	}
	return "v2_runner_on_" + status
}

// renderedArgs is None where the arguments were not rendered, or are not to be shown.
func renderedArgs(o *event.Outcome) value.Value {
	if o.Args == nil || o.Loop {
		return value.None
	}
	return o.Args
}

// resultData is an outcome with the marks that the reference's results carry.
func resultData(o *event.Outcome) *value.Dict {
	data := labelled(o, o.Data.Copy())
	if !o.Loop || o.NoLog {
		data.Set("_ansible_no_log", value.Bool(o.NoLog))
	}
	if o.Verbose {
		data.Set("_ansible_verbose_always", value.True)
	}
	if o.Terse {
		data.Set("_ansible_verbose_override", value.True)
	}
	if o.Address != "" {
		data.Set("_ansible_delegated_vars", module.Fields("ansible_host", o.Address))
	}
	return data
}

func labelled(o *event.Outcome, data *value.Dict) *value.Dict {
	if o.InLoop && o.Label != nil {
		data.Set("_ansible_item_label", o.Label)
	}
	return data
}
