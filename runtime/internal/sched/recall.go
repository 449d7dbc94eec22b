package sched

import (
	"slices"

	"playc/runtime/event"
	"playc/runtime/internal/emit"
	"playc/runtime/internal/invoke"
	"playc/runtime/internal/replay"
	"playc/vm/play"
)

// Reread implements replay.World.
func (w world) Reread(s *play.Step, h *play.Host) *play.Outcome {
	b := w.batch
	setup := invoke.Setup{Step: s, Host: h, Play: b.vars, Vars: b.project.Store.Host(h.Name), Shown: emit.Turn{Send: func(*event.Event) {}}}
	return b.sites.Take(b.ctx, b.sched.Runner, setup, invoke.Rereading{})
}

// EditInventory implements replay.World.
func (w world) EditInventory(edit play.InventoryEdit) error {
	_, err := w.batch.sched.Runner.EditInventory(w.batch.vars, edit)
	return err
}

// outcomes returns those of a step's turns and of the hosts that had taken theirs before, in the hosts' order.
func (s *step) outcomes(results []*result) []*result {
	if len(s.recalled) == 0 {
		return results
	}
	all := slices.Clone(results)
	for _, o := range s.recalled {
		all = append(all, &result{Outcome: o})
	}
	slices.SortFunc(all, func(a, b *result) int { return a.Host.Index - b.Host.Index })
	return all
}

// journal notes a step that has been committed.
func (b *batch) journal(s *step, results []*result, abandoned bool) {
	b.replay.Note(s.Step, len(results), func(i int) replay.Turn {
		r := results[i]
		return replay.Turn{Outcome: r.Outcome, Flights: r.flights, Local: (r.Fatal != nil || r.Status >= play.Failed) && b.project.IsLocal(s.Task)}
	}, abandoned)
	if b.replay == nil || b.replay.Mode != replay.Resuming || !s.Task.EditsInventory() {
		return
	}
	for _, r := range results {
		if _, memo := r.Memo(); memo != nil && !b.replay.Replayed(r.Host) {
			for _, edit := range memo.InventoryEdits(r.Host.Name) {
				b.replay.Journal.Join(edit.Host)
			}
		}
	}
}

// recalls reports whether what a step sets for a host comes from an earlier run.
func (s *step) recalls(host string) bool {
	if s.earlier == nil && len(s.recalled) > 0 {
		s.earlier = make(map[string]bool, len(s.recalled))
		for _, o := range s.recalled {
			s.earlier[o.Host.Name] = true
		}
	}
	return s.earlier[host] || len(s.live) == 0
}
