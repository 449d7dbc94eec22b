//go:build unix

package transport

import (
	"context"
	"crypto/sha1"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"playc/builtins/action"
	"playc/ir/value"
	"playc/modules/module"
	"playc/runtime/config"
	"playc/runtime/transport/sshtest"
)

func TestMain(m *testing.M) {
	RunAgentIfAsked()
	wrapIfAsked()
	os.Exit(m.Run())
}

type vars map[string]any

func (v vars) with(more vars) vars {
	all := vars{}
	for _, source := range []vars{v, more} {
		for name, x := range source {
			all[name] = x
		}
	}
	return all
}

func (v vars) get(name string) (value.Value, bool, error) {
	x, ok := v[name]
	return module.Value(x), ok, nil
}

func defaultsFrom(t testing.TB, ini string, flags Flags, environ ...string) *Defaults {
	t.Helper()
	file := filepath.Join(t.TempDir(), "ansible.cfg")
	write(t, file, ini)
	cfg, err := config.Load(append(environ, "ANSIBLE_CONFIG="+file), filepath.Dir(file), nil)
	if err != nil {
		t.Fatal(err)
	}
	return NewDefaults(cfg, flags)
}

// resolve takes the variable "client" for PLAYC_SSH.
func resolve(t testing.TB, v vars) Target {
	t.Helper()
	client, _ := v["client"].(string)
	if client == "" {
		client = "builtin"
	}
	target, err := Resolve(Inputs{Host: "web1", Var: v.get, Defaults: defaultsFrom(t, "", Flags{}, "PLAYC_SSH="+client)})
	if err != nil {
		t.Fatal(err)
	}
	return target
}

func reach(server *sshtest.Server) vars {
	return vars{"ansible_ssh_common_args": "-F " + server.ConfigFile, "ansible_user": currentUser(), "ansible_control_path_dir": filepath.Dir(server.KeyFile)}
}

func newPool(t testing.TB, options Options) *Pool {
	pool := NewPool(options)
	t.Cleanup(pool.Close)
	return pool
}

func write(t testing.TB, path, content string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o755); err != nil {
		t.Fatal(err)
	}
	return path
}

func read(path string) string {
	data, _ := os.ReadFile(path)
	return string(data)
}

func request(name string, args ...any) *module.Request {
	return &module.Request{Module: "ansible.builtin." + name, Args: module.Fields(args...)}
}

// try runs a script through the shell module, and returns its output.
func try(ctx context.Context, pool *Pool, target Target, script string) (string, error) {
	result, err := pool.Call(ctx, target, request("shell", "_raw_params", script), Streams{})
	if err == nil && value.Truth(result.At("failed")) {
		err = fmt.Errorf("%s", value.Repr(result))
	}
	return value.Text(result.At("stdout")), err
}

// copyFile announces content, and streams source in its place.
func copyFile(ctx context.Context, pool *Pool, target Target, dest string, content []byte, source func() io.Reader) (*value.Dict, error) {
	file := value.NewList(value.String("source"), value.String(""), value.Int(0o644))
	r := request("copy", "dest", dest, "src", "source", "_manifest", module.Fields("files", value.NewList(file)))
	r.Sources = []module.Source{{Size: int64(len(content)), SHA1: fmt.Sprintf("%x", sha1.Sum(content))}}
	return pool.Call(ctx, target, r, Streams{Open: func(int) (io.ReadCloser, error) { return io.NopCloser(source()), nil }})
}

func run(t testing.TB, pool *Pool, target Target, script string) string {
	t.Helper()
	out, err := try(t.Context(), pool, target, script)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func raw(t testing.TB, pool *Pool, target Target, call action.ShellCall) action.ShellResult {
	t.Helper()
	result, err := pool.Shell(t.Context(), target, ShellCall{ShellCall: call})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %#v, want %#v", got, want)
	}
}

func wantError(t testing.TB, err error, unreachable bool, text string) {
	t.Helper()
	if _, is := err.(*UnreachableError); err == nil || is != unreachable || !strings.Contains(err.Error(), text) {
		t.Errorf("got %T %v; want %q, unreachable: %t", err, err, text, unreachable)
	}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("it never happened that " + what)
		}
	}
}

// pidIn waits until a command has written its process id to a file.
func pidIn(t testing.TB, path string) (pid int) {
	t.Helper()
	eventually(t, "the command started", func() bool {
		pid, _ = strconv.Atoi(strings.TrimSpace(read(path)))
		return pid > 0
	})
	return pid
}

func gone(pid int) bool {
	return syscall.Kill(pid, 0) != nil || strings.Contains(read(fmt.Sprintf("/proc/%d/stat", pid)), ") Z ")
}
