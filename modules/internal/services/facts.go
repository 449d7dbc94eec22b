package services

import (
	"cmp"
	"runtime"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

var serviceFacts = module.Spec{
	Name:          "ansible.builtin.service_facts",
	Doc:           "Sets the fact `services`: every service, with its state.",
	Check:         true,
	Result:        &ir.Record{Name: "service_facts", Fields: []ir.Field{{Name: "ansible_facts", Type: ir.Dict}}},
	Facts:         []string{"services"},
	TestedAgainst: "systemd; init scripts with service",
	Main:          module.Func[struct{}](listServices),
}

func listServices(h *module.Handle, _ *struct{}) *value.Dict {
	if runtime.GOOS != "linux" {
		h.Refuse("listing services on " + runtime.GOOS)
	}
	platform.SpeakPlainly(h)
	services := value.NewDict(128)
	switch {
	case h.Which("chkconfig") != "":
		listChkconfig(h, services)
	case h.Which("initctl") != "":
		h.Refuse("listing Upstart's jobs")
	case h.Which("rc-status") != "":
		listOpenRC(h, services)
	case h.Which("service") != "":
		listScripts(h, services)
	}
	if platform.Root.SystemdRuns() {
		listUnits(h, services)
	}
	if services.Len() == 0 {
		return module.Fields("skipped", true, "msg", "Failed to find any services. This can be due to privileges or some other configuration issue.")
	}
	return module.Fields("ansible_facts", module.Fields("services", services))
}

// rows runs a listing and returns the words of each line.
func rows(h *module.Handle, program string, args ...string) [][]string {
	out := h.Query(append([]string{h.Require(program)}, args...)...)
	if out.Code != 0 && out.Stderr != "" {
		h.Warn("Could not list services with " + program + ": " + out.Stderr)
	}
	var table [][]string
	for line := range strings.Lines(out.Stdout) {
		if words := strings.Fields(line); len(words) > 1 {
			table = append(table, words)
		}
	}
	return table
}

func stateName(running bool) string {
	if running {
		return "running"
	}
	return "stopped"
}

// listScripts reads lines such as " [ + ]  cron".
func listScripts(h *module.Handle, services *value.Dict) {
	for _, row := range rows(h, "service", "--status-all") {
		if len(row) == 4 && (row[1] == "+" || row[1] == "-") {
			services.Set(row[3], module.Fields("name", row[3], "state", stateName(row[1] == "+"), "source", "sysv"))
		}
	}
}

// listChkconfig reads lines such as "network 0:off 1:off 2:on 3:on 4:on 5:on 6:off".
func listChkconfig(h *module.Handle, services *value.Dict) {
	table := rows(h, "chkconfig")
	if isRow := func(row []string) bool { return len(row) == 8 }; table == nil {
		table = rows(h, "chkconfig", "--list")
	} else if !slices.ContainsFunc(table, isRow) { // SUSE's gives only on or off
		table = rows(h, "chkconfig", "-l", "--allservices")
	}
	for _, row := range table {
		if len(row) != 8 || !strings.HasPrefix(row[1], "0:") {
			continue
		}
		status := "disabled"
		if row[4] == "3:on" {
			status = "enabled"
		}
		out, _ := h.TryRun(module.Command{Args: []string{"service", row[0], "status"}, Effect: module.Reads})
		service := module.Fields("name", row[0], "state", stateName(out.Code == 0 && h.Which("service") != ""), "status", status, "source", "sysv")
		if out.Code != 0 && platform.ContainsAny(strings.ToLower(out.Stderr), "root", "permission", "not in sudoers") {
			h.Warn(`Insufficient permissions to query sysV service "` + row[0] + `" and their states`)
			module.Add(service, "state", out.Code)
		}
		services.Set(row[0], service)
	}
}

// listOpenRC joins lines such as "crond | default" and "crond [ started ]".
func listOpenRC(h *module.Handle, services *value.Dict) {
	runlevels := map[string]value.Value{}
	for _, row := range rows(h, "rc-update", "show", "-v") {
		if runlevels[row[0]] = value.None; len(row) > 2 {
			runlevels[row[0]] = value.Strings(row[2:])
		}
	}
	for _, row := range rows(h, "rc-status", "-a", "-s", "-m") {
		if levels, known := runlevels[row[0]]; known && len(row) > 2 && row[1] == "[" {
			services.Set(row[0], module.Fields("name", row[0], "runlevels", levels, "state", row[2], "source", "openrc"))
		}
	}
}

// listUnits joins the loaded units with the unit files. A unit that is not loaded is inactive,
// so only aliases need be asked about, and one command does for them all.
func listUnits(h *module.Handle, services *value.Dict) {
	isBad := func(word string) bool { return word == "not-found" || word == "masked" || word == "failed" }
	add := func(name, state, status string) {
		services.Set(name, module.Fields("name", name, "state", state, "status", status, "source", "systemd"))
	}
	for _, row := range rows(h, "systemctl", "list-units", "--no-pager", "--type", "service", "--all", "--plain") {
		if len(row) > 3 && strings.HasSuffix(row[0], ".service") {
			add(row[0], stateName(row[3] == "running"), row[cmp.Or(max(slices.IndexFunc(row[:4], isBad), 0), 2)])
		}
	}
	var aliases []string
	for _, row := range rows(h, "systemctl", "list-unit-files", "--no-pager", "--type", "service", "--all") {
		switch known, loaded := services.At(row[0]).(*value.Dict); {
		case !strings.HasSuffix(row[0], ".service"):
		case loaded && !isBad(property(known, "status")):
			module.Add(known, "status", row[1])
		case loaded:
		case strings.HasSuffix(row[0], "@.service"):
			add(row[0], "unknown", row[1])
		default:
			// Before systemd 246 an alias is listed as enabled or static.
			if add(row[0], "inactive", row[1]); row[1] != "disabled" && row[1] != "masked" {
				aliases = append(aliases, row[0])
			}
		}
	}
	if aliases == nil {
		return
	}
	states := strings.Fields(h.Query(append([]string{h.Require("systemctl"), "is-active", "--"}, aliases...)...).Stdout)
	for i := 0; i < len(states) && len(states) == len(aliases); i++ {
		if known, ok := services.At(aliases[i]).(*value.Dict); ok {
			module.Add(known, "state", states[i])
		}
	}
}
