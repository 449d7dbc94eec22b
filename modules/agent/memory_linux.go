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
func leaveSharedFolder(executable string, temporary bool, args []string) {
	path, _ := os.Readlink(executable)
	if !slices.Contains(strings.Fields(launch.SharedFolders), filepath.Dir(filepath.Dir(path))) {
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
	_ = syscall.Exec(fmt.Sprint("/proc/self/fd/", fd), append([]string{"playc-agent"}, args...), os.Environ())
}
