package engine_test

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sys/unix"

	"playc/runtime/engine"
	"playc/runtime/event"
	"playc/runtime/transport/sshtest"
)

var meddlingSeeds = flag.Uint64("ahead-seeds", 40, "how many playbooks to run with and without run-ahead")

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// trapFolder holds what no run may touch, since the tasks that name it never run.
type trapFolder struct {
	dir     string
	opens   int // an inotify instance
	lease   *os.File
	waitsOn atomic.Bool // a run did not end until the lease was given up
}

func newTraps(t *testing.T) *trapFolder {
	f := &trapFolder{dir: t.TempDir()}
	for _, name := range []string{"canary", "large", "locked", "script", "getent"} {
		must(t, os.WriteFile(f.dir+"/"+name, []byte("#!/bin/sh\n"), 0o755))
	}
	must(t, os.Truncate(f.dir+"/large", 64<<20))
	must(t, unix.Mkfifo(f.dir+"/pipe", 0o600))
	pipe, err := os.OpenFile(f.dir+"/pipe", os.O_RDWR, 0) // so that a reader's open succeeds, and shows
	must(t, err)
	f.lease, err = os.Open(f.dir + "/locked")
	must(t, err)
	f.opens, err = unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	must(t, err)
	_, err = unix.InotifyAddWatch(f.opens, f.dir, unix.IN_OPEN)
	must(t, err)
	t.Cleanup(func() { pipe.Close(); f.lease.Close(); unix.Close(f.opens) })
	return f
}

// during makes each open of "locked" hang, as on a dead file server, and returns what run touched.
func (f *trapFolder) during(run func()) (touched []string) {
	// A probe of the run before may still have the file open, and this run then goes without.
	_, _ = unix.FcntlInt(f.lease.Fd(), unix.F_SETLEASE, unix.F_WRLCK)
	release := func() { _, _ = unix.FcntlInt(f.lease.Fd(), unix.F_SETLEASE, unix.F_UNLCK) }
	hung := time.AfterFunc(30*time.Second, func() { f.waitsOn.Store(true); release() })
	run()
	hung.Stop()
	release()
	if f.waitsOn.Swap(false) {
		touched = append(touched, "the run waited for a probe of locked")
	}
	events := make([]byte, 1<<16)
	n, _ := unix.Read(f.opens, events)
	for _, name := range []string{"canary", "large", "pipe", "script", "getent"} {
		if bytes.Contains(events[:max(0, n)], []byte(name)) {
			touched = append(touched, name+" was opened")
		}
	}
	return touched
}

// outside changes a file whenever the play waits for that, and counts the answers that were asked for ahead and used.
type outside struct {
	event.Consumer
	t       *testing.T
	path    string
	changes int
	used    *int
}

func (c *outside) Consume(ev *event.Event) {
	switch c.Consumer.Consume(ev); {
	case ev.Kind == event.TaskStart && ev.Task.Name == waitTask:
		c.changes++
		must(c.t, os.WriteFile(c.path, fmt.Appendf(nil, "outside %d\n", c.changes), 0o644))
	case ev.Kind == event.Recap:
		for _, timing := range ev.Stats.Timing {
			if timing.Name == "run-ahead answers used" {
				*c.used += timing.Count
			}
		}
	}
}

// The oracle is the same play with no run-ahead and a new login for each task.
func TestRunAheadIsInvisible(t *testing.T) {
	traps, shell := newTraps(t), filepath.Join(t.TempDir(), "shell")
	must(t, os.WriteFile(shell, []byte("#!/bin/sh\n. \"$HOME/.config/login\"\neval \"$2\"\n"), 0o755))
	server := sshtest.Start(t, sshtest.Options{Shell: shell, Env: []string{"SHELL=" + shell, "SSH_CLIENT=127.0.0.1 1 22"}}) // as sshd sets them
	profile, used := server.Home+"/.config/login", 0
	must(t, os.MkdirAll(filepath.Dir(profile), 0o755))
	hosts := fmt.Sprintf("a %[1]s\nb %[1]s\n[all:vars]\nansible_traps=%s\nansible_profile=%s\n", server.InventoryVars(), traps.dir, profile)
	for seed := *firstSeed; seed < *firstSeed+*meddlingSeeds && !t.Failed(); seed++ {
		p := newProject(t, map[string]string{"hosts": hosts})
		shared := filepath.Join(p.dir, "shared")
		p.tweak = func(o *engine.Options) {
			o.Events = &outside{Consumer: o.Events, t: t, path: shared + "/x", used: &used}
		}
		run := func(plain bool, env ...string) (state []string) {
			must(t, os.RemoveAll(shared))
			must(t, os.WriteFile(profile, nil, 0o644))
			p.write(meddling(seed, plain))
			p.write(map[string]string{"shared/x": "one\n"})
			var printed string
			var code int
			if touched := traps.during(func() { printed, code = p.run(env...) }); code != 0 || len(touched) > 0 {
				t.Errorf("seed %d: exit %d; %s\n%s", seed, code, strings.Join(touched, ", "), printed)
			}
			state = inHostOrder(withoutRelogins(ending(printed, code)))
			for _, name := range []string{"x", "y"} {
				content, err := os.ReadFile(filepath.Join(shared, name))
				state = append(state, fmt.Sprintf("%s: %q %v", name, content, err == nil))
			}
			return state
		}
		if diff := cmp.Diff(run(true, "PLAYC_OPTIMIZE=0"), run(false)); diff != "" {
			t.Errorf("seed %d (-plain +ahead):\n%s", seed, diff)
		}
		must(t, os.RemoveAll(p.dir))
	}
	if t.Logf("%d answers were asked for ahead and used", used); used == 0 && !t.Failed() {
		t.Error("no answer was used, so nothing was shown")
	}
}

