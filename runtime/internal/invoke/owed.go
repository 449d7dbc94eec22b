package invoke

import (
	"errors"
	"slices"

	"playc/builtins/action"
	"playc/ir"
	"playc/runtime/internal/journal"
	"playc/runtime/transport"
	"playc/vm/play"
)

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
