package transport

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"
	"unique"

	"playc/ir/diag"
	"playc/ir/value"
	"playc/modules/agent"
	"playc/modules/agent/launch"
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
type NoAgentError = launch.NoAgentError

// Options configure a Pool. All are optional.
type Options struct {
	Warn diag.Sink
	// Verbose is told what is done, with the number of -v flags that it takes to see it.
	Verbose func(level int, host, text string)
	// Notice is told what the user must see at once: that a link is silent, or is being made again.
	Notice func(host, text string)
	// Prompt asks on the terminal, for an unknown host key or a passphrase. Without it those connections fail.
	Prompt func(text string, echo bool) (string, error)
	Stats  *Stats
	// Environ is the environment of ssh, local commands and the rest. It is the process's if nil.
	Environ []string
	// Dir is the working folder of those programs. It is the process's if empty.
	Dir string
	// MaxConnections is how many logins stay open; idle ones make room. The default fits the limit on open files.
	MaxConnections int
	// Locking is needed for Lock.
	Locking *Locking
	// Resumable has local agents, too, keep the results that the pool does not wait for.
	Resumable bool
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
	options     Options
	agents      func() (core, extended *agents.Set)
	ssh         *sshconn.Dialer
	starting    chan struct{}
	epoch       epoch
	edits       edits
	lodgers     lodgers
	shutdowns   shutdowns
	locks       locks
	terminalEnv []string // what sshd adds to a login that has a terminal

	mu       sync.Mutex
	current  map[unique.Handle[login]]*session
	open     map[*session]struct{} // those too that are replaced but still in use
	wasReset map[unique.Handle[login]]bool
	hadAgent map[unique.Handle[login]]bool
	extended map[unique.Handle[login]]bool // those that need the extended agent
	room     chan struct{}                 // closed, and replaced, when a session falls idle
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
	if options.Notice == nil {
		options.Notice = func(string, string) {}
	}
	if options.Environ == nil {
		options.Environ = os.Environ()
	}
	if options.MaxConnections == 0 {
		options.MaxConnections = connectionLimit()
	}
	var terminalEnv []string
	if name := module.Environment(options.Environ).Get("TERM"); name != "" {
		terminalEnv = []string{"TERM=" + name}
	}
	return &Pool{
		lodgers:     lodgers{byAddress: map[string]map[*agent.Client]struct{}{}},
		terminalEnv: terminalEnv, edits: edits{busy: map[edit]chan struct{}{}}, hadAgent: map[unique.Handle[login]]bool{}, room: make(chan struct{}),
		options: options, starting: make(chan struct{}, maxStarting),
		current: map[unique.Handle[login]]*session{}, open: map[*session]struct{}{}, wasReset: map[unique.Handle[login]]bool{},
		extended: map[unique.Handle[login]]bool{},
		ssh: &sshconn.Dialer{
			Environ: options.Environ, Dir: options.Dir, CanAskPass: hooked.Load(),
			Warn: options.Warn, Verbose: options.Verbose, Prompt: options.Prompt,
		},
		agents: sync.OnceValues(func() (core, extended *agents.Set) {
			program, _ := os.Executable()
			return agents.NewSets(filepath.Dir(program), self())
		}),
	}
}

// Call runs a module on the host, once, whatever becomes of the link. A nil result is a probe's "unknown", and a
// probe never is the first to connect or escalate. When ctx ends the call returns at once: a deadline ends the module's
// commands, with TERM before KILL, and any other end leaves them to finish.
func (p *Pool) Call(ctx context.Context, t Target, request *module.Request, streams Streams, behind ...Behind) (*value.Dict, error) {
	probes := &convoy{probes: behind, complete: p.completed}
	defer probes.drop()
	defer p.options.Stats.Call.since(time.Now())
	if request.Probe {
		result, _ := p.probe(ctx, t, request) // the real call will meet the same error, and report it
		return result, context.Cause(ctx)
	}
	waiting, release := untilWithheld(ctx)
	end, err := p.edits.begin(waiting, t, request)
	if release(); err != nil {
		return nil, err
	}
	defer end()
	return p.deliver(ctx, t, agent.Call{Request: p.completed(t, request), Become: t.plan(), Streams: streams}, probes)
}

