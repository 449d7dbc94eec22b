// Package replay joins a batch to its journal. Before a step it gives the outcomes of the hosts that have been through
// the task in an earlier run, and after it, it notes those of the others.
package replay

import (
	"cmp"
	"slices"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/runtime/internal/journal"
	"playc/vm/play"
)

// Mode says how far hosts go.
type Mode uint8

// The modes.
const (
	Fresh      Mode = iota // there is no earlier run
	Resuming               // they follow their tracks, and then go on
	Rehearsing             // they follow their tracks, and no further
	Recalling              // likewise, for their variables alone: nothing is notified, and nothing refused
)

// Options hold for a whole run.
type Options struct {
	Journal    *journal.Journal
	Mode       Mode
	SkipFailed bool
}

// World is what a replay needs of its run.
type World interface {
	// Reread takes a turn that changes nothing.
	Reread(*play.Step, *play.Host) *play.Outcome
	EditInventory(play.InventoryEdit) error
	Load(task *ir.Task, target play.Target, items []*value.Dict) (*play.Unit, error)
}

// Batch is one batch's link to the journal.
type Batch struct {
	Options
	play     *journal.Play
	machine  *play.Batch
	world    World
	tracks   []*journal.Track // by play.Host.Index
	replayed []bool           // likewise, for the step in hand
	diverted map[string]bool  // by the commit in hand
	loads    map[included]error
}

type included struct {
	task *ir.Task
	name string
}

// New joins a batch that is about to be driven.
func New(options Options, p *journal.Play, machine *play.Batch, world World) *Batch {
	n := len(machine.Hosts)
	return &Batch{Options: options, play: p, machine: machine, world: world, tracks: make([]*journal.Track, n), replayed: make([]bool, n), diverted: map[string]bool{}, loads: map[included]error{}}
}

func (b *Batch) track(h *play.Host) *journal.Track {
	if b.tracks[h.Index] == nil {
		b.tracks[h.Index] = b.play.Track(h.Name)
	}
	return b.tracks[h.Index]
}

// Replayed reports whether a host's part in the step in hand comes from the journal.
func (b *Batch) Replayed(h *play.Host) bool { return b != nil && b.replayed[h.Index] }

// Pending returns what an earlier run had done of a host's task, or nil.
func (b *Batch) Pending(h *play.Host) *journal.Stop {
	if b == nil || b.Mode == Fresh {
		return nil
	}
	return b.track(h).Pending()
}

// Owed returns the notifications that an earlier run has left to a host's task.
func (b *Batch) Owed(h *play.Host) []value.Value {
	if stop := b.Pending(h); stop != nil {
		return stop.Owed
	} else if b != nil && b.Mode != Fresh {
		return b.track(h).Owed()
	}
	return nil
}

// Recall comes before a step's turns. It returns the outcomes that stand in for turns, and the hosts that are to take one.
func (b *Batch) Recall(s *play.Step) (recalled []*play.Outcome, live []*play.Host, err error) {
	if b == nil {
		return nil, s.Actors, nil
	}
	for _, h := range s.Hosts {
		b.track(h).Arrive(h)
	}
	if b.Mode == Fresh {
		return nil, s.Actors, nil
	}
	for _, h := range s.Hosts {
		t := b.track(h)
		if b.replayed[h.Index] = !t.Live() || t.Done(); t.Live() {
			b.Journal.Join(h.Name)
		}
	}
	foreign, passes := b.chooseRunner(s)
	actors := s.Actors
	for _, h := range s.Hosts {
		t, acts := b.track(h), len(actors) > 0 && actors[0] == h
		if acts {
			actors = actors[1:]
		}
		var o *play.Outcome
		switch stop := t.Pending(); {
		case b.replayed[h.Index]:
			o, err = b.follow(s, h, acts)
		case b.Mode != Resuming:
			h.Dismiss()
			b.replayed[h.Index] = true
		case !acts || passes:
		case foreign != nil:
			o = foreign.Outcome(h)
		case b.SkipFailed && stop != nil && stop.Failed:
			o = skipped(h, stop)
			err = b.machine.NotifyOwed(o)
		default:
			live = append(live, h)
		}
		if err != nil {
			return nil, nil, err
		} else if o != nil {
			recalled = append(recalled, o)
		}
	}
	return recalled, live, nil
}

