package transport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unique"

	"playc/modules/agent"
	"playc/modules/agent/launch"
	"playc/runtime/transport/internal/conn"
)

const (
	// loginTimeout bounds the wait for the login shell, which may include a second factor typed into OpenSSH.
	loginTimeout = 2 * time.Minute
	// exitTimeout bounds the wait for the exit status of a command whose output has ended.
	exitTimeout = 5 * time.Second
	// maxShells keeps a connection, with its agent, below sshd's ten sessions.
	maxShells = 8
)

// attempt is work that is done once, in the background, for all who wait for it.
type attempt[T any] struct {
	mu    sync.Mutex
	done  chan struct{} // nil until it is started
	value T
	err   error
}

func (a *attempt[T]) start(work func() (T, error)) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.done == nil {
		a.done = make(chan struct{})
		go func() {
			defer close(a.done)
			a.value, a.err = work()
		}()
	}
}

func (a *attempt[T]) signal() chan struct{} {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.done
}

func (a *attempt[T]) finished() bool {
	select {
	case <-a.signal():
		return true
	default:
		return false
	}
}

// wait returns zeros if the work was never started.
func (a *attempt[T]) wait(ctx context.Context) (value T, err error) {
	done := a.signal()
	if done == nil {
		return value, nil
	}
	select {
	case <-done:
		return a.value, a.err
	case <-ctx.Done():
		return value, context.Cause(ctx)
	}
}

// line is a connection. It passes from one session to the next, as the reference's ControlMaster does from task to task.
type line struct {
	conn     attempt[conn.Conn]
	terminal attempt[bool] // the host allows one
	shells   chan struct{}
	sessions atomic.Int32
	hangUp   context.CancelFunc
}

// session is one login on a line, with an agent once a module needs it. It is replaced when a new one might differ.
type session struct {
	line    *line
	pool    *Pool
	key     unique.Handle[login]
	login   login
	address string
	began   agent.Login
	ctx     context.Context // ends with the session
	close   func()
	// inherits says that the line has served an earlier session, so its closing says nothing of a new login.
	inherits bool
	extended bool // its agent has the modules that few runs need, too

	// These two are under the pool's lock.
	users    int
	outdated bool // its agent lacks modules, or why that did not start may no longer hold

	terminalSoon bool // a module will want one, so the host is asked while the agent starts
	agent        attempt[*runningAgent]

	mu       sync.Mutex
	client   *agent.Client   // once the agent runs
	prepared []*agent.Become // to start as soon as it does
}

type runningAgent struct {
	client  *agent.Client
	console *launch.Console
	since   time.Time
}

// newSession needs the pool's lock. It takes over the line of the session that it replaces, if there is one and it may.
func newSession(ctx context.Context, p *Pool, t Target, replaced *session) *session {
	s := &session{pool: p, key: t.login, login: t.login.Value(), address: t.address, terminalSoon: t.moduleTerminal, extended: p.extended[t.login]}
	s.began = agent.Login{Began: time.Now(), Epoch: p.epoch.now(), Keep: !t.IsLocal(), KeepLeft: p.options.Resumable, OpenFiles: s.login.openFiles}
	ctx = context.WithoutCancel(ctx)
	if replaced != nil && replaced.line.connected() && replaced.line.conn.value.Shared() {
		s.line, s.inherits = replaced.line, true
	} else {
		s.line = &line{shells: make(chan struct{}, maxShells)}
		lasting, hangUp := context.WithCancel(ctx)
		fresh := p.wasReset[t.login]
		s.line.hangUp = hangUp
		s.line.conn.start(func() (conn.Conn, error) { return s.connect(lasting, fresh) })
	}
	s.line.sessions.Add(1)
	var end context.CancelFunc
	s.ctx, end = context.WithCancel(ctx)
	// What is still starting is left to the end of the contexts.
	s.close = sync.OnceFunc(func() {
		if s.agent.finished() && s.agent.err == nil {
			s.agent.value.client.Close()
			s.agent.value.console.Stop()
		}
		if end(); s.line.sessions.Add(-1) == 0 {
			if s.line.conn.finished() && s.line.conn.err == nil {
				s.line.conn.value.Close()
			}
			s.line.hangUp()
		}
	})
	return s
}

