package sshtest

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"
)

// Home returns a new folder to be the HOME of what a test starts. An agent outlives its link and then writes
// there, so whatever still has that HOME when the test ends is killed before the folder is removed.
func Home(t testing.TB) string {
	home := t.TempDir()
	t.Cleanup(func() {
		for deadline := time.Now().Add(time.Minute); killResidents(home); time.Sleep(time.Millisecond) {
			if time.Now().After(deadline) {
				t.Errorf("processes of %s outlive the test", home)
				return
			}
		}
	})
	return home
}

// killResidents reports whether it found any. It finds none on a system without /proc.
func killResidents(home string) (found bool) {
	environs, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, path := range environs {
		environ, _ := os.ReadFile(path) // it is empty once the process has ended
		pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
		if !bytes.Contains(append([]byte{0}, environ...), []byte("\x00HOME="+home+"\x00")) {
			continue
		}
		if process, err := os.FindProcess(pid); err == nil {
			found = process.Kill() == nil || found
			_ = process.Release()
		}
	}
	return found
}