// chooseRunner gives a step that is run once to the host that has run it, or has begun to. If that host is not there,
// it returns what it left, or that all pass over the task.
func (b *Batch) chooseRunner(s *play.Step) (foreign *play.Memo, passes bool) {
	if !s.Once() || !b.machine.Plan.Strategy.InStep() {
		return nil, false
	}
	ran := func(h *play.Host) bool { return b.track(h).Peek() != nil }
	if len(s.Actors) > 1 && ran(s.Actors[len(s.Actors)-1]) {
		return nil, false
	}
	for _, fits := range [...]func(*play.Host) bool{ran, func(h *play.Host) bool { return b.track(h).Pending() != nil }} {
		if at := slices.IndexFunc(s.Hosts, fits); at >= 0 {
			s.RunBy(s.Hosts[at])
			return nil, false
		}
	}
	if at := slices.IndexFunc(s.Hosts, func(h *play.Host) bool { return !b.replayed[h.Index] }); at >= 0 && b.replayed[s.Actors[0].Index] {
		s.RunBy(s.Hosts[at])
	}
	foreign = b.play.RanWithout(b.track(s.Hosts[0]))
	return foreign, foreign == nil && slices.ContainsFunc(s.Hosts, func(h *play.Host) bool { return b.track(h).Done() })
}

// follow takes a host through a task by its track. It returns nil if the host passes over it.
func (b *Batch) follow(s *play.Step, h *play.Host, acts bool) (o *play.Outcome, err error) {
	t := b.track(h)
	memo := t.Peek()
	if memo != nil && acts {
		if memo, err = b.refresh(s, h, memo); err != nil && b.Mode != Recalling {
			return nil, err
		}
		err = nil
	}
	if memo != nil && acts {
		for _, edit := range memo.InventoryEdits(h.Name) {
			err = cmp.Or(err, b.world.EditInventory(edit))
		}
		if o = memo.Outcome(h); b.Mode != Recalling {
			// A handler that is gone is no loss to a host that has run it.
			if missing := cmp.Or(b.machine.Notify(o), b.machine.NotifyOwed(o)); !t.Finished() {
				err = cmp.Or(err, missing)
			}
		}
	}
	if ran := t.Take(); ran != nil {
		b.machine.Spare(h, ran)
	}
	if t.Live() {
		b.Journal.Join(h.Name)
	}
	return o, err
}

// refresh reads the variable files and the items of includes again, since those are what people mend.
func (b *Batch) refresh(s *play.Step, h *play.Host, old *play.Memo) (*play.Memo, error) {
	if old.Status > play.Changed || !s.Task.Kind.Includes() && s.Task.Resolved != ir.IncludeVarsAction {
		return old, nil
	}
	now := old
	if o := b.world.Reread(s, h); o.Fatal == nil && !o.Unsure && o.Status <= play.Changed {
		if _, memo := o.Memo(); memo != nil {
			now, memo.Owed = memo, old.Owed
		}
	}
	if !s.Task.Kind.Includes() {
		return now, nil
	}
	chosen, err := b.track(h).Reinclude(old, now, b.load(s, h, old) != nil)
	if err != nil {
		return old, diag.Errorf(s.Task.Pos, "%s stopped within this include, and %w", h.Name, err)
	} else if err := b.load(s, h, chosen); err != nil {
		return nil, err
	}
	return chosen, nil
}

