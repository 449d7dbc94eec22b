//go:build linux

package module

import (
	"errors"
	"os"
	"syscall"
	"testing"
)

func TestAProbeIsHarmless(t *testing.T) {
	dir, _ := withFile(t)
	script := []byte("#!/bin/sh\ntouch " + dir + "/ran\n")
	if err := errors.Join(syscall.Mkfifo(dir+"/pipe", 0o600), os.WriteFile(dir+"/getent", script, 0o755), os.WriteFile(dir+"/large", nil, 0o600),
		os.Truncate(dir+"/large", probeBytes+1), os.Symlink("/proc/self/status", dir+"/status")); err != nil {
		t.Fatal(err)
	}
	getent := func(h *Handle) { h.Query("getent", "passwd", "root") }
	for name, c := range map[string]struct {
		env   []string
		body  func(h *Handle)
		known bool
	}{
		"a file":                 {nil, func(h *Handle) { _, _ = h.ReadFile("old") }, true},
		"a missing file":         {nil, func(h *Handle) { _, _ = h.ReadFile("gone") }, true},
		"a kernel's setting":     {nil, func(h *Handle) { _, _ = h.ReadFile("/proc/sys/kernel/ostype") }, true},
		"a tool behind a proxy":  {[]string{"https_proxy=x", "LC_ALL=C"}, getent, true},
		"a pipe":                 {nil, func(h *Handle) { _, _ = h.ReadFile("pipe") }, false},
		"a pipe as a folder":     {nil, func(h *Handle) { _, _ = h.ReadDir("pipe") }, false},
		"a device":               {nil, func(h *Handle) { _, _ = h.Digest("/dev/zero", "sha1") }, false},
		"a kernel's file":        {nil, func(h *Handle) { _, _ = h.Open("status") }, false},
		"a large file":           {nil, func(h *Handle) { _, _ = h.Digest("large", "sha1") }, false},
		"a script":               {nil, func(h *Handle) { h.Query(dir + "/getent") }, false},
		"a shell":                {nil, func(h *Handle) { h.Query("sh", dir+"/getent") }, false},
		"a tool of another PATH": {[]string{"PATH=" + dir}, getent, false},
		"a tool that is steered": {[]string{"LD_PRELOAD=" + dir + "/x.so"}, getent, false},
		"a walk without end": {nil, func(h *Handle) {
			for h.Exists("old") {
				continue
			}
		}, false},
	} {
		if result := call(t, Request{Dir: dir, Probe: true, Env: c.env}, c.body); (result != nil) != c.known {
			t.Errorf("%s: the probe gives %v", name, result)
		}
	}
	if _, err := os.Stat(dir + "/ran"); err == nil {
		t.Error("a probe ran the script")
	}
}

func TestAProbesProgramCanCleanUp(t *testing.T) {
	var status syscall.WaitStatus
	call(t, Request{Dir: t.TempDir(), Probe: true}, func(h *Handle) {
		cmd, err := h.Prepare(Command{Args: []string{"/usr/bin/git", "stripspace"}, Effect: Reads})
		h.Must(err)
		_, err = cmd.StdinPipe() // on which it waits
		h.Must(errors.Join(err, cmd.Start()))
		h.Must(cmd.Cancel())
		_ = cmd.Wait()
		status, _ = cmd.ProcessState.Sys().(syscall.WaitStatus)
	})
	if status.Signal() != syscall.SIGTERM {
		t.Errorf("the program ended by %v", status.Signal())
	}
}
