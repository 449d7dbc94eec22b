//go:build !unix

package vault

import (
	"io/fs"
	"os"
)

// keepOwner has nothing to do where a new file takes its rights from its folder.
func keepOwner(*os.File, fs.FileInfo) error { return nil }

// hasOtherNames cannot tell here, and an open file cannot be renamed over, so nothing is wiped.
func hasOtherNames(fs.FileInfo) bool { return true }
