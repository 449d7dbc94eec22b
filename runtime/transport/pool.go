package transport

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"
	"unique"

	"playc/ir/diag"
	"playc/ir/value"
	"playc/modules/agent"
	"playc/modules/module"
	"playc/runtime/transport/internal/agents"
	"playc/runtime/transport/internal/sshconn"
)

// Streams are the caller's side of a module's link: Open, Sink and Output. Any of them may be nil.
type Streams = agent.Streams

// UnreachableError makes a host unreachable. Any other error of a Pool fails only the task.
type UnreachableError struct {
	Msg      string
	InFlight bool // the request may have reached the host
}

func (e *UnreachableError) Error() string { return e.Msg }

// Unreachable marks the error for action.IsUnreachable.
func (*UnreachableError) Unreachable() {}

// NoAgentError means that there is no agent for the host's platform, or that the host will not run it.
// Nothing has run, and Shell still works there. It lasts as long as the login.
type NoAgentError = agents.MissingError

// Options configure a Pool. All are optional.
type Options struct {
	Warn diag.Sink
	// Verbose is told what is done, with the number of -v flags that it takes to see it.
	Verbose func(level int, host, text string)
	// Prompt asks on the terminal, for an unknown host key or a passphrase. Without it those connections fail.
	Prompt func(text string, echo bool) (string, error)
	Stats  *Stats
	// Environ is the environment of ssh, local commands and the rest. It is the process's if nil.
	Environ []string
	// Dir is the working folder of those programs. It is the process's if empty.
	Dir string
	// MaxConnections is how many logins stay open; idle ones make room. The default fits the limit on open files.
	MaxConnections int
}

// Stats count where a Pool's time goes.
type Stats struct {
	Connect, Start, Upload Timer // logging in; starting an agent; of that, uploading it
	Call, Batch, Shell     Timer
}

// Timer adds up events, which may overlap.
type Timer struct{ count, total atomic.Int64 }

// Count is how many events have ended.
func (t *Timer) Count() int { return int(t.count.Load()) }

// Total is the sum of their durations.
func (t *Timer) Total() time.Duration { return time.Duration(t.total.Load()) }

func (t *Timer) since(start time.Time) {
	t.count.Add(1)
	t.total.Add(int64(time.Since(start)))
}

// maxStarting bounds how many hosts are being logged in to at once.
const maxStarting = 64

var errClosed = errors.New("the run has ended")

// Pool holds a run's connections. It is safe for concurrent use.
type Pool struct {
	options  Options
	agents   func() *agents.Set
	ssh      *sshconn.Dialer
	starting chan struct{}

	mu       sync.Mutex
	current  map[unique.Handle[login]]*session
	open     map[*session]struct{} // those too that are replaced but still in use
	wasReset map[unique.Handle[login]]bool
	closed   bool
}

// NewPool returns a pool that has done nothing yet.
func NewPool(options Options) *Pool {
	if options.Stats == nil {
		options.Stats = &Stats{}
	}
	if options.Warn == nil {
		options.Warn = func(*diag.Diagnostic) {}
	}
	if options.Verbose == nil {
		options.Verbose = func(int, string, string) {}
	}
	if options.Environ == nil {
		options.Environ = os.Environ()
	}
	if options.MaxConnections == 0 {
		options.MaxConnections = connectionLimit()
	}
	return &Pool{
		options: options, starting: make(chan struct{}, maxStarting),
		current: map[unique.Handle[login]]*session{}, open: map[*session]struct{}{}, wasReset: map[unique.Handle[login]]bool{},
		ssh: &sshconn.Dialer{
			Environ: options.Environ, Dir: options.Dir, CanAskPass: hooked.Load(),
			Warn: options.Warn, Verbose: options.Verbose, Prompt: options.Prompt,
		},
		agents: sync.OnceValue(func() *agents.Set {
			program, _ := os.Executable()
			return agents.NewSet(filepath.Dir(program), self())
		}),
	}
}

// Call runs a module on the host. A nil result is a probe's "unknown", and a probe never connects or escalates.
// Cancelling ctx returns at once and ends the module's commands.
func (p *Pool) Call(ctx context.Context, t Target, request *module.Request, streams Streams) (*value.Dict, error) {
	defer p.options.Stats.Call.since(time.Now())
	s, a, err := p.agentFor(ctx, t, !request.Probe)
	if s == nil {
		return nil, err
	}
	defer p.release(s)
	result, err := a.client.Call(ctx, t.plan(), request, streams)
	if _, malformed := errors.AsType[agent.ProtocolError](err); malformed {
		p.retire(s)
	} else if errors.Is(err, agent.ErrLost) {
		p.retire(s)
		err = s.explainEnd(a.console, "the agent ended before the module did")
	}
	return result, err
}

