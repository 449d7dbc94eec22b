//go:build unix

package module

import (
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

//nolint:unconvert // the fields' widths differ between platforms
func stat(name string, follow bool) (Info, error) {
	var st unix.Stat_t
	call := unix.Lstat
	if follow {
		call = unix.Stat
	}
	err := call(name, &st)
	for err == unix.EINTR {
		err = call(name, &st)
	}
	if err != nil {
		return Info{}, &fs.PathError{Op: "stat", Path: name, Err: err}
	}
	return Info{
		Mode: uint32(st.Mode), UID: int(st.Uid), GID: int(st.Gid), Size: st.Size, Blocks: st.Blocks, BlockSize: int64(st.Blksize),
		Inode: st.Ino, Device: uint64(st.Dev), Rdev: uint64(st.Rdev), Links: uint64(st.Nlink),
		Accessed: time.Unix(st.Atim.Unix()), Modified: time.Unix(st.Mtim.Unix()), Changed: time.Unix(st.Ctim.Unix()),
	}, nil
}

func access(name string, use uint32) bool { return unix.Access(name, use) == nil }

func touch(name string) error {
	if err := unix.Utimes(name, nil); err != nil {
		return &fs.PathError{Op: "utimes", Path: name, Err: err}
	}
	return nil
}

var processUmask struct {
	sync.Once
	mask uint32
}

// umask is the login's. Where /proc cannot tell, it has to be set in order to be read.
func umask() uint32 {
	processUmask.Do(func() {
		status, _ := os.ReadFile("/proc/self/status")
		_, after, _ := strings.Cut(string(status), "\nUmask:")
		line, _, _ := strings.Cut(after, "\n")
		mask, ok := parseOctal(line)
		if !ok {
			mask = uint32(unix.Umask(0o077))
			unix.Umask(int(mask))
		}
		processUmask.mask = mask
	})
	return processUmask.mask
}

// isolate gives a command a session of its own: it cannot reach the user's terminal, and ends as a group.
// Even one that only reads gets TERM first: a killed `rpm -q` leaves locks in a Berkeley database that stop every later rpm.
func isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error {
		go EndGroup(cmd.Process.Pid)
		return nil
	}
}

// EndGroup sends TERM to a process group, waits for its end, and kills what is left after KillGrace.
func EndGroup(leader int) {
	_ = unix.Kill(-leader, unix.SIGTERM)
	_ = unix.Kill(-leader, unix.SIGCONT)
	awaitGroup(leader)
}

func awaitGroup(leader int) {
	for end := time.Now().Add(KillGrace); unix.Kill(-leader, 0) == nil; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(end) {
			_ = unix.Kill(-leader, unix.SIGKILL)
			return
		}
	}
}

func exitCode(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return -int(status.Signal())
	}
	return state.ExitCode()
}
