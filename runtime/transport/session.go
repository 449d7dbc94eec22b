package transport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"
	"unique"

	"playc/modules"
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

// session is one login: a connection, and an agent once a module needs it. When either fails it is replaced whole.
type session struct {
	pool    *Pool
	key     unique.Handle[login]
	login   login
	address string
	ctx     context.Context // ends with the session
	cancel  context.CancelFunc
	shells  chan struct{}
	users   int // under the pool's lock

	conn  attempt[conn.Conn]
	agent attempt[*runningAgent]

	mu       sync.Mutex
	client   *agent.Client   // once the agent runs
	prepared []*agent.Become // to start as soon as it does
}

type runningAgent struct {
	client  *agent.Client
	console *launch.Console
}

func newSession(p *Pool, t Target, fresh bool) *session {
	s := &session{pool: p, key: t.login, login: t.login.Value(), address: t.address, shells: make(chan struct{}, maxShells)}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	s.conn.start(func() (conn.Conn, error) { return s.connect(fresh) })
	return s
}

func (s *session) usable() bool {
	if s.conn.finished() && (s.conn.err != nil || !s.conn.value.Alive()) {
		return false
	}
	if !s.agent.finished() {
		return true
	}
	_, agentless := errors.AsType[NoAgentError](s.agent.err)
	return agentless || s.agent.err == nil && s.agent.value.client.Usable()
}

// close leaves what is still starting to the end of s.ctx.
func (s *session) close() {
	s.cancel()
	if s.agent.finished() && s.agent.err == nil {
		s.agent.value.console.Stop()
	}
	if s.conn.finished() && s.conn.err == nil {
		s.conn.value.Close()
	}
}

func (s *session) connect(fresh bool) (conn.Conn, error) {
	p := s.pool
	if s.login.kind != kindSSH {
		return s.login.program.Open(p.options.Environ, p.options.Dir), nil
	}
	defer p.options.Stats.Connect.since(time.Now())
	c, err := p.ssh.Dial(s.ctx, s.login.ssh, fresh)
	if _, missing := errors.AsType[*exec.Error](err); missing { // the fault is the controller's
		return nil, err
	} else if err != nil {
		return nil, s.unreachable(err.Error())
	}
	context.AfterFunc(s.ctx, c.Close)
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

// warm starts the agent unless that is done, and the child for become unless that is nil.
func (s *session) warm(become *agent.Become) {
	if become != nil {
		s.mu.Lock()
		if s.client != nil {
			s.client.Prepare(become)
		} else {
			s.prepared = append(s.prepared, become)
		}
		s.mu.Unlock()
	}
	s.agent.start(s.startAgent)
}

func (s *session) startAgent() (*runningAgent, error) {
	select {
	case s.pool.starting <- struct{}{}:
		defer func() { <-s.pool.starting }()
	case <-s.ctx.Done():
		return nil, errClosed
	}
	start := s.startRemote
	if s.login.kind == kindLocal {
		start = s.startLocal
	}
	console, err := start()
	if err != nil {
		return nil, err
	}
	context.AfterFunc(s.ctx, console.Stop)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.client = agent.NewClient(console.Out, console.Stdin)
	for _, become := range s.prepared {
		s.client.Prepare(become)
	}
	return &runningAgent{s.client, console}, nil
}

func (s *session) startLocal() (*launch.Console, error) {
	defer s.pool.options.Stats.Start.since(time.Now())
	if self() == "" {
		return launch.Attend(serveInProcess(), nil, nil), nil
	}
	marker := launch.NewMarker()
	cmd := exec.Command(self(), launch.Flag, "serve", string(marker))
	cmd.Args[0], cmd.Env, cmd.Dir = "playc-agent", s.pool.options.Environ, s.pool.options.Dir
	launch.Detach(cmd)
	process, err := launch.Start(cmd)
	if errors.Is(err, syscall.ENOEXEC) { // under an emulator that the kernel does not know
		return launch.Attend(serveInProcess(), nil, nil), nil
	} else if err != nil {
		return nil, fmt.Errorf("could not start the local agent: %w", err)
	}
	console := launch.Attend(process, nil, nil)
	if _, err := console.Await(s.ctx, marker); err != nil {
		console.Stop()
		return nil, fmt.Errorf("could not start the local agent: %w: %s", err, console.Said())
	}
	return console, nil
}

func serveInProcess() *launch.Process {
	requests, stdin := io.Pipe()
	stdout, replies := io.Pipe()
	done := make(chan struct{})
	go func() {
		defer close(done)
		replies.CloseWithError(agent.Serve(context.Background(), requests, replies, agent.Options{Run: modules.Run}))
	}()
	return &launch.Process{
		Stdin: stdin, Stdout: stdout,
		Wait: func() (int, error) { <-done; return 0, nil },
		Stop: func() { _ = stdin.Close(); <-done }, // no process is left to end the commands later
	}
}

func (s *session) startRemote() (*launch.Console, error) {
	p := s.pool
	images := p.agents().All() // a plain build hashes itself here, while the login goes on
	c, err := s.conn.wait(s.ctx)
	if err != nil {
		return nil, err
	}
	defer p.options.Stats.Start.since(time.Now())
	ctx, cancel := context.WithTimeoutCause(s.ctx, max(loginTimeout, s.login.ssh.Timeout), errors.New("the login shell did not answer"))
	defer cancel()
	marker := launch.NewMarker()
	script := launch.CachedScript(marker, images, s.login.remoteTmp)
	if s.login.kind == kindSSH {
		script = "exec " + s.login.shell + " -c " + launch.Quote(script)
	}
	process, err := c.Start(ctx, script, false)
	if err != nil {
		return nil, s.unreachable(err.Error())
	}
	console := launch.Attend(process, nil, nil)
	words, err := console.Await(ctx, marker)
	if err != nil {
		defer console.Stop()
		if errors.Is(err, launch.ErrEnded) {
			if refused := s.refusedAgent(console); refused != nil {
				return nil, refused
			}
			return nil, s.unreachable(cmp.Or(console.Said(), "the login ended before it ran the command"))
		}
		return nil, s.unreachable(err.Error() + "\n" + console.Said())
	}
	if words != launch.Ready {
		p.options.Verbose(3, s.address, "uploading the agent")
		defer p.options.Stats.Upload.since(time.Now())
	}
	installer := launch.Installer{Marker: marker, Image: p.agents().For, Cache: true, Near: c.Near(), RemoteTmp: s.login.remoteTmp}
	if err = installer.Finish(s.ctx, console, words); errors.Is(err, launch.ErrEnded) {
		err = cmp.Or(s.refusedAgent(console), s.explainEnd(console, "the agent could not be started"))
	} else if errors.Is(err, launch.ErrNowhere) {
		err = NoAgentError(err.Error())
	}
	if err != nil {
		console.Stop()
		return nil, err
	}
	return console, nil
}

// refusedAgent returns a NoAgentError if the shell, which has ended, was not allowed to execute the agent.
func (s *session) refusedAgent(console *launch.Console) error {
	const cannotExecute = 126
	if code, err := s.exitStatus(console, exitTimeout); err == nil && code == cannotExecute && strings.Contains(console.Said(), "agent-") {
		return NoAgentError("the host does not allow playc's agent to run: " + console.Said())
	}
	return nil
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
	if timeout > 0 {
		defer time.AfterFunc(timeout, func() { console.Terminate(); console.Stop() }).Stop()
	}
	code, err := console.Wait()
	console.Drain()
	if err != nil {
		return 0, s.unreachable(err.Error() + "\n" + console.Said())
	}
	return code, nil
}
