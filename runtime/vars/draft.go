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

// SupposeFacts is AddFacts for a Draft.
func (h *Host) SupposeFacts(facts *value.Dict) {
	if facts.Len() > 0 {
		h.facts.Store(h.store.newFacts(h.currentFacts().raw.Copy().Update(facts)))
	}
}

// SupposeHostVars replaces a Draft's hostvars, which would show every host as it was before the scout set out.
func (h *Host) SupposeHostVars(v value.Value) { h.hostVars = v }
