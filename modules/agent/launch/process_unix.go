//go:build unix

package launch

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"playc/modules/module"
)

// Detach gives cmd a session of its own, away from this process's terminal and its signals.
func Detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }

// terminate uses a signal that sudo passes on. A command in a session of its own is then given time, and killed.
func terminate(cmd *exec.Cmd) {
	if cmd.SysProcAttr != nil && cmd.SysProcAttr.Setsid {
		module.EndGroup(cmd.Process.Pid)
	} else {
		_ = cmd.Process.Signal(syscall.SIGTERM)
	}
}

// StartOnTerminal runs cmd on a new terminal. A raw one neither echoes nor alters what passes through it.
func StartOnTerminal(cmd *exec.Cmd, raw bool) (*Process, error) {
	blocking, far, err := pty.Open()
	if err != nil {
		return nil, err
	}
	defer closeAll([]*os.File{blocking, far})
	if raw {
		if _, err := term.MakeRaw(int(far.Fd())); err != nil {
			return nil, err
		}
	}
	// Only closing a non-blocking file interrupts a read.
	fd, err := unix.FcntlInt(blocking.Fd(), unix.F_DUPFD_CLOEXEC, 3)
	if err != nil {
		return nil, err
	}
	_ = unix.SetNonblock(fd, true)
	near := os.NewFile(uintptr(fd), "terminal")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = far, far, far
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	if err := module.Start(cmd); err != nil {
		_ = near.Close()
		return nil, err
	}
	p := supervise(cmd, []*os.File{near})
	t := &terminal{file: near}
	p.Stdin, p.Stdout = t, t
	go func() {
		_, _ = p.Wait()
		t.ended.Store(true)
		t.linger()
	}()
	return p, nil
}

// terminal is the near side of a terminal, behaving as a pipe does. It ends with its command, though a daemon may hold the far side.
type terminal struct {
	file  *os.File
	ended atomic.Bool
}

func (t *terminal) linger() { _ = t.file.SetReadDeadline(time.Now().Add(stderrGrace)) }

func (t *terminal) Write(p []byte) (int, error) { return t.file.Write(p) }

// Close does nothing: a terminal cannot be closed in one direction.
func (*terminal) Close() error { return nil }

func (t *terminal) Read(p []byte) (int, error) {
	if t.ended.Load() {
		t.linger()
	}
	n, err := t.file.Read(p)
	if errors.Is(err, syscall.EIO) { // Linux may say so before it gives what was written just before the close
		n, err = t.file.Read(p)
	}
	if errors.Is(err, syscall.EIO) || errors.Is(err, os.ErrDeadlineExceeded) {
		err = io.EOF
	}
	return n, err
}

// exitCode is negative for a signal, as in Python.
func exitCode(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return -int(status.Signal())
	}
	return state.ExitCode()
}
