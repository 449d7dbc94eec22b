//go:build !unix

package history

import (
	"io/fs"
	"os"
)

func isOwn(fs.FileInfo) bool { return true }

// Running reports whether a run without an end may still be going on.
func (r *Run) Running() bool {
	_, err := os.FindProcess(r.PID)
	return r.End == nil && err == nil
}
