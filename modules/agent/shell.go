package agent

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"

	"playc/ir/value"
	"playc/ir/value/wire"
	"playc/modules/agent/launch"
	"playc/modules/module"
)

// Shell is a command line for a host's shell. The controller runs it over a connection, or has an agent run it,
// where it outlives the connection.
type Shell struct {
	Command  string
	Become   *Become
	Terminal bool
	Stdin    io.Reader // an agent is sent the whole of it with the call

	// These tell an agent how the connection would have started it.
	Program string   // runs it, with -c; "" is the login shell
	Dir     string   // "" is the agent's
	Env     []string // laid over the login's
	Cooked  bool     // a terminal echoes, and ends lines with a carriage return
}

// ShellResult is what a Shell gave.
type ShellResult struct {
	Code           int
	Stdout, Stderr []byte
}

// Way is how a Shell is started, and how it is heard to end.
type Way struct {
	Start func(ctx context.Context, line string, terminal bool) (*launch.Process, error)
	// Wait returns the exit code of a command whose output has ended.
	Wait   func(*launch.Console) (int, error)
	Output func(stream int, data []byte) // nil if nobody watches
}

// Run runs the command. When ctx ends it returns at once: a deadline ends the command, and any other end leaves it running.
// The channel is closed when the command has been let go of.
func (s *Shell) Run(ctx context.Context, way Way) (ShellResult, <-chan struct{}, error) {
	over, room := make(chan struct{}), new(module.OutputRoom)
	stdout, stderr := &capture{room: room}, &capture{room: room}
	console, err := s.start(ctx, way, s.Terminal || s.Become != nil && s.Become.Terminal, stderr)
	if err != nil {
		close(over)
		return ShellResult{}, over, err
	}
	if way.Output != nil {
		stdout.follow(func(data []byte) { way.Output(1, data) })
		stderr.follow(func(data []byte) { way.Output(2, s.withoutPrompt(data)) })
		defer stdout.follow(nil) // the readers may outlast this call
		defer stderr.follow(nil)
	}
	go func() {
		if s.Stdin != nil {
			_, _ = io.Copy(console.Stdin, s.Stdin) // a command need not read all its input
		}
		if console.Stderr != nil {
			_ = console.Stdin.Close()
		}
	}()
	var code int
	var lost error
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_, _ = io.Copy(stdout, console.Out) // the exit status tells how it ended
		code, lost = way.Wait(console)
	}()
	go func() {
		defer close(over)
		defer console.Stop()
		select {
		case <-ended:
		case <-ctx.Done():
			if TimedOut(ctx) {
				console.Terminate()
			} else {
				<-ended
			}
		}
	}()
	select {
	case <-ended:
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return ShellResult{}, over, context.Cause(ctx)
	}
	result := ShellResult{Code: code, Stdout: stdout.bytes(), Stderr: s.withoutPrompt(stderr.bytes())}
	if room.Overflowed() {
		result.Stderr = fmt.Appendln(result.Stderr, "\nplayc:", module.OutputDropped)
	}
	return result, over, lost
}

func (s *Shell) withoutPrompt(stderr []byte) []byte {
	if s.Become != nil && s.Become.Dialogue.Password != "" {
		for _, prompt := range s.Become.Dialogue.Prompts {
			stderr = bytes.TrimPrefix(stderr, []byte(prompt))
		}
	}
	return stderr
}

// start returns once the command runs as the right user.
func (s *Shell) start(ctx context.Context, way Way, terminal bool, stderr *capture) (*launch.Console, error) {
	var dialogue *launch.Dialogue
	marker, line := launch.NewMarker(), s.Command
	if s.Become != nil {
		script := marker.Echo("become") + "; " + s.Command
		if terminal && s.Stdin != nil {
			script = "stty raw -echo 2>/dev/null; " + script
		}
		dialogue, line = &s.Become.Dialogue, s.Become.Command(script)
	}
	process, err := way.Start(ctx, line, terminal)
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	console := launch.Attend(process, dialogue, stderr)
	if s.Become == nil {
		return console, nil
	}
	prompt, cancel := context.WithTimeoutCause(ctx, s.Become.Timeout, ErrBecomeTimeout)
	defer cancel()
	if _, err = console.Await(prompt, marker); err == nil {
		return console, nil
	}
	defer console.Stop()
	if !terminal && launch.WantsTerminal(console.Said()) {
		stderr.reset()
		return s.start(ctx, way, true, stderr)
	}
	if errors.Is(err, launch.ErrEnded) {
		if _, lost := way.Wait(console); lost != nil {
			return nil, lost
		}
	}
	return nil, s.Become.Explain(err, console)
}

