//go:build !linux

package platform

// UsageOf measures a file system, which is possible on Linux only.
func UsageOf(string) (Usage, bool) { return Usage{}, false }

// InChroot reports whether this process has another root than process 1, which can be told on Linux only.
func InChroot() bool { return false }
