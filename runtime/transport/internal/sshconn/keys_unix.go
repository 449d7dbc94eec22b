//go:build unix

package sshconn

import (
	"io/fs"
	"os"
	"syscall"
)

// isUnprotected is OpenSSH's rule: the user's own key must be closed to everybody else.
func isUnprotected(key fs.FileInfo) bool {
	return key.Mode().Perm()&0o077 != 0 && int(key.Sys().(*syscall.Stat_t).Uid) == os.Getuid()
}
