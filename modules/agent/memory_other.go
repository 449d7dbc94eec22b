//go:build !linux

package agent

func leaveSharedFolder(string, bool, []string) {}
