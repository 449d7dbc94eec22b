//go:build unix

package platform

import "golang.org/x/sys/unix"

// Uname describes the running kernel.
func Uname() Kernel {
	var name unix.Utsname
	_ = unix.Uname(&name) // It fails only for a bad pointer.
	return Kernel{
		System:  unix.ByteSliceToString(name.Sysname[:]),
		Node:    unix.ByteSliceToString(name.Nodename[:]),
		Release: unix.ByteSliceToString(name.Release[:]),
		Version: unix.ByteSliceToString(name.Version[:]),
		Machine: unix.ByteSliceToString(name.Machine[:]),
	}
}
