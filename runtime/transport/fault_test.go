//go:build unix

package transport

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"playc/builtins/action"
	"playc/ir/value"
	"playc/modules/agent"
	"playc/modules/agent/launch"
	"playc/modules/module"
	"playc/runtime/transport/sshtest"
)

func TestClosedLinkIsMadeAgain(t *testing.T) {
	bothClients(t, func(t *testing.T, client vars) {
		server := sshtest.Start(t, sshtest.Options{OpenSSH: true})
		for _, become := range []vars{nil, viaFakeSudo(t)} {
			for way := range 2 {
				notices := make(chan string, 9)
				pool := newPool(t, Options{Notice: func(_, text string) { notices <- text }})
				w := startWaiter(t, ways(t.Context(), pool, resolve(t, reach(server).with(client).with(become)))[way])
				server.Drop()
				equal(t, strings.Contains(<-notices, "logging in again"), true)
				w.mustFinish(t)
				equal(t, <-w.ended, nil)
				pool.Close()
			}
		}
		eventually(t, "the collected results were removed", func() bool { return len(must(filepath.Glob(server.Home+"/.ansible/playc/result-*"))) == 0 })
	})
}

func TestSilentLink(t *testing.T) {
	bothClients(t, func(t *testing.T, client vars) {
		t.Parallel()
		server, notices := sshtest.Start(t, sshtest.Options{OpenSSH: true}), make(chan string, 9)
		pool := newPool(t, Options{Notice: func(_, text string) { notices <- text }})
		target := resolve(t, reach(server).with(client).with(vars{"ansible_ssh_timeout": 1, "ansible_ssh_args": "-o ConnectTimeout=30"}))
		w := startWaiter(t, ways(t.Context(), pool, target)[0])
		resume := server.Stall()
		equal(t, strings.Contains(<-notices, "silent"), true)
		w.mustFinish(t)
		resume()
		equal(t, <-w.ended, nil)
		equal(t, server.Connections(), 1)
	})
}

// The host may not notice that its link is dead, and so still wait for the controller.
func TestHalfClosedLink(t *testing.T) {
	server, pool := sshtest.Start(t, sshtest.Options{OpenSSH: true}), newPool(t, Options{})
	target := resolve(t, reach(server))
	w := startWaiter(t, ways(t.Context(), pool, target)[0])
	server.Forget()
	w.mustFinish(t)
	equal(t, <-w.ended, nil)
}

func TestHostThatHasForgotten(t *testing.T) {
	server, pool := sshtest.Start(t, sshtest.Options{OpenSSH: true}), newPool(t, Options{})
	target, folder := resolve(t, reach(server)), t.TempDir()
	_, err := try(t.Context(), pool, target, "echo once >>"+folder+"/starts; kill -9 $PPID")
	wantError(t, err, true, "has kept no result")
	equal(t, wasInFlight(err), true)
	equal(t, read(folder+"/starts"), "once\n")
}

func TestShutdownIsRecognised(t *testing.T) {
	target := resolve(t, vars{})
	for line, want := range map[string]bool{
		"reboot": true, "sleep 2 && /sbin/shutdown -r now": true, "systemctl poweroff;": true, "sh -c 'init 6'": true, "echo b >/proc/sysrq-trigger": true,
		"test -f /run/reboot-required": false, "/opt/tomcat/bin/shutdown.sh": false, "redis-cli shutdown": false, "systemctl restart ssh": false,
	} {
		var s shutdowns
		if s.note(target, agent.Call{Request: request("shell", "_raw_params", line)}); s.expected(target) != want {
			t.Errorf("%q: a shutdown is expected: %t", line, !want)
		}
	}
}

func TestCallIsWithheldWhileItLogsIn(t *testing.T) {
	folder := t.TempDir()
	shell := write(t, folder+"/shell", "#!/bin/sh\necho $$ >"+folder+"/pid; until test -e "+folder+"/open; do sleep 0.01; done; eval \"$2\"")
	server, pool := sshtest.Start(t, sshtest.Options{Shell: shell}), newPool(t, Options{})
	stop, interrupt := context.WithCancel(t.Context())
	target, ended := resolve(t, reach(server)), make(chan error)
	go func() {
		_, err := try(Withhold(t.Context(), stop), pool, target, "echo ran >"+folder+"/ran")
		ended <- err
	}()
	pidIn(t, folder+"/pid")
	interrupt()
	equal(t, <-ended, context.Canceled)
	write(t, folder+"/open", "")
	equal(t, run(t, pool, target, "cat "+folder+"/ran 2>/dev/null; true"), "")

	stop, interrupt = context.WithCancel(t.Context())
	w := startWaiter(t, ways(Withhold(t.Context(), stop), pool, target)[0])
	interrupt()
	w.mustFinish(t)
	equal(t, <-w.ended, nil)
}

