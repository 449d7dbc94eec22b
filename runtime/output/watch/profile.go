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

// slowestShown is how many tasks the profile names.
const slowestShown = 10

// profile adds up where the time went. Hosts work side by side, so its sums can exceed the run's time.
type profile struct {
	start, end      time.Time
	phases          []event.Timing // as the engine counted them
	modules         map[string]*event.Timing
	tasks           []*taskCost // in the order first seen
	byStart         map[*event.Task]*taskCost
	barrier, python event.Timing
	lastEnd         map[string]time.Time // of each host's latest task in this play
}

// taskCost is the most that one start of a task took on any host, which is what the next task waits for.
type taskCost struct {
	task       *event.Task
	time       time.Duration
	roundTrips int
	python     bool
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
	spent, cost := outcome.End.Sub(outcome.Start)-outcome.Cost.Starting-outcome.Cost.Login, p.costOf(e.Task)
	cost.time, cost.roundTrips, cost.python = max(cost.time, spent), max(cost.roundTrips, outcome.Cost.RoundTrips), cost.python || outcome.Cost.Python
	if outcome.Cost.Starting > 0 {
		p.python.Count++
		p.python.Total += outcome.Cost.Starting
	}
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
	p.modules[name].Total += spent
}

func (p *profile) costOf(task *event.Task) *taskCost {
	if p.byStart == nil {
		p.byStart = map[*event.Task]*taskCost{}
	}
	if p.byStart[task] == nil {
		p.byStart[task] = &taskCost{task: task}
		p.tasks = append(p.tasks, p.byStart[task])
	}
	return p.byStart[task]
}

func (c *taskCost) String() string {
	return fmt.Sprintf("%s (%s) at %s", c.task.Name, cmp.Or(c.task.Resolved, c.task.Action), c.task.Pos)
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
	if p.python.Name, p.barrier.Name = "start Python for a plugin", "waiting at barriers"; p.python.Count > 0 {
		line(p.python)
	}
	line(p.barrier)
	heading("Modules")
	for _, module := range slices.SortedFunc(maps.Values(p.modules), func(a, b *event.Timing) int {
		return cmp.Or(cmp.Compare(b.Total, a.Total), cmp.Compare(a.Name, b.Name))
	}) {
		line(*module)
	}
	w.printCostlyTasks()
}

func (w *Watcher) printCostlyTasks() {
	var bridged []string
	roundTrips := 0
	for _, cost := range w.profile.tasks {
		if roundTrips += cost.roundTrips; cost.python {
			bridged = append(bridged, cost.String())
		}
	}
	w.print(fmt.Sprintf("\n%10s %11s  Slowest tasks, on their slowest host", "time", "round trips"), display.Plain)
	slowest := slices.SortedStableFunc(slices.Values(w.profile.tasks), func(a, b *taskCost) int { return cmp.Compare(b.time, a.time) })
	for _, cost := range slowest[:min(slowestShown, len(slowest))] {
		w.print(fmt.Sprintf("%10s %11d  %s", rounded(cost.time), cost.roundTrips, w.Secrets.Text(cost.String())), display.Plain)
	}
	w.print("\nAfter the login, the tasks waited for "+display.Counted(roundTrips, "round trip")+" in a row.", display.Plain)
	w.print(display.Counted(len(bridged), "task")+" went through the Python bridge.", display.Plain)
	seen := map[string]bool{}
	for _, task := range bridged {
		if !seen[task] {
			seen[task] = true
			w.print("  "+w.Secrets.Text(task), display.Plain)
		}
	}
}
