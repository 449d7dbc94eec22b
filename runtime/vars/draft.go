package vars

import "playc/ir/value"

// Draft returns a copy of the host, for a scout. Nobody else sees what Suppose sets in it.
func (h *Host) Draft() *Host {
	draft := &Host{Name: h.Name, store: h.store}
	draft.inventory.Store(h.inventory.Load())
	draft.facts.Store(h.currentFacts())
	h.mu.RLock()
	defer h.mu.RUnlock()
	draft.included, draft.set = h.included, h.set.Copy()
	return draft
}

// Suppose is Set, or Include, for a Draft.
func (h *Host) Suppose(vars *value.Dict, included bool) {
	if included {
		h.included = h.store.Files.Combine(h.included, vars)
	} else {
		h.set.Update(vars)
	}
}
