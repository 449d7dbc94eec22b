package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"strings"
	"time"

	"playc/modules/agent/launch"
	"playc/modules/agent/login"
)

var errNoExecutable = errors.New("become and async need an agent process: call transport.RunAgentIfAsked first in main")

// child is an agent that runs as another user.
type child struct {
	key    string
	become *Become
	login  Login

	started chan struct{} // closed when the next three are set
	console *launch.Console
	client  *Client
	err     error

	// These are under the lock of children.
	calls, acting int
	idle          *time.Timer
}

func startChild(executable, key string, become *Become, l Login) *child {
	if l.Began, l.Reads = time.Now(), login.Session; strings.HasPrefix(become.Dialogue.Method, "sudo") {
		l.Reads |= login.Sudo
	}
	c := &child{key: key, become: become, login: l, started: make(chan struct{})}
	go c.start(executable)
	return c
}

// user is "" for a nil child, which stands for the agent's own user.
func (c *child) user() string {
	if c == nil {
		return ""
	}
	return c.become.User
}

func (c *child) privileged() bool { return c.user() == "root" || c.user() == "" }

// serves reports whether c may take a call. It has the last word itself, since only it can read what its user can.
func (c *child) serves(v envelope) bool {
	select {
	case <-c.started:
		if c.err != nil || !c.client.Usable() {
			return false
		}
	default:
	}
	return !c.become.Profile || v.epoch <= c.login.Epoch
}

// stop returns when the child's process has ended.
func (c *child) stop() {
	if <-c.started; c.console != nil {
		c.console.Stop()
		_, _ = c.console.Wait()
	}
}

func (c *child) start(executable string) {
	defer close(c.started)
	if executable == "" {
		c.err = errNoExecutable
		return
	}
	agent, err := c.escalate(executable, c.become.Terminal)
	if err != nil && !c.become.Terminal && c.console != nil && launch.WantsTerminal(c.console.Said()) {
		c.console.Stop()
		agent, err = c.escalate(executable, true)
	}
	if c.err = err; err == nil {
		c.client = NewClient(c.console.Out, c.console.Stdin, agent, c.login)
	} else if c.console != nil {
		if c.err = c.become.Explain(err, c.console); errors.Is(err, launch.ErrEnded) {
			c.err = cmp.Or(launch.Refused(0, c.console.Said()), c.err)
		}
		c.console.Stop()
	}
}

// ErrBecomeTimeout is the cause of a context that ends after Become.Timeout.
var ErrBecomeTimeout = errors.New("timeout")

// Explain words an error of the console on which b's command was started.
func (b *Become) Explain(err error, console *launch.Console) error {
	switch {
	case errors.Is(err, ErrBecomeTimeout):
		return launch.Refusal(fmt.Sprintf("Timeout (%.0fs) waiting for privilege escalation prompt: %s", b.Timeout.Seconds(), console.Said()))
	case errors.Is(err, launch.ErrEnded):
		return fmt.Errorf("could not become %s with %s: %s", b.User, b.Dialogue.Method, console.Said())
	}
	return err
}

func (c *child) escalate(executable string, terminal bool) (agent launch.Agent, err error) {
	marker := launch.NewMarker()
	script := launch.PathScript(marker, trustedPath(executable))
	if terminal {
		script = "stty raw -echo 2>/dev/null; " + script
	}
	cmd := exec.Command("/bin/sh", "-c", c.become.Command(script))
	launch.Detach(cmd)
	start := launch.Start
	if terminal {
		start = func(cmd *exec.Cmd) (*launch.Process, error) { return launch.StartOnTerminal(cmd, true) }
	}
	process, err := start(cmd)
	if err != nil {
		return agent, err
	}
	c.console = launch.Attend(process, &c.become.Dialogue, nil)
	prompt, cancel := context.WithTimeoutCause(context.Background(), c.become.Timeout, ErrBecomeTimeout)
	defer cancel()
	words, err := c.console.Await(prompt, marker)
	if err != nil {
		return agent, err
	}

	// A user who cannot run this agent's file gets a copy through the pipe, so no file is ever readable by both.
	self, err := os.Open(executable)
	if err != nil {
		return agent, err
	}
	defer self.Close()
	installer := launch.Installer{Marker: marker, RemoteTmp: c.become.RemoteTmp, Image: func(string) (launch.Image, error) {
		info, err := self.Stat()
		if err != nil {
			return launch.Image{}, err
		}
		open := func(_, _ bool) (io.Reader, int64, bool, error) { return self, info.Size(), false, nil }
		return launch.Image{SHA256: "copy", Size: info.Size(), Open: open}, nil
	}}
	return installer.Finish(context.Background(), c.console, words)
}

func (c *child) call(ctx context.Context, l *link, v envelope) ([]byte, error) {
	select {
	case <-c.started:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if c.err != nil {
		return nil, c.err
	}
	// The controller judges which sources and sinks the task has.
	streams := Streams{Open: l.Open, Sink: l}
	if v.wantsOutput {
		streams.Output = l.Output
	}
	ending, release := endingWith(ctx)
	defer release()
	v.become, v.leads, v.follows = nil, false, false // this agent has seen to those
	result, err := c.client.exchange(ending, v, math.MaxInt, streams)
	switch {
	case errors.Is(err, ErrLost) && !v.acts():
		return nil, nil
	case errors.Is(err, ErrLost):
		c.console.Drain()
		return nil, fmt.Errorf("the agent that ran as %s ended before the module did: %s", c.become.User, c.console.Said())
	}
	return result, err
}
