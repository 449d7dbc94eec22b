//go:build unix

package history

import (
	"io/fs"
	"os"
	"syscall"
)

func isOwn(info fs.FileInfo) bool {
	return int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid() && info.Mode()&0o022 == 0
}

// Running reports whether a run without an end may still be going on.
func (r *Run) Running() bool {
	here, _ := os.Hostname()
	return r.End == nil && r.Machine == here && r.PID > 0 && syscall.Kill(r.PID, 0) == nil
}
