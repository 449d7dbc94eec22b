//go:build unix

package history

import (
	"io"
	"io/fs"
	"os"
	"syscall"
)

func isOwn(info fs.FileInfo) bool {
	return int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid() && info.Mode()&0o022 == 0
}

// hold locks a record until it is closed. Where that cannot be done, isFree fails too.
func hold(record io.Writer) {
	if file, ok := record.(*os.File); ok {
		_ = syscall.Flock(int(file.Fd()), syscall.LOCK_EX)
	}
}

func isFree(record *os.File) bool {
	fd := int(record.Fd())
	return syscall.Flock(fd, syscall.LOCK_SH|syscall.LOCK_NB) == nil && syscall.Flock(fd, syscall.LOCK_UN) == nil
}

// Running reports whether a run without an end may still be going on.
func (r *Run) Running() bool {
	here, _ := os.Hostname()
	return r.End == nil && !r.abandoned && r.Machine == here && r.PID > 0 && syscall.Kill(r.PID, 0) == nil
}
