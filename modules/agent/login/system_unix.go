//go:build unix

package login

import (
	"math"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// changeTime is when a file's content, owner or mode last changed, or the zero time if it is missing.
func changeTime(path string) time.Time {
	var s unix.Stat_t
	if unix.Stat(path, &s) != nil {
		return time.Time{}
	}
	return time.Unix(s.Ctim.Unix())
}

// hasTimeLimit reports whether CPU time is limited. The reference gives each task the whole of it.
func hasTimeLimit() bool {
	var limit syscall.Rlimit
	return syscall.Getrlimit(syscall.RLIMIT_CPU, &limit) == nil && limit.Cur < math.MaxInt32
}

// LimitOpenFiles sets the soft limit that commands inherit, as far as the hard one allows.
func LimitOpenFiles(count int) {
	var limit syscall.Rlimit
	if count > 0 && syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) == nil {
		limit.Cur = atMost(count, limit.Max)
		_ = syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit) // as in the reference, a system may refuse
	}
}

// atMost serves both types that systems give a limit.
func atMost[T int64 | uint64](count int, limit T) T { return min(T(count), limit) }
