package sshconn

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"playc/ir/value/pypath"
	"playc/modules/agent/launch"
	"playc/runtime/transport/internal/sshconf"
)

const (
	// maxSilence is how long a link may be silent before it counts as closed.
	maxSilence = 5 * time.Minute
	// masterLife is how long the reference keeps an idle connection.
	masterLife = time.Minute
)

// client is a connection of the built-in client.
type client struct {
	ssh          *ssh.Client
	wire         *stream
	host, term   string
	env          []string
	forwardAgent bool
	shared       bool
	doubtful     atomic.Bool // it has been silent for so long that a new task would log in anew
	closed       chan struct{}
	silent       atomic.Bool

	// A host whose MaxSessions is used up gets the next command over another login, as with OpenSSH.
	hadSession atomic.Bool
	logIn      func(context.Context) (*client, error) // nil for a jump host
	spareMu    sync.Mutex
	spare      *client
	quick      atomic.Bool // the host has answered within a moment
}

func (l *login) newClient(connection *ssh.Client, wire *stream) *client {
	c := &client{ssh: connection, wire: wire, host: l.config.Host(), term: l.dialer.local().Getenv("TERM"), closed: make(chan struct{})}
	c.shared = l.settings.shares(l.config)
	for _, pair := range l.dialer.Environ {
		if name, _, _ := strings.Cut(pair, "="); isSent(l.config.All("sendenv"), name) {
			c.env = append(c.env, pair)
		}
	}
	c.env = append(c.env, l.config.All("setenv")...)
	if socket := l.agentSocket("forwardagent"); l.config.Get("forwardagent") != "" && socket != "" && !l.keyChanged {
		c.forwardAgent = agent.ForwardToRemote(connection, socket) == nil
	}
	go func() {
		_ = connection.Wait()
		close(c.closed)
		c.Close()
	}()
	go c.watch(keepalive(l.config, l.timeout))
	return c
}

// isSent applies SendEnv, in which a pattern that starts with a dash takes back earlier ones.
func isSent(patterns []string, name string) (sent bool) {
	for _, pattern := range patterns {
		if pattern, withdrawn := strings.CutPrefix(pattern, "-"); pypath.MatchSSH(pattern, name) {
			sent = !withdrawn
		}
	}
	return sent
}

// keepalive says how often a silent host is asked, and how many askings it may miss. The user's
// ServerAlive options come first. Without them, silence is ridden out for maxSilence.
func keepalive(config *sshconf.Config, timeout time.Duration) (interval time.Duration, misses int) {
	if config.Get("serveraliveinterval") != "" {
		return config.Duration("serveraliveinterval"), config.Int("serveralivecountmax", 3)
	}
	return timeout / 5, int(maxSilence / (timeout / 5))
}

func (c *client) watch(interval time.Duration, misses int) {
	if interval <= 0 {
		return
	}
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	var asking atomic.Bool
	for seen, quiet := c.wire.reads.Load(), 0; ; {
		select {
		case <-c.closed:
			return
		case <-ticker.C:
		}
		c.doubtful.Store(time.Duration(quiet)*interval > masterLife+interval)
		if now := c.wire.reads.Load(); now != seen {
			seen, quiet = now, 0
		} else if quiet++; quiet > max(misses, 1) {
			c.silent.Store(true)
			c.Close()
			return
		} else if !asking.Swap(true) {
			go func() {
				_, _, _ = c.ssh.SendRequest("keepalive@openssh.com", true, nil) // any answer is a read
				asking.Store(false)
			}()
		}
	}
}

// Near needs a quick answer too, since a port of this machine may be a tunnel.
func (c *client) Near() bool   { return c.wire.near && c.quick.Load() }
func (c *client) Shared() bool { return c.shared }
func (c *client) Close()       { _ = c.wire.Close() }

func (c *client) noteAnswer(asked time.Time) {
	if time.Since(asked) < 30*time.Millisecond {
		c.quick.Store(true)
	}
}

func (c *client) Alive() bool {
	select {
	case <-c.closed:
		return false
	default:
		return !c.doubtful.Load()
	}
}

func (c *client) lost() error {
	if c.silent.Load() {
		return fmt.Errorf("Timeout, server %s not responding.", c.host) // OpenSSH's words
	}
	return fmt.Errorf("Shared connection to %s closed.", c.host) // OpenSSH's words
}

