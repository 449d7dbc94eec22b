//go:build unix

package transport

import "syscall"

// connectionLimit leaves files for a connection through a program, which takes five and more as it starts, and for the rest of the run.
func connectionLimit() int {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		limit.Cur = 1024 // the usual one
	}
	return max((int(min(limit.Cur, 1<<20))-32)/8, 2)
}
