//go:build unix

package sidecar

import (
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestAWarmStartThatIsCutShortLeavesNoFolder(t *testing.T) {
	temp, python := t.TempDir(), filepath.Join(t.TempDir(), "python")
	if err := os.WriteFile(python, []byte("#!/bin/sh\nmkdir ansible-local-${$}abcd1234\nexec sleep 600\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	s := New(Options{Context: t.Context(), Interpreter: python, Env: os.Environ(), Dir: temp, TempDir: temp, Stderr: io.Discard})
	s.Warm(Templates)
	var folders []os.DirEntry
	for deadline := time.Now().Add(time.Minute); len(folders) == 0 && time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		folders, _ = os.ReadDir(temp)
	}
	s.Close()
	if left, _ := os.ReadDir(temp); len(folders) != 1 || len(left) != 0 {
		t.Errorf("%v was made, and %v is left", folders, left)
	}
}
