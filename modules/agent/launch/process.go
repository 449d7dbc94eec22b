// Package launch starts an agent at the far end of a shell's standard streams.
//
// The controller does that over a connection, and a running agent does it
// through sudo or su. Either way the far end may print banners, ask for a
// password or lack the agent, so each step ends with a line that holds a random
// marker, and nothing is written until the step that reads it has said so.
package launch

import (
	"io"
	"os"
	"os/exec"
	"sync"

	"playc/modules/module"
)

// Process is a running command, here or on a host.
type Process struct {
	Stdin  io.WriteCloser
	Stdout io.Reader
	Stderr io.Reader // nil under a terminal
	// Wait returns the exit code. An error means that the way to the command was lost. It may be called again.
	Wait func() (int, error)
	// Stop lets go of the command without waiting: its input ends and reads of its output fail.
	Stop func()
	// Terminate asks the command, and what it has started, to end. It may wait for that. Stop must follow.
	Terminate func()
}

// Start runs cmd on pipes. Unlike exec's own, they stay readable after the command has ended.
func Start(cmd *exec.Cmd) (*Process, error) {
	var ours, theirs []*os.File
	defer func() { closeAll(theirs) }()
	for stream := range 3 {
		far, near, err := os.Pipe()
		if err != nil {
			closeAll(ours)
			return nil, err
		}
		if stream > 0 {
			far, near = near, far
		}
		ours, theirs = append(ours, near), append(theirs, far)
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = theirs[0], theirs[1], theirs[2]
	if err := module.Start(cmd); err != nil {
		closeAll(ours)
		return nil, err
	}
	p := supervise(cmd, ours)
	p.Stdin, p.Stdout, p.Stderr = ours[0], ours[1], ours[2]
	return p, nil
}

func supervise(cmd *exec.Cmd, files []*os.File) *Process {
	wait := sync.OnceValues(func() (int, error) {
		if err := cmd.Wait(); cmd.ProcessState == nil {
			return 0, err
		}
		return exitCode(cmd.ProcessState), nil
	})
	return &Process{Wait: wait, Terminate: func() { go func() { _, _ = wait() }(); terminate(cmd) }, Stop: sync.OnceFunc(func() {
		closeAll(files)
		go func() { _, _ = wait() }()
	})}
}

func closeAll(files []*os.File) {
	for _, f := range files {
		_ = f.Close()
	}
}
