package cli

import "golang.org/x/sys/windows"

// hideInput turns the console's echo off and leaves line editing and Ctrl-C as they are.
func hideInput(fd int) error {
	var mode uint32
	if err := windows.GetConsoleMode(windows.Handle(fd), &mode); err != nil {
		return err
	}
	return windows.SetConsoleMode(windows.Handle(fd), mode&^windows.ENABLE_ECHO_INPUT)
}