func TestWhatTravelsBehindACommandThatFails(t *testing.T) {
	server := sshtest.Start(t, sshtest.Options{})
	for tasks, travels := range map[string]bool{
		`command: "false", ping: {}`:                                   true,
		`command: "false", {ping: {data: secret}, no_log: true}`:       false,
		`command: "false", user: {name: nobody, password: hash}`:       false,
		`command: "false", ping: {data: "https://ann:pw@c.test/"}`:     false,
		`command: "false", {ping: {}, environment: {DB_PASSWORD: pw}}`: false,
		`{command: "{{ item }}", loop: ["false", "true"]}, ping: {}`:   false,
	} {
		var asked int
		p := newProject(t, map[string]string{"hosts": "a " + server.InventoryVars(), "site.yml": "[{hosts: a, gather_facts: false, tasks: [" + tasks + "]}]"})
		p.tweak = func(o *engine.Options) { o.Events = &unusedAnswers{o.Events, &asked} }
		printed, code := p.run()
		for tries := 20; travels && asked == 0 && tries > 0; tries-- { // a scout on a busy machine may run out of time
			printed, code = p.run()
		}
		if code != 2 || (asked > 0) != travels {
			t.Errorf("%s: exit %d, and %d requests went ahead\n%s", tasks, code, asked, printed)
		}
	}
}

type unusedAnswers struct {
	event.Consumer
	count *int
}

func (c *unusedAnswers) Consume(ev *event.Event) {
	if c.Consumer.Consume(ev); ev.Kind == event.Recap {
		for _, timing := range ev.Stats.Timing {
			if timing.Name == "run-ahead answers wasted" {
				*c.count += timing.Count
			}
		}
	}
}

func TestTheRoundTripsOfConvergedTasks(t *testing.T) {
	server := sshtest.Start(t, sshtest.Options{})
	trips := map[string]int{
		`{file: {path: "/absent/{{ item }}", state: file}, loop: [a, b, c], failed_when: false}, ping: {}`:      1,
		`{copy: {dest: "{{ playbook_dir }}/new", content: a}, check_mode: true}, ping: {}`:                      1,
		`{ping: {data: "{{ item }}"}, loop: "{{ query('pipe', 'echo a', 'echo b', 'echo c') }}"}`:               1,
		`getent: {database: passwd}, getent: {database: group}, ping: {}`:                                       1,
		`getent: {database: passwd}, ping: {data: "{{ getent_passwd.root[1] }}"}`:                               2,
		`{ping: {}, register: pong}, set_fact: {word: "{{ pong.ping }}"}, ping: {data: other}`:                  1,
		`{ping: {}, register: pong}, set_fact: {word: "{{ pong.ping }}"}, ping: {data: "a {{ word }}"}`:         2,
		`ping: {}, {ping: {data: awaited}, register: pong, until: pong is succeeded}, ping: {data: afterwards}`: 3,
	}
	if _, err := os.Stat("/var/lib/dpkg/status"); err == nil {
		trips[`ping: {}, {apt: {name: dpkg}, check_mode: true, register: got, until: got is succeeded}, ping: {data: b}`] = 1
		trips[`ping: {}, {apt: {name: dpkg}, check_mode: true, register: got, until: not got.changed}, ping: {data: b}`] = 3
	}
	for tasks, want := range trips {
		var got int
		p := newProject(t, map[string]string{"hosts": "a " + server.InventoryVars(), "site.yml": "[{hosts: a, gather_facts: false, tasks: [" + tasks + "]}]"})
		p.tweak = func(o *engine.Options) { o.Events = &roundTrips{o.Events, &got} }
		for tries := 20; got != want && tries > 0; tries-- { // a scout on a busy machine may run out of time
			got = 0
			if printed, code := p.run(); code != 0 {
				t.Fatalf("%s: exit %d\n%s", tasks, code, printed)
			}
		}
		if got != want {
			t.Errorf("%s: %d round trips, want %d", tasks, got, want)
		}
	}
}

type roundTrips struct {
	event.Consumer
	count *int
}

func (c *roundTrips) Consume(ev *event.Event) {
	if c.Consumer.Consume(ev); ev.Kind == event.Result {
		*c.count += ev.Outcome.Cost.RoundTrips
	}
}
