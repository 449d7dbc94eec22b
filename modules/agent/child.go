package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"playc/ir/value/wire"
	"playc/modules/agent/launch"
)

var errNoExecutable = errors.New("become and async need an agent process: call transport.RunAgentIfAsked first in main")

// children are the agents that run as other users, one for each Become.
type children struct {
	executable string

	mu       sync.Mutex
	byBecome map[string]*child
	accounts accounts
	calls    int // that were not probes
}

type child struct {
	become  *Become
	account string // see accounts.describe
	calls   int    // of children, at its start

	started chan struct{} // closed when the next three are set
	console *launch.Console
	client  *Client
	err     error

	users   int
	retired bool
}

func (cs *children) noteCall() {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	cs.calls++
}

// acquire returns the child for a call, and starts one if there is none that a fresh sudo would equal.
// It returns nil for a probe that would have to.
func (cs *children) acquire(ctx context.Context, v envelope) (*child, error) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	c := cs.byBecome[string(v.become)]
	if c != nil && !cs.current(c) {
		c.retired = true
		c.stopIfIdle()
		delete(cs.byBecome, string(v.become))
		c = nil
	}
	if c == nil {
		if v.probe {
			return nil, nil
		}
		become, err := decodeBecome(v.become)
		if err != nil {
			return nil, err
		}
		c = &child{become: become, account: cs.accounts.describe(become.User), calls: cs.calls, started: make(chan struct{})}
		if cs.byBecome == nil {
			cs.byBecome = map[string]*child{}
		}
		cs.byBecome[string(v.become)] = c
		go c.start(ctx, cs.executable)
	}
	c.users++
	return c, nil
}

func (cs *children) current(c *child) bool {
	select {
	case <-c.started:
		if c.err != nil || !c.client.Usable() {
			return false
		}
	default:
	}
	return (!c.become.Profile || c.calls == cs.calls) && c.account == cs.accounts.describe(c.become.User)
}

// needUsersIdle are the modules that may run usermod or userdel, which refuse a user who has a process.
var needUsersIdle = []string{"user", "command", "shell", "expect", "apt", "dnf", "dnf5", "zypper", "pacman"}

// makeWay retires the idle children of other unprivileged users, if a call may need them gone.
// It returns those that the call must wait for.
func (cs *children) makeWay(v envelope, own *child) (leaving []*child) {
	if v.probe {
		return nil
	}
	name := wire.NewDecoder(v.request).Text()
	if !slices.Contains(needUsersIdle, name[strings.LastIndexByte(name, '.')+1:]) {
		return nil
	}
	cs.mu.Lock()
	defer cs.mu.Unlock()
	for key, c := range cs.byBecome {
		if user := c.become.User; c.users == 0 && user != "root" && user != "" && (own == nil || own.become.User != user) {
			leaving = append(leaving, c)
			delete(cs.byBecome, key)
		}
	}
	return leaving
}

// leave stops a child, and waits a while for its process to end.
func (c *child) leave() {
	gone := make(chan struct{})
	go func() {
		defer close(gone)
		if c.stop(); c.console != nil {
			_, _ = c.console.Wait()
		}
	}()
	select {
	case <-gone:
	case <-time.After(exitGrace):
	}
}

func (cs *children) release(c *child) {
	if c == nil {
		return
	}
	cs.mu.Lock()
	defer cs.mu.Unlock()
	c.users--
	c.stopIfIdle()
}

func (cs *children) stop() {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	for _, c := range cs.byBecome {
		go c.stop()
	}
}

func (c *child) stopIfIdle() {
	if c.retired && c.users == 0 {
		go c.stop()
	}
}

func (c *child) stop() {
	if <-c.started; c.console != nil {
		c.console.Stop()
	}
}

func (c *child) start(ctx context.Context, executable string) {
	defer close(c.started)
	if executable == "" {
		c.err = errNoExecutable
		return
	}
	c.err = c.escalate(ctx, executable, c.become.Terminal)
	if c.err != nil && !c.become.Terminal && c.console != nil && launch.WantsTerminal(c.console.Said()) {
		c.console.Stop()
		c.err = c.escalate(ctx, executable, true)
	}
	if c.err == nil {
		c.client = NewClient(c.console.Out, c.console.Stdin)
	} else if c.console != nil {
		c.err = c.become.Explain(c.err, c.console)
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

func (c *child) escalate(ctx context.Context, executable string, terminal bool) error {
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
		return err
	}
	c.console = launch.Attend(process, &c.become.Dialogue, nil)
	prompt, cancel := context.WithTimeoutCause(ctx, c.become.Timeout, ErrBecomeTimeout)
	defer cancel()
	words, err := c.console.Await(prompt, marker)
	if err != nil {
		return err
	}

	// A user who cannot run this agent's file gets a copy through the pipe, so no file is ever readable by both.
	self, err := os.Open(executable)
	if err != nil {
		return err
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
	return installer.Finish(ctx, c.console, words)
}

func (c *child) call(l *link, v envelope) ([]byte, error) {
	select {
	case <-c.started:
	case <-l.ctx.Done():
		return nil, l.ctx.Err()
	}
	if c.err != nil {
		return nil, c.err
	}
	// The controller judges which sources and sinks the task has.
	streams := Streams{Open: l.Open, Sink: l}
	if v.wantsOutput {
		streams.Output = l.Output
	}
	v.become = nil
	result, err := c.client.exchange(l.ctx, v, math.MaxInt, streams)
	if errors.Is(err, ErrLost) {
		c.console.Drain()
		return nil, fmt.Errorf("the agent that ran as %s ended before the module did: %s", c.become.User, c.console.Said())
	}
	return result, err
}