func TestLimitThatKillsTheAgentIsNamed(t *testing.T) {
	for _, limit := range []string{"ulimit -d", "ulimit -v"} {
		server := sshtest.Start(t, sshtest.Options{Shell: write(t, t.TempDir()+"/shell", "#!/bin/sh\n"+limit+" 30000; eval \"$2\"")})
		_, err := try(t.Context(), newPool(t, Options{}), resolve(t, reach(server)), "true")
		wantError(t, err, false, limit)
	}
}

// Another login may change what the start-up files read as soon as this one has answered.
func TestChangeRightAfterALoginIsSeen(t *testing.T) {
	folder := t.TempDir()
	// Only the agent's own run of the shell is slow.
	shell := write(t, folder+"/shell", "#!/bin/sh\n[ \"$FROM_SSHD\" ] || sleep 0.3; . "+write(t, folder+"/profile", "export A=old")+"; eval \"$2\"")
	server := sshtest.Start(t, sshtest.Options{Shell: shell, Env: []string{"SHELL=" + shell, "SSH_CLIENT=127.0.0.1 1 22", "FROM_SSHD=1"}})
	pool, target := newPool(t, Options{}), resolve(t, reach(server))
	pool.Warm(t.Context(), target)
	must(pool.Batch(t.Context(), target, []*module.Request{request("ping")}))
	run(t, pool, resolve(t, vars{"ansible_connection": "local"}), "echo export A=new >"+folder+"/profile")
	equal(t, run(t, pool, target, "echo $A"), "new")
}

func TestRawOutlivesItsLinkWhereModulesFollow(t *testing.T) {
	server, pool := sshtest.Start(t, sshtest.Options{OpenSSH: true}), newPool(t, Options{})
	target := resolve(t, reach(server))
	w := startWaiter(t, func(script string) (string, error) {
		result, err := pool.Shell(t.Context(), target, ShellCall{ModulesFollow: true, ShellCall: action.ShellCall{Command: script, Terminal: true}})
		return string(result.Stdout), err
	})
	server.Drop()
	w.mustFinish(t)
	equal(t, <-w.ended, nil)
}

func TestRawMayPrepareTheHostForTheAgent(t *testing.T) {
	for _, obstacle := range []string{"ulimit -d 30000", `case $2 in exec*) exit 1; esac`} {
		rc := write(t, t.TempDir()+"/rc", obstacle)
		server, pool := sshtest.Start(t, sshtest.Options{Shell: write(t, t.TempDir()+"/shell", "#!/bin/sh\n. "+rc+"; eval \"$2\"")}), newPool(t, Options{})
		target := resolve(t, reach(server))
		must(pool.Shell(t.Context(), target, ShellCall{ModulesFollow: true, ShellCall: action.ShellCall{Command: ": >" + rc}}))
		equal(t, run(t, pool, target, "echo on"), "on")
		equal(t, server.Connections(), 1)
	}
}

func wasInFlight(err error) bool {
	unreachable, is := errors.AsType[*UnreachableError](err)
	return is && unreachable.InFlight
}

// dropping cuts a server's links once it has passed on some bytes.
type dropping struct {
	io.ReadWriter
	left int
	drop func()
}

func (d *dropping) count(n int, err error) (int, error) {
	if d.left -= n; d.left < 0 {
		d.drop()
	}
	return n, err
}

func (d *dropping) Read(p []byte) (int, error)  { return d.count(d.ReadWriter.Read(p)) }
func (d *dropping) Write(p []byte) (int, error) { return d.count(d.ReadWriter.Write(p)) }

func TestTransfersThatAreCutStartAgain(t *testing.T) {
	server, pool := sshtest.Start(t, sshtest.Options{OpenSSH: true}), newPool(t, Options{})
	content := bytes.Repeat([]byte("0123456"), 2<<20)
	for _, become := range []vars{nil, viaFakeSudo(t)} {
		target, folder := resolve(t, reach(server).with(become)), t.TempDir()
		run(t, pool, target, "true")
		logins, drop := server.Connections(), sync.OnceFunc(server.Drop)
		result := must(copyFile(t.Context(), pool, target, folder+"/copy", content, func() io.Reader { return &dropping{bytes.NewBuffer(content), 1 << 20, drop} }))
		equal(t, result.At("changed"), value.True)
		equal(t, read(folder+"/copy") == string(content), true)
		equal(t, len(must(os.ReadDir(folder))), 1)

		var fetched bytes.Buffer
		must(pool.Call(t.Context(), target, request("slurp", "src", folder+"/copy", "_unless", ""), Streams{Sink: &dropping{&fetched, 1 << 20, sync.OnceFunc(server.Drop)}}))
		equal(t, bytes.Equal(fetched.Bytes(), content), true)
		equal(t, server.Connections(), logins+2)
	}
}

