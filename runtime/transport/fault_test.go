//go:build unix

package transport

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"playc/builtins/action"
	"playc/ir/value"
	"playc/modules/agent/launch"
	"playc/modules/module"
	"playc/runtime/transport/sshtest"
)

var faultRuns = flag.Int("fault-runs", 6, "how many runs TestSeededFaults disturbs")

func TestLostConnection(t *testing.T) {
	bothClients(t, func(t *testing.T, client vars) {
		for fault, cause := range map[string]func(*sshtest.Server){"dropped": (*sshtest.Server).Drop, "silent": (*sshtest.Server).Silence} {
			t.Run(fault, func(t *testing.T) {
				t.Parallel()
				shaky, steady := sshtest.Start(t, sshtest.Options{OpenSSH: true}), sshtest.Start(t, sshtest.Options{OpenSSH: true})
				pool := newPool(t, Options{})
				target := resolve(t, reach(shaky).with(client).with(vars{"ansible_ssh_timeout": 4, "ansible_ssh_retries": 3}))
				pid, ended := startSleeper(t.Context(), t, pool, target)
				cause(shaky)
				raw(t, pool, resolve(t, reach(steady).with(client)), action.ShellCall{Command: "true"})
				wantError(t, <-ended, true, "Failed to connect to the host via ssh")
				eventually(t, "the command ended", func() bool { return gone(pid) })
				equal(t, shaky.Connections(), 1) // so the task was not sent again
			})
		}
	})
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
	for want, answer := range map[string]string{
		"where the limit is": `printf '\377\377\377\377\20\0\0\0\1'`,
		"kind 121":           `printf '\0\0\0\0y\0\0\0\1'`,
		"is not allowed":     `printf '\0\0\0\1\20\0\0\0\1\16'`,
		"did not ask for":    `printf '\0\0\0\1\25\0\0\0\1x'`,
		"no result":          `printf '\0\0\0\0\20\0\0\0\1'`,
		"endless":            `while printf '\0\20\0\0\20\0\0\0\7'; do head -c 1048576 /dev/zero; done`,
	} {
		shell := write(t, filepath.Join(t.TempDir(), "shell"),
			"#!/bin/sh\nm=${2#*serve }; echo playc-${m%% *} "+launch.Ready+"; head -c 9 >/dev/null; "+answer+"; cat >/dev/null")
		server := sshtest.Start(t, sshtest.Options{Shell: shell})
		_, err := try(t.Context(), newPool(t, Options{}), resolve(t, reach(server)), "true")
		wantError(t, err, false, want)
	}
}

func TestEndlessOutput(t *testing.T) {
	pool, target := newPool(t, Options{}), resolve(t, vars{"ansible_connection": "local"})
	for _, command := range []string{"cat /dev/zero", "cat /dev/zero >&2"} {
		_, err := pool.Shell(t.Context(), target, ShellCall{ShellCall: action.ShellCall{Command: command}})
		wantError(t, err, false, "more than 128 MiB")
	}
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

// A controller is this test program in a process of its own, which can be killed.
type controller struct {
	Vars       vars
	Script     string // runs first, if it is set
	Folder     string // receives managedFiles
	Generation int
}

const managedFiles = 4

func managed(generation int) []byte {
	return bytes.Repeat(fmt.Appendf(nil, "%8d", generation), 100_000)
}

func runControllerIfAsked() {
	var c controller
	if len(os.Args) == 2 && os.Args[1] == "controller" && json.NewDecoder(os.Stdin).Decode(&c) == nil {
		_, _ = c.run(NewPool(Options{}), func() { fmt.Println("connected") })
		os.Exit(0)
	}
}

func (c controller) run(pool *Pool, connected func()) (changed bool, err error) {
	ctx := context.Background()
	target := must(Resolve(Inputs{Host: "web1", Var: c.Vars.get}))
	if _, err := try(ctx, pool, target, "echo $PPID >"+c.Folder+".agent; "+c.Script); err != nil {
		return false, err
	}
	connected()
	content := managed(c.Generation)
	for i := range managedFiles {
		result, err := copyFile(ctx, pool, target, filepath.Join(c.Folder, strconv.Itoa(i)), content, bytes.NewReader(content))
		if err != nil || value.Truth(result.At("failed")) {
			return false, fmt.Errorf("%v: %w", result, err)
		}
		changed = changed || value.Truth(result.At("changed"))
	}
	return changed, nil
}

func (c controller) start(t *testing.T) (*exec.Cmd, *launch.Process) {
	cmd := exec.Command(self(), "controller")
	process := must(launch.Start(cmd))
	t.Cleanup(process.Stop)
	_ = json.NewEncoder(process.Stdin).Encode(c)
	return cmd, process
}

func TestKilledControllerLeavesNothing(t *testing.T) {
	for name, v := range map[string]vars{
		"local": {"ansible_connection": "local"},
		"ssh":   reach(sshtest.Start(t, sshtest.Options{OpenSSH: true})).with(viaFakeSudo(t)),
	} {
		folder := filepath.Join(t.TempDir(), name)
		cmd, _ := controller{Vars: v, Folder: folder, Script: "sleep 300 & echo $! >" + folder + ".child; wait"}.start(t)
		child, agent := pidIn(t, folder+".child"), pidIn(t, folder+".agent")
		_ = cmd.Process.Kill()
		eventually(t, "the agent and its command ended", func() bool { return gone(child) && gone(agent) })
	}
}

func TestSeededFaults(t *testing.T) {
	server := sshtest.Start(t, sshtest.Options{OpenSSH: true})
	c := controller{Vars: reach(server), Folder: filepath.Join(t.TempDir(), "managed")}
	_ = os.Mkdir(c.Folder, 0o700)
	pool := newPool(t, Options{})
	var copying time.Duration
	converge := func() bool {
		pool.Reset(must(Resolve(Inputs{Host: "web1", Var: c.Vars.get})))
		var start time.Time
		changed := must(c.run(pool, func() { start = time.Now() }))
		copying = max(copying/2, time.Since(start))
		return changed
	}
	converge()
	random, interrupted, window := rand.New(rand.NewPCG(6, 0)), 0, copying
	for range *faultRuns {
		c.Generation++
		cmd, process := c.start(t)
		_, _ = process.Stdout.Read(make([]byte, 1))
		agent := pidIn(t, c.Folder+".agent")
		time.Sleep(time.Duration(random.Float64() * float64(window)))
		fault := random.IntN(3)
		[]func(){server.Drop, func() { _ = cmd.Process.Kill() }, func() { _ = syscall.Kill(agent, syscall.SIGKILL) }}[fault]()
		_, _ = process.Wait()
		eventually(t, "the agent ended", func() bool { return gone(agent) })

		for _, entry := range must(os.ReadDir(c.Folder)) {
			path := filepath.Join(c.Folder, entry.Name())
			if _, err := strconv.Atoi(entry.Name()); err != nil && fault == 2 {
				_ = os.Remove(path) // an agent that is killed cannot clear up
			} else if content := read(path); err != nil || content != string(managed(c.Generation)) && content != string(managed(c.Generation-1)) {
				t.Fatalf("run %d, fault %d: %s is neither old nor new", c.Generation, fault, entry.Name())
			}
		}
		if converge() {
			interrupted++
		}
		for i := range managedFiles {
			equal(t, read(filepath.Join(c.Folder, strconv.Itoa(i))) == string(managed(c.Generation)), true)
		}
	}
	t.Logf("%d of %d runs were cut short", interrupted, *faultRuns)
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
		startSleeper(t.Context(), t, pool, resolve(t, v))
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
