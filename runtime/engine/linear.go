package engine

import (
	"cmp"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"playc/runtime/engine/internal/forks"
	"playc/runtime/engine/internal/inorder"
	"playc/runtime/event"
)

// runLinear wakes the hosts that are furthest behind, for one task, and waits for all of them.
// Rescue code lies after its block, so hosts that part ways meet again by themselves.
func (b *batch) runLinear() error {
	var group []*frame
	for {
		if group = b.furthestBehind(group[:0]); len(group) == 0 {
			return nil
		}
		if err := b.ctx.Err(); err != nil {
			return err
		}
		if stop, err := b.lockstep(group); stop || err != nil {
			return err
		}
	}
}

func (b *batch) furthestBehind(group []*frame) []*frame {
	for _, f := range b.frames {
		if f.state != running {
			continue
		}
		order := 0
		if len(group) > 0 {
			order = f.compare(group[0])
		}
		if order < 0 {
			group = group[:0]
		}
		if order <= 0 {
			group = append(group, f)
		}
	}
	return group
}

// lockstep takes a group of hosts through the task at which they wait.
func (b *batch) lockstep(group []*frame) (stop bool, err error) {
	s, err := b.start(group[0])
	if err != nil {
		return false, err
	}
	for _, f := range group {
		f.remember()
		f.lag = b.lag
	}
	actors, err := b.actors(s, group)
	if err != nil {
		return false, err
	}
	s.waves = 1 + (len(actors)-1)/b.settings.forks
	if b.stepping && s.task.Resolved != metaAction {
		if take, err := b.takeStep(b.ctx, s.event, ""); err != nil {
			return false, err
		} else if !take {
			actors = nil
		}
	}
	for _, f := range group[len(actors):] {
		f.pass()
	}
	var outcomes []*outcome
	if len(actors) > 0 {
		if outcomes, err = b.takeTurns(s, actors); err != nil {
			b.keepFinished(s, group, outcomes)
			return false, err
		}
	}
	if err := b.commit(s, outcomes); err != nil {
		return false, err
	}
	for _, f := range group {
		b.advance(f)
	}
	return len(outcomes) > 0 && b.applyFailureRules(s, outcomes), nil
}

// takeTurns runs the task on each frame, as many at once as the settings allow, and shows the outcomes in order.
func (b *batch) takeTurns(s *step, frames []*frame) ([]*outcome, error) {
	if s.task.Resolved != metaAction {
		b.announce(s, frames)
	}
	outcomes := make([]*outcome, len(frames))
	order := inorder.New(len(frames))
	var halted atomic.Bool
	var taking sync.Mutex
	taken := 0
	next := func() (int, *forks.Place[activity]) {
		taking.Lock()
		defer taking.Unlock()
		if taken == len(frames) || halted.Load() || b.ctx.Err() != nil {
			return 0, nil
		}
		taken++
		return taken - 1, b.forks.Join()
	}
	work := func() {
		for i, place := next(); place != nil; i, place = next() {
			o := b.takeTurn(s, frames[i], place, nil, func(ev *event.Event) { order.Show(i, func() { b.out.emit(ev) }, false) })
			outcomes[i] = o
			order.Show(i, func() {
				if !halted.Load() && b.show(s, o) != nil && b.ctx.Err() == nil {
					halted.Store(true)
				}
			}, true)
		}
	}
	if width := min(b.width(s), len(frames)); width == 1 {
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
	for _, o := range outcomes[:taken] {
		b.noteOutcome(s, o)
		err = cmp.Or(err, o.fatal)
	}
	if err = cmp.Or(err, b.ctx.Err()); err != nil {
		return outcomes[:taken], err
	}
	return outcomes, b.debug(s, outcomes)
}

// keepFinished takes the hosts that got through a task past it, though the run ends there.
func (b *batch) keepFinished(s *step, group []*frame, outcomes []*outcome) {
	if s.task.Resolved != metaAction && !isInclude(s.task.Resolved) {
		_ = b.commit(s, slices.DeleteFunc(outcomes, func(o *outcome) bool { return o.fatal != nil })) // only those two can fail
	}
	for _, f := range group {
		b.advance(f)
	}
}

// width is how many hosts take a task at once.
func (b *batch) width(s *step) int {
	width := b.settings.width
	switch {
	case changesInventory(s.task.Resolved) || s.task.Resolved == metaAction:
		return 1
	case s.local:
		width = min(width, max(b.settings.forks, runtime.GOMAXPROCS(0)))
	}
	if s.throttle > 0 {
		width = min(width, s.throttle)
	}
	return width
}
