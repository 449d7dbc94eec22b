//go:build !linux

package agent

import "playc/modules/agent/launch"

func leaveSharedFolder(string, bool, launch.Marker, string) {}
