package output

import (
	"crypto/rand"
	"fmt"
	"time"

	"playc/ir/diag"
	"playc/ir/value"
	"playc/runtime/display"
	"playc/runtime/event"
)

// jsonRun is ansible.posix.json, which prints the run at its end, and jsonl, which prints it as it goes.
type jsonRun struct {
	out               *display.Display
	style             jsonStyle
	lines, showCustom bool

	interleaved bool
	plays       []value.Value
	playTimes   *value.Dict
	tasks       *value.List // of the current play
	open        map[jsonKey]*jsonTask
	items       loopItems
}

// jsonKey finds a task's entry. Where hosts do not wait for each other, each has its own.
type jsonKey struct {
	task *event.Task
	host string
}

type jsonTask struct{ entry, times, hosts *value.Dict }

func newJSON(s *setup) event.Consumer      { return newJSONRun(s, false, 4) }
func newJSONLines(s *setup) event.Consumer { return newJSONRun(s, true, 0) }

func newJSONRun(s *setup, lines bool, indent int) *jsonRun {
	if s.Config.IsSet("json.json_indent") {
		indent = s.Config.Int("json.json_indent")
	}
	if indent <= 0 {
		indent = oneLine
	}
	return &jsonRun{
		out:        s.display,
		style:      jsonStyle{indent: indent, ascii: true, tight: lines},
		lines:      lines,
		items:      loopItems{},
		showCustom: s.Config.Bool("json.show_custom_stats"),
	}
}

