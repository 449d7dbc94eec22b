package transport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"syscall"
	"time"

	"playc/builtins/gate"
	"playc/ir/value/shlex"
	"playc/modules"
	"playc/modules/agent"
	"playc/modules/agent/launch"
	agentlogin "playc/modules/agent/login"
)

// warm starts the agent unless that is done, and the child for become unless that is nil.
func (s *session) warm(become *agent.Become) {
	if become != nil {
		s.mu.Lock()
		if s.client != nil {
			s.client.Prepare(become, s.pool.epoch.now())
		} else {
			s.prepared = append(s.prepared, become)
		}
		s.mu.Unlock()
	}
	s.agent.start(s.startAgent)
}

func (s *session) startAgent() (*runningAgent, error) {
	defer func() {
		go func() {
			<-s.agent.signal()
			s.pool.mu.Lock()
			defer s.pool.mu.Unlock()
			s.pool.signalRoom()
		}()
	}()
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
	console, started, err := start()
	if err != nil {
		return nil, err
	}
	context.AfterFunc(s.ctx, console.Stop)
	s.pool.mu.Lock()
	s.pool.hadAgent[s.key] = true
	s.pool.mu.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.client = agent.NewClient(console.Out, console.Stdin, started, s.began); s.login.kind != kindLocal {
		go s.watch(s.client)
	}
	for _, become := range s.prepared {
		s.client.Prepare(become, s.began.Epoch)
	}
	return &runningAgent{s.client, console, time.Now()}, nil
}

func (s *session) startLocal() (*launch.Console, launch.Agent, error) {
	defer s.pool.options.Stats.Start.since(time.Now())
	if self() == "" {
		return launch.Attend(serveInProcess(), nil, nil), launch.Agent{}, nil
	}
	started := launch.Agent{Marker: launch.NewMarker()}
	cmd := gate.Command(context.WithoutCancel(s.ctx), self(), launch.Flag, "serve", string(started.Marker))
	cmd.Args[0], cmd.Env, cmd.Dir = "playc-agent", s.pool.options.Environ, s.pool.options.Dir
	launch.Detach(cmd)
	process, err := launch.Start(cmd)
	if errors.Is(err, syscall.ENOEXEC) { // under an emulator that the kernel does not know
		return launch.Attend(serveInProcess(), nil, nil), launch.Agent{}, nil
	} else if err != nil {
		return nil, started, fmt.Errorf("could not start the local agent: %w", err)
	}
	console := launch.Attend(process, nil, nil)
	words, err := console.Await(s.ctx, started.Marker)
	if err == nil {
		started, err = launch.Installer{Marker: started.Marker}.Finish(s.ctx, console, words)
	}
	if err != nil {
		console.Stop()
		return nil, started, fmt.Errorf("could not start the local agent: %w: %s", err, console.Said())
	}
	return console, started, nil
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
		Stop: func() { _ = stdin.Close(); _ = stdout.Close() }, Terminate: func() {},
	}
}

func (s *session) startRemote() (_ *launch.Console, started launch.Agent, _ error) {
	p := s.pool
	builds, extended := p.agents()
	if s.extended {
		builds = extended
	}
	images := builds.All() // a plain build hashes itself here, while the login goes on
	c, err := s.line.conn.wait(s.ctx)
	if err != nil {
		return nil, started, err
	}
	defer p.options.Stats.Start.since(time.Now())
	ctx, cancel := context.WithTimeoutCause(s.ctx, max(loginTimeout, s.login.ssh.Timeout), errors.New("the login shell did not answer"))
	defer cancel()
	marker := launch.NewMarker()
	script := launch.CachedScript(marker, images, s.login.remoteTmp)
	if s.login.kind == kindSSH {
		script = "exec " + s.login.shell + " -c " + shlex.Quote(script)
		// sshd opens its PAM session once for a connection.
		if s.began.Reads = agentlogin.Shell; !c.Shared() {
			s.began.Reads |= agentlogin.Session
		}
	}
	process, err := c.Start(ctx, script, false)
	if err != nil {
		return nil, started, s.unreachable(err.Error())
	}
	if s.terminalSoon {
		s.askForTerminal()
	}
	console := launch.Attend(process, nil, nil)
	words, err := console.Await(ctx, marker)
	if err != nil {
		defer console.Stop()
		if errors.Is(err, launch.ErrEnded) {
			if refused := s.refusedAgent(console); refused != nil {
				return nil, started, refused
			}
			return nil, started, s.unreachable(cmp.Or(console.Said(), "the login ended before it ran the command"))
		}
		return nil, started, s.unreachable(err.Error() + "\n" + console.Said())
	}
	if !strings.HasPrefix(words, launch.Ready) {
		p.options.Verbose(3, s.address, "uploading the agent")
		defer p.options.Stats.Upload.since(time.Now())
	}
	installer := launch.Installer{Marker: marker, Image: builds.For, Cache: true, Near: c.Near(), RemoteTmp: s.login.remoteTmp}
	if started, err = installer.Finish(s.ctx, console, words); errors.Is(err, launch.ErrEnded) {
		err = cmp.Or(s.refusedAgent(console), s.explainEnd(console, "the agent could not be started"))
	}
	if err != nil {
		console.Stop()
		return nil, started, err
	}
	return console, started, nil
}

// refusedAgent returns a NoAgentError if the command, which has ended, shows that the host will not run the agent.
func (s *session) refusedAgent(console *launch.Console) error {
	if code, err := s.exitStatus(console, exitTimeout); err == nil {
		return launch.Refused(code, console.Said())
	}
	return nil
}
