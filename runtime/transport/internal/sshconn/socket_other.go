//go:build !linux

package sshconn

import "net"

// isOwnUser is asked only about abstract sockets, which this platform lacks.
func isOwnUser(net.Conn) bool { return false }

// acknowledge needs an option that only Linux has.
func acknowledge(net.Conn) {}
