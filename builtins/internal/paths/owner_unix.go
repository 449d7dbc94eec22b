//go:build unix

package paths

import (
	"io/fs"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Ownership says whose a file is.
func Ownership(info fs.FileInfo) Owner {
	stat, ok := info.Sys().(*syscall.Stat_t)
	if !ok {
		return Owner{}
	}
	return Owner{UID: int(stat.Uid), GID: int(stat.Gid), device: uint64(stat.Dev)} //nolint:unconvert // its type differs between platforms
}

// ChangeTime is when the file at path, or what is known about it, last changed.
func ChangeTime(path string, info fs.FileInfo) time.Time {
	var stat unix.Stat_t
	if unix.Lstat(path, &stat) != nil {
		return info.ModTime()
	}
	return time.Unix(stat.Ctim.Unix())
}
