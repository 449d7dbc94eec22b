//go:build unix

package transport

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/iotest"

	"playc/builtins/action"
	"playc/ir/value"
	"playc/modules/module"
	"playc/runtime/transport/sshtest"
)

// standIn checks that a container program is called as the real one expects, and runs the rest here.
func standIn(name, arguments string, v vars) func(*testing.T) (Options, vars) {
	return func(t *testing.T) (Options, vars) {
		bin := t.TempDir()
		write(t, filepath.Join(bin, name), fmt.Sprintf(`#!/bin/sh
for want in %s; do [ "$1" = "$want" ] || { echo "got $1 for $want" >&2; exit 125; }; shift; done
exec "$@"`, arguments))
		t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
		return Options{Environ: append(os.Environ(), "HOME="+sshtest.Home(t))}, v.with(vars{"ansible_connection": name})
	}
}

// fakeSudo takes sudo's flags and password, and changes no user.
const fakeSudo = `#!/bin/sh
while case $1 in -p) prompt=$2; shift;; -u) export BECAME=$2; shift;; -*) ;; *) false;; esac; do shift; done
[ "$prompt" ] || { echo 'sudo: a password is required' >&2; exit 1; }
printf %s "$prompt" >&2
read -r password
[ "$password" = letmein ] || { echo 'Sorry, try again.' >&2; printf %s "$prompt" >&2; read -r password; exit 1; }
exec "$@"`

func viaFakeSudo(t *testing.T) vars {
	return vars{
		"ansible_become": true, "ansible_become_user": "app", "ansible_become_password": "letmein",
		"ansible_become_exe": write(t, filepath.Join(t.TempDir(), "sudo"), fakeSudo),
	}
}

func need(t *testing.T, program string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		t.Skipf("this test needs %s", program)
	}
}

func TestEveryTransport(t *testing.T) {
	transports := map[string]func(*testing.T) (Options, vars){
		"local": func(*testing.T) (Options, vars) { return Options{}, vars{"ansible_connection": "local"} },
		"ssh":   func(t *testing.T) (Options, vars) { return Options{}, reach(sshtest.Start(t, sshtest.Options{})) },
		"ssh and become": func(t *testing.T) (Options, vars) {
			return Options{}, reach(sshtest.Start(t, sshtest.Options{})).with(viaFakeSudo(t))
		},
		"openssh": func(t *testing.T) (Options, vars) {
			need(t, "ssh")
			return Options{}, reach(sshtest.Start(t, sshtest.Options{})).with(vars{"client": "openssh"})
		},
		"docker": standIn("docker", "-H h exec -u app -i web1", vars{"ansible_user": "app", "ansible_docker_extra_args": "-H h"}),
		"podman": standIn("podman", "exec --workdir /w -i box", vars{"ansible_host": "box", "ansible_podman_working_directory": "/w"}),
		"kubectl": standIn("kubectl", "--namespace n --user playc exec -i web1 -c c --",
			vars{"ansible_kubectl_namespace": "n", "ansible_kubectl_container": "c", "ansible_kubectl_token": "secret"}),
		"chroot": func(t *testing.T) (Options, vars) {
			if os.Getuid() != 0 {
				t.Skip("this test needs root")
			}
			return Options{Environ: append(os.Environ(), "HOME="+sshtest.Home(t))}, vars{"ansible_connection": "chroot", "ansible_host": "/"}
		},
	}
	for name, setUp := range transports {
		t.Run(name, func(t *testing.T) {
			options, v := setUp(t)
			s := suite{newPool(t, options), resolve(t, v)}
			t.Run("probes wait for a session", s.coldProbes)
			t.Run("calls overlap", s.overlap)
			t.Run("probes", s.probes)
			t.Run("streams", s.streams)
			t.Run("cancel", s.cancel)
			t.Run("shell", s.shell)
			t.Run("async and close", s.asyncAndClose)
		})
	}
}

type suite struct {
	pool   *Pool
	target Target
}

func (s suite) coldProbes(t *testing.T) {
	results, err := s.pool.Batch(t.Context(), s.target, []*module.Request{request("ping")})
	if err != nil || results[0] != nil || len(s.pool.open) != 0 {
		t.Errorf("a probe connected: %v, %v", results, err)
	}
	s.pool.Warm(t.Context(), s.target)
	results, _ = s.pool.Batch(t.Context(), s.target, []*module.Request{request("ping")})
	equal(t, value.Text(results[0].At("ping")), "pong")
}

func (s suite) overlap(t *testing.T) {
	fifo := filepath.Join(t.TempDir(), "fifo")
	run(t, s.pool, s.target, "mkfifo "+fifo)
	var reader sync.WaitGroup
	reader.Go(func() {
		out, _ := try(t.Context(), s.pool, s.target, "cat "+fifo)
		equal(t, out, "met")
	})
	run(t, s.pool, s.target, "echo met >"+fifo)
	reader.Wait()
	equal(t, s.pool.options.Stats.Start.Count(), 1)
}

func (s suite) probes(t *testing.T) {
	file := filepath.Join(t.TempDir(), "touched")
	results, err := s.pool.Batch(t.Context(), s.target, []*module.Request{
		request("ping", "data", value.Authored("{{ 1 }}", value.Str{}.Pos())), request("command", "_raw_params", "touch "+file),
	})
	if err != nil {
		t.Fatal(err)
	}
	equal(t, results[0].At("ping"), value.Value(value.String("{{ 1 }}")))
	if _, err := os.Stat(file); results[1] != nil || err == nil {
		t.Errorf("a probe ran a command: %v", results[1])
	}
}