func (c *client) Start(ctx context.Context, command string, terminal bool) (*launch.Process, error) {
	type started struct {
		process *launch.Process
		err     error
	}
	result := make(chan started)
	go func() {
		process, err := c.start(command, terminal)
		if _, full := errors.AsType[*ssh.OpenChannelError](err); full && c.hadSession.Load() {
			process, err = c.startOnSpare(ctx, command, terminal)
		}
		select {
		case result <- started{process, err}:
		case <-ctx.Done():
			if err == nil {
				process.Terminate()
				process.Stop()
			}
		}
	}()
	select {
	case r := <-result:
		return r.process, r.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (c *client) startOnSpare(ctx context.Context, command string, terminal bool) (*launch.Process, error) {
	c.spareMu.Lock()
	defer c.spareMu.Unlock()
	if c.spare == nil || !c.spare.Alive() {
		spare, err := c.logIn(ctx)
		if err != nil {
			return nil, err
		}
		c.spare, spare.logIn = spare, c.logIn
		go func() { <-c.closed; spare.Close() }()
	}
	return c.spare.Start(ctx, command, terminal)
}

func (c *client) terminalRequest() []byte {
	return ssh.Marshal(struct {
		Term                         string
		Columns, Rows, Width, Height uint32
		Modes                        string
	}{Term: c.term, Modes: "\x00"})
}

// RefusesTerminal asks for one on a channel that runs nothing.
func (c *client) RefusesTerminal(context.Context) bool {
	channel, requests, err := c.ssh.OpenChannel("session", nil)
	if err != nil {
		return false
	}
	defer channel.Close()
	go ssh.DiscardRequests(requests)
	given, err := channel.SendRequest("pty-req", true, c.terminalRequest())
	return err == nil && !given
}

// start uses a bare channel, since ssh.Session waits a round trip for each variable and for the terminal.
func (c *client) start(command string, terminal bool) (*launch.Process, error) {
	asked := time.Now()
	channel, requests, err := c.ssh.OpenChannel("session", nil)
	c.noteAnswer(asked)
	if _, refused := errors.AsType[*ssh.OpenChannelError](err); refused {
		return nil, err
	} else if err != nil {
		return nil, c.lost()
	}
	c.hadSession.Store(true)
	status := make(chan *int, 1)
	go func() { status <- exitStatus(requests) }()
	tell := func(name string, payload []byte) { _, _ = channel.SendRequest(name, false, payload) } // exec fails too if these do
	for _, pair := range c.env {
		name, text, _ := strings.Cut(pair, "=")
		tell("env", ssh.Marshal(struct{ Name, Text string }{name, text}))
	}
	if c.forwardAgent {
		tell("auth-agent-req@openssh.com", nil)
	}
	if terminal {
		tell("pty-req", c.terminalRequest())
	}
	defer c.noteAnswer(time.Now())
	if ok, err := channel.SendRequest("exec", true, ssh.Marshal(struct{ Command string }{command})); err != nil {
		return nil, c.lost()
	} else if !ok {
		_ = channel.Close()
		return nil, errors.New("the host refused to run a command")
	}

	c.wire.flowing.Store(true)

	// sshd keeps a closed channel until its command ends, so reads go through a pipe that Stop can break.
	stdout, relay := io.Pipe()
	go func() {
		_, err := io.Copy(relay, channel)
		relay.CloseWithError(err)
	}()
	stopped := make(chan struct{})
	var terminate atomic.Bool
	process := &launch.Process{
		Stdin: input{channel}, Stdout: stdout, Stderr: channel.Stderr(),
		Terminate: func() { terminate.Store(true) },
		Stop: sync.OnceFunc(func() {
			close(stopped)
			_ = stdout.Close()
			go func() {
				if terminate.Load() {
					tell("signal", ssh.Marshal(struct{ Name string }{"TERM"}))
				}
				_ = channel.Close()
			}()
		}),
		Wait: sync.OnceValues(func() (int, error) {
			select {
			case code := <-status:
				if code != nil {
					return *code, nil
				}
			case <-stopped:
			}
			return 0, c.lost()
		}),
	}
	if terminal {
		process.Stderr = nil
	}
	return process, nil
}

// exitStatus is nil if the command was killed or the connection lost, which OpenSSH does not tell apart either.
func exitStatus(requests <-chan *ssh.Request) (code *int) {
	for request := range requests {
		var exit struct{ Status uint32 }
		if request.Type == "exit-status" && ssh.Unmarshal(request.Payload, &exit) == nil {
			code = new(int(exit.Status))
		}
		_ = request.Reply(false, nil)
	}
	return code
}

type input struct{ ssh.Channel }

func (in input) Close() error { return in.CloseWrite() }

// jumpHost is a connection that all the hosts behind it share.
type jumpHost struct {
	done   chan struct{}
	client *client
	err    error
	cancel context.CancelFunc
}

func (j *jumpHost) failed() bool {
	select {
	case <-j.done:
		return j.err != nil || !j.client.Alive()
	default:
		return false
	}
}
