package transport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"sync"
	"time"
	"unique"

	"playc/builtins/wait"
	"playc/modules/agent"
	"playc/modules/agent/hostlock"
	"playc/modules/module"
)

// Locking says how a run locks the hosts that it changes.
type Locking struct {
	hostlock.Holder
	File string
	Wait time.Duration // for another run
}

// exitPatience is the least that a lock is waited for: the agents of a run that has just ended take a moment to go.
const exitPatience = time.Second

// LockedError keeps a run off a host. It counts as unreachable, so that no rescue or always goes on to change the host.
type LockedError struct{ text string }

func (e *LockedError) Error() string { return e.text }

// Unreachable marks the error for action.IsUnreachable.
func (*LockedError) Unreachable() {}

// locks are those that a Pool holds. Each agent joins its login's lock before its first call that may change the
// host, and the session that has the lock stays open until then, so a new agent leaves no gap.
type locks struct {
	mu      sync.Mutex
	byLogin map[unique.Handle[login]]*hold
	agents  map[*agent.Client]*hold // each that has joined, and may still be running
	met     map[string]time.Time    // when each other run was first in the way
	decided bool                    // a lock has been taken or refused
	waiting int
	changed chan struct{} // has the claims renewed at once
}

type hold struct {
	joining chan struct{} // a mutex that can be given up

	// These are under the mutex of locks.
	session *session
	refusal error // it stands for the rest of the run
}

// LockDecided reports whether any lock has been taken or refused.
func (p *Pool) LockDecided() bool {
	p.locks.mu.Lock()
	defer p.locks.mu.Unlock()
	return p.locks.decided
}

func (l *locks) holders() map[*agent.Client]*hold {
	l.mu.Lock()
	defer l.mu.Unlock()
	maps.DeleteFunc(l.agents, func(client *agent.Client, _ *hold) bool {
		select {
		case <-client.Done():
			return true
		default:
			return false
		}
	})
	return maps.Clone(l.agents)
}

// meet returns for how long another run has been in the way, on any host, and whether this one holds a lock.
func (l *locks) meet(run string) (waited time.Duration, holding bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, known := l.met[run]; !known {
		l.met[run] = time.Now()
	}
	return time.Since(l.met[run]), len(l.agents) > 0
}

func (p *Pool) holdOf(t Target) (*hold, error) {
	l := &p.locks
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byLogin == nil {
		l.byLogin, l.changed = map[unique.Handle[login]]*hold{}, make(chan struct{}, 1)
		l.agents, l.met = map[*agent.Client]*hold{}, map[string]time.Time{}
		go p.renewLocks()
	}
	if l.byLogin[t.login] == nil {
		if len(l.byLogin) >= p.options.MaxConnections-1 {
			return nil, &LockedError{fmt.Sprintf("The host cannot be locked: each lock keeps a connection open, and the limit on open files allows %d. Raise it with ulimit -n.", p.options.MaxConnections-1)}
		}
		l.byLogin[t.login] = &hold{joining: make(chan struct{}, 1)}
	}
	return l.byLogin[t.login], l.byLogin[t.login].refusal
}

// Lock takes t's host for the rest of the run, unless that is done. name is for messages.
func (p *Pool) Lock(ctx context.Context, t Target, name string) error {
	h, err := p.holdOf(t)
	if err != nil {
		return err
	}
	for range maxAgents {
		var s *session
		var a *runningAgent
		s, a, err = p.agentAfter(ctx, t, errors.Is(err, agent.ErrLost))
		if _, agentless := errors.AsType[NoAgentError](err); agentless {
			return &LockedError{"The host cannot be locked, since playc's agent does not run there: " + err.Error()}
		} else if err != nil {
			return err
		}
		err = p.join(ctx, h, s, a.client, name)
		if p.release(s); !agentGone(err) {
			return err
		}
	}
	return &UnreachableError{Msg: fmt.Sprintf("Failed to lock the host: %d agents in a row ended", maxAgents)}
}

func agentGone(err error) bool {
	return errors.Is(err, agent.ErrLost) || errors.Is(err, agent.ErrStale)
}

// shareLock lets an async job hold the run's lock.
func (p *Pool) shareLock(r *module.Request) *module.Request {
	own := p.options.Locking
	if own == nil || r == nil || r.Async == 0 {
		return r
	}
	return hostlock.Claim{Holder: own.Holder, File: own.File}.ForJob(r)
}

// keepLock has an agent join the lock of its login, if that has one.
func (p *Pool) keepLock(ctx context.Context, t Target, s *session, client *agent.Client) error {
	if p.options.Locking == nil {
		return nil
	}
	p.locks.mu.Lock()
	h := p.locks.byLogin[t.login]
	had := h != nil && h.session != nil
	p.locks.mu.Unlock()
	if !had {
		return nil
	}
	return p.join(ctx, h, s, client, t.address)
}