// completed returns a copy of a request with what the way to the host adds.
func (p *Pool) completed(t Target, request *module.Request) *module.Request {
	r := *request
	if r.Terminal = t.moduleTerminal && r.Async == 0; r.Terminal {
		r.Env = slices.Concat(p.terminalEnv, r.Env)
	}
	return &r
}

// Batch sends requests as probes, in one round trip. It returns a result for each, which is nil for "unknown".
// It uses an agent that is running or starting, and is never the first to connect or escalate. If the login or become
// that it waited for fails, it returns that error, so that the caller need not spend another password on it.
func (p *Pool) Batch(ctx context.Context, t Target, requests []*module.Request) ([]*value.Dict, error) {
	defer p.options.Stats.Batch.since(time.Now())
	results := make([]*value.Dict, len(requests))
	if len(requests) == 0 {
		return results, nil
	}
	var others sync.WaitGroup
	for i := 1; i < len(requests); i++ {
		others.Go(func() { results[i], _ = p.probe(ctx, t, requests[i]) })
	}
	var err error
	results[0], err = p.probe(ctx, t, requests[0])
	others.Wait()
	return results, cmp.Or(context.Cause(ctx), err)
}

// probe holds no session while it waits, so one that hangs keeps nothing from being replaced or closed.
func (p *Pool) probe(ctx context.Context, t Target, request *module.Request) (*value.Dict, error) {
	call := agent.Call{Request: p.completed(t, request), Become: t.plan(), Epoch: p.epoch.now()}
	call.Request.Probe = true
	for renewed := false; ; renewed = true {
		s, a, err := p.agentFor(ctx, t, false)
		if s == nil && mayRetry(t, err, 0) {
			return nil, nil
		} else if s == nil {
			return nil, err
		}
		p.release(s)
		p.lodgers.note(t, a.client)
		result, err := a.client.Call(ctx, call)
		_, malformed := errors.AsType[agent.ProtocolError](err)
		switch {
		case errors.Is(err, agent.ErrStale) && !renewed:
			p.Warm(ctx, t)
		case malformed, errors.Is(err, agent.ErrStale), errors.Is(err, agent.ErrLost):
			return nil, nil
		default:
			return result, err
		}
	}
}

// Warm connects, starts the agent and becomes t's user, in the background. A call that comes meanwhile
// shares the outcome. A failure that no call has waited for is forgotten, since a task may yet mend its cause.
func (p *Pool) Warm(ctx context.Context, t Target) {
	if ctx.Err() != nil {
		return
	}
	if s, _ := p.acquire(ctx, t, ifRoom); s != nil {
		s.warm(t.plan())
		p.release(s)
	}
}

// Extend has t's calls go to the extended agent from now on. A core one that runs there makes way, on the same connection.
func (p *Pool) Extend(t Target) {
	if t.IsLocal() { // playc itself has every module
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.extended[t.login] = true
	if s := p.current[t.login]; s != nil && !s.extended {
		s.outdated = true
	}
}

// ReadyAt says when t's agent began to take calls. It is zero if there is none.
func (p *Pool) ReadyAt(t Target) time.Time {
	p.mu.Lock()
	defer p.mu.Unlock()
	if s := p.current[t.login]; s != nil && s.agent.finished() && s.agent.err == nil {
		return s.agent.value.since
	}
	return time.Time{}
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

// Close drops every connection without waiting for its commands. Agents finish those, and exit.
func (p *Pool) Close() {
	p.mu.Lock()
	open := p.open
	p.closed, p.open = true, nil
	p.signalRoom()
	p.mu.Unlock()
	var closing sync.WaitGroup
	for s := range open {
		closing.Go(s.close)
	}
	closing.Wait()
	p.ssh.Close()
}

func (p *Pool) isClosed() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.closed
}

// forgetAgent has the next call try anew to start an agent that could not be started.
func (p *Pool) forgetAgent(t Target) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if s := p.current[t.login]; s != nil && s.agent.finished() && s.agent.err != nil {
		s.outdated = true
	}
}

func (p *Pool) hasHadAgent(t Target) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.hadAgent[t.login]
}
