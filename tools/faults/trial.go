//go:build linux

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

type fault string

const (
	stall      fault = "stall"
	cut        fault = "cut"
	strayText  fault = "stray text"
	sshdKilled fault = "sshd killed"
	interrupt  fault = "Ctrl-C"
	terminate  fault = "SIGTERM"
	kill       fault = "controller killed"
	diskFull   fault = "disk full"
)

const (
	timeout     = 5 * time.Second // of the connection; a stall is longer
	giveUpAfter = 2 * time.Minute
)

var faults = []fault{stall, cut, strayText, sshdKilled, interrupt, terminate, kill, diskFull}

// lateJob is a .bashrc that leaves a job behind, which prints what is later put into a pipe.
const lateJob = "if mv ~/late ~/taken 2>/dev/null; then cat ~/taken & fi\n"

// trial is one seed: a playbook, a fault, and the moment at which it strikes.
type trial struct {
	host       host
	folder     string
	steps      []step
	large      string
	client     string
	pipelining bool // so commands have no terminal

	fault    fault
	target   int     // the step during which it strikes
	moment   float64 // how far into that step
	repeated bool    // Ctrl-C is pressed twice, or the link to a full disk is cut too

	network    network
	late       *os.File
	transcript bytes.Buffer // of both runs
	struck     atomic.Bool
}

func newTrial(seed int, h host) *trial {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	t := &trial{
		host: h, folder: fmt.Sprint(base, "/seeds/", seed), steps: generate(random), fault: faults[seed%len(faults)],
		large: strings.Repeat(fmt.Sprintf("%15d\n", seed), transferSize/16), moment: random.Float64(), repeated: random.IntN(2) == 0,
		client: []string{"builtin", "builtin", "builtin", "openssh"}[random.IntN(4)], pipelining: random.IntN(2) == 0,
	}
	t.target = random.IntN(len(t.steps))
	return t
}

func (t *trial) run() error {
	if err := t.setUp(); err != nil {
		return err
	}
	defer t.tearDown()
	disturbed := t.play(true, nil)
	_ = t.late.Close()
	if err := t.awaitQuiet(); err != nil {
		return err
	}
	done, err := t.inspect(false)
	if err != nil {
		return err
	}
	// A fault of the link must not even fail the run.
	if t.fault == stall || t.fault == cut || t.fault == strayText || t.fault == sshdKilled {
		if _, err := t.inspect(true); err != nil || disturbed != nil {
			return fmt.Errorf("the run did not get over the fault: %w", errors.Join(disturbed, err))
		}
	}
	_ = os.Remove(t.host.home() + "/filling")
	if err := errors.Join(t.play(false, done), t.awaitQuiet()); err != nil {
		return fmt.Errorf("the second run: %w", err)
	}
	if _, err := t.inspect(true); err != nil {
		return fmt.Errorf("after the second run: %w", err)
	}
	return nil
}

func (t *trial) setUp() (err error) {
	home := t.host.home()
	if t.network.listener, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
		return err
	}
	_, port, _ := net.SplitHostPort(t.network.listener.Addr().String())
	files := map[string]string{
		t.folder + "/site.yml": t.playbook(), t.folder + "/large": t.large, home + "/.bashrc": "",
		t.folder + "/hosts":                    fmt.Sprintf("web ansible_host=127.0.0.1 ansible_port=%s ansible_user=%s ansible_pipelining=%t\n", port, t.host.user(), t.pipelining),
		t.folder + "/root/var/lib/dpkg/status": "", t.files() + "/.keep": "",
	}
	for i, s := range t.steps {
		if path, before, _ := t.file(s); s.runs() {
			files[t.journal(i)] = ""
		} else {
			files[path] = before
		}
	}
	if t.fault == strayText {
		files[home+"/.bashrc"] = lateJob
		if err = syscall.Mkfifo(home+"/late", 0o644); err == nil {
			t.late, err = os.OpenFile(home+"/late", os.O_RDWR, 0)
		}
	}
	for path, content := range files {
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644), os.Chmod(path, 0o666))
	}
	return errors.Join(err, os.Chmod(t.files(), 0o777))
}

func (t *trial) tearDown() {
	_ = t.network.listener.Close()
	t.network.cut()
	_ = t.awaitQuiet() // what a failed seed has left must not fail the next
	home := t.host.home()
	for _, path := range []string{t.folder, t.files(), home + "/filling", home + "/late", home + "/taken"} {
		_ = os.RemoveAll(path)
	}
}

