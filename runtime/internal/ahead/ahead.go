// Package ahead asks early and together what a converged run would ask one round trip at a time.
//
// It never acts early: a probe stops at its first write, and an answer is only
// used for the very same request, while nothing anywhere can have changed.
package ahead

import (
	"context"
	"maps"
	"slices"
	"time"

	"playc/ir"
	"playc/ir/value"
	"playc/modules"
	"playc/modules/argspec"
	"playc/modules/credential"
	"playc/modules/module"
	"playc/runtime/internal/invoke"
	"playc/runtime/transport"
	"playc/vm/play"
)

// answerLife bounds how stale an answer can be through changes that playc did not make.
const answerLife = 2 * time.Second

// Host is one host's run-ahead: the answers that its scouts have asked for. It serves the host's turns, one at a time.
type Host struct {
	Runner *invoke.Runner
	Sites  *invoke.Sites
	// From is the host as it stands at the turn in hand, for scouts to set out from. With nil, none does.
	From *play.Host

	answers map[probeKey]*answer
	ctx     context.Context // of the probes that are still out
	cancel  context.CancelFunc
	count   uint64 // the change count for which they hold
	used    int
	led     bool // they have gone out behind the call in hand

	targets       []transport.Target // as which the host has been acted on
	rest, resting int                // how many calls go without a scout, after answers that were thrown away
	changing      int                // how many calls in a row have changed something
}

// Probe implements invoke.Prober.
func (h *Host) Probe(t *invoke.Turn, target transport.Target, request *module.Request) (*value.Dict, error) {
	result, err := h.probe(t, target, request)
	if value.Truth(result.At("failed")) && !expectsFailure(t.Step.Task) { // no host is lost on an early answer
		return nil, nil
	}
	return result, err
}

func expectsFailure(task *ir.Task) bool {
	return task.Scope.Keywords.Has(ir.FailedWhen.String()) || value.Truth(task.Setting(ir.IgnoreErrors).Written)
}

func (h *Host) probe(t *invoke.Turn, target transport.Target, request *module.Request) (*value.Dict, error) {
	if h.changing >= 2 {
		return nil, nil
	}
	r, key := h.Runner, keyOf(target, request)
	count, quiet := r.Changes.Mark()
	if count != h.count {
		h.Discard()
	}
	if early := h.answers[key]; early != nil && early.isFresh() {
		delete(h.answers, key)
		h.used++
		r.Profile.Add("run-ahead answers used", 1, 0)
		<-early.arrived
		return early.result, nil // the call that follows an error meets it too
	} else if early != nil {
		h.Discard()
	}
	r.Pool().Warm(r.Eager, target)
	t.CountRoundTrip(target)
	ask := func() (*value.Dict, error) {
		results, err := r.Pool().Batch(r.Eager, target, []*module.Request{request})
		if err != nil {
			return nil, err
		}
		return results[0], nil
	}
	if !quiet || !h.mayScout(target) {
		return ask()
	}
	own := inBackground(ask)
	for _, p := range h.scout(t, target, own.arrived, count) {
		ctx := h.ctx
		h.answers[p.key] = inBackground(func() (*value.Dict, error) { return r.Pool().Call(ctx, p.key.target, p.request, transport.Streams{}) })
	}
	<-own.arrived
	return own.result, own.err
}

// Lead implements invoke.Prober. Where the batch has other hosts, their calls would void the answers.
func (h *Host) Lead(t *invoke.Turn, target transport.Target, last bool) (behind []transport.Behind) {
	h.Discard()
	count, alone := h.Runner.Changes.MarkAfterOwn()
	if h.led = last && alone && t.Step.HasOneHost() && h.changing < 2 && h.mayScout(target); !h.led {
		return nil
	}
	for _, p := range h.scout(t, target, nil, count) {
		if h.holdsSecret(p) { // the call may be there to keep it from the wrong host
			continue
		}
		p.request.Sources = slices.Clone(p.request.Sources)
		for i := range p.request.Sources {
			p.request.Sources[i].Inline = nil // a checksum shows that there is nothing to do
		}
		h.answers[p.key] = newAnswer()
		behind = append(behind, transport.Behind{Target: p.key.target, Request: p.request, Ctx: h.ctx, Answer: h.answers[p.key].give})
	}
	return behind
}

// Called implements invoke.Prober.
func (h *Host) Called(probed bool, result *value.Dict) {
	if h.led {
		for _, a := range h.answers {
			a.asked = time.Now() // they have waited for the call
		}
	}
	if probed {
		if h.changing++; !value.Truth(result.At("changed")) {
			h.changing = 0
		}
	}
}

func (h *Host) holdsSecret(p scouted) bool {
	var inside credential.Set
	inside.AddInside(p.request.Args)
	inside.AddInside(module.Fields("environment", p.request.Env))
	if p.request.NoLog || inside != nil || h.Runner.Secrets.Text(p.key.request) != p.key.request {
		return true
	}
	spec := modules.Find(p.request.Module)
	return len(argspec.Validate(spec.AllParams(), spec.Rules, p.request.Args, nil).Secrets) > 0
}

func (h *Host) mayScout(target transport.Target) bool {
	if h.From == nil || target.IsLocal() { // a local round trip costs less than the scout would
		return false
	}
	if !slices.Contains(h.targets, target) {
		h.targets = append(h.targets, target)
	}
	if h.resting > 0 {
		h.resting--
		return false
	}
	return true
}

// scout returns the requests that have not been asked yet, for answers that hold at a change count. It waits for earlier ones until impatient closes.
func (h *Host) scout(origin *invoke.Turn, target transport.Target, impatient <-chan struct{}, count uint64) []scouted {
	stale := len(h.answers)
	if maps.DeleteFunc(h.answers, func(_ probeKey, a *answer) bool { return !a.isFresh() }); stale > len(h.answers) {
		h.Runner.Profile.Add(wasted, stale-len(h.answers), 0)
	}
	s := scout{runner: h.Runner, sites: h.Sites, known: h.answers, impatient: impatient, leads: impatient == nil}
	for _, other := range h.targets {
		if other == target || other.IsBeside(target) {
			s.targets = append(s.targets, other)
		}
	}
	if s.explore(origin, h.From.Copy()); len(s.probes) > 0 && h.cancel == nil {
		h.ctx, h.cancel = context.WithCancel(h.Runner.Eager)
		h.answers, h.count = make(map[probeKey]*answer, len(s.probes)), count
	}
	return s.probes
}

const wasted = "run-ahead answers wasted"

// Discard drops the answers that are left, and backs off if none was used.
func (h *Host) Discard() {
	if h.cancel == nil {
		return
	}
	h.cancel()
	if len(h.answers) > 0 {
		h.Runner.Profile.Add(wasted, len(h.answers), 0)
	}
	if h.used > 0 {
		h.rest = 0
	} else {
		h.resting, h.rest = h.rest, min(2*h.rest+1, 31)
	}
	h.answers, h.cancel, h.used = nil, nil, 0
}
