package engine

import (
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

// runAhead is one host's answers from its last batch of probes.
type runAhead struct {
	answers map[probeKey]*value.Dict // a nil result is "unknown"
	count   uint64                   // the change count when they were asked for
	asked   time.Time
	used    int

	rest, resting int // how many calls go without a scout, after batches that were thrown away
	changing      int // how many calls in a row have changed something
}

// worthProbing reports whether a probe could find nothing to do.
func worthProbing(request *module.Request, spec *module.Spec) bool {
	return request.Async == 0 && spec != &foreign.Spec && (!spec.FreeForm || request.Args.Has("creates") || request.Args.Has("removes"))
}

// send gets a request's result: from a probe if that finds nothing to do, or else by letting the module act.
func (c *actionCall) send(target transport.Target, request *module.Request, streams transport.Streams, spec *module.Spec) (*value.Dict, error) {
	probe := c.settings.optimize > 0 && !c.changing && c.keywords.timeout == 0 && streams.Sink == nil && worthProbing(request, spec)
	if c.scout != nil {
		return nil, c.scout.ask(target, request, probe)
	}
	pool, ahead := c.connections().pool, &c.frame.ahead
	if probe && ahead.changing < 2 {
		if result, err := c.probe(target, request); result != nil || err != nil {
			return result, err
		}
	}
	defer c.change()()
	result, err := pool.Call(c.ctx, target, request, streams)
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
	if result, ok := ahead.answers[key]; ok && count == ahead.count && time.Since(ahead.asked) < answerLife {
		delete(ahead.answers, key)
		ahead.used++
		c.profile.add("run-ahead answers used", 1, 0)
		return result, nil
	}
	pool := c.connections().pool
	pool.Warm(c.ctx, target)
	c.discard(ahead)
	s := scout{target: target, keys: []probeKey{key}, requests: []*module.Request{request}}
	if ahead.resting > 0 {
		ahead.resting--
	} else if quiet && !target.IsLocal() { // a local round trip costs less than the scout would
		s.explore(c.turn)
	}
	ahead.count, ahead.asked = count, time.Now()
	results, err := pool.Batch(c.ctx, target, s.requests)
	if err != nil {
		return nil, err
	}
	if len(results) > 1 {
		ahead.answers = make(map[probeKey]*value.Dict, len(results))
		for i, result := range results[1:] {
			ahead.answers[s.keys[i+1]] = result
		}
	}
	return results[0], nil
}

// discard drops the answers that are left, and backs off if none of their batch was used.
func (c *actionCall) discard(ahead *runAhead) {
	switch {
	case len(ahead.answers) == 0:
	case ahead.used == 0 && c.changes.count.Load() != ahead.count || time.Since(ahead.asked) >= answerLife && ahead.used == 0:
		ahead.resting, ahead.rest = ahead.rest, min(2*ahead.rest+1, 31)
	default:
		ahead.rest = 0
	}
	if len(ahead.answers) > 0 {
		c.profile.add("run-ahead answers wasted", len(ahead.answers), 0)
	}
	ahead.answers, ahead.used = nil, 0
}
