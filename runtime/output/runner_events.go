package output

import (
	"cmp"
	"strconv"
	"strings"

	"playc/ir/diag"
	"playc/ir/value"
	"playc/modules/module"
	"playc/runtime/event"
)

// describe returns an event's name and data for ansible-runner, or "" if it has no such event.
func (r *runner) describe(e *event.Event) (string, *value.Dict) {
	text := func(s string) value.Value { return value.String(s) }
	switch e.Kind {
	case event.PlaybookStart:
		id := text(newUUID())
		r.playbook, r.play, r.lastTask = value.NewDict(2).Set("playbook", text(e.Path)).Set("playbook_uuid", id), nil, nil
		return "playbook_on_start", r.context(nil).Set("uuid", id)
	case event.PlayStart:
		if r.adHoc {
			return "", nil
		}
		id, name, pattern := text(r.startID(e.Play.Source)), text(strings.TrimSpace(e.Play.Name)), text(e.Play.Pattern)
		r.play, r.lastTask = value.NewDict(3).Set("play", name).Set("play_uuid", id).Set("play_pattern", pattern), nil
		clear(r.taskIDs)
		return "playbook_on_play_start", r.context(nil).Set("name", name).Set("pattern", pattern).Set("uuid", id)
	case event.TaskStart:
		id := r.startID(e.Task.Source)
		r.lastTask, r.taskIDs[e.Task] = e.Task, r.starts[e.Task.Source].id
		if r.adHoc {
			return "", nil
		}
		data := r.context(e.Task).Set("name", text(e.Task.Name)).Set("is_conditional", value.Bool(e.Task.Handler))
		return "playbook_on_task_start", data.Set("uuid", text(id))
	case event.NoHostsMatched:
		return "playbook_on_no_hosts_matched", r.context(r.lastTask)
	case event.NoHostsRemaining:
		return "playbook_on_no_hosts_remaining", r.context(r.lastTask)
	case event.Included:
		return "playbook_on_include", r.context(r.lastTask).Set("included_file", text(e.Path))
	case event.Notified:
		return "playbook_on_notify", r.context(r.lastTask).Set("host", text(e.Host)).Set("handler", text(e.Task.Name))
	case event.VarsPrompt:
		return "playbook_on_vars_prompt", r.context(nil).Update(promptOptions(e.Text, e.Outcome.Data))
	case event.Recap:
		r.play, r.lastTask = nil, nil
		return "playbook_on_stats", r.context(nil).Update(runnerStats(e.Stats))
	case event.Message:
		if e.Verbosity > r.out.Verbosity() {
			return "", nil
		}
		return "verbose", r.context(r.lastTask).Set("verbosity", value.Int(e.Verbosity))
	case event.Problem:
		name := [...]string{diag.Error: "error", diag.Warning: "warning", diag.Deprecation: "deprecated"}[e.Diagnostic.Severity]
		return name, r.context(r.lastTask).Set(name, value.True)
	case event.HostDone, event.LiveOutput, event.Ended:
		return "", nil
	}
	return r.describeHostEvent(e, r.context(e.Task).Set("host", text(e.Host)))
}

// promptOptions are those of one vars_prompt, with the defaults filled in.
func promptOptions(name string, given *value.Dict) *value.Dict {
	options := module.Fields("private", true, "prompt", name, "encrypt", nil, "confirm", false, "salt_size", nil, "salt", nil, "default", nil, "unsafe", false)
	for _, option := range options.Copy().Entries() {
		if v, ok := given.Lookup(option.Key); ok {
			if truth, _ := value.ParseBool(v); option.Value.TypeName() == "bool" {
				v = value.Bool(truth)
			}
			options.Put(option.Key, v)
		}
	}
	return options.Set("varname", value.String(name))
}

// startID names one start of a play or a task. Each later start of the same one adds a count to the first's name.
func (r *runner) startID(source any) string {
	first := r.starts[source]
	if first == nil {
		r.starts[source] = &starts{newUUID(), 1}
		return r.starts[source].id
	}
	first.count++
	return first.id + "_" + strconv.Itoa(first.count)
}

