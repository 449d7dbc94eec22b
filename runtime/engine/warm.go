package engine

import "context"

// WarmLocal starts the agent for local hosts in the background, if there seem to be some, so that it loads while the
// playbooks are compiled. That agent touches nothing before its first call.
func (e *Engine) WarmLocal(ctx context.Context) {
	if e.runner.Probes && (e.options.Connection.Connection == "local" || e.project.Inventory.SuggestsLocal()) {
		e.runner.WarmLocal(ctx)
	}
}
