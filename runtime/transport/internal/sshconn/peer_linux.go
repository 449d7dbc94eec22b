package sshconn

import (
	"net"
	"os"

	"golang.org/x/sys/unix"
)

// isOwnUser reports whether the other end of a Unix socket runs as this process's user.
func isOwnUser(c net.Conn) (own bool) {
	raw, err := c.(*net.UnixConn).SyscallConn()
	return err == nil && raw.Control(func(fd uintptr) {
		peer, err := unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED)
		own = err == nil && int(peer.Uid) == os.Geteuid()
	}) == nil && own
}
