//go:build unix

package agent

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"playc/modules/agent/launch"
)

func canEnter(folder string) bool { return unix.Access(folder, unix.R_OK|unix.X_OK) == nil }

// isPrivate reports whether a folder is this user's, and nobody else can enter it.
func isPrivate(folder string) bool {
	var s unix.Stat_t
	return unix.Lstat(folder, &s) == nil && s.Mode&unix.S_IFMT == unix.S_IFDIR && s.Mode&0o077 == 0 && int(s.Uid) == os.Geteuid()
}

// onAbandoned hears tellAbandoned.
func onAbandoned() <-chan os.Signal {
	told := make(chan os.Signal, 1)
	signal.Notify(told, syscall.SIGUSR1)
	return told
}

func tellAbandoned(pid int) { _ = unix.Kill(pid, unix.SIGUSR1) } // one that has just gone is noticed next time

// isRunning goes by the marker among the arguments, since a process id may have been given out again.
func isRunning(agent launch.Agent) bool {
	arguments, err := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", agent.PID))
	if err != nil && agent.PID > 0 && unix.Kill(agent.PID, 0) == nil {
		arguments, _ = exec.Command("ps", "-ww", "-o", "args=", "-p", strconv.Itoa(agent.PID)).Output()
	}
	return bytes.Contains(arguments, []byte(agent.Marker))
}

// takeStandardStreams moves the protocol out of the reach of commands and of stray prints.
func takeStandardStreams() (in, out *os.File, err error) {
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return os.Stdin, os.Stdout, nil // a bare chroot
	}
	defer null.Close()
	if term.IsTerminal(0) {
		// The terminal carries the protocol, so a command must not reach it as /dev/tty.
		_ = unix.IoctlSetInt(0, unix.TIOCNOTTY, 0)
		_ = unix.Dup2(int(null.Fd()), 2)
	}
	var files [2]*os.File
	for fd := range files {
		moved, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 3)
		if err == nil {
			err = unix.Dup2(int(null.Fd()), fd)
		}
		if err != nil {
			return nil, nil, err
		}
		files[fd] = os.NewFile(uintptr(moved), "protocol")
	}
	return files[0], files[1], nil
}

// trustedPath returns the file behind executable if only root and this user can replace it, and otherwise "".
func trustedPath(executable string) string {
	file, err := filepath.EvalSymlinks(executable)
	if err != nil {
		return ""
	}
	for path := file; ; path = filepath.Dir(path) {
		var s unix.Stat_t
		if unix.Lstat(path, &s) != nil || s.Uid != 0 && int(s.Uid) != os.Getuid() {
			return ""
		}
		shared := s.Mode&0o002 != 0 || s.Mode&0o020 != 0 && int(s.Gid) != os.Getgid()
		if shared && (path == file || s.Mode&unix.S_ISVTX == 0) {
			return ""
		}
		if path == "/" {
			return file
		}
	}
}