// play runs the playbook, without the commands that are done.
func (t *trial) play(disturb bool, done []string) error {
	ctx, cancel := context.WithTimeout(context.Background(), giveUpAfter)
	defer cancel()
	cmd := exec.CommandContext(ctx, base+"/ansible-playbook", "-i", "hosts", "site.yml", "-e", `{"done": [`+strings.Join(done, ",")+`]}`,
		"--timeout", fmt.Sprint(timeout.Seconds()), "--ssh-common-args=-F "+base+"/ssh_config")
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = t.folder, &t.transcript, &t.transcript, time.Second
	cmd.Env = []string{"PATH=/usr/sbin:/usr/bin:/sbin:/bin", "HOME=" + base + "/controller", "PLAYC_PYTHON=none", "PLAYC_SSH=" + t.client}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	var striking sync.WaitGroup
	defer striking.Wait()
	if disturb {
		due := make(chan struct{})
		t.watchBytes(due)
		go t.network.serve()
		striking.Go(func() {
			if t.await(ctx, due) {
				t.struck.Store(true)
				t.strike(cmd.Process.Pid)
			}
		})
	}
	defer cancel()
	return cmd.Wait()
}

// watchBytes closes due in the middle of the transfer that is the target, if it is one.
func (t *trial) watchBytes(due chan struct{}) {
	way, transfers := map[kind]int{upload: 0, download: 1}[t.steps[t.target].kind]
	var before atomic.Int64 // an agent's upload is not the task's
	once := sync.OnceFunc(func() { close(due); time.Sleep(5 * time.Millisecond) })
	t.network.onBytes = func(direction int, total int64) {
		switch {
		case !transfers || direction != way:
		case read(t.journal(0)) != "begin\nend\n":
			before.Store(total)
		case float64(total-before.Load()) > transferSize*(0.05+0.9*t.moment):
			once()
		}
	}
}

// await reports whether the moment has come before the run has ended.
func (t *trial) await(ctx context.Context, due chan struct{}) bool {
	// A command's moment may fall just after its end, and another step's is soon after the end of the command before it.
	index, mark, delay := t.target, "begin", 330*time.Millisecond
	for ; !t.steps[index].runs(); index-- {
		mark, delay = "end", 10*time.Millisecond
	}
	transfers := t.steps[t.target].kind == upload || t.steps[t.target].kind == download
	for transfers || !strings.Contains(read(t.journal(index)), mark) {
		select {
		case <-ctx.Done():
			return false
		case <-due:
			return true
		case <-time.After(5 * time.Millisecond):
		}
	}
	time.Sleep(time.Duration(t.moment * float64(delay)))
	return ctx.Err() == nil
}

func (t *trial) strike(controller int) {
	signal := func(s syscall.Signal) { _ = syscall.Kill(-controller, s) } // as a terminal does; it may have ended
	switch t.fault {
	case stall:
		t.network.flowing.Lock()
		defer t.network.flowing.Unlock()
		time.Sleep(timeout + 2*time.Second)
	case cut:
		t.network.cut()
	case strayText:
		for range 20 {
			_, _ = t.late.WriteString("\r\nBroadcast message from root: maintenance begins\r\n")
			time.Sleep(time.Millisecond)
		}
	case sshdKilled:
		t.network.killServers()
	case interrupt:
		if signal(syscall.SIGINT); t.repeated {
			time.Sleep(20 * time.Millisecond)
			signal(syscall.SIGINT)
		}
	case terminate:
		signal(syscall.SIGTERM)
	case kill:
		signal(syscall.SIGKILL)
	case diskFull:
		if t.host.fillDisk(); t.repeated {
			t.network.cut()
		}
	}
}

func (t *trial) awaitQuiet() error {
	deadline := time.Now().Add(20 * time.Second)
	for pause := 10 * time.Millisecond; ; pause += pause / 2 {
		left := t.host.processes()
		if len(left) == 0 {
			return nil
		} else if time.Now().After(deadline) {
			return fmt.Errorf("left running: %q", left)
		}
		time.Sleep(pause)
	}
}

// inspect checks that each step is done or, unless all must be, not begun. It returns the commands that are done.
func (t *trial) inspect(all bool) (done []string, err error) {
	for i, s := range t.steps {
		path, before, after := t.file(s)
		if s.runs() {
			path, before, after = t.journal(i), "", "begin\nend\n"
		}
		content := read(path)
		switch {
		case content == after && s.runs():
			done = append(done, fmt.Sprint(i))
		case content == after, content == before && !all:
		case content == before:
			return nil, fmt.Errorf("task %d (%s) was not done", i, s.kind)
		case !s.runs():
			return nil, fmt.Errorf("task %d (%s) has left a torn file of %d bytes", i, s.kind, len(content))
		default:
			return nil, fmt.Errorf("task %d (%s) was cut short or run twice: its journal is %q", i, s.kind, content)
		}
		if status := read(t.folder + "/root/var/lib/dpkg/status"); s.kind == install && (content == after) != strings.Contains(status, "install ok installed") {
			return nil, fmt.Errorf("dpkg was cut short: its status is %q", status)
		}
	}
	if strays, _ := filepath.Glob(t.files() + "/.playc*"); len(strays) > 0 {
		return nil, fmt.Errorf("temporary files are left: %q", strays)
	}
	return done, nil
}
