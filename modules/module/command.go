package module

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"playc/ir/value/shlex"
)

// Effect is what a command may do. The zero Effect assumes the worst.
type Effect uint8

// The effects.
const (
	// Changes may alter the host. Check mode refuses it.
	Changes Effect = iota
	// Consults alters nothing, but uses the network, takes a lock or is slow. It runs in check mode, and ends a probe.
	Consults
	// Reads only looks at the host. It runs in a probe too.
	Reads
)

// Command is a program to run. Its arguments are never split or expanded.
type Command struct {
	Args   []string
	Effect Effect
	Dir    string
	Env    []string // NAME=value, over Handle.Env
	Stdin  string
	Umask  string // in octal; "" keeps the agent's
	Module bool   // it is a module in another language, which may change the host whatever its Effect
	// Writes lists all the paths that it will make or replace, if they are known, so that an undo can put them back.
	Writes []string
}

// Output is what a command gave. A signal makes Code negative.
type Output struct {
	Code           int
	Stdout, Stderr string
}

// Query runs a command that only reads.
func (h *Handle) Query(args ...string) Output { return h.Run(Command{Args: args, Effect: Reads}) }

// Change runs a command that may alter the host.
func (h *Handle) Change(args ...string) Output { return h.Run(Command{Args: args}) }

// Run runs a command, and fails the module if it cannot be started.
func (h *Handle) Run(c Command) Output {
	out, err := h.TryRun(c)
	if err != nil {
		code := 257
		if errno, ok := errors.AsType[syscall.Errno](err); ok {
			code = int(errno)
		}
		h.Fail("Error executing command.", "rc", code, "stdout", "", "stderr", "", "cmd", c.String(), "exception", ErrorText(err))
	}
	return out
}

// MustRun runs a command, and fails the module with its stderr unless it exits with 0.
func (h *Handle) MustRun(c Command) Output {
	out := h.Run(c)
	if out.Code != 0 {
		h.Fail(HideCredentials(strings.TrimRight(out.Stderr, " \t\r\n")), "cmd", c.String(), "rc", out.Code, "stdout", out.Stdout, "stderr", out.Stderr)
	}
	return out
}

// String is the command line for a message, with anything that looks like a password masked.
func (c Command) String() string {
	words := slices.Clone(c.Args)
	for i := 0; i < len(words); i++ {
		name, _, joined := strings.Cut(words[i], "=")
		switch isPassword := strings.HasPrefix(strings.TrimLeft(name, "-"), "pass"); {
		case isPassword && joined:
			words[i] = name + "=********"
		case isPassword && i+1 < len(words):
			i++
			words[i] = "********"
		default:
			words[i] = HideCredentials(words[i])
		}
	}
	return shlex.Join(words...)
}

// Prepare guards a command and sets it up, for a module that must attend to its streams itself.
// Once started, it is ended with its process group when the request's time is up.
func (h *Handle) Prepare(c Command) (*exec.Cmd, error) {
	if len(c.Args) == 0 {
		return nil, errors.New("no command given")
	}
	switch c.Effect {
	case Changes:
		if h.guard("the host with " + c.Args[0]); h.request.Keeper != nil && !h.validating {
			h.request.Keeper.BeforeCommand(h, c)
		}
		h.accounts.known = nil
	case Consults:
		h.NoProbe()
	case Reads:
	}
	env, program := append(slices.Clip(h.Env), c.Env...), c.Args[0]
	if !strings.Contains(program, "/") {
		if program = findProgram(program, env.searchPath()); program == "" {
			return nil, &fs.PathError{Op: "exec", Path: c.Args[0], Err: syscall.ENOENT}
		}
	}
	h.admitProgram(program)
	args := c.Args
	if c.Umask != "" {
		// The umask belongs to the whole agent, so only a child can change it.
		args = append([]string{"sh", "-c", `umask "$0" && exec "$@"`, c.Umask, program}, args[1:]...)
		program = "/bin/sh"
	}
	cmd := exec.CommandContext(h.ctx, program)
	cmd.Args, cmd.Env, cmd.Dir = args, env, h.request.Dir
	if c.Dir != "" {
		cmd.Dir = h.locate(c.Dir)
	}
	isolate(cmd)
	return cmd, nil
}

// TryRun runs a command. The error says why it could not be started.
func (h *Handle) TryRun(c Command) (Output, error) {
	out, err := h.runOnce(c)
	// Whatever else this process starts holds a program that was just written open for a moment.
	for pause := time.Millisecond; errors.Is(err, syscall.ETXTBSY) && pause < time.Second; pause *= 2 {
		time.Sleep(pause)
		out, err = h.runOnce(c)
	}
	return out, err
}

