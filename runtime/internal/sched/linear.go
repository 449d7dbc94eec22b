package sched

import (
	"cmp"
	"runtime"
	"sync"
	"sync/atomic"

	"playc/ir"
	"playc/runtime/event"
	"playc/runtime/internal/inorder"
	"playc/vm/play"
)

// runLinear takes the machine's steps one after another, and waits for all the hosts of each.
func (b *batch) runLinear() error {
	for {
		next, err := b.machine.Next()
		if next == nil || err != nil {
			return err
		}
		if err := b.ctx.Err(); err != nil {
			return err
		}
		if stop, err := b.lockstep(next); stop || err != nil {
			return err
		}
	}
}

func (b *batch) lockstep(next *play.Step) (stop bool, err error) {
	s, err := b.start(next)
	if err != nil {
		return false, err
	}
	b.machine.Begin(next)
	var results []*result
	take, err := b.wanted(s, "")
	if take && err == nil {
		results, err = b.takeTurns(s)
	}
	return b.commit(s, results, err)
}

// takeTurns runs the task on each actor, as many at once as the settings allow, and shows the results in order.
func (b *batch) takeTurns(s *step) ([]*result, error) {
	if s.Task.Kind != ir.MetaTask {
		b.announce(s, s.live...)
	}
	results, order := make([]*result, len(s.live)), inorder.New(len(s.live))
	var halted atomic.Bool
	var taking sync.Mutex
	taken := 0
	next := func() (int, *turn) {
		taking.Lock()
		defer taking.Unlock()
		if taken == len(s.live) || halted.Load() || b.ctx.Err() != nil {
			return 0, nil
		}
		i, h := taken, s.live[taken]
		taken, b.hosts[h.Index].lag = taken+1, b.sched.lag
		return i, b.queue(s, h, h, func(ev *event.Event) { order.Show(i, func() { b.out.Emit(ev) }, false) })
	}
	work := func() {
		for i, t := next(); t != nil; i, t = next() {
			r := b.take(t)
			results[i] = r
			order.Show(i, func() {
				switch {
				case !halted.Load():
					halted.Store(b.show(s, r) != nil && b.ctx.Err() == nil)
				case r.Fatal == nil: // it ran beside the host that ended the run, and has not got through the task either if its notify fails
					r.Fatal = b.notify(r.Outcome)
				}
			}, true)
		}
	}
	if width := min(b.width(s), len(s.live)); width == 1 {
		work()
	} else {
		stop := order.Watch()
		var workers sync.WaitGroup
		for range width {
			workers.Go(work)
		}
		workers.Wait()
		stop()
	}
	var err error
	for _, r := range results[:taken] {
		err = cmp.Or(err, r.Fatal)
	}
	if err = cmp.Or(err, b.ctx.Err()); err != nil {
		return results[:taken], err
	}
	return results, b.debug(s, results)
}

// width is how many hosts take a task at once.
func (b *batch) width(s *step) int {
	width := b.sched.Width
	switch task := s.Task; {
	case task.EditsInventory() || task.Kind == ir.MetaTask:
		return 1
	case task.Kind.Includes() || b.project.IsLocal(task):
		width = min(width, max(b.sched.Forks, runtime.GOMAXPROCS(0)))
	}
	if s.Throttle > 0 {
		width = min(width, s.Throttle)
	}
	return width
}
