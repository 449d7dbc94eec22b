package transport

import (
	"context"

	"playc/ir/value"
	"playc/modules/agent"
	"playc/modules/module"
)

// Behind is a probe that travels behind a call, and runs once that has ended well.
type Behind struct {
	Target  Target // with the call's login
	Request *module.Request
	// Ctx ends it. Answer is then called, once: with nil for "unknown", and whenever the call has not gone as it was sent.
	Ctx    context.Context
	Answer func(*value.Dict)
}

// convoy is the probes behind one call.
type convoy struct {
	probes   []Behind
	complete func(Target, *module.Request) *module.Request // adds what the way to the host does
	ended    chan struct{}
	intact   bool // the call has ended on the agent that has the probes
}

// lead has the probes follow a call that is about to go to client, unless they have followed it to another.
// What it returns must be told of the call's error.
func (c *convoy) lead(client *agent.Client, call *agent.Call) (done func(error)) {
	probes := c.probes
	if c.probes, call.Leads = nil, nil; len(probes) == 0 {
		return func(error) {}
	}
	c.ended = make(chan struct{})
	epoch, sent := call.Epoch+1, false // the change counts
	call.Leads = func() {
		sent = true
		for _, b := range probes {
			probe := agent.Call{Request: c.complete(b.Target, b.Request), Become: b.Target.plan(), Epoch: epoch, Follows: true}
			probe.Request.Probe = true
			go func() {
				result, _ := client.Call(b.Ctx, probe) // the real call meets any error again
				if <-c.ended; !c.intact {
					result = nil
				}
				b.Answer(result)
			}()
		}
	}
	return func(err error) {
		c.intact = err == nil
		if close(c.ended); !sent {
			c.probes = probes
			c.drop()
		}
	}
}

// drop answers the probes that have not left.
func (c *convoy) drop() {
	for _, b := range c.probes {
		b.Answer(nil)
	}
	c.probes = nil
}
