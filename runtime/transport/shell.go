package transport

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"playc/builtins/action"
	"playc/modules/agent"
	"playc/modules/agent/launch"
	"playc/runtime/transport/internal/conn"
)

// ShellCall is an action's command line, with what the scheduler knows about it.
type ShellCall struct {
	action.ShellCall
	Env []string // NAME=value; it applies if WithEnv is set
	Dir string   // the working folder of a local command; "" is the pool's
	// Output, if set, also gets what the command writes to stream 1 or 2, as it comes.
	Output func(stream int, data []byte)
}

// Shell runs a command line through the host's shell, with no agent. Cancelling ctx ends the command.
func (p *Pool) Shell(ctx context.Context, t Target, call ShellCall) (action.ShellResult, error) {
	defer p.options.Stats.Shell.since(time.Now())
	var sh shell
	err := p.withRetries(ctx, t, true, func() (err error) {
		if sh.session, err = p.acquire(t, true); err != nil {
			return err
		}
		if sh.conn, err = sh.awaitLogin(ctx, call.ConnectTimeout); err != nil {
			p.release(sh.session)
		}
		return err
	})
	if err != nil {
		return action.ShellResult{}, err
	}
	defer p.release(sh.session)
	if t.IsLocal() && call.Dir != "" {
		sh.conn = sh.login.program.Open(p.options.Environ, call.Dir)
	}
	if sh.login.kind == kindSSH {
		select {
		case sh.shells <- struct{}{}:
			defer func() { <-sh.shells }()
		case <-ctx.Done():
			return action.ShellResult{}, context.Cause(ctx)
		}
	}
	if !call.NoBecome {
		sh.become = t.plan()
	}
	if call.WithEnv && len(call.Env) > 0 {
		if call.Command, err = sh.withEnvironment(ctx, call.Command, call.Env); err != nil {
			return action.ShellResult{}, err
		}
	}
	if sh.become == nil && sh.login.kind == kindSSH && (call.Portable || call.WithEnv) {
		call.Command = sh.login.shell + " -c " + launch.Quote(call.Command)
	}
	sh.output = call.Output
	return sh.run(ctx, call.Command, call.Stdin, call.Terminal && t.terminal && call.Stdin == nil)
}

// shell runs command lines as one user.
type shell struct {
	*session
	conn   conn.Conn
	become *agent.Become
	output func(stream int, data []byte)
}

// withEnvironment passes variables through a private file, since a command line can be read by every user.
func (sh shell) withEnvironment(ctx context.Context, command string, env []string) (string, error) {
	var exports strings.Builder
	file := "/tmp/playc-" + string(launch.NewMarker())
	exports.WriteString("rm -f " + file + "\n") // first, since the task may change PATH
	for _, pair := range env {
		exports.WriteString("export " + launch.Quote(pair) + "\n")
	}
	write := fmt.Sprintf("umask 077; set -C; dd bs=1 count=%d >%s", exports.Len(), file)
	result, err := sh.run(ctx, sh.login.shell+" -c "+launch.Quote(write), strings.NewReader(exports.String()), false)
	if err == nil && result.Code != 0 {
		err = fmt.Errorf("could not pass the task's environment through %s: %s%s", file, result.Stdout, result.Stderr)
	}
	return fmt.Sprintf(". %[1]s; %s", file, command), err
}

func (s *session) awaitLogin(ctx context.Context, timeout time.Duration) (conn.Conn, error) {
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, timeout, s.unreachable("the login timed out"))
		defer cancel()
	}
	return s.conn.wait(ctx)
}

