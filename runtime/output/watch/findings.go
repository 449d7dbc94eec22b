package watch

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"playc/builtins/outfile"
	"playc/runtime/event"
	"playc/runtime/mask"
)

// Findings is what changed and failed in a run, with its secrets masked. Records store it, so its JSON only ever grows.
type Findings struct {
	Check     bool          `json:"check"`
	Selected  bool          `json:"selected"`            // a task that the run was asked for has started
	Broken    bool          `json:"cut_short"`           // by an error or a signal
	Unplanned []string      `json:"unplanned,omitempty"` // the places of plays whose hosts cannot be told
	Blind     string        `json:"blind,omitempty"`     // why the run cannot vouch for the fleet
	Since     string        `json:"since,omitempty"`     // the run whose findings have been taken out
	Endings   []HostsEnding `json:"endings"`
	Tasks     []TaskFinding `json:"tasks"`
}

// HostsEnding is how the part of some hosts in a run ended.
type HostsEnding struct {
	Hosts []string `json:"hosts"`
	Fate  string   `json:"fate"`
	Play  string   `json:"play,omitempty"`
	Task  string   `json:"task,omitempty"`
}

// TaskFinding is one run of a task that did more than find nothing to do.
type TaskFinding struct {
	Play    string   `json:"play"`
	Name    string   `json:"name"`
	Place   string   `json:"place"`
	Handler bool     `json:"handler,omitempty"`
	Results []Result `json:"results"`
}

// Result is what a task gave on some hosts.
type Result struct {
	Hosts     []string `json:"hosts"`
	Status    string   `json:"status"`
	Changed   bool     `json:"changed"`
	Tolerated bool     `json:"tolerated,omitempty"` // a failure that was ignored or rescued
	Unchecked bool     `json:"unchecked,omitempty"` // skipped only because of check mode
	Message   string   `json:"message,omitempty"`
	Diff      string   `json:"diff,omitempty"`
	Subjects  []string `json:"subjects,omitempty"`
}

func (r *record) findings(diffs bool) *Findings {
	f := &Findings{Check: r.check, Selected: r.account.Selected, Broken: r.account.Broken, Unplanned: r.account.Unplanned, Since: r.since, Endings: []HostsEnding{}, Tasks: []TaskFinding{}}
	if r.blind != nil {
		f.Blind = r.secrets.Text(r.blind.Error())
	}
	for host, e := range r.endings { // only neighbours are grouped, which keeps the hosts' order
		if last := len(f.Endings) - 1; last < 0 || f.Endings[last].Fate != fateNames[e.Fate] || f.Endings[last].Play != e.Play || f.Endings[last].Task != e.Task {
			f.Endings = append(f.Endings, HostsEnding{Fate: fateNames[e.Fate], Play: e.Play, Task: e.Task})
		}
		last := &f.Endings[len(f.Endings)-1]
		last.Hosts = append(last.Hosts, r.hosts[host])
	}
	for _, row := range r.rows {
		if results := r.results(row, diffs); len(results) > 0 {
			f.Tasks = append(f.Tasks, TaskFinding{row.play, row.name, row.place, row.handler, results})
		}
	}
	return f
}

// results groups the hosts on which a task gave the very same.
func (r *record) results(row *row, diffs bool) (results []Result) {
	type likeness struct {
		status                        event.Status
		changed, tolerated, unchecked bool
		message, diff, subjects       string
	}
	places := map[likeness]int{}
	var last *cell
	at := 0
	for _, host := range slices.Sorted(maps.Keys(row.cells)) {
		c := row.cells[host]
		if c == last {
			results[at].Hosts = append(results[at].Hosts, r.hosts[host])
			continue
		}
		if !c.changed && !c.unchecked && c.status < event.Failed {
			continue
		}
		key := likeness{c.status, c.changed, c.tolerated, c.unchecked, c.message, "", strings.Join(c.subjects, "\x00")}
		if diffs {
			key.diff = c.diff
		}
		if _, seen := places[key]; !seen {
			places[key], results = len(results), append(results, Result{nil, kindNames[c.status], c.changed, c.tolerated, c.unchecked, c.message, key.diff, c.subjects})
		}
		last, at = c, places[key]
		results[at].Hosts = append(results[at].Hosts, r.hosts[host])
	}
	return results
}

