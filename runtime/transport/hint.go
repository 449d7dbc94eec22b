package transport

import (
	"context"

	"playc/modules/agent"
	"playc/modules/module"
)

// Hint sends a probe whose answer nothing needs. It reaches only an agent that already runs as t's user,
// and is dropped otherwise. It does not have the agent compare itself with a new login, so it may go during a change.
func (p *Pool) Hint(ctx context.Context, t Target, request *module.Request) {
	s, a, _ := p.agentFor(ctx, t, false)
	if s == nil {
		return
	}
	p.release(s)
	call := agent.Call{Request: p.completed(t, request), Become: t.plan()}
	call.Request.Probe = true
	_, _ = a.client.Call(ctx, call) // a task meets any error itself
}
