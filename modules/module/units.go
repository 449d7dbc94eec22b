package module

import (
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"playc/ir/value"
)

// UnitStarted is a key of a result during whose call a service started. The controller then gives it a moment.
const UnitStarted = "_ansible_unit_started"

// invocations is where systemd keeps a link for each unit that runs, made when it starts.
const invocations = "/run/systemd/units"

// unitWatch tells whether the programs of a call started a service, as a package's scripts do.
type unitWatch struct {
	starting sync.Mutex // programs may be started side by side
	watching bool
	before   time.Time // of the folder
	started  bool
}

// StartsService says that the module is about to start or reload a service.
func (h *Handle) StartsService() { h.units.started = true }

// WatchUnits watches work that starts its programs without a Handle. The function that it returns marks the result.
func WatchUnits() (mark func(result *value.Dict) *value.Dict) {
	var w unitWatch
	w.begin()
	return func(result *value.Dict) *value.Dict {
		if result != nil && w.sawStart() {
			result.Set(UnitStarted, value.True)
		}
		return result
	}
}

func (w *unitWatch) begin() {
	w.starting.Lock()
	defer w.starting.Unlock()
	if w.watching {
		return
	}
	if info, err := stat(invocations, true); err == nil {
		w.watching, w.before = true, info.Modified
	}
}

func (w *unitWatch) sawStart() bool {
	if w.started || !w.watching {
		return w.started
	}
	if info, err := stat(invocations, true); err != nil || info.Modified.Equal(w.before) {
		return false
	}
	entries, _ := os.ReadDir(invocations)
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		unit, ok := strings.CutPrefix(entry.Name(), "invocation:")
		if !ok || !strings.HasSuffix(unit, ".service") || startsOnDemand(unit) {
			return false
		}
		info, err := entry.Info()
		return err == nil && info.ModTime().After(w.before)
	})
}

// startsOnDemand reports whether a login or a question starts a unit, and no playbook rests on its pace.
func startsOnDemand(unit string) bool {
	return slices.ContainsFunc([]string{"user@", "user-runtime-dir@", "ssh@", "sshd@", "systemd-", "packagekit", "polkit"},
		func(prefix string) bool { return strings.HasPrefix(unit, prefix) })
}
