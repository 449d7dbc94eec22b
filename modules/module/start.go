package module

import (
	"os/exec"
	"time"
)

// KillGrace is how long a command has between TERM and KILL.
const KillGrace = 5 * time.Second

var starting = make(chan struct{}, 1)

// Start starts a command once those before it run their own programs. Until then each holds every file that this
// process had open, and a program that was just written would be busy. One that hangs is not waited for.
func Start(cmd *exec.Cmd) error {
	select {
	case starting <- struct{}{}:
		defer func() { <-starting }()
	case <-time.After(100 * time.Millisecond):
	}
	return cmd.Start()
}
