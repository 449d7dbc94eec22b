package sched

import (
	"cmp"
	"slices"

	"playc/ir"
	"playc/runtime/event"
	"playc/vm/play"
)

// freeRun is the state of the free and host_pinned strategies, which wake hosts without waiting for others.
type freeRun struct {
	batch    *batch
	ready    []*play.Host
	busy     map[*play.Host]*step
	banners  map[freeBanner]*event.Task
	finished chan *result
}

// freeBanner keys the banner that hosts share when they reach a task one after another.
type freeBanner struct {
	task *ir.Task
	name string
}

func (b *batch) runFree() (err error) {
	hosts := b.machine.Hosts
	f := &freeRun{batch: b, ready: slices.Clone(hosts), busy: map[*play.Host]*step{}, banners: map[freeBanner]*event.Task{}, finished: make(chan *result)}
	for {
		if err == nil {
			err = f.dispatch()
		}
		if len(f.busy) == 0 {
			break
		}
		r := <-f.finished
		s := f.busy[r.Host]
		delete(f.busy, r.Host)
		if err == nil || b.ctx.Err() != nil { // what an interrupt waits for is shown
			err = cmp.Or(err, f.finish(s, r))
		}
	}
	if err == nil && !slices.ContainsFunc(hosts, func(h *play.Host) bool { return h.State != play.Unreachable }) {
		b.out.Emit(&event.Event{Kind: event.NoHostsRemaining, Play: b.event})
	}
	return err
}

// dispatch starts hosts until all workers are busy, or the rest are held back by throttle.
func (f *freeRun) dispatch() error {
	b := f.batch
	width := b.sched.Width
	if b.plan.Strategy == play.HostPinned {
		width = b.sched.Forks
	}
	for i := 0; i < len(f.ready) && len(f.busy) < width && b.ctx.Err() == nil; {
		h := f.ready[i]
		if h.State != play.Running {
			f.unqueue(i)
			continue
		}
		s, err := f.start(h)
		if err != nil {
			return err
		}
		if s.Throttle > 0 && len(s.live) > 0 && f.inTask(s.Task) >= s.Throttle {
			i++
			continue
		}
		f.unqueue(i)
		if err := f.launch(s, h); err != nil {
			return err
		}
	}
	return b.ctx.Err()
}

func (f *freeRun) unqueue(i int) {
	copy(f.ready[1:], f.ready[:i])
	f.ready = f.ready[1:]
}

func (f *freeRun) inTask(task *ir.Task) (n int) {
	for _, s := range f.busy {
		if s.Task == task {
			n++
		}
	}
	return n
}

func (f *freeRun) start(h *play.Host) (*step, error) {
	b := f.batch
	next, err := b.machine.NextOf(h)
	if err != nil {
		return nil, err
	}
	s, err := b.start(next)
	if err != nil || len(s.live) == 0 {
		return s, err
	}
	key := freeBanner{s.Task, s.event.Name}
	if f.banners[key] == nil {
		f.banners[key] = s.event
	}
	s.event, s.waves = f.banners[key], 1+(len(b.hosts)-1)/b.sched.Forks
	return s, nil
}

func (f *freeRun) launch(s *step, h *play.Host) error {
	b := f.batch
	if b.machine.Begin(s.Step); s.Task.Kind == ir.MetaTask && len(s.live) > 0 {
		return f.finish(s, b.take(b.queue(s, h, nil, b.out.Emit)))
	}
	if take, err := b.wanted(s, h.Name); !take || err != nil {
		_, err = b.commit(s, nil, err)
		f.requeue(h)
		return err
	}
	b.announce(s, h)
	t := b.queue(s, h, h.Copy(), b.out.Emit) // another host's commit may end this one meanwhile
	f.busy[h] = s
	go func() { f.finished <- b.take(t) }()
	return nil
}

func (f *freeRun) finish(s *step, r *result) error {
	b, results := f.batch, []*result{r}
	b.current = s
	err := b.show(s, r)
	if err == nil {
		err = b.debug(s, results)
	}
	_, err = b.commit(s, results, err)
	f.requeue(r.Host)
	return err
}

// requeue lets a pinned host keep its worker, and sends a free one to the back.
func (f *freeRun) requeue(h *play.Host) {
	if f.batch.plan.Strategy == play.HostPinned {
		f.ready = slices.Insert(f.ready, 0, h)
	} else {
		f.ready = append(f.ready, h)
	}
}