func (h *Handle) runOnce(c Command) (Output, error) {
	cmd, err := h.Prepare(c)
	if err != nil {
		return Output{}, err
	}
	if c.Stdin != "" {
		cmd.Stdin, cmd.WaitDelay = strings.NewReader(c.Stdin), lingering
	}
	// A program that cannot be started must fail here, and not in a shell that lends it a terminal.
	if h.request.Terminal && (c.Effect != Reads || c.Module) && canStart(cmd) {
		defer giveTerminal(cmd)()
	}
	var streams [2]capture
	var room OutputRoom
	for i, into := range [...]*io.Writer{&cmd.Stdout, &cmd.Stderr} {
		s := &streams[i]
		if s.reader, s.writer, err = os.Pipe(); err != nil {
			return Output{}, err
		}
		defer s.reader.Close()
		defer s.writer.Close()
		if *into, s.number, s.room = s.writer, i+1, &room; c.Effect == Changes && !h.request.NoLog && len(h.secrets) == 0 {
			s.link = h.link
		}
		s.other = &streams[1-i]
	}
	if err := Start(cmd); err != nil {
		return Output{}, err
	}
	var readers sync.WaitGroup
	for i := range streams {
		streams[i].writer.Close()
		if c.Effect != Changes && !c.Module {
			streams[i].kill = cmd.Cancel
		}
		readers.Go(streams[i].drain)
	}
	err = cmd.Wait()
	for i := range streams {
		streams[i].exited.Store(true)
		streams[i].extend()
	}
	readers.Wait()
	switch {
	case h.ctx.Err() != nil:
		if !h.request.Probe {
			awaitGroup(cmd.Process.Pid) // or the agent might exit before the KILL
		}
		h.Fail("the task was cancelled", "cmd", c.String())
	case cmd.ProcessState == nil:
		return Output{}, err
	case room.Overflowed() && c.Effect != Changes: // the module would judge by half an answer
		h.Fail("the command's output is too long: "+errTooLarge.Error(), "cmd", c.String())
	case room.Overflowed():
		h.Warn(OutputDropped)
	}
	return Output{exitCode(cmd.ProcessState), streams[0].text.String(), streams[1].text.String()}, nil
}

func canStart(cmd *exec.Cmd) bool {
	program := cmd.Path
	if !path.IsAbs(program) {
		program = path.Join(cmd.Dir, program)
	}
	const execute = 1
	return access(program, execute)
}

// lingering is how long a stream may stay silent after its command has exited.
// A daemon that inherited it would otherwise hold the task for ever.
const lingering = time.Second

// capture collects one of a command's streams.
type capture struct {
	reader, writer *os.File
	number         int
	link           Link
	room           *OutputRoom
	other          *capture
	kill           func() error // nil unless the command may be stopped for printing too much
	text           strings.Builder
	exited         atomic.Bool
}

// drain reads to the end, or until the deadline's error.
func (c *capture) drain() { _ = pump(c, c.reader) }

func (c *capture) extend() { _ = c.reader.SetReadDeadline(time.Now().Add(lingering)) }

func (c *capture) Write(data []byte) (int, error) {
	kept := c.room.Take(c.text.Len(), data)
	if c.link != nil && len(kept) > 0 {
		c.link.Output(c.number, slices.Clone(kept))
	}
	if len(kept) < len(data) && c.kill != nil {
		_ = c.kill() // it may have ended by itself
	}
	if c.exited.Load() && len(kept) > 0 { // a daemon that floods the stream must not hold the task
		c.extend()
		c.other.extend() // a job that is still talking may use either
	}
	c.text.Write(kept)
	return len(data), nil
}

// HasTerminal reports whether the task's commands get a controlling terminal.
func (h *Handle) HasTerminal() bool { return h.request.Terminal }

// Which returns the path of a program, or "". It looks in dirs, the PATH and then the sbin folders.
func (h *Handle) Which(name string, dirs ...string) string {
	if strings.HasPrefix(name, "/") {
		return findProgram(name[1:], []string{"/"})
	}
	return findProgram(name, h.programDirs(dirs))
}

// Require is Which for a program without which the module fails.
func (h *Handle) Require(name string, dirs ...string) string {
	program := h.Which(name, dirs...)
	if program == "" {
		h.Failf(`Failed to find required executable "%s" in paths: %s`, name, strings.Join(h.programDirs(dirs), ":"))
	}
	return program
}

func (h *Handle) programDirs(first []string) []string {
	dirs := slices.Concat(first, h.Env.searchPath())
	for _, dir := range [...]string{"/sbin", "/usr/sbin", "/usr/local/sbin"} {
		if !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

func (e Environment) searchPath() []string {
	if list, ok := e.Lookup("PATH"); ok {
		return strings.Split(list, ":")
	}
	return []string{"/bin", "/usr/bin"}
}

func findProgram(name string, dirs []string) string {
	for _, dir := range dirs {
		program := strings.TrimRight(dir, "/") + "/" + name
		if info, err := stat(program, true); err == nil && dir != "" && !info.IsDir() && info.Mode&0o111 != 0 {
			return program
		}
	}
	return ""
}