func (sh shell) run(ctx context.Context, command string, stdin io.Reader, terminal bool) (action.ShellResult, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stdout, stderr := &capture{overflow: cancel}, &capture{overflow: cancel}
	console, err := sh.start(ctx, command, stdin != nil, terminal || sh.become != nil && sh.become.Terminal, stderr)
	if err != nil {
		return action.ShellResult{}, err
	}
	if sh.output != nil {
		stdout.follow(func(data []byte) { sh.output(1, data) })
		stderr.follow(func(data []byte) { sh.output(2, sh.withoutPrompt(data)) })
		defer stderr.follow(nil) // its reader may outlast this call
	}
	abort := func() { console.Terminate(); console.Stop() }
	defer context.AfterFunc(ctx, abort)()
	defer func() {
		if ctx.Err() != nil {
			abort()
		}
		console.Stop()
	}()
	go func() {
		if stdin != nil {
			_, _ = io.Copy(console.Stdin, stdin) // a command need not read all its input
		}
		if console.Stderr != nil {
			_ = console.Stdin.Close()
		}
	}()
	_, _ = io.Copy(stdout, console.Out) // the exit status tells how it ended
	// A command may ignore the request to end, so the wait for it gives way.
	var exit attempt[int]
	exit.start(func() (int, error) { return sh.exitStatus(console, 0) })
	code, err := exit.wait(ctx)
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		return action.ShellResult{}, err
	}
	return action.ShellResult{Code: code, Stdout: stdout.bytes(), Stderr: sh.withoutPrompt(stderr.bytes())}, nil
}

func (sh shell) withoutPrompt(stderr []byte) []byte {
	if sh.become != nil && sh.become.Dialogue.Password != "" {
		for _, prompt := range sh.become.Dialogue.Prompts {
			stderr = bytes.TrimPrefix(stderr, []byte(prompt))
		}
	}
	return stderr
}

// start returns once the command runs as the right user.
func (sh shell) start(ctx context.Context, command string, hasInput, terminal bool, stderr *capture) (*launch.Console, error) {
	var dialogue *launch.Dialogue
	marker, line := launch.NewMarker(), command
	if sh.become != nil {
		script := marker.Echo("become") + "; " + command
		if terminal && hasInput {
			script = "stty raw -echo 2>/dev/null; " + script
		}
		dialogue, line = &sh.become.Dialogue, sh.become.Command(script)
	}
	process, err := sh.conn.Start(ctx, line, terminal)
	if ctx.Err() != nil && err != nil {
		return nil, context.Cause(ctx)
	} else if err != nil {
		return nil, sh.unreachable(err.Error())
	}
	console := launch.Attend(process, dialogue, stderr)
	if sh.become == nil {
		return console, nil
	}
	prompt, cancel := context.WithTimeoutCause(ctx, sh.become.Timeout, agent.ErrBecomeTimeout)
	defer cancel()
	if _, err = console.Await(prompt, marker); err == nil {
		return console, nil
	}
	defer console.Stop()
	if !terminal && launch.WantsTerminal(console.Said()) {
		stderr.reset()
		return sh.start(ctx, command, hasInput, true, stderr)
	}
	if errors.Is(err, launch.ErrEnded) {
		if _, lost := sh.exitStatus(console, exitTimeout); lost != nil {
			return nil, lost
		}
	}
	return nil, sh.become.Explain(err, console)
}

var errTooMuchOutput = errors.New("the command printed more than 128 MiB; write its output to a file and fetch that")

// capture keeps a stream, up to agent.MaxMessage bytes.
type capture struct {
	mu       sync.Mutex
	data     []byte
	overflow context.CancelCauseFunc
	follower func([]byte)
}

// follow hands what has been written, and all that will be, to f.
func (c *capture) follow(f func([]byte)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.follower = f; f != nil && len(c.data) > 0 {
		f(c.data)
	}
}

func (c *capture) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.data)+len(p) > agent.MaxMessage {
		c.overflow(errTooMuchOutput)
		return 0, errTooMuchOutput
	}
	if c.data = append(c.data, p...); c.follower != nil && len(p) > 0 {
		c.follower(p)
	}
	return len(p), nil
}

func (c *capture) bytes() []byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.data[:len(c.data):len(c.data)]
}

func (c *capture) reset() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.data = nil
}
