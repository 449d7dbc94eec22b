package invoke

import (
	"context"

	"playc/runtime/internal/journal"
	"playc/runtime/transport"
)

// flight follows the work that a call sends to its host.
type flight struct {
	owed     *journal.Flight // what an earlier run left in flight here
	what     string          // the work in hand, or the last
	delivery transport.Delivery
	landed   int // how many pieces of work have given their results
}

const shellWork = "a command line"

// follow returns the context for a piece of work. If an earlier run had sent it, its result is collected instead.
func (f *flight) follow(ctx context.Context, what string) (context.Context, error) {
	if f.what, f.delivery = what, (transport.Delivery{}); f.owed != nil && f.landed == 0 {
		if f.delivery.Collect = f.owed.Receipt; f.owed.Call != what {
			return nil, transport.ErrOutcomeUnknown
		}
	}
	return transport.Follow(ctx, &f.delivery), nil
}
