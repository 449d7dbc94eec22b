package agent

import (
	"context"
	"fmt"
	"os"
	"runtime/debug"
	"sync"
	"time"

	"playc/ir/value"
	"playc/modules/agent/hostlock"
	"playc/modules/agent/login"
	"playc/modules/foreign"
	"playc/modules/module"
)

func (s *server) answer(ctx context.Context, l *link, v envelope, child *child) (reply frame, err error) {
	reply.kind = kindResult
	var result *value.Dict
	switch {
	case v.work == workCollect:
		return s.collect(l, v)
	case child != nil:
		reply.payload, err = s.children.call(ctx, child, l, v)
		return reply, err
	case len(v.become) > 0: // a probe, for a user who has no agent yet
	case v.work == workShell:
		mark := module.WatchUnits()
		result, err = answerShell(ctx, v.body, l)
		result = mark(result)
	default:
		result, err = s.run(ctx, v.body, l)
	}
	if err == nil {
		reply.payload, err = encodeResult(result)
	}
	return reply, err
}

func (s *server) collect(l *link, v envelope) (frame, error) {
	r, err := decodeReceipt(v.body)
	if err != nil {
		return frame{}, err
	}
	s.mu.Lock()
	s.collected = append(s.collected, listName(r.Agent.Marker), replyName(r.Agent.Marker, r.Tag))
	s.mu.Unlock()
	return collect(l.ctx, r)
}

func (s *server) run(ctx context.Context, request []byte, l *link) (*value.Dict, error) {
	r, err := decodeRequest(request)
	if err != nil {
		return nil, err
	}
	if r.Dir != "" && !canEnter(r.Dir) {
		r.Dir = ""
	}
	switch {
	case r.Module == hostlock.Module:
		return s.lock.Answer(r.Args, s.abandon), nil
	case r.Async > 0 && r.Probe:
		return nil, nil
	case r.Async > 0:
		return startJob(s.Executable, r, l), nil
	case r.Probe:
		if !s.awaitTurn(ctx) {
			return nil, nil
		}
		done := sync.OnceFunc(func() { <-s.probes })
		defer done()
		defer time.AfterFunc(probeTurn, done).Stop()
	}
	return s.Run.guarded(ctx, r, l), nil
}

// abandon treats the link as lost.
func (s *server) abandon() {
	if s.abandoned != nil {
		tellAbandoned(os.Getpid())
	}
}

func (s *server) awaitTurn(ctx context.Context) bool {
	select {
	case s.probes <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

// guarded keeps one module's panic from ending the calls of other hosts.
func (run Runner) guarded(ctx context.Context, r *module.Request, l module.Link) (result *value.Dict) {
	defer func() {
		if cause := recover(); cause != nil {
			result = failure(fmt.Sprintf("playc has a bug in %s: %v\n%s", r.Module, cause, debug.Stack()))
		}
	}()
	if r.Module == foreign.Spec.Name { // Python sees to its own locale, and other languages get none
		mark := module.WatchUnits()
		return mark(run(ctx, r, l))
	}
	r.Env = append(r.Env, login.Locale(append(os.Environ(), r.Env...))...)
	return run(ctx, r, l)
}

func failure(msg string) *value.Dict {
	return value.NewDict(2).Set("failed", value.True).Set("msg", value.String(msg))
}