type starts struct {
	id    string
	count int
}

func (r *runner) describeHostEvent(e *event.Event, data *value.Dict) (string, *value.Dict) {
	switch e.Kind {
	case event.HostStart:
		return "runner_on_start", data
	case event.Diff:
		return "runner_on_file_diff", data.Set("diff", e.Outcome.Data.At("diff"))
	case event.Retry:
		return "runner_retry", data.Set("res", runnerResult(e))
	case event.ItemResult:
		return "runner_item_on_" + statusName(min(e.Outcome.Status, event.Failed)), data.Set("res", r.items.complete(e, runnerResult(e)))
	case event.AsyncPoll, event.AsyncOK, event.AsyncFailed:
		name := [...]string{"poll", "ok", "failed"}[e.Kind-event.AsyncPoll]
		return "runner_on_async_" + name, data.Set("res", runnerResult(e)).Set("jid", jobID(e.Outcome.Data))
	case event.Result:
		return "runner_on_" + statusName(e.Outcome.Status), r.describeResult(e, data)
	}
	return "", nil
}

func (r *runner) describeResult(e *event.Event, data *value.Dict) *value.Dict {
	outcome := e.Outcome
	start, end := cmp.Or(outcome.Start, e.Time), cmp.Or(outcome.End, e.Time)
	data.Set("remote_addr", value.String(e.Host)).Set("duration", value.Float(end.Sub(start).Seconds()))
	data.Set("start", value.String(isoTime(start))).Set("end", value.String(isoTime(end)))
	if res := r.items.complete(e, runnerResult(e)); outcome.Status != event.Skipped {
		data.Set("res", res)
	}
	if outcome.Status != event.Unreachable {
		data.Set("event_loop", value.None)
		if e.Task.LoopWith != "" {
			data.Set("event_loop", value.String(e.Task.LoopWith))
		}
	}
	if outcome.Status == event.Failed {
		data.Set("ignore_errors", value.None)
		if outcome.Ignored {
			data.Set("ignore_errors", value.True)
		}
	}
	return data
}

func runnerResult(e *event.Event) *value.Dict {
	if e.Outcome.NoLog {
		return value.NewDict(1).Set("censored", value.String(censoredResult))
	}
	data := forPrograms(e)
	if facts, ok := data.At("ansible_facts").(*value.Dict); ok && isBuiltin(e, "setup", "gather_facts") {
		facts.Delete("ansible_env") // it often holds credentials
	}
	return data
}

// context starts an event's data with its playbook, play and task.
func (r *runner) context(task *event.Task) *value.Dict {
	data := value.NewDict(20).Update(r.playbook).Update(r.play).Set("uuid", value.String(newUUID()))
	if task == nil {
		return data
	}
	if r.taskIDs[task] == "" {
		r.taskIDs[task] = newUUID()
	}
	args := ""
	if r.showArgs && task.NoLog {
		args = censoredResult
	} else if r.showArgs {
		args = argumentList(task)
	}
	for _, field := range [...][2]string{
		{"task", ownName(task)}, {"task_uuid", r.taskIDs[task]}, {"task_action", task.Action},
		{"resolved_action", cmp.Or(task.Resolved, task.Action)}, {"task_args", args}, {"task_path", taskPath(task)},
	} {
		data.Set(field[0], value.String(field[1]))
	}
	if task.Role != "" {
		data.Set("role", value.String(task.Role))
	}
	return data
}

// runnerStats maps each kind of result to the hosts that had any, with their counts.
func runnerStats(stats *event.Stats) *value.Dict {
	data := value.NewDict(9)
	processed := value.NewDict(len(stats.Hosts))
	for i, kind := range countsOf(event.HostStats{}) {
		hosts := value.NewDict(0)
		for _, host := range stats.Hosts {
			processed.Set(host.Name, value.Int(1))
			if n := countsOf(host)[i].n; n > 0 {
				hosts.Set(host.Name, value.Int(n))
			}
		}
		data.Set(strings.Replace(kind.name, "unreachable", "dark", 1), hosts)
	}
	return data.Set("processed", processed).Set("artifact_data", runStats(stats.Custom))
}
