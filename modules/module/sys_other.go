//go:build !unix

package module

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
)

// Modules run only on Unix. A controller elsewhere needs this package for the specs.

func stat(name string, _ bool) (Info, error) {
	return Info{}, &fs.PathError{Op: "stat", Path: name, Err: errors.ErrUnsupported}
}

func access(string, uint32) bool          { return false }
func touch(string) error                  { return errors.ErrUnsupported }
func umask() uint32                       { return 0o022 }
func isolate(*exec.Cmd)                   {}
func awaitGroup(int)                      {}
func giveTerminal(*exec.Cmd) func()       { return func() {} }
func exitCode(state *os.ProcessState) int { return state.ExitCode() }

// MayOwnTerminal does nothing on this platform.
func MayOwnTerminal() {}

// ReleaseTerminal does nothing on this platform.
func ReleaseTerminal() {}