func (s suite) streams(t *testing.T) {
	content := bytes.Repeat([]byte("0123456789\x00\xff\n~."), 400_000) // more than a stream's window
	dest := filepath.Join(t.TempDir(), "copy")
	send := func(source io.Reader) *value.Dict {
		result, err := copyFile(t.Context(), s.pool, s.target, dest, content, func() io.Reader { return source })
		if err != nil {
			t.Fatal(err)
		}
		return result
	}
	broken := send(io.MultiReader(bytes.NewReader(content[:1000]), iotest.ErrReader(io.ErrUnexpectedEOF)))
	if !value.Truth(broken.At("failed")) || read(dest) != "" {
		t.Errorf("half a file was accepted: %s", value.Repr(broken))
	}
	if result := send(bytes.NewReader(content)); read(dest) != string(content) {
		t.Errorf("the copy differs: %s", value.Repr(result))
	}

	var output strings.Builder
	_, err := s.pool.Call(t.Context(), s.target, request("command", "_raw_params", "echo live"),
		Streams{Output: func(stream int, data []byte) { fmt.Fprintf(&output, "%d %s", stream, data) }})
	equal(t, fmt.Sprint(output.String(), err), "1 live\n<nil>")
}

// waiter is a command that runs until it is told to finish.
type waiter struct {
	folder string
	pid    int
	ended  chan error // gets the error of its call
}

// waiterScript counts its starts, notes a TERM, and prints after the wait, when nobody may be listening.
func waiterScript(folder string) string {
	return "cd " + folder + "; echo once >>starts; trap 'touch term; exit' TERM; echo $$ >pid; " +
		"until [ -e go ] || [ ! -e pid ]; do sleep 0.02; done; echo done && touch finished"
}

func startWaiter(t *testing.T, call func(script string) (string, error)) *waiter {
	w := &waiter{folder: t.TempDir(), ended: make(chan error, 1)}
	go func() {
		out, err := call(waiterScript(w.folder))
		if err == nil && strings.TrimSpace(out) != "done" {
			err = fmt.Errorf("the command printed %q", out)
		}
		w.ended <- err
	}()
	w.pid = pidIn(t, w.folder+"/pid")
	return w
}

func (w *waiter) has(name string) bool {
	_, err := os.Stat(filepath.Join(w.folder, name))
	return err == nil
}

func (w *waiter) mustFinish(t *testing.T) {
	t.Helper()
	write(t, w.folder+"/go", "")
	eventually(t, "the command ended", func() bool { return gone(w.pid) })
	equal(t, fmt.Sprint(w.has("finished"), " ", read(w.folder+"/starts")), "true once\n")
}

// ways are the two ways to run a script.
func ways(ctx context.Context, pool *Pool, target Target) []func(string) (string, error) {
	return []func(string) (string, error){
		func(script string) (string, error) { return try(ctx, pool, target, script) },
		func(script string) (string, error) {
			result, err := pool.Shell(ctx, target, ShellCall{ShellCall: action.ShellCall{Command: script, Terminal: true, Portable: true}})
			return string(result.Stdout), err
		},
	}
}

func (s suite) cancel(t *testing.T) {
	for way := range 2 {
		ctx, cancel := context.WithCancelCause(t.Context())
		w := startWaiter(t, ways(ctx, s.pool, s.target)[way])
		cancel(nil)
		equal(t, errors.Is(<-w.ended, context.Canceled), true)
		equal(t, run(t, s.pool, s.target, "echo on"), "on")
		w.mustFinish(t)

		ctx, cancel = context.WithCancelCause(t.Context())
		w = startWaiter(t, ways(ctx, s.pool, s.target)[way])
		cancel(context.DeadlineExceeded)
		equal(t, errors.Is(<-w.ended, context.DeadlineExceeded), true)
		eventually(t, "the command ended", func() bool { return gone(w.pid) })
		equal(t, w.has("term"), true)
	}
}

func (s suite) shell(t *testing.T) {
	result := raw(t, s.pool, s.target, action.ShellCall{Command: "cat; echo err >&2; exit 3", Stdin: strings.NewReader("in")})
	equal(t, fmt.Sprintf("%d %s %s", result.Code, result.Stdout, result.Stderr), "3 in err\n")
	result, err := s.pool.Shell(t.Context(), s.target, ShellCall{
		ShellCall: action.ShellCall{Command: `printf %s "$ODD"`, WithEnv: true}, Env: []string{"ODD=a 'b'\n$c"},
	})
	equal(t, fmt.Sprint(string(result.Stdout), err), "a 'b'\n$c<nil>")
}

func (s suite) asyncAndClose(t *testing.T) {
	folder := t.TempDir()
	job := request("shell", "_raw_params", "until [ -e "+folder+"/go ]; do sleep 0.02; done; echo done")
	job.Async, job.AsyncDir = 60, folder
	started, err := s.pool.Call(t.Context(), s.target, job, Streams{})
	if err != nil {
		t.Fatal(err)
	}
	status, _ := s.pool.Call(t.Context(), s.target, request("async_status", "jid", started.At("ansible_job_id"), "_async_dir", folder), Streams{})
	equal(t, fmt.Sprint(status.At("started"), status.At("finished")), "true false")

	w := startWaiter(t, ways(t.Context(), s.pool, s.target)[0])
	s.pool.Close()
	if <-w.ended == nil {
		t.Error("a call outlived its pool")
	}
	w.mustFinish(t)
	write(t, folder+"/go", "")
	eventually(t, "the job reported", func() bool {
		return strings.Contains(read(value.Text(started.At("results_file"))), `"stdout": "done"`)
	})
}
