//go:build !unix

package outfile

import (
	"io/fs"
	"os"
)

// HasOtherNames cannot tell here, and so says yes.
func HasOtherNames(fs.FileInfo) bool { return true }

func sameOwner(_, _ fs.FileInfo) bool        { return true }
func planted(string, fs.FileInfo) bool       { return false }
func openPipe(path string) (*os.File, error) { return os.OpenFile(path, os.O_WRONLY, 0) }
