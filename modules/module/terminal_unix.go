//go:build unix

package module

import (
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// Over ssh -tt the reference's commands have a controlling terminal, in a session that its Python leads. A command
// must not lead that session itself: its end would hang up on a `nohup daemon &` that has not got as far as nohup.
// So the agent leads one, and lends its terminal to one command at a time.
var own struct {
	sync.Mutex
	allowed, lent bool
	far           *os.File
	modes         *term.State
}

// MayOwnTerminal says that this process is an agent, which may start a session.
func MayOwnTerminal() { own.allowed = true }

// ReleaseTerminal keeps the agent's exit from hanging up on what its last command has left running.
func ReleaseTerminal() {
	own.Lock()
	defer own.Unlock()
	if own.far != nil {
		cmd := exec.Command("/bin/sh", "-c", ":")
		cmd.SysProcAttr = &syscall.SysProcAttr{Foreground: true, Ctty: int(own.far.Fd())}
		_ = cmd.Run()
	}
}

// openTerminal returns a terminal whose output is thrown away.
func openTerminal() (*os.File, error) {
	near, far, err := pty.Open()
	if err == nil {
		go func() {
			_, _ = io.Copy(io.Discard, near)
			_ = near.Close()
		}()
	}
	return far, err
}

func borrowTerminal() *os.File {
	own.Lock()
	defer own.Unlock()
	if own.allowed && own.far == nil {
		own.allowed = false
		_, _ = unix.Setsid() // it may lead one already
		if far, err := openTerminal(); err == nil && unix.IoctlSetInt(int(far.Fd()), unix.TIOCSCTTY, 0) == nil {
			own.far = far
			own.modes, _ = term.GetState(int(far.Fd()))
		} else if err == nil {
			_ = far.Close()
		}
	}
	if own.far == nil || own.lent {
		return nil
	}
	own.lent = true
	return own.far
}

// returnTerminal takes the terminal back, unless the command has left it in another mode.
func returnTerminal() {
	own.Lock()
	defer own.Unlock()
	modes, err := term.GetState(int(own.far.Fd()))
	own.lent = err != nil || own.modes == nil || *modes != *own.modes
}

// giveTerminal makes a terminal cmd's controlling one, and its input unless it has one. A host that has no
// terminals gives none, as sshd would not. The caller calls done when the command has ended.
func giveTerminal(cmd *exec.Cmd) (done func()) {
	far := borrowTerminal()
	if far != nil {
		cmd.SysProcAttr, done = &syscall.SysProcAttr{Foreground: true, Ctty: int(far.Fd())}, returnTerminal
	} else {
		var err error
		if far, err = openTerminal(); err != nil {
			return func() {}
		}
		// It has to lead a session after all, so what it leaves running must not mind the hang-up.
		cmd.Args = append([]string{"sh", "-c", `trap "" HUP; exec "$@" 3<&-`, "sh", cmd.Path}, cmd.Args[1:]...)
		cmd.Path, cmd.ExtraFiles = "/bin/sh", []*os.File{far}
		cmd.SysProcAttr, done = &syscall.SysProcAttr{Setsid: true, Setctty: true, Ctty: 3}, func() { _ = far.Close() }
	}
	if cmd.Stdin == nil {
		cmd.Stdin = far
	}
	return done
}