func (p *Pool) join(ctx context.Context, h *hold, s *session, client *agent.Client, name string) error {
	select {
	case h.joining <- struct{}{}:
		defer func() { <-h.joining }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	p.locks.mu.Lock()
	err, joined, again := h.refusal, p.locks.agents[client] != nil, h.session != nil
	if p.locks.mu.Unlock(); err != nil || joined {
		return err
	}
	err = p.awaitLock(ctx, client, again, name)
	p.locks.mu.Lock()
	defer p.locks.mu.Unlock()
	if _, refused := errors.AsType[*LockedError](err); refused {
		h.refusal, p.locks.decided = err, true
	} else if err == nil {
		p.mu.Lock()
		s.users++
		p.mu.Unlock()
		if h.session != nil {
			p.release(h.session)
		}
		h.session, p.locks.agents[client], p.locks.decided = s, h, true
	}
	return err
}

func (p *Pool) claim(ctx context.Context, client *agent.Client, again bool) (hostlock.Verdict, hostlock.Holder, error) {
	c := hostlock.Claim{Holder: p.options.Locking.Holder, File: p.options.Locking.File, Again: again}
	p.locks.mu.Lock()
	c.Waiting = p.locks.waiting > 0
	p.locks.mu.Unlock()
	result, err := client.Call(ctx, agent.Call{Request: c.Request()})
	if err != nil {
		return hostlock.Busy, hostlock.Holder{}, err
	}
	verdict, other, err := hostlock.ReadAnswer(result)
	if err != nil {
		err = &LockedError{"The host cannot be locked: " + err.Error() + ". The setting lock_file names the file."}
	}
	return verdict, other, err
}

// awaitLock waits as long as the run was told to. Where runs may be waiting for each other, the one that began later gives way.
func (p *Pool) awaitLock(ctx context.Context, client *agent.Client, again bool, name string) error {
	own, start, stuckSince, told := p.options.Locking, time.Now(), time.Now(), false
	const leastTries = 4 // another's look at a free lock makes it seem taken, for a moment
	for try, pause := 0, 2*time.Millisecond; ; try, pause = try+1, min(2*pause, 100*time.Millisecond) {
		verdict, other, err := p.claim(ctx, client, again)
		if err != nil || verdict == hostlock.Held {
			return err
		}
		waited, holding := p.locks.meet(other.Run)                             // so that a fleet which one run holds is waited for once
		if other.Run == "" || try < leastTries || waited < time.Since(start) { // one run after another may get in first
			waited = time.Since(start)
		}
		if !other.Waiting || cmp.Or(cmp.Compare(other.Began, own.Began), cmp.Compare(other.Run, own.Run)) > 0 || !holding {
			stuckSince = time.Now()
		}
		switch {
		case verdict == hostlock.Overtaken:
			return overtaken(other)
		case waited < exitPatience:
		case own.Wait == 0:
			return &LockedError{"The host is locked by " + describe(other) + ". With --lock-wait SECONDS the run waits for it."}
		case waited >= own.Wait:
			return &LockedError{fmt.Sprintf("The host is still locked after %.0f s, by %s.", waited.Seconds(), describe(other))}
		case time.Since(stuckSince) > exitPatience:
			return &LockedError{"The host is locked by " + describe(other) + ". That run is waiting for a lock too, which this one may hold, so the later of the two gives way."}
		case !told:
			told = true
			p.options.Notice(name, fmt.Sprintf("waiting up to %.0f s for the lock of %s", own.Wait.Seconds(), describe(other)))
			defer p.locks.noteWait()()
		}
		if err := wait.For(ctx, pause+rand.N(pause)); err != nil {
			return err
		}
	}
}

func overtaken(other hostlock.Holder) error {
	return &LockedError{"The lock was lost with the connection or its file, and has been taken by " + describe(other) + ". That run may have changed the host, so this one leaves it."}
}

func describe(h hostlock.Holder) string {
	if h.Who == "" {
		return "an unknown process"
	}
	return h.Who + ", since " + time.Unix(h.Since, 0).Format("2006-01-02 15:04:05 MST")
}

// noteWait has the run's locks say that it is waiting, until end is called.
func (l *locks) noteWait() (end func()) {
	change := func(by int) {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.waiting += by
		select {
		case l.changed <- struct{}{}:
		default:
		}
	}
	change(1)
	return func() { change(-1) }
}

func (p *Pool) renewLocks() {
	for !p.isClosed() {
		select {
		case <-p.locks.changed:
		case <-time.After(hostlock.Renewal):
		}
		for client, h := range p.locks.holders() {
			go func() {
				// If the agent has gone, the next one finds out what has become of the lock.
				if verdict, other, err := p.claim(context.Background(), client, true); err == nil && verdict == hostlock.Overtaken {
					p.locks.mu.Lock()
					defer p.locks.mu.Unlock()
					h.refusal = overtaken(other)
				}
			}()
		}
	}
}
