package transport

import (
	"context"
	"errors"
	"fmt"

	"playc/modules/agent"
)

// Delivery follows one Call or Shell, so that a later run can collect a result that this one does not wait for.
type Delivery struct {
	// Collect, if set, is the Receipt of an earlier run's. The work is only done if the host says that it never began.
	Collect string
	// Begun says that the host may have heard of the work.
	Begun bool
	// Receipt names the work on the host. It is "" if no agent had it.
	Receipt string
}

// ErrOutcomeUnknown means that nothing on the host tells what became of an earlier run's work.
var ErrOutcomeUnknown = errors.New("this task was in flight when the earlier run ended, and its host cannot tell what became of it. " +
	"Look at the host, then resume again to run the task, or with --skip-failed to pass over it")

type deliveryKey struct{}

// Follow returns a context whose Call or Shell fills in d.
func Follow(ctx context.Context, d *Delivery) context.Context {
	return context.WithValue(ctx, deliveryKey{}, d)
}

func deliveryOf(ctx context.Context) *Delivery {
	if d, _ := ctx.Value(deliveryKey{}).(*Delivery); d != nil {
		return d
	}
	return &Delivery{}
}

// attach has a call collect what is owed, and tell its own receipt.
func (d *Delivery) attach(call *agent.Call) error {
	call.Sent = func(r agent.Receipt) {
		d.Begun, d.Receipt = true, fmt.Sprintf("%s %d %d", r.Agent.Marker, r.Agent.PID, r.Tag)
	}
	if d.Collect == "" || call.Streams.Sink != nil { // that only reads
		return nil
	}
	call.Collect = &agent.Receipt{}
	if _, err := fmt.Sscan(d.Collect, &call.Collect.Agent.Marker, &call.Collect.Agent.PID, &call.Collect.Tag); err != nil {
		return ErrOutcomeUnknown
	}
	return nil
}
