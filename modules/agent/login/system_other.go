//go:build !unix

package login

import "time"

func changeTime(string) time.Time { return time.Time{} }
func hasTimeLimit() bool          { return false }

// LimitOpenFiles does nothing on this platform.
func LimitOpenFiles(int) {}

// TightLimit finds none on this platform.
func TightLimit() string { return "" }
