package transport

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"playc/builtins/wait"
	"playc/runtime/transport/internal/sshconn"
)

// agentFor returns t's agent with its session, which the caller releases. Both are nil if there is none.
func (p *Pool) agentFor(ctx context.Context, t Target, connect bool) (s *session, a *runningAgent, err error) {
	want := existing
	if connect {
		want = waitForRoom
	}
	err = p.withRetries(ctx, t, connect, func() (err error) {
		if s, err = p.acquire(ctx, t, want); s == nil {
			return err
		}
		if connect {
			s.warm(nil)
		}
		if a, err = s.agent.wait(ctx); a == nil {
			if lost, is := errors.AsType[*UnreachableError](err); is && s.inherits {
				err = oldLineError{lost}
			}
			p.release(s)
			s = nil
		}
		return err
	})
	return s, a, err
}

// oldLineError says that a connection closed while a further agent was starting on it.
type oldLineError struct{ error }

func (e oldLineError) Unwrap() error { return e.error }

func wasDropped(err error) bool {
	_, old := errors.AsType[oldLineError](err)
	return old || sshconn.WasDropped(err.Error())
}

// maxDrops is how often a handshake that the server has dropped is tried again. The pauses add up to about six seconds.
const maxDrops = 8

// withRetries repeats a failed login: as the ssh_retries setting asks, and whenever a crowded server has dropped
// the handshake. Nothing has run on the host at that point.
func (p *Pool) withRetries(ctx context.Context, t Target, allowed bool, login func() error) error {
	for retried, drops := 0, 0; ; {
		err := login()
		var pause time.Duration
		switch {
		case !allowed || !mayRetry(t, err, retried):
			return err
		case wasDropped(err) && drops < maxDrops:
			drops++
			pause = 8 * time.Millisecond << drops
			pause += rand.N(pause)
		case retried < t.login.Value().ssh.Retries:
			pause = time.Duration(min(1<<min(retried, 5)-1, 30)) * time.Second
			retried++
		default:
			return err
		}
		p.options.Verbose(2, t.address, "ssh_retry: "+err.Error())
		if err := wait.For(ctx, pause); err != nil {
			return err
		}
	}
}

func mayRetry(t Target, err error, retried int) bool {
	unreachable, is := errors.AsType[*UnreachableError](err)
	return is && !unreachable.InFlight &&
		(wasDropped(err) || retried < t.login.Value().ssh.Retries && !sshconn.IsRefusal(unreachable.Msg))
}

// want says what acquire does for a login that has no session that works.
type want int

const (
	existing    want = iota // nothing
	ifRoom                  // it makes one, unless the pool is full
	waitForRoom             // it makes one, once another is idle
)

// acquire returns the session for t's login, or nil.
func (p *Pool) acquire(ctx context.Context, t Target, want want) (*session, error) {
	for {
		s, room, err := p.tryAcquire(ctx, t, want)
		if room == nil || want != waitForRoom {
			return s, err
		}
		select {
		case <-room:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// tryAcquire returns a channel to wait on if the pool is full.
func (p *Pool) tryAcquire(ctx context.Context, t Target, want want) (*session, <-chan struct{}, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	s := p.current[t.login]
	switch {
	case p.closed:
		return nil, nil, errClosed
	case s != nil && s.usable():
		s.users++
		return s, nil, nil
	case want == existing:
		return nil, nil, nil
	case s == nil && !t.IsLocal() && !p.makeRoom():
		return nil, p.room, nil
	}
	next := newSession(ctx, p, t, s)
	if s != nil {
		p.retireLocked(s)
	}
	p.current[t.login], p.open[next], next.users = next, struct{}{}, 1
	return next, nil, nil
}

// makeRoom closes an idle session if the pool is full. One that is still logging in gives way to nobody.
func (p *Pool) makeRoom() bool {
	if len(p.open) < p.options.MaxConnections {
		return true
	}
	for _, s := range p.current {
		if s.users == 0 && s.login.kind != kindLocal && s.settled() {
			p.retireLocked(s)
			return true
		}
	}
	return false
}

// signalRoom needs p.mu.
func (p *Pool) signalRoom() {
	close(p.room)
	p.room = make(chan struct{})
}

func (p *Pool) release(s *session) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if s.users--; p.current[s.key] != s {
		p.retireLocked(s)
	}
	if s.users == 0 {
		p.signalRoom()
	}
}

func (p *Pool) retire(s *session) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.retireLocked(s)
}

// retireLocked keeps s from new callers, and closes it if it has none. It takes up room until it is closed.
func (p *Pool) retireLocked(s *session) {
	if p.current[s.key] == s {
		delete(p.current, s.key)
	}
	if s.users == 0 {
		go func() {
			s.close()
			p.mu.Lock()
			defer p.mu.Unlock()
			delete(p.open, s)
			p.signalRoom()
		}()
	}
}