func newUUID() string {
	var b [16]byte
	_, _ = rand.Read(b[:]) // it never fails
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

func isoTime(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000000") }

// heading describes a play or a task. It also returns the dict that holds its times.
func heading(name string, pos diag.Pos, start time.Time) (head, times *value.Dict) {
	pos.Col = 0
	times = value.NewDict(2).Set("start", value.String(isoTime(start)+"Z"))
	head = value.NewDict(4).Set("name", value.String(name)).Set("id", value.String(newUUID()))
	return head.Set("path", value.String(pos.String())).Set("duration", times), times
}

func (j *jsonRun) Flush() error { return j.out.Flush() }

func (j *jsonRun) Consume(e *event.Event) {
	switch e.Kind {
	case event.PlayStart:
		var head *value.Dict
		head, j.playTimes = heading(e.Play.Name, e.Play.Pos, e.Time)
		j.interleaved, j.tasks, j.open = isInterleaved(e.Play), value.NewList(), map[jsonKey]*jsonTask{}
		play := value.NewDict(2).Set("play", head).Set("tasks", j.tasks)
		j.plays = append(j.plays, play)
		j.line(e, "v2_playbook_on_play_start", play)
	case event.TaskStart:
		if name := "v2_playbook_on_task_start"; !j.interleaved {
			if e.Task.Handler {
				name = "v2_playbook_on_handler_task_start"
			}
			j.line(e, name, j.task(e).entry)
		}
	case event.HostStart:
		if j.interleaved {
			j.line(e, "v2_runner_on_start", j.task(e).entry)
		}
	case event.ItemResult:
		j.items.complete(e, forPrograms(e))
	case event.Result:
		j.result(e)
	case event.Message:
		printMessage(j.out, e)
	case event.Problem:
		if e.Task == nil {
			j.out.Report(e.Diagnostic)
		}
	case event.Recap:
		j.recap(e)
	}
}

func (j *jsonRun) task(e *event.Event) *jsonTask {
	key := jsonKey{task: e.Task}
	if j.interleaved {
		key.host = e.Host
	}
	if j.open[key] == nil {
		head, times := heading(e.Task.Name, e.Task.Pos, e.Time)
		hosts := value.NewDict(0)
		j.open[key] = &jsonTask{value.NewDict(2).Set("task", head).Set("hosts", hosts), times, hosts}
		if !j.lines {
			j.tasks.Append(j.open[key].entry)
		}
	}
	return j.open[key]
}

// statusName ends the name of a result's event.
func statusName(status event.Status) string {
	return [...]string{event.OK: "ok", event.Changed: "ok", event.Skipped: "skipped", event.Failed: "failed", event.Unreachable: "unreachable"}[status]
}

// forPrograms is a result as the formats that programs read have it.
func forPrograms(e *event.Event) *value.Dict {
	data := public(reported(e))
	outcome := e.Outcome
	if outcome.NoLog || !outcome.Loop {
		data.Set("_ansible_no_log", value.Bool(outcome.NoLog))
	}
	if isVerbose(outcome) {
		data.Set("_ansible_verbose_always", value.True)
	}
	if outcome.Via != nil {
		data.Set("_ansible_delegated_vars", outcome.Via)
	}
	if outcome.Terse {
		data.Set("_ansible_verbose_override", value.True)
	}
	if outcome.InLoop && !outcome.NoLog && outcome.Label != nil {
		data.Set("_ansible_item_label", outcome.Label)
	}
	return data
}

// loopItems keeps each host's item results until its loop ends.
type loopItems map[string][]*value.Dict

// complete takes every result. It gives a whole loop's items the keys that each had when it was reported.
func (l loopItems) complete(e *event.Event, data *value.Dict) *value.Dict {
	if e.Kind == event.ItemResult {
		l[e.Host] = append(l[e.Host], without(filtered(data, isPrivate), "_ansible_delegated_vars"))
		return data
	}
	if items, ok := data.At("results").(*value.List); ok && e.Outcome.Loop && items.Len() == len(l[e.Host]) {
		for i, item := range items.Items() {
			if item, ok := item.(*value.Dict); ok { // a copy that forPrograms made
				item.Update(l[e.Host][i])
			}
		}
	}
	delete(l, e.Host)
	return data
}

func (j *jsonRun) result(e *event.Event) {
	name := statusName(e.Outcome.Status)
	data := j.items.complete(e, forPrograms(e)).Set("action", value.String(e.Task.Action))
	if name == "failed" || name == "skipped" {
		data.Set(name, value.True)
	}
	task, end := j.task(e), value.String(isoTime(e.Time)+"Z")
	task.times.Set("end", end)
	j.playTimes.Set("end", end)
	if j.lines {
		j.line(e, "v2_runner_on_"+name, task.entry.Copy().Set("hosts", value.NewDict(1).Set(e.Host, data)))
	} else {
		task.hosts.Set(e.Host, data)
	}
}

func (j *jsonRun) recap(e *event.Event) {
	stats := value.NewDict(len(e.Stats.Hosts))
	for _, host := range e.Stats.Hosts {
		counts := value.NewDict(7)
		for _, count := range countsOf(host) {
			counts.Set(count.name, value.Int(count.n))
		}
		stats.Set(host.Name, counts)
	}
	var custom *value.Dict
	if j.showCustom {
		custom = e.Stats.Custom
	}
	document := value.NewDict(4).Set("stats", stats).Set("custom_stats", without(custom, wholeRun)).Set("global_custom_stats", runStats(custom))
	if j.lines {
		j.line(e, "v2_playbook_on_stats", document)
	} else {
		j.out.Print(dumpJSON(document.Set("plays", value.NewList(j.plays...)), j.style), display.Plain)
	}
}

type namedCount struct {
	name string
	n    int
}

func countsOf(host event.HostStats) [7]namedCount {
	return [...]namedCount{
		{"ok", host.OK}, {"changed", host.Changed}, {"unreachable", host.Unreachable}, {"failures", host.Failed},
		{"skipped", host.Skipped}, {"rescued", host.Rescued}, {"ignored", host.Ignored},
	}
}

// runStats returns the custom statistics of the whole run.
func runStats(custom *value.Dict) *value.Dict {
	if stats, ok := custom.At(wholeRun).(*value.Dict); ok {
		return stats
	}
	return value.NewDict(0)
}

func (j *jsonRun) line(e *event.Event, name string, data *value.Dict) {
	if j.lines {
		data = data.Copy().Set("_event", value.String(name)).Set("_timestamp", value.String(isoTime(e.Time)+"Z"))
		j.out.Print(dumpJSON(data, j.style), display.Plain)
	}
}
