package engine

import (
	"cmp"
	"slices"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/runtime/event"
)

// freeRun is the state of the free and host_pinned strategies, which wake hosts without waiting for others.
type freeRun struct {
	*batch
	ready    []*frame
	busy     map[*frame]*step
	banners  map[freeBanner]*event.Task
	finished chan *outcome
}

// freeBanner keys the banner that hosts share when they reach a task one after another.
type freeBanner struct {
	task *ir.Task
	name string
}

func (b *batch) runFree() (err error) {
	if b.plan.maxFail != value.None {
		b.out.warn(diag.Warnf(b.play.Pos, "Using max_fail_percentage with the free strategy is not supported, as tasks are executed independently on each host"))
	}
	r := &freeRun{batch: b, ready: slices.Clone(b.frames), busy: map[*frame]*step{}, banners: map[freeBanner]*event.Task{}, finished: make(chan *outcome)}
	for {
		if err == nil {
			err = r.dispatch()
		}
		if len(r.busy) == 0 {
			break
		}
		o := <-r.finished
		s := r.busy[o.frame]
		delete(r.busy, o.frame)
		if err == nil || r.ctx.Err() != nil { // what an interrupt waits for is shown
			err = cmp.Or(err, r.finish(s, o))
		}
		r.noteOutcome(s, o)
	}
	if err == nil && !slices.ContainsFunc(b.frames, func(f *frame) bool { return f.state != unreachable }) {
		b.out.emit(&event.Event{Kind: event.NoHostsRemaining, Play: b.event})
	}
	return err
}

// dispatch starts hosts until all workers are busy, or the rest are held back by throttle.
func (r *freeRun) dispatch() error {
	width := r.settings.width
	if r.plan.strategy == "host_pinned" {
		width = r.settings.forks
	}
	for i := 0; i < len(r.ready) && len(r.busy) < width && r.ctx.Err() == nil; {
		f := r.ready[i]
		if f.state != running {
			r.take(i)
			continue
		}
		s, err := r.startFree(f)
		if err != nil {
			return err
		}
		if s.throttle > 0 && r.inTask(s.task) >= s.throttle {
			i++
			continue
		}
		r.take(i)
		if err := r.launch(s, f); err != nil {
			return err
		}
	}
	return r.ctx.Err()
}

func (r *freeRun) take(i int) {
	copy(r.ready[1:], r.ready[:i])
	r.ready = r.ready[1:]
}

func (r *freeRun) inTask(task *ir.Task) (n int) {
	for _, s := range r.busy {
		if s.task == task {
			n++
		}
	}
	return n
}

func (r *freeRun) startFree(f *frame) (*step, error) {
	s, err := r.start(f)
	switch {
	case err != nil:
		return nil, err
	case bypassesHostLoop(s.task.Resolved):
		return nil, diag.Errorf(s.task.Pos, "The '%s' module bypasses the host loop, which is currently not supported in the free strategy "+
			"and would instead execute for every host in the inventory list.", s.task.Action)
	case s.task.Resolved == metaAction:
	case s.once:
		r.out.warn(diag.Warnf(s.task.Pos, "Using run_once with the free strategy is not currently supported. This task will still be executed for every host in the inventory list."))
	case s.errorsFatal:
		r.out.warn(diag.Warnf(s.task.Pos, "Using any_errors_fatal with the free strategy is not supported, as tasks are executed independently on each host"))
	}
	key := freeBanner{s.task, s.event.Name}
	if r.banners[key] == nil {
		r.banners[key] = s.event
	}
	s.event = r.banners[key]
	return s, nil
}

func (r *freeRun) launch(s *step, f *frame) error {
	if f.remember(); s.task.Resolved == metaAction {
		return r.finish(s, r.takeTurn(s, f, r.forks.Join(), nil, r.out.emit))
	}
	if r.stepping {
		if take, err := r.takeStep(r.ctx, s.event, f.name); !take {
			f.pass()
			r.requeue(f)
			return err
		}
	}
	r.announce(s, []*frame{f})
	r.busy[f], s.waves = s, 1+(len(r.frames)-1)/r.settings.forks
	place := r.forks.Join()
	go func() { r.finished <- r.takeTurn(s, f, place, nil, r.out.emit) }()
	return nil
}

func (r *freeRun) finish(s *step, o *outcome) error {
	if err := r.show(s, o); err != nil {
		return err
	}
	outcomes := []*outcome{o}
	if err := r.debug(s, outcomes); err != nil {
		return err
	}
	if err := r.commit(s, outcomes); err != nil {
		return err
	}
	r.requeue(o.frame)
	return nil
}

// requeue lets a pinned host keep its worker, and sends a free one to the back.
func (r *freeRun) requeue(f *frame) {
	if r.advance(f); r.plan.strategy == "host_pinned" {
		r.ready = slices.Insert(r.ready, 0, f)
	} else {
		r.ready = append(r.ready, f)
	}
}
