package engine

import (
	"context"
	"fmt"
	"time"

	"playc/ir/value"
	"playc/modules/foreign"
	"playc/modules/module"
	"playc/runtime/transport"
)

// A converged run is a chain of round trips that each answer "nothing to do".
// Run-ahead asks those questions early and together. It never acts early: a
// probe stops at its first write, and an answer is only used for the very same
// request, while nothing anywhere can have changed.

// answerLife bounds how stale an answer can be through changes that playc did not make.
const answerLife = 2 * time.Second

// probeKey is a whole request.
type probeKey struct {
	target  transport.Target
	request string
}

func keyOf(target transport.Target, r *module.Request) probeKey {
	text := fmt.Appendf(nil, "%s %s %q %q %t %t %t %s", r.Module, r.Called, r.Env, r.Dir, r.Check, r.Diff, r.NoLog, value.Repr(r.Args))
	for _, source := range r.Sources {
		text = fmt.Appendf(text, " %d %s", source.Size, source.SHA1)
	}
	return probeKey{target, string(text)}
}

// answer is one probe's. Each has its own, so that a task waits for no other.
type answer struct {
	arrived chan struct{}
	result  *value.Dict // nil is "unknown"
	err     error
}

func inBackground(ask func() (*value.Dict, error)) *answer {
	a := &answer{arrived: make(chan struct{})}
	go func() {
		defer close(a.arrived)
		a.result, a.err = ask()
	}()
	return a
}

// runAhead is one host's answers from its last scout.
type runAhead struct {
	answers map[probeKey]*answer
	cancel  context.CancelFunc // ends the probes that are still out
	count   uint64             // the change count when they were asked for
	asked   time.Time
	used    int

	rest, resting int // how many calls go without a scout, after answers that were thrown away
	changing      int // how many calls in a row have changed something
}

// worthProbing reports whether a probe could find nothing to do.
func (c *actionCall) worthProbing(request *module.Request, spec *module.Spec) bool {
	switch {
	case c.settings.optimize == 0 || c.endChange != nil || c.keywords.timeout > 0 || request.Async > 0 || spec == &foreign.Spec:
		return false
	case spec.FreeForm:
		return request.Args.Has("creates") || request.Args.Has("removes")
	}
	return !c.current.kind.Judges() || !c.pacer.Settling()
}

// send gets a request's result: from a probe if that finds nothing to do, or else by letting the module act.
func (c *actionCall) send(target transport.Target, request *module.Request, streams transport.Streams, spec *module.Spec) (*value.Dict, error) {
	probe := streams.Sink == nil && c.worthProbing(request, spec)
	if c.scout != nil {
		return nil, c.scout.ask(target, request, probe)
	}
	ahead := &c.frame.ahead
	if probe && ahead.changing < 2 {
		if result, err := c.probe(target, request); result != nil || err != nil {
			return result, err
		}
	}
	if err := c.change(); err != nil {
		return nil, err
	}
	c.discard(ahead)
	result, err := c.connections().pool.Call(c.ctx, target, request, streams)
	if probe {
		if ahead.changing++; !value.Truth(result.At("changed")) {
			ahead.changing = 0
		}
	}
	return result, err
}

// probe returns the result of a request that has nothing to do, or nil.
func (c *actionCall) probe(target transport.Target, request *module.Request) (*value.Dict, error) {
	ahead, key := &c.frame.ahead, keyOf(target, request)
	count, quiet := c.changes.mark()
	if early := ahead.answers[key]; early != nil && count == ahead.count && time.Since(ahead.asked) < answerLife {
		delete(ahead.answers, key)
		ahead.used++
		c.profile.add("run-ahead answers used", 1, 0)
		<-early.arrived
		return early.result, nil // the call that follows an error meets it too
	}
	ctx, pool := c.batch.ctx, c.connections().pool
	pool.Warm(ctx, target)
	c.discard(ahead)
	ask := func() (*value.Dict, error) {
		results, err := pool.Batch(ctx, target, []*module.Request{request})
		if err != nil {
			return nil, err
		}
		return results[0], nil
	}
	if ahead.resting > 0 {
		ahead.resting--
		return ask()
	}
	if !quiet || c.stepping || target.IsLocal() { // a local round trip costs less than the scout would
		return ask()
	}
	ahead.count, ahead.asked = count, time.Now()
	own := inBackground(ask)
	c.sendScout(target)
	<-own.arrived
	return own.result, own.err
}

func (c *actionCall) sendScout(target transport.Target) {
	s := scout{target: target}
	if s.explore(c.turn); len(s.probes) == 0 {
		return
	}
	ctx, cancel := context.WithCancel(c.batch.ctx)
	ahead, pool := &c.frame.ahead, c.connections().pool
	ahead.answers, ahead.cancel = make(map[probeKey]*answer, len(s.probes)), cancel
	for _, p := range s.probes {
		if p.request.Probe = true; ahead.answers[p.key] == nil {
			ahead.answers[p.key] = inBackground(func() (*value.Dict, error) { return pool.Call(ctx, target, p.request, transport.Streams{}) })
		}
	}
}

// discard drops the answers that are left, and backs off if none of their scout's was used.
func (e *Engine) discard(ahead *runAhead) {
	if ahead.cancel == nil {
		return
	}
	ahead.cancel()
	switch {
	case len(ahead.answers) == 0:
	case ahead.used == 0 && (e.changes.count.Load() != ahead.count || time.Since(ahead.asked) >= answerLife):
		ahead.resting, ahead.rest = ahead.rest, min(2*ahead.rest+1, 31)
	default:
		ahead.rest = 0
	}
	if len(ahead.answers) > 0 {
		e.profile.add("run-ahead answers wasted", len(ahead.answers), 0)
	}
	ahead.answers, ahead.cancel, ahead.used = nil, nil, 0
}
