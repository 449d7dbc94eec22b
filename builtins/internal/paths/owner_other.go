//go:build !unix

package paths

import (
	"io/fs"
	"time"
)

// Ownership says whose a file is.
func Ownership(fs.FileInfo) Owner { return Owner{} }

// ChangeTime is when the file last changed.
func ChangeTime(_ string, info fs.FileInfo) time.Time { return info.ModTime() }
