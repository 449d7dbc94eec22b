//go:build unix

package cli

import "golang.org/x/sys/unix"

// hideInput turns a terminal's echo off and leaves line editing and Ctrl-C as they are.
func hideInput(fd int) error {
	modes, err := unix.IoctlGetTermios(fd, getTermios)
	if err != nil {
		return err
	}
	modes.Lflag &^= unix.ECHO
	return unix.IoctlSetTermios(fd, setTermios, modes)
}