func (s *Shell) encode() []byte {
	var e wire.Encoder
	for _, text := range []string{s.Command, s.Program, s.Dir} {
		e.Text(text)
	}
	e.Texts(s.Env)
	e.Bool(s.Terminal)
	e.Bool(s.Cooked)
	e.Bytes(s.Become.encode())
	// Reading at an offset leaves the input whole for a call that is made again.
	input, given := s.Stdin.(SizedInput)
	if e.Bool(given); given {
		content := make([]byte, input.Size())
		_, _ = input.ReadAt(content, 0)
		e.Bytes(content)
	}
	data, _ := e.Finish() // only values can fail
	return data
}

// SizedInput is a Stdin that can be sent to an agent, as bytes.Reader and strings.Reader are.
type SizedInput interface {
	io.ReaderAt
	Size() int64
}

// answerShell is the agent's side of a Shell. It returns only when the command has ended.
func answerShell(ctx context.Context, body []byte, l *link) (*value.Dict, error) {
	d := wire.NewDecoder(body)
	s := &Shell{Command: d.Text(), Program: d.Text(), Dir: d.Text(), Env: d.Texts(), Terminal: d.Bool(), Cooked: d.Bool()}
	become := d.Bytes()
	if d.Bool() {
		s.Stdin = bytes.NewReader(d.Bytes())
	}
	err := d.Finish()
	if err == nil && len(become) > 0 {
		s.Become, err = decodeBecome(become)
	}
	if err != nil {
		return nil, err
	}
	ctx, release := endingWith(ctx)
	defer release()
	result, over, err := s.Run(ctx, Way{Start: s.startHere, Output: l.Output, Wait: func(c *launch.Console) (int, error) {
		defer c.Drain()
		return c.Wait()
	}})
	<-over
	return module.Fields("rc", result.Code, "stdout", value.Bytes(result.Stdout), "stderr", value.Bytes(result.Stderr)), err
}

// ShellResultOf reads what an agent answers to a Shell.
func ShellResultOf(answer *value.Dict) ShellResult {
	code, _ := answer.At("rc").(value.Int)
	stdout, _ := answer.At("stdout").(value.Bytes)
	stderr, _ := answer.At("stderr").(value.Bytes)
	return ShellResult{int(code), []byte(stdout), []byte(stderr)}
}

func (s *Shell) startHere(_ context.Context, line string, terminal bool) (*launch.Process, error) {
	if s.Become != nil {
		line = "trap : TERM; " + line // were this shell to end first, it would hang up on a command that is clearing up
	}
	cmd := exec.Command(cmp.Or(s.Program, os.Getenv("SHELL"), "/bin/sh"), "-c", line)
	if cmd.Env = append(os.Environ(), s.Env...); s.Dir != "" && canEnter(s.Dir) {
		cmd.Dir = s.Dir
	}
	if terminal {
		return launch.StartOnTerminal(cmd, !s.Cooked)
	}
	launch.Detach(cmd)
	return launch.Start(cmd)
}

// endingWith returns a context that times out when ctx ends: an agent's own calls are cancelled only in order to end them.
func endingWith(ctx context.Context) (ending context.Context, release func()) {
	ending, end := context.WithCancelCause(context.Background())
	stop := context.AfterFunc(ctx, func() { end(context.DeadlineExceeded) })
	return ending, func() { stop(); end(nil) }
}

// capture keeps as much of a stream as there is room for, and drains the rest.
type capture struct {
	room *module.OutputRoom

	mu       sync.Mutex
	data     []byte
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
	kept := c.room.Take(len(c.data), p)
	if c.data = append(c.data, kept...); c.follower != nil && len(kept) > 0 {
		c.follower(kept)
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