func (l *line) connected() bool {
	return l.conn.finished() && l.conn.err == nil && l.conn.value.Alive()
}

// allowsTerminal reports whether the host would give the reference a terminal. The session has its connection.
func (s *session) allowsTerminal(ctx context.Context) bool {
	s.askForTerminal()
	allowed, _ := s.line.terminal.wait(ctx) // the call meets the same end
	return allowed
}

func (s *session) askForTerminal() {
	s.line.terminal.start(func() (bool, error) { return !s.line.conn.value.RefusesTerminal(s.ctx), nil })
}

func (s *session) usable() bool {
	if s.outdated || s.line.conn.finished() && !s.line.connected() {
		return false
	}
	if !s.agent.finished() {
		return true
	}
	_, agentless := errors.AsType[NoAgentError](s.agent.err)
	return agentless || s.agent.err == nil && s.agent.value.client.Usable()
}

// settled reports whether no login or start of an agent is under way.
func (s *session) settled() bool {
	return s.agent.finished() || s.agent.signal() == nil && s.line.conn.finished()
}

// watch says when the agent has been silent for the connection's timeout, and when it answers again.
func (s *session) watch(client *agent.Client) {
	const looks = 5
	patience := cmp.Or(s.login.ssh.Timeout, 10*time.Second)
	ticker := time.NewTicker(patience / looks)
	defer ticker.Stop()
	for missed := 0; ; {
		select {
		case <-client.Done():
			return
		case <-ticker.C:
		}
		if !client.Silent() {
			if missed >= looks && client.Usable() {
				s.pool.options.Notice(s.address, "the host answers again")
			}
			missed = 0
		} else if missed++; missed == looks {
			s.pool.options.Notice(s.address, fmt.Sprintf("the connection has been silent for %.0f s; still waiting, while the task goes on", patience.Seconds()))
		}
	}
}

func (s *session) connect(ctx context.Context, fresh bool) (conn.Conn, error) {
	p := s.pool
	if s.login.kind != kindSSH {
		return s.login.program.Open(p.options.Environ, p.options.Dir), nil
	}
	defer p.options.Stats.Connect.since(time.Now())
	c, err := p.ssh.Dial(ctx, s.login.ssh, fresh)
	if _, missing := errors.AsType[*exec.Error](err); missing { // the fault is the controller's
		return nil, err
	} else if err != nil {
		return nil, s.unreachable(err.Error())
	}
	context.AfterFunc(ctx, c.Close)
	return c, nil
}

// passwordNeedsHostKey is in the reference's words, which people search for.
const passwordNeedsHostKey = "Using a SSH password instead of a key is not possible because Host Key checking is enabled. " +
	"Please add this host's fingerprint to your known_hosts file to manage this host."

// unreachable makes the host so, except where the reference only fails the task.
func (s *session) unreachable(why string) error {
	if ssh := &s.login.ssh; ssh.Password.IsSet() && ssh.CheckHostKey && strings.Contains(why, "Host key verification failed") {
		if strings.Contains(why, "HAS CHANGED") || strings.Contains(why, "revoked") {
			return errors.New(strings.TrimSpace(why))
		}
		return errors.New(passwordNeedsHostKey)
	}
	return &UnreachableError{Msg: "Failed to connect to the host via " + s.login.kind + ": " + strings.TrimSpace(why)}
}

// explainEnd tells a lost connection from a command that ended by itself, in which case the error begins with what.
func (s *session) explainEnd(console *launch.Console, what string) error {
	code, err := s.exitStatus(console, exitTimeout)
	if err != nil {
		return err
	}
	return errors.New(strings.TrimSuffix(fmt.Sprintf("%s (exit code %d): %s", what, code, console.Said()), ": "))
}

// exitStatus waits for a command whose output has ended, for ever if timeout is 0.
func (s *session) exitStatus(console *launch.Console, timeout time.Duration) (int, error) {
	ctx := context.Background()
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, timeout, errors.New("the connection was closed"))
		defer cancel()
	}
	var exit attempt[int]
	exit.start(console.Wait)
	code, err := exit.wait(ctx)
	console.Drain()
	if err != nil {
		return 0, s.unreachable(err.Error() + "\n" + console.Said())
	}
	return code, nil
}
