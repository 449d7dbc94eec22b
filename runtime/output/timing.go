package output

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"playc/runtime/display"
	"playc/runtime/event"
)

// timer tells how long the run took.
type timer struct {
	out   *display.Display
	start time.Time
}

func newTimer(s *setup) event.Consumer { return &timer{out: s.display} }

func (t *timer) Flush() error { return t.out.Flush() }

func (t *timer) Consume(e *event.Event) {
	if t.start.IsZero() {
		t.start = e.Time
	}
	if e.Kind == event.Recap {
		seconds := int(e.Time.Sub(t.start).Seconds())
		t.out.Banner("PLAYBOOK RECAP")
		t.out.Print(fmt.Sprintf("Playbook run took %d days, %d hours, %d minutes, %d seconds\n\n", seconds/86400, seconds/3600%24, seconds/60%60, seconds%60), display.Plain)
	}
}

// taskTimes is profile_tasks. A task lasts until the next one starts.
type taskTimes struct {
	out         *display.Display
	limit       int // negative for all
	order       string
	summaryOnly bool

	start, last time.Time
	tasks       []*taskTime
	byPlace     map[[2]string]*taskTime // batches of one task count together
	current     *taskTime
}

type taskTime struct {
	name, path string
	elapsed    time.Duration
}

func newTaskTimes(s *setup) event.Consumer {
	t := &taskTimes{
		out:         s.display,
		limit:       s.Config.Int("profile_tasks.output_limit"),
		order:       s.Config.String("profile_tasks.sort_order"),
		summaryOnly: s.Config.Bool("profile_tasks.summary_only"),
		byPlace:     map[[2]string]*taskTime{},
	}
	if s.Config.String("profile_tasks.output_limit") == "all" {
		t.limit = -1
	}
	return t
}

func (t *taskTimes) Flush() error { return t.out.Flush() }

func (t *taskTimes) Consume(e *event.Event) {
	if t.start.IsZero() {
		t.start, t.last = e.Time, e.Time
	}
	switch e.Kind {
	case event.TaskStart:
		if line := t.lap(e.Time); !t.summaryOnly {
			t.out.Print(line, display.Plain)
		}
		place := [2]string{e.Task.Name, taskPath(e.Task)}
		if t.byPlace[place] == nil {
			t.byPlace[place] = &taskTime{name: place[0], path: place[1]}
			t.tasks = append(t.tasks, t.byPlace[place])
		}
		t.current = t.byPlace[place]
	case event.Recap:
		t.out.Banner("TASKS RECAP")
		t.out.Print(t.lap(e.Time), display.Plain)
		t.out.Print(strings.Repeat("=", 79)+" ", display.Plain)
		t.current = nil
		t.ranking()
	}
}

// lap ends the current task and returns the line that tells the time.
func (t *taskTimes) lap(now time.Time) string {
	elapsed := now.Sub(t.last)
	t.last = now
	if t.current != nil {
		t.current.elapsed += elapsed
	}
	line := fmt.Sprintf("%s (%s)       %s ", now.Format("Monday 02 January 2006  15:04:05 -0700"), clock(elapsed), clock(now.Sub(t.start)))
	return line + strings.Repeat("*", max(3, 79-len(line))) + " "
}

func clock(d time.Duration) string {
	ms := d.Milliseconds()
	return fmt.Sprintf("%d:%02d:%02d.%03d", ms/3600000, ms/60000%60, ms/1000%60, ms%1000)
}

func (t *taskTimes) ranking() {
	tasks := slices.Clone(t.tasks)
	slices.SortStableFunc(tasks, func(a, b *taskTime) int {
		switch t.order {
		case "descending":
			return cmp.Compare(b.elapsed, a.elapsed)
		case "ascending":
			return cmp.Compare(a.elapsed, b.elapsed)
		}
		return 0
	})
	if t.limit >= 0 {
		tasks = tasks[:min(t.limit, len(tasks))]
	}
	dashes := func(beside string, width int) string {
		return strings.Repeat("-", max(0, width-utf8.RuneCountInString(beside)))
	}
	columns := max(79, t.out.Style().Columns-1)
	for _, task := range tasks {
		name, seconds := task.name+" ", fmt.Sprintf(" %.2fs", task.elapsed.Seconds())
		line := name + dashes(name, columns-9) + dashes(seconds, 9) + seconds
		if t.out.Verbosity() > 1 {
			line += "\n" + task.path + " " + dashes(task.path+" ", columns)
		}
		t.out.Print(line, display.Plain)
	}
}
