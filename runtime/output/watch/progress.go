package watch

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"playc/runtime/display"
	"playc/runtime/event"
	"playc/runtime/mask"
)

// redrawEvery also means that a quick run never shows the line.
const redrawEvery = 100 * time.Millisecond

// progress is the status line. A goroutine of its own draws it.
type progress struct {
	quit, ended chan struct{}

	mu           sync.Mutex
	tasks        int // in the play
	batch        *event.Batch
	task         *event.Task
	name         string
	hosts        int // that take part in the task
	done, failed int
	running      map[string]time.Time
}

func startProgress(out *display.Display, columns func() int) *progress {
	p := &progress{quit: make(chan struct{}), ended: make(chan struct{}), running: map[string]time.Time{}}
	go func() {
		defer close(p.ended)
		ticker := time.NewTicker(redrawEvery)
		defer ticker.Stop()
		for {
			select {
			case now := <-ticker.C:
				out.ShowStatus(p.line(now), columns())
			case <-p.quit:
				out.ShowStatus("", 0)
				return
			}
		}
	}()
	return p
}

func (p *progress) stop() {
	close(p.quit)
	<-p.ended
}

func (p *progress) consume(e *event.Event, secrets *mask.Set) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch e.Kind {
	case event.PlayStart:
		p.tasks, p.batch, p.task = e.Play.Tasks, e.Batch, nil
	case event.TaskStart:
		p.task, p.name, p.hosts, p.done = e.Task, secrets.Text(e.Task.Name), len(e.Hosts), 0
	case event.HostStart:
		p.running[e.Host] = e.Time
	case event.HostDone:
		delete(p.running, e.Host)
		if e.Task == p.task {
			p.done++
		}
	case event.Result:
		if outcome := e.Outcome; outcome.Status >= event.Failed && !outcome.Ignored && !outcome.Rescued {
			p.failed++
		}
	case event.Recap:
		p.task = nil
	}
}

// line puts the task's name last, since a narrow terminal cuts the end and the banner has it too.
func (p *progress) line(now time.Time) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.task == nil {
		return ""
	}
	place := fmt.Sprintf("task %d/%d", min(p.task.Index+1, p.tasks), p.tasks)
	if p.task.Handler {
		place = "handler"
	}
	counts := fmt.Sprintf("%d/%d done, %d running, %d failed", p.done, max(p.hosts, p.done), len(p.running), p.failed)
	if b := p.batch; b != nil && b.Count > 1 {
		place, counts = fmt.Sprintf("batch %d/%d, %s", b.Number, b.Count, place), fmt.Sprintf("%d/%d hosts through, %d failed", b.Before, b.Total, p.failed)
	}
	parts := []string{place, counts}

	const named = 3
	slowest := slices.SortedFunc(maps.Keys(p.running), func(a, b string) int {
		return cmp.Or(p.running[a].Truncate(time.Second).Compare(p.running[b].Truncate(time.Second)), cmp.Compare(a, b))
	})
	var waits []string
	for _, host := range slowest[:min(named, len(slowest))] {
		waits = append(waits, fmt.Sprintf("%s %s", host, max(0, now.Sub(p.running[host])).Truncate(time.Second)))
	}
	if len(slowest) > named {
		waits = append(waits, fmt.Sprintf("+%d", len(slowest)-named))
	}
	if len(waits) > 0 {
		parts = append(parts, "waiting for "+strings.Join(waits, ", "))
	}
	return strings.Join(append(parts, p.name), " | ")
}
