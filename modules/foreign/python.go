package foreign

import (
	"bufio"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"playc/ir/value"
	"playc/ir/value/pyjson"
	"playc/modules/agent/launch"
	"playc/modules/module"
)

//go:embed forkserver.py
var forkServer string

// maxOutput bounds what is read of a module's stdout or stderr.
const maxOutput = 64 << 20

// server is a Python process with module_utils loaded. It forks once for each call, and ends with its input.
type server struct {
	cmd     *exec.Cmd
	calls   io.WriteCloser
	answers *bufio.Reader
	stderr  strings.Builder
}

// idle holds the servers that wait for a call, by how they were started. An agent serves one user.
var idle struct {
	sync.Mutex
	servers map[string][]*server // has a key for every way in which one was started
}

// startEnv is the part of the environment that Python only reads as it starts.
func startEnv(env []string) string {
	var key strings.Builder
	for _, pair := range env {
		for _, prefix := range []string{"PYTHON", "LANG", "LC_", "LD_", "TZ=", "HOME=", "VIRTUAL_ENV=", "OPENSSL_"} {
			if strings.HasPrefix(pair, prefix) {
				key.WriteString(pair + "\x00")
			}
		}
	}
	return key.String()
}

func take(key string) *server {
	idle.Lock()
	defer idle.Unlock()
	waiting := idle.servers[key]
	if len(waiting) == 0 {
		keep(key)
		return nil
	}
	idle.servers[key] = waiting[:len(waiting)-1]
	return waiting[len(waiting)-1]
}

func release(key string, s *server) {
	idle.Lock()
	defer idle.Unlock()
	keep(key, s)
}

func keep(key string, servers ...*server) {
	if idle.servers == nil {
		idle.servers = map[string][]*server{}
	}
	idle.servers[key] = append(idle.servers[key], servers...)
}

func serverKey(h *module.Handle, interpreter []string, root string) string {
	return fmt.Sprintf("%q %s %s", interpreter, root, startEnv(h.Env))
}

// startAhead starts the server for a task that may never run. So it starts only the system's own Python,
// and only on a bundle that an earlier run has needed here.
func startAhead(h *module.Handle, interpreter []string) {
	const clockTick = 20 * time.Millisecond // by which a file's time may lag
	root := installed(h)
	if root == "" || len(interpreter) != 1 || !isSystemPython(interpreter[0]) {
		return
	}
	key := serverKey(h, interpreter, root)
	idle.Lock()
	defer idle.Unlock()
	if _, started := idle.servers[key]; started {
		return
	}
	if s, err := start(h, interpreter, root, time.Now().Add(-clockTick).UnixNano()); err == nil {
		keep(key, s)
	}
}

func isSystemPython(path string) bool {
	version, ok := strings.CutPrefix(path, "/usr/bin/python")
	return ok && strings.Trim(version, "0123456789.") == ""
}

// start starts a server. If since is not 0, that turns every call down if Python has changed from then on.
func start(h *module.Handle, interpreter []string, root string, since int64) (*server, error) {
	s := &server{cmd: exec.Command(h.Which(interpreter[0]), append(interpreter[1:], "-c", forkServer, root, strconv.FormatInt(since, 10))...)}
	s.cmd.Env, s.cmd.Dir, s.cmd.Stderr, s.cmd.WaitDelay = h.Env, root, &s.stderr, time.Second
	launch.Detach(s.cmd)
	calls, err := s.cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	answers, err := s.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	s.calls, s.answers = calls, bufio.NewReader(answers)
	return s, module.Start(s.cmd)
}

func runPython(h *module.Handle, args *foreignArgs, interpreter []string) (out module.Output, err error) {
	if len(interpreter) == 0 || h.Which(interpreter[0]) == "" {
		return out, errors.New("there is no Python")
	}
	root, name, err := install(h, args)
	if err != nil {
		return out, err
	}
	_ = os.MkdirAll(args.RemoteTmp, 0o700) // a module warns if it has to make it, and goes elsewhere if it cannot
	key := serverKey(h, interpreter, root)
	call := module.Fields("module", name, "arguments", args.Arguments, "env", value.Strings(h.Env), "dir", h.Abs("."),
		"terminal", h.HasTerminal(), "grace", int(module.KillGrace.Seconds()))
	for {
		s := take(key)
		isNew := s == nil
		if isNew {
			if s, err = start(h, interpreter, root, 0); err != nil {
				return out, err
			}
		}
		out, err = s.call(h.Context(), call)
		if err == nil {
			release(key, s)
		}
		if isNew || !errors.Is(err, errNotRun) {
			return out, err
		}
	}
}

// errNotRun says that a server was out of date, or had died while it was idle. Another can take the call.
var errNotRun = errors.New("the module was not started")

// call runs a module. After an error the server is gone.
func (s *server) call(ctx context.Context, call *value.Dict) (out module.Output, err error) {
	line, err := pyjson.Encode(call, pyjson.Options{})
	if err != nil {
		return out, errors.Join(err, s.calls.Close())
	}
	_, err = io.WriteString(s.calls, line+"\n")
	spared := context.AfterFunc(ctx, func() { _ = s.cmd.Process.Signal(syscall.SIGALRM) }) // the server then ends the module, and itself
	if err != nil {
		err = errNotRun
	} else {
		out, err = s.answer()
	}
	if spared() && err == nil {
		return out, nil
	}
	_ = s.calls.Close()
	status := s.cmd.Wait()
	switch {
	case ctx.Err() != nil:
		return out, ctx.Err()
	case errors.Is(err, errTooLarge):
		return out, err
	case errors.Is(err, errNotRun):
		return out, fmt.Errorf("%w: %s ended (%v): %s", err, s.cmd.Path, status, strings.TrimSpace(s.stderr.String()))
	}
	return out, fmt.Errorf("%s ended (%v): %s", s.cmd.Path, status, strings.TrimSpace(s.stderr.String()))
}

var errTooLarge = fmt.Errorf("it printed more than %d MiB", maxOutput>>20)

func (s *server) answer() (out module.Output, err error) {
	for {
		line, err := s.answers.ReadString('\n')
		if err != nil {
			return out, err
		} else if strings.HasSuffix(line, "playc-stale\n") {
			return out, errNotRun
		}
		// What else Python or its site hooks print as they start is passed over.
		_, numbers, _ := strings.Cut(line, "playc-exit ")
		var stdout, stderr uint
		if _, err := fmt.Sscan(numbers, &out.Code, &stdout, &stderr); err != nil {
			continue
		}
		if max(stdout, stderr) > maxOutput {
			_, _ = io.CopyN(io.Discard, s.answers, int64(stdout+stderr)) // so that the server gets to see the end of its input
			return out, errTooLarge
		}
		output := make([]byte, stdout+stderr)
		_, err = io.ReadFull(s.answers, output)
		out.Stdout, out.Stderr = string(output[:stdout]), string(output[stdout:])
		return out, err
	}
}
