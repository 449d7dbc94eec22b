//go:build unix

package transport

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"playc/builtins/action"
	"playc/runtime/transport/sshtest"
)

// uploads makes one call from a new pool, and says how often it had to upload the agent.
func uploads(t *testing.T, v vars) int {
	t.Helper()
	pool := NewPool(Options{})
	defer pool.Close()
	if out, err := try(t.Context(), pool, resolve(t, v), "echo ok"); out != "ok" {
		t.Errorf("got %q, %v", out, err)
	}
	return pool.options.Stats.Upload.Count()
}

func TestCachedAgent(t *testing.T) {
	server := sshtest.Start(t, sshtest.Options{Env: []string{"USER=" + filepath.Base(t.TempDir()) + time.Now().Format("150405.000")}})
	remoteTmp := t.TempDir()
	v := reach(server)
	folder := filepath.Join(server.Home, ".ansible/playc")
	_ = os.MkdirAll(folder, 0o700)
	old := write(t, filepath.Join(folder, "agent-old"), "")
	_ = os.Chtimes(old, time.Time{}, time.Now().Add(-72*time.Hour))

	var both sync.WaitGroup
	both.Go(func() { uploads(t, v) })
	both.Go(func() { uploads(t, v) })
	both.Wait()
	equal(t, uploads(t, v), 0)
	files, _ := filepath.Glob(folder + "/[au]*") // agents and uploads; on a busy machine a goodbye may come too late, and leave a result
	if len(files) != 1 || files[0] == old {
		t.Fatalf("the cache holds %v", files)
	}

	agent, marker := files[0], filepath.Join(server.Home, "ran")
	whole := read(agent)
	trap := "#!/bin/sh\ntouch " + marker + "\nexit\n"
	for title, spoil := range map[string]struct {
		content string
		mode    os.FileMode
	}{
		"truncated": {whole[:len(whole)/2], 0o500},
		"altered":   {trap + whole[len(trap):], 0o500},
		"writable":  {whole, 0o522},
	} {
		_ = os.Remove(agent)
		_ = os.Chmod(write(t, agent, spoil.content), spoil.mode)
		if _, err := os.Stat(marker); uploads(t, v) != 1 || err == nil || read(agent) != whole {
			t.Errorf("a %s agent was not replaced", title)
		}
	}

	// A folder that others can write to is left alone, and remote_tmp comes first anyway.
	_ = os.Chmod(folder, 0o777)
	equal(t, uploads(t, v.with(vars{"ansible_remote_tmp": remoteTmp})), 1)
	files, _ = filepath.Glob(remoteTmp + "/playc-*/agent-*")
	equal(t, len(files), 1)
}

// onlyPrograms returns a PATH in which each name is a link to program.
func onlyPrograms(t *testing.T, program string, names ...string) string {
	need(t, program)
	folder := t.TempDir()
	for _, name := range names {
		if err := os.Symlink(must(exec.LookPath(program)), filepath.Join(folder, name)); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

func TestBusyBox(t *testing.T) {
	bin := onlyPrograms(t, "busybox", strings.Fields("sh uname ls sha256sum head gzip mkdir chmod rm rmdir find wc mv id")...)
	server := sshtest.Start(t, sshtest.Options{Shell: bin + "/sh", Env: []string{"PATH=" + bin}})
	v := reach(server).with(vars{"ansible_shell_executable": bin + "/sh"})
	equal(t, uploads(t, v), 1)
	equal(t, uploads(t, v), 0)
}

func TestOddLoginShells(t *testing.T) {
	// This one prints without a newline, and takes only what csh and fish would read as sh does.
	shell := write(t, filepath.Join(t.TempDir(), "shell"), `#!/bin/sh
printf 'Welcome playc-'; echo complaint >&2
case ${2#*\'} in *'!'* | *'\'* | *'
'* | *\'?*) exit 9;; esac
exec /bin/sh "$@"`)
	server := sshtest.Start(t, sshtest.Options{Shell: shell})
	equal(t, uploads(t, reach(server)), 1)
	equal(t, uploads(t, reach(server)), 0)

	endless := sshtest.Start(t, sshtest.Options{Shell: write(t, shell, "#!/bin/sh\nexec yes")})
	_, err := try(t.Context(), newPool(t, Options{}), resolve(t, reach(endless)), "true")
	wantError(t, err, true, "more than 1 MiB")
}

func TestPlatformWithoutAgent(t *testing.T) {
	bin := t.TempDir()
	write(t, bin+"/uname", "#!/bin/sh\necho Linux riscv64")
	server := sshtest.Start(t, sshtest.Options{Env: []string{"PATH=" + bin + ":" + os.Getenv("PATH")}})
	pool, target := newPool(t, Options{}), resolve(t, reach(server))
	_, err := try(t.Context(), pool, target, "true")
	wantError(t, err, false, "GOARCH=riscv64 go build")
	_, missing := errors.AsType[NoAgentError](err)
	equal(t, missing, true)
	equal(t, string(raw(t, pool, target, action.ShellCall{Command: "echo raw", Terminal: true}).Stdout), "raw\r\n")
}

func TestHostThatRefusesTheAgent(t *testing.T) {
	bin := t.TempDir() // its chmod leaves the agent, and only that, without the right to run
	write(t, bin+"/chmod", "#!/bin/sh\n[ $1 = 500 ] || PATH=${PATH#*:} exec chmod \"$@\"\nPATH=${PATH#*:} exec chmod 400 $2")
	server := sshtest.Start(t, sshtest.Options{Env: []string{"PATH=" + bin + ":" + os.Getenv("PATH")}})
	pool, target := newPool(t, Options{}), resolve(t, reach(server))
	for range 2 {
		_, err := try(t.Context(), pool, target, "true")
		if _, refused := errors.AsType[NoAgentError](err); !refused {
			t.Errorf("got %T %v", err, err)
		}
	}
	equal(t, pool.options.Stats.Upload.Count(), 1)
}

func TestChangedProfileStartsANewLogin(t *testing.T) {
	shell := write(t, filepath.Join(t.TempDir(), "shell"), "#!/bin/sh\n[ -f ~/.bashrc ] && . ~/.bashrc\nexec /bin/sh \"$@\"")
	server := sshtest.Start(t, sshtest.Options{Shell: shell})
	pool, target := newPool(t, Options{}), resolve(t, reach(server))
	run(t, pool, target, "echo export COLOUR=red >~/.bashrc")
	equal(t, run(t, pool, target, "echo $COLOUR"), "red")
}
