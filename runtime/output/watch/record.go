package watch

import (
	"cmp"
	"path"
	"strings"
	"time"

	"playc/ir/diag"
	"playc/ir/value"
	"playc/runtime/event"
	"playc/runtime/mask"
	"playc/runtime/output"
)

// record is a run as a grid of tasks and hosts, with everything in it masked.
type record struct {
	secrets     *mask.Set
	keepResults bool
	noDiffs     bool
	unshown     bool // it is only kept for the run's record

	playbooks  []string
	check      bool
	start, end time.Time
	play       string
	hosts      []string
	hostIndex  map[string]int
	rows       []*row
	byTask     map[taskKey][]*row // a task that a host runs twice has two rows
	texts      map[string]string  // most hosts give the same result

	// Set by close:
	account *event.Account
	endings []event.Ending // by host
	blind   error
	since   string // the run whose findings have been taken out
}

type taskKey struct {
	play, name string
	pos        diag.Pos
}

type row struct {
	taskKey
	place      string
	handler    bool
	start, end time.Time
	cells      map[int]*cell // by host
	bare       *cell         // shared by the hosts of which no more is kept than that they changed
}

type cell struct {
	status    event.Status
	tolerated bool // a failure that was ignored or rescued
	changed   bool // as the recap counts it
	unchecked bool // skipped only because of check mode
	elapsed   time.Duration
	result    string
	message   string   // of a failure
	diff      string   // as --diff prints it
	subjects  []string // what changed: the names of files, or else of the task
}

func newRecord(secrets *mask.Set, keepResults bool) *record {
	return &record{secrets: secrets, keepResults: keepResults, hostIndex: map[string]int{}, byTask: map[taskKey][]*row{}, texts: map[string]string{}}
}

func (r *record) consume(e *event.Event) {
	r.start, r.end = cmp.Or(r.start, e.Time), e.Time
	switch e.Kind {
	case event.PlaybookStart:
		r.playbooks = append(r.playbooks, e.Path)
	case event.PlayStart:
		r.play, r.check = e.Play.Name, r.check || e.Play.Check
	case event.Result:
		r.add(e)
	}
}

// close takes in the hosts that gave no result, and masks all that is kept with the secrets that are known by now.
func (r *record) close(account *event.Account, blind error) {
	r.account, r.blind = account, blind
	masked := map[string]string{}
	hide := func(texts ...*string) {
		for _, text := range texts {
			if *text == "" {
				continue
			} else if _, ok := masked[*text]; !ok {
				masked[*text] = r.secrets.Text(*text)
			}
			*text = masked[*text]
		}
	}
	for _, row := range r.rows {
		hide(&row.play, &row.name)
		for _, c := range row.cells {
			hide(&c.result, &c.message, &c.diff)
			for i := range c.subjects {
				hide(&c.subjects[i])
			}
		}
	}
	if len(r.hosts) == 0 {
		r.hostIndex = make(map[string]int, len(account.Endings))
	}
	for _, ending := range account.Endings {
		r.host(ending.Host)
	}
	r.endings = make([]event.Ending, len(r.hosts))
	for _, ending := range account.Endings {
		hide(&ending.Play, &ending.Task)
		r.endings[r.host(ending.Host)] = ending
	}
}

func (r *record) host(name string) int {
	at, known := r.hostIndex[name]
	if !known {
		at = len(r.hosts)
		r.hostIndex[name], r.hosts = at, append(r.hosts, name)
	}
	return at
}

func (r *record) add(e *event.Event) {
	if o := e.Outcome; !r.keepResults && (o.Status == event.OK || o.Status == event.Skipped) && !r.check && !e.Task.Check {
		if !r.unshown {
			r.host(e.Host) // for the order of hosts
		}
		return
	}
	host := r.host(e.Host)
	row := r.rowFor(e.Task, host)
	if o := e.Outcome; r.unshown && r.noDiffs && o.Status == event.Changed && !o.Loop && !o.Ignored && !o.Rescued && fileOf(o.Data) == "" {
		if row.bare == nil {
			row.bare = r.newCell(o, row.name)
		}
		row.cells[host] = row.bare
		return
	}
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
	key := taskKey{r.play, task.Name, task.Pos}
	for _, row := range r.byTask[key] {
		if row.cells[host] == nil {
			return row
		}
	}
	added := &row{taskKey: key, place: task.Pos.String(), handler: task.Handler, cells: map[int]*cell{}}
	r.byTask[key], r.rows = append(r.byTask[key], added), append(r.rows, added)
	return added
}

func (r *record) newCell(outcome *event.Outcome, taskName string) *cell {
	c := &cell{status: outcome.Status, tolerated: outcome.Ignored || outcome.Rescued, changed: changes(outcome)}
	// Gathered facts are large, and hold the host's environment.
	if outcome.Status == event.OK && (outcome.Terse || !r.keepResults && !outcome.Loop) {
		return c
	}
	data := outcome.Data
	if !r.noDiffs || outcome.Status != event.Changed || outcome.Loop || fileOf(data) != "" { // or else nothing of it is kept
		data = r.secrets.Value(data).(*value.Dict)
	}
	var diffs, messages []string
	for _, part := range parts(data, outcome.Loop) {
		message := strings.TrimSpace(textOf(part, "msg") + "\n" + textOf(part, "stderr"))
		switch {
		case value.Truth(part.At("failed")) || value.Truth(part.At("unreachable")):
			messages = append(messages, message)
		case value.Truth(part.At("changed")):
			if !r.noDiffs {
				diffs = append(diffs, output.DiffText(part.At("diff")))
			}
			c.subjects = append(c.subjects, cmp.Or(fileOf(part), `"`+taskName+`"`))
		case value.Truth(part.At("skipped")) && (strings.Contains(message, "check mode") || strings.Contains(textOf(part, "false_condition"), "ansible_check_mode")):
			c.unchecked = true
		}
	}
	c.diff = r.keep(strings.Join(diffs, ""))
	if outcome.Status >= event.Failed {
		c.message = r.keep(cmp.Or(strings.Join(messages, "\n"), textOf(data, "msg"), textOf(data, "censored")))
	}
	if r.keepResults && !outcome.Terse {
		c.result = r.keep(output.ResultText(data))
	}
	return c
}

// parts returns a loop's items, or else the result itself.
func parts(data *value.Dict, loop bool) []*value.Dict {
	items, _ := data.At("results").(*value.List)
	if !loop || items.Len() == 0 {
		return []*value.Dict{data}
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
		// At the end of a word, so that a secret which is learnt later is not left in halves.
		text = text[:strings.LastIndexAny(text[:longestText], " \n")+1] + "\n(cut short)"
	}
	if kept, ok := r.texts[text]; ok {
		return kept
	}
	r.texts[text] = text
	return text
}

// changes reports whether the recap counts an outcome as a change.
func changes(o *event.Outcome) bool {
	return o.Status == event.Changed || o.Status == event.Failed && o.Ignored && value.Truth(o.Data.At("changed"))
}
