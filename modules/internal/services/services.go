// Package services has the modules that start, stop, enable and list services.
//
// `service` picks its backend on the host: systemd_service or sysvinit where those manage
// the machine, and otherwise its own handling of init scripts and OpenRC.
package services

import (
	"slices"
	"strings"
	"time"

	"playc/modules/internal/platform"
	"playc/modules/module"
)

// Specs is the family's row in the table of modules.
var Specs = []*module.Spec{&serviceSpec, &systemdSpec, &sysvinitSpec, &serviceFacts}

func failMissing(h *module.Handle, name, where string) {
	h.Failf("Could not find the requested service %s: %s", name, where)
}

// tool finds one of the system's programs, in the system's own folders before the PATH.
func tool(h *module.Handle, name string) string {
	return h.Which(name, "/sbin", "/usr/sbin", "/bin", "/usr/bin")
}

func initScript(name string) string {
	if strings.HasPrefix(name, "/") {
		return name
	}
	return "/etc/init.d/" + name
}

// hasLink reports whether a service has a start ("S") or kill ("K") link in a runlevel, or with "?" in any.
func hasLink(h *module.Handle, kind, runlevel, name string) bool {
	base := "/etc/"
	if !h.IsDir("/etc/rc0.d") && h.IsDir("/etc/init.d/rc0.d") {
		base = "/etc/init.d/"
	}
	return len(h.Glob(base+"rc"+runlevel+".d/"+kind+"??"+name)) > 0
}

// processMatches reports whether the process table holds the text.
func processMatches(h *module.Handle, pattern string) bool {
	return strings.Contains(h.Query(h.Require("ps"), "auxww").Stdout, pattern)
}

// meansStopped reports whether an init script's status code says that the service is down.
func meansStopped(code int) bool { return slices.Contains([]int{1, 2, 3, 4, 69}, code) }

// statusLine is a short answer to `status`, without the service's own name. A long one says nothing.
func statusLine(out, name string) string {
	if strings.Count(out, "\n") > 1 {
		return ""
	}
	return strings.ReplaceAll(strings.ToLower(out), strings.ToLower(name), "")
}

func pause(h *module.Handle, seconds int) { platform.Pause(h, time.Duration(seconds)*time.Second) }
