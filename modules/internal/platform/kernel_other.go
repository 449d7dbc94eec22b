//go:build !unix

package platform

import "runtime"

// Uname describes the running kernel.
func Uname() Kernel { return Kernel{System: runtime.GOOS, Machine: runtime.GOARCH} }