func TestCommandThatIgnoresTermIsKilled(t *testing.T) {
	t.Parallel()
	pool, target := newPool(t, Options{}), resolve(t, vars{"ansible_connection": "local"})
	ctx, cancel := context.WithCancelCause(t.Context())
	w := startWaiter(t, func(script string) (string, error) {
		return try(ctx, pool, target, strings.Replace(script, "; exit", "", 1))
	})
	cancel(context.DeadlineExceeded)
	<-w.ended
	pool.Close()
	eventually(t, "the command ended", func() bool { return gone(w.pid) })
	equal(t, [2]bool{w.has("term"), w.has("finished")}, [2]bool{true, false})
}

func TestSignalsLetTheAgentFinish(t *testing.T) {
	pool, target := newPool(t, Options{}), resolve(t, vars{"ansible_connection": "local"}.with(viaFakeSudo(t)))
	for _, signal := range []string{"HUP", "TERM", "INT"} {
		equal(t, run(t, pool, target, "kill -"+signal+" $PPID; sleep 0.05; echo on"), "on")
	}
}

func TestSharedLoginLosesNoEdit(t *testing.T) {
	pool, target, file := newPool(t, Options{}), resolve(t, vars{"ansible_connection": "local"}), write(t, t.TempDir()+"/list", "")
	var hosts sync.WaitGroup
	for i := range 30 {
		hosts.Go(func() {
			must(pool.Call(t.Context(), target, request("lineinfile", "path", file, "line", fmt.Sprint("host", i)), Streams{}))
		})
	}
	hosts.Wait()
	equal(t, strings.Count(read(file), "\n"), 30)
}

func TestBecomeRefusals(t *testing.T) {
	server := sshtest.Start(t, sshtest.Options{OpenSSH: true})
	pool, v := newPool(t, Options{}), reach(server).with(viaFakeSudo(t))
	program := func(script string) string { return write(t, filepath.Join(t.TempDir(), "sudo"), "#!/bin/sh\n"+script) }
	for want, change := range map[string]vars{
		"Incorrect sudo password": {"ansible_become_password": "guess"},
		"Missing sudo password":   {"ansible_become_password": ""},
		"is not allowed":          {"ansible_become_exe": program(`echo "is not allowed to execute $*"; exit 1`)},
		"Timeout (3s) waiting":    {"ansible_become_exe": program("read -r never"), "ansible_ssh_timeout": 1, "ansible_ssh_args": "-o ConnectTimeout=30"},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			target := resolve(t, v.with(change))
			var both sync.WaitGroup
			both.Go(func() {
				_, err := pool.Shell(t.Context(), target, ShellCall{ShellCall: action.ShellCall{Command: "true"}})
				wantError(t, err, false, want)
			})
			_, err := try(t.Context(), pool, target, "true")
			wantError(t, err, false, want)
			both.Wait()
			if strings.HasPrefix(want, "Timeout") { // slow enough that the probe is sure to wait for it
				pool.Warm(t.Context(), target)
				_, err = pool.Batch(t.Context(), target, []*module.Request{request("ping")})
				wantError(t, err, false, want)
			}
		})
	}
}

func TestHostileAgent(t *testing.T) {
	// The login shell plays the agent: it greets, waits for a request, and answers as it is told to.
	const marker = `m=${2#*serve }; m=${m%% *}; echo playc-$m ` + launch.Ready + ` 1; head -c 40 >/dev/null; `
	for want, answer := range map[string]string{
		"where the limit is": `printf '\377\377\377\377\20\0\0\0\1'`,
		"kind 121":           `printf '\0\0\0\0y\0\0\0\1'`,
		"is not allowed":     `printf '\0\0\0\1\20\0\0\0\1\16'`,
		"did not ask for":    `printf '\0\0\0\1\25\0\0\0\1x'`,
		"no result":          `printf '\0\0\0\0\20\0\0\0\1'`,
		"endless":            `while printf '\0\20\0\0\20\0\0\0\7'; do head -c 1048576 /dev/zero; done`,
	} {
		shell := write(t, filepath.Join(t.TempDir(), "shell"), "#!/bin/sh\n"+marker+answer+" | "+must(os.Executable())+" packets $m; cat >/dev/null")
		server := sshtest.Start(t, sshtest.Options{Shell: shell})
		_, err := try(t.Context(), newPool(t, Options{}), resolve(t, reach(server)), "true")
		wantError(t, err, false, want)
	}
}

