package watch

import (
	"cmp"
	"path"
	"strings"
	"time"

	"playc/ir/diag"
	"playc/ir/value"
	"playc/runtime/event"
	"playc/runtime/output"
)

// record is a run as a grid of tasks and hosts, with everything in it masked.
type record struct {
	masker      *masker
	keepResults bool

	playbooks  []string
	check      bool
	start, end time.Time
	play       string
	hosts      []string
	hostIndex  map[string]int
	rows       []*row
	byTask     map[taskKey][]*row // a task that a host runs twice has two rows
	texts      map[string]string  // most hosts give the same result
}

type taskKey struct {
	play, name string
	pos        diag.Pos
}

type row struct {
	taskKey
	handler    bool
	start, end time.Time
	cells      map[int]*cell // by host
}

type cell struct {
	status    event.Status
	tolerated bool // a failure that was ignored or rescued
	unchecked bool // skipped only because of check mode
	elapsed   time.Duration
	result    string
	message   string   // of a failure
	diff      string   // as --diff prints it
	subjects  []string // what changed: the names of files, or else of the task
}

func newRecord(masker *masker, keepResults bool) *record {
	return &record{masker: masker, keepResults: keepResults, hostIndex: map[string]int{}, byTask: map[taskKey][]*row{}, texts: map[string]string{}}
}

func (r *record) consume(e *event.Event) {
	r.start, r.end = cmp.Or(r.start, e.Time), e.Time
	switch e.Kind {
	case event.PlaybookStart:
		r.playbooks = append(r.playbooks, e.Path)
	case event.PlayStart:
		r.play, r.check = r.masker.text(e.Play.Name), r.check || e.Play.Check
	case event.Result:
		r.add(e)
	}
}

func (r *record) add(e *event.Event) {
	host, known := r.hostIndex[e.Host]
	if !known {
		host = len(r.hosts)
		r.hostIndex[e.Host], r.hosts = host, append(r.hosts, e.Host)
	}
	row := r.rowFor(e.Task, host)
	start, end := cmp.Or(e.Outcome.Start, e.Time), cmp.Or(e.Outcome.End, e.Time)
	if row.start.IsZero() || start.Before(row.start) {
		row.start = start
	}
	if end.After(row.end) {
		row.end = end
	}
	row.cells[host] = r.newCell(e.Outcome, row.name)
	row.cells[host].elapsed = end.Sub(start)
}

func (r *record) rowFor(task *event.Task, host int) *row {
	key := taskKey{r.play, r.masker.text(task.Name), task.Pos}
	for _, row := range r.byTask[key] {
		if row.cells[host] == nil {
			return row
		}
	}
	added := &row{taskKey: key, handler: task.Handler, cells: map[int]*cell{}}
	r.byTask[key], r.rows = append(r.byTask[key], added), append(r.rows, added)
	return added
}

func (r *record) newCell(outcome *event.Outcome, taskName string) *cell {
	c := &cell{status: outcome.Status, tolerated: outcome.Ignored || outcome.Rescued}
	var diffs, messages []string
	for _, part := range parts(outcome) {
		message := strings.TrimSpace(textOf(part, "msg") + "\n" + textOf(part, "stderr"))
		switch {
		case value.Truth(part.At("failed")) || value.Truth(part.At("unreachable")):
			messages = append(messages, message)
		case value.Truth(part.At("changed")):
			diffs = append(diffs, output.DiffText(part.At("diff")))
			c.subjects = append(c.subjects, r.masker.text(cmp.Or(fileOf(part), `"`+taskName+`"`)))
		case value.Truth(part.At("skipped")) && strings.Contains(message, "check mode"):
			c.unchecked = true
		}
	}
	c.diff = r.keep(r.masker.text(strings.Join(diffs, "")))
	if outcome.Status >= event.Failed {
		c.message = r.keep(r.masker.text(cmp.Or(strings.Join(messages, "\n"), textOf(outcome.Data, "msg"), textOf(outcome.Data, "censored"))))
	}
	// Gathered facts are large, and hold the host's environment.
	if r.keepResults && !outcome.Terse {
		masked, _ := r.masker.value(outcome.Data).(*value.Dict)
		c.result = r.keep(output.ResultText(masked))
	}
	return c
}

// parts returns a loop's items, or else the result itself.
func parts(outcome *event.Outcome) []*value.Dict {
	items, _ := outcome.Data.At("results").(*value.List)
	if !outcome.Loop || items.Len() == 0 {
		return []*value.Dict{outcome.Data}
	}
	all := make([]*value.Dict, items.Len())
	for i, item := range items.Items() {
		all[i], _ = item.(*value.Dict)
	}
	return all
}

func textOf(d *value.Dict, key string) string {
	if v := d.At(key); v != value.None {
		return value.Text(v)
	}
	return ""
}

// fileOf returns the name of the file that a result concerns, or "".
func fileOf(result *value.Dict) string {
	diff, _ := result.At("diff").(*value.Dict)
	if list, ok := result.At("diff").(*value.List); ok && list.Len() > 0 {
		diff, _ = list.Items()[0].(*value.Dict)
	}
	file := cmp.Or(textOf(result, "dest"), textOf(result, "path"), strings.TrimSuffix(textOf(diff, "before_header"), " (content)"))
	if file == "" {
		return ""
	}
	return path.Base(file)
}

const longestText = 64 << 10

func (r *record) keep(text string) string {
	if len(text) > longestText {
		text = strings.ToValidUTF8(text[:longestText], "") + "\n(cut short)"
	}
	if kept, ok := r.texts[text]; ok {
		return kept
	}
	r.texts[text] = text
	return text
}