// Batch sends requests as probes, in one round trip. It returns a result for each, which is nil for "unknown".
// It uses an agent that is running or starting, and never connects or escalates. If the login or become
// that it waited for fails, it returns that error, so that the caller need not spend another password on it.
func (p *Pool) Batch(ctx context.Context, t Target, requests []*module.Request) ([]*value.Dict, error) {
	defer p.options.Stats.Batch.since(time.Now())
	s, a, err := p.agentFor(ctx, t, false)
	if err != nil && !mayRetry(t, err, 0) {
		return nil, err
	} else if s == nil {
		return make([]*value.Dict, len(requests)), ctx.Err()
	}
	defer p.release(s)
	return a.client.Probe(ctx, t.plan(), requests)
}

// Warm connects, starts the agent and becomes t's user, in the background. A call that comes meanwhile
// shares the outcome. A failure that no call has waited for is forgotten, since a task may yet mend its cause.
func (p *Pool) Warm(ctx context.Context, t Target) {
	if ctx.Err() != nil {
		return
	}
	if s, _ := p.acquire(t, true); s != nil {
		s.warm(t.plan())
		p.release(s)
	}
}

// Reset ends t's login once its running calls are done, so that the next call logs in again.
func (p *Pool) Reset(t Target) {
	if t.IsLocal() {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.wasReset[t.login] = true
	if s := p.current[t.login]; s != nil {
		p.retireLocked(s)
	}
}

// Close drops every connection without waiting. Agents then end their commands and exit.
func (p *Pool) Close() {
	p.mu.Lock()
	open := p.open
	p.closed, p.open = true, nil
	p.mu.Unlock()
	for s := range open {
		s.close()
	}
	p.ssh.Close()
}

// agentFor returns t's agent with its session, which the caller releases. Both are nil if there is none.
func (p *Pool) agentFor(ctx context.Context, t Target, connect bool) (s *session, a *runningAgent, err error) {
	err = p.withRetries(ctx, t, connect, func() (err error) {
		if s, err = p.acquire(t, connect); s == nil {
			return err
		}
		if connect {
			s.warm(nil)
		}
		if a, err = s.agent.wait(ctx); a == nil {
			p.release(s)
			s = nil
		}
		return err
	})
	return s, a, err
}

// withRetries repeats a failed login, as the ssh_retries setting asks. Nothing has run on the host at that point.
func (p *Pool) withRetries(ctx context.Context, t Target, allowed bool, login func() error) error {
	for attempt := 0; ; attempt++ {
		err := login()
		if !allowed || !mayRetry(t, err, attempt) {
			return err
		}
		p.options.Verbose(2, t.address, "ssh_retry: "+err.Error())
		select {
		case <-time.After(time.Duration(min(1<<min(attempt, 5)-1, 30)) * time.Second):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func mayRetry(t Target, err error, retried int) bool {
	_, unreachable := errors.AsType[*UnreachableError](err)
	return unreachable && retried < t.login.Value().ssh.Retries && !sshconn.IsRefusal(err.Error())
}

// acquire returns the session for t's login, making one if there is none that works and create is set.
func (p *Pool) acquire(t Target, create bool) (*session, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, errClosed
	}
	s := p.current[t.login]
	if s != nil && !s.usable() {
		p.retireLocked(s)
		s = nil
	}
	if s == nil {
		if !create {
			return nil, nil
		}
		p.makeRoom()
		s = newSession(p, t, p.wasReset[t.login])
		p.current[t.login], p.open[s] = s, struct{}{}
	}
	s.users++
	return s, nil
}

func (p *Pool) makeRoom() {
	if len(p.open) < p.options.MaxConnections {
		return
	}
	for _, s := range p.current {
		if s.users == 0 && s.login.kind != kindLocal {
			p.retireLocked(s)
			return
		}
	}
}

func (p *Pool) release(s *session) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if s.users--; p.current[s.key] != s {
		p.retireLocked(s)
	}
}

func (p *Pool) retire(s *session) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.retireLocked(s)
}

// retireLocked keeps s from new callers, and closes it if it has none.
func (p *Pool) retireLocked(s *session) {
	if p.current[s.key] == s {
		delete(p.current, s.key)
	}
	if s.users == 0 {
		delete(p.open, s)
		go s.close()
	}
}
