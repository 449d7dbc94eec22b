package invoke

import (
	"context"

	"playc/ir/value"
	"playc/runtime/transport"
)

// controller is the way to the machine that playc runs on, as its own user.
func (r *Runner) controller() (transport.Target, error) {
	here := value.NewDict(2).Set("connection", value.String("local")).Set("become", value.False)
	return transport.Resolve(transport.Inputs{Host: "localhost", Keywords: here, Defaults: r.connections().defaults})
}

// WarmLocal starts the agent that local hosts share, in the background.
func (r *Runner) WarmLocal(ctx context.Context) {
	if target, err := r.controller(); err == nil {
		r.Pool().Warm(ctx, target)
	}
}
