//go:build unix

package sidecar

import (
	"fmt"
	"net"
	"os"
	"syscall"
)

// socketPair returns our end of a new socket, and the one to give away.
func socketPair() (*net.UnixConn, *os.File, error) {
	syscall.ForkLock.RLock()
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(ends[0])
		syscall.CloseOnExec(ends[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, fmt.Errorf("the Python bridge needs a socket: %w", err)
	}
	ours, theirs := os.NewFile(uintptr(ends[0]), "sidecar"), os.NewFile(uintptr(ends[1]), "sidecar")
	defer ours.Close()
	conn, err := net.FileConn(ours)
	if err != nil {
		theirs.Close()
		return nil, nil, fmt.Errorf("the Python bridge needs a socket: %w", err)
	}
	return conn.(*net.UnixConn), theirs, nil
}

func pass(over *net.UnixConn, file *os.File) error {
	_, _, err := over.WriteMsgUnix([]byte{0}, syscall.UnixRights(int(file.Fd())), nil)
	return err
}

// isQuiet reports whether the other end of a socket is still open, and has sent nothing.
func isQuiet(socket *net.UnixConn) (quiet bool) {
	if raw, err := socket.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { // the socket does not block
			_, _, err := syscall.Recvfrom(int(fd), []byte{0}, syscall.MSG_PEEK)
			quiet = err == syscall.EAGAIN
		})
	}
	return quiet
}

// kill ends a worker and its process group, which it may not have made yet.
func kill(pid int) {
	if pid > 1 {
		_ = syscall.Kill(pid, syscall.SIGKILL)
		_ = syscall.Kill(-pid, syscall.SIGKILL)
	}
}
