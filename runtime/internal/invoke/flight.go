package invoke

import (
	"context"
	"errors"
	"slices"

	"playc/builtins/action"
	"playc/ir"
	"playc/runtime/internal/journal"
	"playc/runtime/transport"
	"playc/vm/play"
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

// takeFlight hands a call what an earlier run left in flight for its item.
func (a *Acting) takeFlight(c *Call) error {
	at := slices.IndexFunc(a.Flights, func(f journal.Flight) bool { return play.Resembles(f.Item, c.Turn.machine.Item()) })
	if at < 0 || c.Check() {
		return nil
	}
	c.flight.owed = new(a.Flights[at])
	if a.Flights = slices.Delete(a.Flights, at, at+1); c.flight.owed.Receipt == "" {
		return transport.ErrOutcomeUnknown
	}
	return nil
}

// leaveFlight notes a call that the link or a signal has ended while the host may have been at work.
func (a *Acting) leaveFlight(c *Call, err error) {
	f := &c.flight
	cutOff := action.IsUnreachable(err) || err != nil && a.Runner.Eager.Err() != nil
	left := journal.Flight{Item: c.Turn.machine.Item(), Call: f.what}
	switch {
	case err == nil || errors.Is(err, transport.ErrOutcomeUnknown) || c.Check() || c.Effects()&ir.Changes == 0:
	case f.owed != nil && f.landed == 0 && !f.delivery.Begun:
		a.Flights = append(a.Flights, *f.owed)
	case !cutOff:
	case f.landed == 0 && f.delivery.Begun:
		left.Receipt = f.delivery.Receipt
		a.Flights = append(a.Flights, left)
	case f.landed > 0 || c.Turn.Attempt.InFlight && c.Turn.Attempt.Bridged && f.what == "": // it cannot be taken up in the middle
		a.Flights = append(a.Flights, left)
	}
}