// wrapIfAsked lets a script speak as an agent does.
func wrapIfAsked() {
	if len(os.Args) == 3 && os.Args[1] == "packets" {
		_, _ = io.Copy(agent.Packets(os.Stdout, launch.Marker(os.Args[2])), os.Stdin)
		os.Exit(0)
	}
}

func TestLongOutputIsDrained(t *testing.T) {
	pool, target := newPool(t, Options{}), resolve(t, vars{"ansible_connection": "local"})
	result := must(pool.Shell(t.Context(), target, ShellCall{Direct: true, ShellCall: action.ShellCall{Command: "head -c 135000000 /dev/zero && echo whole >&2"}}))
	equal(t, string(result.Stderr), "whole\n\nplayc: "+module.OutputDropped+"\n")
}

func TestShellOutputComesAsItIsWritten(t *testing.T) {
	server := sshtest.Start(t, sshtest.Options{})
	target, gate := resolve(t, reach(server).with(viaFakeSudo(t))), filepath.Join(t.TempDir(), "gate")
	var streams [3]string
	call := ShellCall{Output: func(stream int, data []byte) {
		if streams[stream] += string(data); stream == 1 {
			write(t, gate, "")
		}
	}}
	call.Command = "echo begun; until test -e " + gate + "; do sleep 0.01; done; echo uneasy >&2"
	must(newPool(t, Options{}).Shell(t.Context(), target, call))
	equal(t, streams, [3]string{1: "begun\n", 2: "uneasy\n"})
}

// leaks lists the processes, of those that hold tag in their environment, and the files that show the canary.
func leaks(canary, tag string, folders ...string) (found []string) {
	for _, process := range must(filepath.Glob("/proc/[0-9]*")) {
		if environ := read(process + "/environ"); strings.Contains(environ, tag) && strings.Contains(environ+read(process+"/cmdline"), canary) {
			found = append(found, process)
		}
	}
	for _, folder := range folders {
		_ = filepath.WalkDir(folder, func(path string, entry os.DirEntry, err error) error {
			// The agent is this very program, which holds no canary since each is random.
			if err == nil && entry.Type().IsRegular() && strings.Contains(read(path), canary) {
				found = append(found, path)
			}
			return nil
		})
	}
	return found
}

func TestCanary(t *testing.T) {
	bothClients(t, func(t *testing.T, client vars) {
		canary, tag := string(launch.NewMarker()), "TAG="+string(launch.NewMarker())
		server := sshtest.Start(t, sshtest.Options{Password: canary, Env: []string{tag}})
		temporary, sudo := t.TempDir(), write(t, filepath.Join(t.TempDir(), "sudo"), strings.Replace(fakeSudo, "letmein", canary, 1))
		var said sync.Map
		pool := newPool(t, Options{
			Environ: append(os.Environ(), tag), Verbose: func(_ int, _, text string) { said.Store(text, true) },
		})
		v := reach(server).with(client).with(viaFakeSudo(t)).with(vars{
			"ansible_password": canary, "ansible_become_password": canary, "ansible_become_exe": sudo, "ansible_ssh_args": "-o PubkeyAuthentication=no",
		})
		startWaiter(t, ways(t.Context(), pool, resolve(t, v))[0])
		_, err := try(t.Context(), pool, resolve(t, v.with(vars{"ansible_become_password": canary + "x"})), "true")
		said.Store(err.Error(), true)
		for text := range said.Range {
			equal(t, strings.Contains(text.(string), canary), false)
		}
		equal(t, fmt.Sprint(leaks(canary, tag, server.Home, temporary)), "[]")

		planted := resolve(t, v.with(vars{"ansible_become_exe": "LEAK=" + canary + " " + sudo}))
		run(t, pool, planted, "echo $LEAK >"+temporary+"/leak")
		if found := leaks(canary, tag, temporary); len(found) < 2 {
			t.Errorf("of a planted process and a planted file, the detector found %v", found)
		}
	})
}
