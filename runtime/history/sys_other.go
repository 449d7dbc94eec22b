//go:build !unix

package history

import (
	"io"
	"io/fs"
	"os"
)

func isOwn(fs.FileInfo) bool { return true }

func hold(io.Writer) {}

func isFree(*os.File) bool { return false }

// Running reports whether a run without an end may still be going on.
func (r *Run) Running() bool {
	_, err := os.FindProcess(r.PID)
	return r.End == nil && err == nil
}
