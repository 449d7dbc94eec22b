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

// acknowledge has the kernel confirm at once what has arrived, where it would wait 40 ms for a reply to carry that.
func acknowledge(c net.Conn) {
	if tcp, ok := c.(*net.TCPConn); ok {
		if raw, err := tcp.SyscallConn(); err == nil {
			_ = raw.Control(func(fd uintptr) { _ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_QUICKACK, 1) }) // it only saves time
		}
	}
}
