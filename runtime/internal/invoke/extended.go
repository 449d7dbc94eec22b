package invoke

import (
	"slices"

	"playc/ir"
	"playc/modules"
)

// callsExtended reports whether a play, as far as it is compiled, calls a module that the core agent lacks.
// Its hosts then get the extended agent at their login, and not in the core one's place later.
func (r *Runner) callsExtended(p *ir.Play) bool {
	if calls, known := r.extended.Load(p); known {
		return calls == true
	}
	isExtended := func(task *ir.Task) bool {
		if task.Excluded || !modules.IsExtended(task.Resolved) {
			return false
		}
		found, err := r.Project.Catalog.Action(task.Resolved, nil)
		return err == nil && found.Module != nil
	}
	calls := slices.ContainsFunc(p.Body.Tasks, isExtended) ||
		slices.ContainsFunc(p.Handlers, func(h *ir.Handler) bool { return slices.ContainsFunc(h.Body.Tasks, isExtended) })
	r.extended.Store(p, calls)
	return calls
}