// record undoes findings, for the hosts that are wanted.
func (f *Findings) record(wanted func(host string) bool) *record {
	r := newRecord(nil, false)
	r.check, r.since, r.account = f.Check, f.Since, &event.Account{Selected: f.Selected, Broken: f.Broken, Unplanned: f.Unplanned}
	if f.Blind != "" {
		r.blind = errors.New(f.Blind)
	}
	count := 0
	for _, e := range f.Endings {
		count += len(e.Hosts)
	}
	r.hostIndex, r.hosts, r.endings = make(map[string]int, count), slices.Grow(r.hosts, count), slices.Grow(r.endings, count)
	for _, e := range f.Endings {
		for _, name := range e.Hosts {
			if wanted(name) && r.host(name) == len(r.endings) {
				r.endings = append(r.endings, event.Ending{Host: name, Fate: event.Fate(max(0, slices.Index(fateNames[:], e.Fate))), Play: e.Play, Task: e.Task})
			}
		}
	}
	for _, task := range f.Tasks {
		added := &row{taskKey: taskKey{play: task.Play, name: task.Name}, place: task.Place, handler: task.Handler, cells: map[int]*cell{}}
		for i, result := range task.Results {
			if i == 0 {
				added.cells = make(map[int]*cell, len(result.Hosts))
			}
			c := &cell{
				status: event.Status(max(0, slices.Index(kindNames[:], result.Status))), changed: result.Changed, tolerated: result.Tolerated, unchecked: result.Unchecked,
				message: result.Message, result: cmp.Or(result.Message, result.Status), diff: result.Diff, subjects: result.Subjects,
			}
			for _, name := range result.Hosts {
				if host, known := r.hostIndex[name]; known {
					added.cells[host] = c
				}
			}
		}
		r.rows = append(r.rows, added)
	}
	return r
}

func everyHost(string) bool { return true }

// Hosts lists the hosts that the run was meant for.
func (f *Findings) Hosts() []string { return f.record(everyHost).hosts }

// Of keeps what concerns some hosts.
func (f *Findings) Of(wanted func(host string) bool) *Findings {
	return f.record(wanted).findings(true)
}

// Without takes out each change, failure and ending that the earlier run with that ID had too.
func (f *Findings) Without(earlier *Findings, id string) *Findings {
	old, r := earlier.record(everyHost), f.record(everyHost)
	key := func(in *record, row *row, host int) string {
		c := row.cells[host]
		_, gist := c.gist(in.hosts[host])
		if c.tolerated { // Withhold may have dropped it
			gist = [2]string{}
		}
		return fmt.Sprintf("%q %q %q %q %q %t", in.hosts[host], row.play, row.name, gist, c.subjects, c.tolerated)
	}
	known := map[string]bool{}
	for _, row := range old.rows {
		for host := range row.cells {
			known[key(old, row, host)] = true
		}
	}
	troubled := map[int]bool{}
	for _, row := range r.rows {
		for host, c := range row.cells {
			if known[key(r, row, host)] {
				delete(row.cells, host)
			} else if c.status >= event.Failed && !c.tolerated {
				troubled[host] = true
			}
		}
	}
	for host, ending := range r.endings {
		if before, seen := old.hostIndex[ending.Host]; seen && old.endings[before] == ending && !troubled[host] {
			r.endings[host] = event.Ending{Host: ending.Host}
		}
	}
	r.since = id
	return r.findings(true)
}

// Withhold masks more secrets in messages and diffs, and asks for them only if there is such a text.
// Of a run that is over, it drops the messages of failures that were ignored or rescued, which are what commands printed.
func (f *Findings) Withhold(over bool, secrets func() *mask.Set) {
	secrets = sync.OnceValue(secrets)
	for _, task := range f.Tasks {
		for i := range task.Results {
			r := &task.Results[i]
			if over && r.Tolerated {
				r.Message = ""
			}
			if r.Message != "" || r.Diff != "" {
				r.Message, r.Diff = secrets().Text(r.Message), secrets().Text(r.Diff)
			}
		}
	}
}

// Changed reports whether a task changed a host, or would have.
func (f *Findings) Changed() bool {
	return slices.ContainsFunc(f.Tasks, func(task TaskFinding) bool {
		return slices.ContainsFunc(task.Results, func(r Result) bool { return r.Changed })
	})
}

// Failed reports whether a host failed or could not be reached.
func (f *Findings) Failed() bool {
	return slices.ContainsFunc(f.Endings, func(e HostsEnding) bool {
		return e.Fate == fateNames[event.HostFailed] || e.Fate == fateNames[event.HostUnreachable]
	})
}

// Headline is the summary's first line.
func (f *Findings) Headline() string { return f.record(everyHost).summary().Headline }

// WritePage writes the page of --report, with the tasks that changed or failed.
func (f *Findings) WritePage(path string, playbooks []string, start, end time.Time, inputs *outfile.Inputs) error {
	if err := CheckReport(path, inputs); err != nil {
		return err
	}
	r := f.record(everyHost)
	r.playbooks, r.start, r.end = playbooks, start, end
	for _, row := range r.rows {
		row.start, row.end = start, start
	}
	return r.writePage(path, inputs)
}
