// Package ahead asks early and together what a converged run would ask one round trip at a time.
//
// It never acts early: a probe stops at its first write, and an answer is only
// used for the very same request, while nothing anywhere can have changed.
package ahead

import (
	"context"
	"time"

	"playc/ir/value"
	"playc/modules/module"
	"playc/runtime/internal/invoke"
	"playc/runtime/transport"
	"playc/vm/play"
)

// answerLife bounds how stale an answer can be through changes that playc did not make.
const answerLife = 2 * time.Second

// Host is one host's run-ahead: the answers from its last scout. It serves the host's turns, one at a time.
type Host struct {
	Runner *invoke.Runner
	Sites  *invoke.Sites
	// From is the host as it stands at the turn in hand, for scouts to set out from. With nil, none does.
	From *play.Host

	answers map[probeKey]*answer
	cancel  context.CancelFunc // ends the probes that are still out
	count   uint64             // the change count when they were asked for
	asked   time.Time
	used    int

	rest, resting int // how many calls go without a scout, after answers that were thrown away
	changing      int // how many calls in a row have changed something
}

// Probe implements invoke.Prober.
func (h *Host) Probe(t *invoke.Turn, target transport.Target, request *module.Request) (*value.Dict, error) {
	if h.changing >= 2 {
		return nil, nil
	}
	r, key := h.Runner, keyOf(target, request)
	count, quiet := r.Changes.Mark()
	if early := h.answers[key]; early != nil && count == h.count && time.Since(h.asked) < answerLife {
		delete(h.answers, key)
		h.used++
		r.Profile.Add("run-ahead answers used", 1, 0)
		<-early.arrived
		return early.result, nil // the call that follows an error meets it too
	}
	r.Pool().Warm(r.Eager, target)
	h.Discard()
	ask := func() (*value.Dict, error) {
		results, err := r.Pool().Batch(r.Eager, target, []*module.Request{request})
		if err != nil {
			return nil, err
		}
		return results[0], nil
	}
	if h.resting > 0 {
		h.resting--
		return ask()
	}
	if !quiet || h.From == nil || target.IsLocal() { // a local round trip costs less than the scout would
		return ask()
	}
	h.count, h.asked = count, time.Now()
	own := inBackground(ask)
	h.sendScout(t, target)
	<-own.arrived
	return own.result, own.err
}

// Called implements invoke.Prober.
func (h *Host) Called(probed bool, result *value.Dict) {
	if h.Discard(); probed {
		if h.changing++; !value.Truth(result.At("changed")) {
			h.changing = 0
		}
	}
}

func (h *Host) sendScout(origin *invoke.Turn, target transport.Target) {
	s := scout{runner: h.Runner, sites: h.Sites, target: target}
	if s.explore(origin, h.From.Copy()); len(s.probes) == 0 {
		return
	}
	ctx, cancel := context.WithCancel(h.Runner.Eager)
	h.answers, h.cancel = make(map[probeKey]*answer, len(s.probes)), cancel
	for _, p := range s.probes {
		if p.request.Probe = true; h.answers[p.key] == nil {
			h.answers[p.key] = inBackground(func() (*value.Dict, error) { return h.Runner.Pool().Call(ctx, target, p.request, transport.Streams{}) })
		}
	}
}

// Discard drops the answers that are left, and backs off if none of their scout's was used.
func (h *Host) Discard() {
	if h.cancel == nil {
		return
	}
	h.cancel()
	switch count, _ := h.Runner.Changes.Mark(); {
	case len(h.answers) == 0:
	case h.used == 0 && (count != h.count || time.Since(h.asked) >= answerLife):
		h.resting, h.rest = h.rest, min(2*h.rest+1, 31)
	default:
		h.rest = 0
	}
	if len(h.answers) > 0 {
		h.Runner.Profile.Add("run-ahead answers wasted", len(h.answers), 0)
	}
	h.answers, h.cancel, h.used = nil, nil, 0
}
