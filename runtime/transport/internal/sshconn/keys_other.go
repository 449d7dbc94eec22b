//go:build !unix

package sshconn

import "io/fs"

func isUnprotected(fs.FileInfo) bool { return false }
