//go:build !unix

package launch

import (
	"errors"
	"os"
	"os/exec"
)

// Detach does nothing on this platform.
func Detach(*exec.Cmd) {}

func terminate(cmd *exec.Cmd) { _ = cmd.Process.Kill() }

// StartOnTerminal fails on this platform.
func StartOnTerminal(*exec.Cmd, bool) (*Process, error) {
	return nil, errors.New("this platform has no pseudo-terminals")
}

func exitCode(state *os.ProcessState) int { return state.ExitCode() }
