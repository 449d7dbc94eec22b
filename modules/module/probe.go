package module

import (
	"errors"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

// A probe is sent on a guess, and its task may never run. So it opens only ordinary files, starts only the
// system's own tools for looking, and does little work. Past any of that, its answer is "unknown".
const (
	probeTime  = 3 * time.Second
	probeBytes = 32 << 20
	lookCost   = 2 << 10 // a look at a file counts as reading this much
)

// allowance is what a probe has used. Reads may come from several goroutines.
type allowance struct {
	spent    atomic.Int64
	exceeded atomic.Bool
}

var errNotInProbe = errors.New("a probe does not do that")

// giveUp voids the probe, whatever the module makes of the error.
func (h *Handle) giveUp() error {
	h.probe.exceeded.Store(true)
	return errNotInProbe
}

func (h *Handle) spend(bytes int64) error {
	if h.request.Probe && (h.probe.spent.Add(bytes) > probeBytes || h.probe.exceeded.Load() || h.ctx.Err() != nil) {
		return h.giveUp()
	}
	return nil
}

// admitFile comes before a file or folder is opened.
func (h *Handle) admitFile(name string) error {
	if !h.request.Probe {
		return nil
	}
	info, err := stat(h.locate(name), true)
	if err != nil {
		return h.spend(lookCost) // opening it fails too
	}
	if !info.IsDir() && (!info.IsRegular() || info.Blocks == 0 && madeByKernel(h.RealPath(name))) {
		return h.giveUp()
	}
	return h.spend(lookCost + info.Size)
}

// madeByKernel reports whether a file only looks ordinary: reading it may wait, or use it up. The settings do neither.
func madeByKernel(name string) bool {
	return strings.HasPrefix(name, "/sys/") || strings.HasPrefix(name, "/proc/") && !strings.HasPrefix(name, "/proc/sys/")
}

var (
	systemFolders = []string{"/usr/bin", "/usr/sbin", "/bin", "/sbin"}
	// lookingTools start no script, daemon or kernel module, and open no device, when a module marks the call as Reads.
	lookingTools = []string{
		"apk", "apt-cache", "apt-config", "crontab", "debconf-show", "dpkg", "dpkg-query", "file", "getcap", "getent", "getfacl", "git",
		"locale", "lsattr", "matchpathcon", "pacman", "ps", "rpm", "setfacl", "sysctl", "systemctl", "update-alternatives", "visudo",
	}
)

// admitProgram comes before a program is started.
func (h *Handle) admitProgram(program string) {
	if !h.request.Probe {
		h.units.begin()
		return
	}
	dir, name := path.Split(program)
	if !slices.Contains(systemFolders, path.Clean(dir)) || !slices.Contains(lookingTools, name) || slices.ContainsFunc(h.request.Env, steersPrograms) {
		h.NoProbe()
	}
}

// steersPrograms reports whether a variable of the task could make a tool load or run something else.
func steersPrograms(pair string) bool {
	name, _, _ := strings.Cut(pair, "=")
	harmless := slices.Contains([]string{"LANG", "LANGUAGE", "TZ", "DEBIAN_FRONTEND"}, name)
	return !harmless && !strings.HasPrefix(name, "LC_") && !strings.HasSuffix(strings.ToLower(name), "_proxy")
}
