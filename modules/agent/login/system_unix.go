//go:build unix

package login

import (
	"math"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"playc/modules/agent/launch"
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
func hasTimeLimit() bool { return isBelow(syscall.RLIMIT_CPU, math.MaxInt32) }

// TightLimit names a limit under which an agent starts, but may die with a task half done. Go reserves 1.2 GB of addresses at once.
func TightLimit() string {
	switch {
	case math.MaxInt > math.MaxInt32 && isBelow(syscall.RLIMIT_AS, 1536<<20):
		return launch.AddressLimit
	case isBelow(syscall.RLIMIT_DATA, 256<<20):
		return launch.DataLimit
	}
	return ""
}

func isBelow(resource, needed int) bool {
	var limit syscall.Rlimit
	return syscall.Getrlimit(resource, &limit) == nil && int(atMost(needed, limit.Cur)) < needed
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
