package agent

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"playc/modules/agent/launch"
)

// leaveSharedFolder starts this agent again from memory if it runs from a folder such as /var/tmp, which it would keep
// from being unmounted. It returns if there is no need, or the host forbids it.
func leaveSharedFolder(executable string, temporary bool, marker launch.Marker, loginFolder string) {
	path, _ := os.Readlink(executable)
	if !slices.Contains(strings.Fields(launch.SharedFolders), filepath.Dir(filepath.Dir(path))) && !holdsMount(path, loginFolder) {
		return
	}
	file, err := os.Open(executable)
	if err != nil {
		return
	}
	defer file.Close()
	fd, err := unix.MemfdCreate("playc-agent", unix.MFD_CLOEXEC)
	if err != nil {
		return
	}
	memory := os.NewFile(uintptr(fd), "playc-agent")
	defer memory.Close()
	if _, err := io.Copy(memory, file); err != nil {
		return
	}
	if temporary {
		_ = os.Remove(path)
		_ = os.Remove(filepath.Dir(path))
	}
	_ = syscall.Exec(fmt.Sprint("/proc/self/fd/", fd), []string{"playc-agent", launch.Flag, "serve", string(marker), loginFolder}, os.Environ())
}

// holdsMount reports whether an uploaded agent, as in remote_tmp, is on a file system that the login does not use anyway.
func holdsMount(path, loginFolder string) bool {
	device := func(name string) uint64 {
		var s unix.Stat_t
		_ = unix.Stat(name, &s)
		return uint64(s.Dev) //nolint:unconvert // some platforms have 32 bits
	}
	own := device(filepath.Dir(path)) // an overlay gives files the device of their layer
	return strings.HasPrefix(filepath.Base(path), "agent-") && own != device("/") && own != device(loginFolder)
}
