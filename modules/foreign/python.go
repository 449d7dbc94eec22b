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
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"playc/ir/value"
	"playc/ir/value/pyjson"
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
	servers map[string][]*server
}

// startEnv is the part of the environment that Python only reads as it starts.
func startEnv(env []string) string {
	var key strings.Builder
	for _, pair := range env {
		for _, prefix := range []string{"PYTHON", "LANG", "LC_", "LD_", "TZ=", "HOME=", "VIRTUAL_ENV="} {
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
		return nil
	}
	idle.servers[key] = waiting[:len(waiting)-1]
	return waiting[len(waiting)-1]
}

func release(key string, s *server) {
	idle.Lock()
	defer idle.Unlock()
	if idle.servers == nil {
		idle.servers = map[string][]*server{}
	}
	idle.servers[key] = append(idle.servers[key], s)
}

func start(h *module.Handle, interpreter []string, root string) (*server, error) {
	s := &server{cmd: exec.Command(h.Which(interpreter[0]), append(interpreter[1:], "-c", forkServer, root)...)}
	s.cmd.Env, s.cmd.Dir, s.cmd.Stderr = h.Env, root, &s.stderr
	calls, err := s.cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	answers, err := s.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	s.calls, s.answers = calls, bufio.NewReader(answers)
	return s, s.cmd.Start()
}

func runPython(h *module.Handle, interpreter []string) (out module.Output, err error) {
	if len(interpreter) == 0 || h.Which(interpreter[0]) == "" {
		return out, errors.New("there is no Python")
	}
	root, name, err := install(h)
	if err != nil {
		return out, err
	}
	key := fmt.Sprintf("%q %s %s", interpreter, root, startEnv(h.Env))
	s := take(key)
	if s == nil {
		if s, err = start(h, interpreter, root); err != nil {
			return out, err
		}
	}
	stdout, stderr := filepath.Join(h.TempDir(), "stdout"), filepath.Join(h.TempDir(), "stderr")
	call := module.Fields("module", name, "arguments", h.Str("arguments"), "env", value.Strings(h.Env), "dir", h.Abs("."), "stdout", stdout, "stderr", stderr)
	if out.Code, err = s.call(h.Context(), call); err != nil {
		return out, err
	}
	release(key, s)
	if out.Stdout, err = readOutput(stdout); err == nil {
		out.Stderr, err = readOutput(stderr)
	}
	return out, err
}

// call returns the module's exit code. After an error the server is gone.
func (s *server) call(ctx context.Context, call *value.Dict) (int, error) {
	stop := context.AfterFunc(ctx, func() { _ = s.calls.Close() }) // the server then kills the module
	line, err := pyjson.Encode(call, pyjson.Options{})
	if err == nil {
		_, err = io.WriteString(s.calls, line+"\n")
	}
	for err == nil {
		var answer string
		answer, err = s.answers.ReadString('\n')
		// What else Python or its site hooks print as they start is passed over.
		if _, code, ok := strings.Cut(answer, "playc-exit "); ok && err == nil && stop() {
			return strconv.Atoi(strings.TrimSpace(code))
		}
	}
	stop()
	_ = s.calls.Close()
	_ = s.cmd.Wait() // its stderr says more than its exit status
	return 0, errors.Join(ctx.Err(), fmt.Errorf("%s ended: %s", s.cmd.Path, strings.TrimSpace(s.stderr.String())))
}

func readOutput(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	output, err := io.ReadAll(io.LimitReader(file, maxOutput+1))
	if len(output) > maxOutput {
		return "", fmt.Errorf("it printed more than %d MiB", maxOutput>>20)
	}
	return string(output), err
}
