package watch

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"playc/runtime/display"
	"playc/runtime/event"
)

// profile adds up where the time went. Hosts work side by side, so its sums can exceed the run's time.
type profile struct {
	start, end time.Time
	phases     []event.Timing // as the engine counted them
	modules    map[string]*event.Timing
	bridged    []string // tasks, in the order first seen
	barrier    event.Timing
	lastEnd    map[string]time.Time // of each host's latest task in this play
}

func (p *profile) consume(e *event.Event) {
	p.start, p.end = cmp.Or(p.start, e.Time), e.Time
	switch e.Kind {
	case event.PlayStart:
		p.lastEnd = map[string]time.Time{}
	case event.Result:
		p.add(e)
	case event.Recap:
		p.phases = e.Stats.Timing
	}
}

func (p *profile) add(e *event.Event) {
	outcome := e.Outcome
	if outcome.Start.IsZero() || outcome.End.IsZero() {
		return
	}
	if last, ok := p.lastEnd[e.Host]; ok && outcome.Start.After(last) {
		p.barrier.Count++
		p.barrier.Total += outcome.Start.Sub(last)
	}
	p.lastEnd[e.Host] = outcome.End
	if outcome.Status == event.Skipped {
		return
	}
	name := cmp.Or(e.Task.Resolved, e.Task.Action)
	if p.modules == nil {
		p.modules = map[string]*event.Timing{}
	}
	if p.modules[name] == nil {
		p.modules[name] = &event.Timing{Name: name}
	}
	p.modules[name].Count++
	p.modules[name].Total += outcome.End.Sub(outcome.Start)
	if outcome.Bridged {
		if task := fmt.Sprintf("%s (%s) at %s", e.Task.Name, name, e.Task.Pos); !slices.Contains(p.bridged, task) {
			p.bridged = append(p.bridged, task)
		}
	}
}

func (w *Watcher) printProfile() {
	p := &w.profile
	if p.start.IsZero() {
		return
	}
	line := func(t event.Timing) {
		text := fmt.Sprintf("  %-44s %8d", t.Name, t.Count)
		if t.Total > 0 {
			text += fmt.Sprintf(" %10s", rounded(t.Total))
		}
		w.print(text, display.Plain)
	}
	heading := func(title string) { w.print(fmt.Sprintf("\n%-46s %8s %10s", title, "count", "time"), display.Plain) }

	w.banner("PROFILE")
	w.print(fmt.Sprintf("The plays took %s. Times below are summed over the hosts.", rounded(p.end.Sub(p.start))), display.Plain)
	heading("Phases")
	for _, phase := range p.phases {
		line(phase)
	}
	p.barrier.Name = "waiting at barriers"
	line(p.barrier)
	heading("Modules")
	for _, module := range slices.SortedFunc(maps.Values(p.modules), func(a, b *event.Timing) int {
		return cmp.Or(cmp.Compare(b.Total, a.Total), cmp.Compare(a.Name, b.Name))
	}) {
		line(*module)
	}
	w.print("\n"+counted(len(p.bridged), "task", "tasks")+" went through the Python bridge.", display.Plain)
	for _, task := range p.bridged {
		w.print("  "+w.Secrets.Text(task), display.Plain)
	}
}
