package play

import (
	"slices"

	"playc/ir"
	"playc/ir/diag"
)

// Driver takes batches to their ends.
type Driver interface {
	// Open returns the world of the next batch, which has these hosts.
	Open(hosts []string) World
	// Drive steps through a batch until no host is Running.
	Drive(*Batch) error
	// Close comes once the batch's failures have been carried over.
	Close()
}

// Play takes the hosts that a play's pattern selects through it, batch by batch. It reports whether the playbook stops.
func (r *Run) Play(plan *Plan, selected []string, driver Driver) (stop bool, err error) {
	batches, err := plan.Draw(selected)
	if err != nil {
		return false, err
	}
	return r.PlayBatches(plan, batches, driver)
}

// PlayBatches is Play for batches that have been drawn.
func (r *Run) PlayBatches(plan *Plan, batches [][]string, driver Driver) (stop bool, err error) {
	mayHaveEnded := false
	for _, hosts := range batches {
		if r.Absent != nil && !slices.ContainsFunc(hosts, func(name string) bool { return !r.Absent(name) }) {
			mayHaveEnded = mayHaveEnded || slices.ContainsFunc(plan.Play.Body.Tasks, func(t *ir.Task) bool { return t.Meta == ir.EndPlay || t.Kind.Includes() })
			continue
		}
		lost := len(r.Failed) + len(r.Unreachable)
		b := &Batch{Run: r, Plan: plan, EndsPlay: Never, world: driver.Open(hosts)}
		selected, err := b.world.Selected() // add_host or group_by in an earlier batch shows
		if err != nil {
			return false, err
		}
		b.apply(SetHosts{selected, hosts})
		b.begin(hosts, mayHaveEnded)
		err = driver.Drive(b)
		b.conclude()
		if driver.Close(); err != nil || b.EndsPlay == Certain {
			return false, err
		}
		if len(r.Failed)+len(r.Unreachable)-lost == len(hosts) {
			return true, nil
		}
		stop, mayHaveEnded = stop || b.Aborted, mayHaveEnded || b.EndsPlay == Maybe
	}
	return stop, nil
}

// begin puts each host at its first task.
func (b *Batch) begin(names []string, mayHaveEnded bool) {
	r, play := b.Run, b.Plan.Play
	b.addHandlers(play.Handlers, nil, Certain)
	for _, lost := range []map[string]bool{r.Failed, r.Unreachable} {
		for name := range lost {
			b.apply(RemoveHost{name})
		}
	}
	if b.seek = r.StartAt; b.seek != "" {
		if !slices.ContainsFunc(play.Body.Tasks, b.sought) {
			return
		}
		r.StartAt = ""
	}
	hosts, behind := make([]Host, 0, len(names)), false
	for _, name := range names {
		if r.Absent != nil && r.Absent(name) {
			behind = true
			continue
		}
		hosts = append(hosts, Host{
			Name: name, Index: len(hosts), Stack: []Position{{Fn: play.Body}}, Seeking: b.seek != "", Flushing: Never,
			Doubts: Doubts{MayHaveFailed: r.mayHaveFailed[name], MayHaveEnded: mayHaveEnded, Behind: behind},
		})
		h := &hosts[len(hosts)-1]
		switch b.Hosts = append(b.Hosts, h); {
		case r.Failed[name]:
			h.State = Ended
		case r.Unreachable[name]:
			h.State = Unreachable
			b.apply(SetStanding{name, OutOfReach})
		default:
			b.advance(h)
		}
	}
}

// conclude carries the batch's failures over to later plays, and settles the exit code so far.
func (b *Batch) conclude() {
	r := b.Run
	for _, h := range b.Hosts {
		if h.Failing && h.State == Ended {
			r.Failed[h.Name] = true
		}
		if r.Doubting {
			r.mayHaveFailed[h.Name] = !h.alone()
		}
	}
	switch {
	case len(r.Unreachable) > 0 && !b.Aborted:
		r.Code = diag.ExitUnreachable
	case len(r.Failed) > 0 || b.Aborted:
		r.Code = diag.ExitFailed
	default:
		r.Code = 0
	}
	for _, h := range b.Hosts {
		if h.GivenUp {
			r.Failed[h.Name] = true
		}
	}
}