// load returns why something that an include has brought in cannot be had now. That is no failure of the host's.
func (b *Batch) load(s *play.Step, h *play.Host, memo *play.Memo) error {
	for _, target := range memo.Targets() {
		key := included{s.Task, target.Name}
		if _, tried := b.loads[key]; !tried {
			_, b.loads[key] = b.world.Load(s.Task, target, append(slices.Clip(h.Top().Items), target.Item))
		}
		if err := b.loads[key]; err != nil {
			return err
		}
	}
	return nil
}

// skipped is the outcome of a failed task that is passed over. It is no failure, which could spread. Its finished items still notify.
func skipped(h *play.Host, stop *journal.Stop) *play.Outcome {
	return (&play.Memo{Registered: stop.Registered, Owed: stop.Owed}).Outcome(h)
}

// Diverted hears that a commit has put a host off its course.
func (b *Batch) Diverted(host string) {
	if b != nil {
		b.diverted[host] = true
	}
}

// Turn is a host's outcome, with what else a later run needs of it.
type Turn struct {
	*play.Outcome
	Flights []journal.Flight
	Local   bool // its action stays on the controller, where items build on one another
}

func uncaught(o *play.Outcome) bool { return o.Status >= play.Failed && !o.Ignored && !o.Rescued }

// Note comes after a step's commit. turn gives each of its n outcomes, in the hosts' order. abandoned says that the run ends there.
func (b *Batch) Note(s *play.Step, n int, turn func(int) Turn, abandoned bool) {
	if b == nil {
		return
	}
	if abandoned && (s.Task.Kind == ir.MetaTask || s.Task.Kind.Includes()) { // they are evaluated again
		return
	}
	failed, fatal := false, b.machine.Aborted
	for i := range n {
		o := turn(i).Outcome
		if !b.replayed[o.Host.Index] {
			failed, fatal = failed || o.Status >= play.Failed, fatal || uncaught(o)
		}
		if s.Task.Meta == ir.ClearHostErrors && o.Status != play.Skipped {
			for _, h := range b.machine.Hosts {
				b.Journal.Forgive(h.Name)
			}
		}
	}
	next := 0
	for _, h := range s.Hosts {
		var own Turn
		if next < n && turn(next).Host == h {
			own, next = turn(next), next+1
		}
		if !b.replayed[h.Index] {
			b.note(b.track(h), own, abandoned, own.Outcome == nil && fatal && b.wasDiverted(h))
		}
	}
	b.noteDiverted(failed, fatal)
}

func (b *Batch) wasDiverted(h *play.Host) bool { return b.diverted[h.Name] && !h.Stopped }

func (b *Batch) note(t *journal.Track, own Turn, abandoned, diverted bool) {
	o := own.Outcome
	switch {
	case o == nil && abandoned:
		return
	case o == nil && diverted: // another was to run the task for it
		t.Cut(nil, nil)
	case o != nil && (o.Data == nil || uncaught(o) || o.Status >= play.Failed && b.machine.Aborted): // even one that is rescued can be a failure too many
		stop := &journal.Stop{Failed: o.Data != nil && o.Status == play.Failed, Flights: own.Flights, Owed: o.Unannounced(), Registered: o.Registered}
		if !own.Local {
			stop.Items = o.FinishedItems()
		}
		if t.Cut(stop, o); o.Data == nil {
			return
		}
	}
	t.Add(o)
}

// noteDiverted stops the hosts that a new failure has spread to.
func (b *Batch) noteDiverted(failed, fatal bool) {
	if len(b.diverted) == 0 {
		return
	}
	for _, h := range b.machine.Hosts {
		if !b.wasDiverted(h) {
			continue
		}
		if t := b.track(h); t.Live() && fatal {
			t.Cut(nil, nil)
		} else if !t.Live() && failed {
			t.Derail()
		}
	}
	clear(b.diverted)
}

// Close comes when the batch has been driven.
func (b *Batch) Close() {
	if b == nil {
		return
	}
	for i, t := range b.tracks {
		if t != nil && (b.Mode == Fresh || b.Mode == Resuming) {
			t.Leave(b.machine.Hosts[i])
		}
	}
}
