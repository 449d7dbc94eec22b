package services

import (
	"cmp"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

type sysvinitArgs struct {
	Name      string              `aliases:"service" is:"required" doc:"The service."`
	State     argspec.Opt[string] `choices:"started|stopped|restarted|reloaded" doc:"What it is to do."`
	Enabled   argspec.Opt[bool]   `doc:"Whether it starts at boot."`
	Runlevels []string            `doc:"The runlevels that 'enabled' concerns."`
	Sleep     int                 `default:"1" doc:"Seconds to wait after the stop and after the start of a restart."`
	Pattern   string              `doc:"Text in the process table that shows it to be running."`
	Arguments string              `aliases:"args" doc:"Further words for the script."`
	Daemonize bool                `default:"false" doc:"Leaves '~' and variables in 'arguments' as they are. Every script runs detached, with or without it."`
}

var sysvinitSpec = module.Spec{
	Name:          "ansible.builtin.sysvinit",
	Doc:           "Starts, stops and enables a service through its init script.",
	Check:         true,
	Rules:         argspec.Rules{RequiredOneOf: [][]string{{"state", "enabled"}}},
	Result:        &ir.Record{Name: "sysvinit", Fields: []ir.Field{{Name: "name", Type: ir.Str}, {Name: "status", Type: ir.Dict}}},
	TestedAgainst: "init scripts with service and update-rc.d",
	Main:          module.Func[sysvinitArgs](manageInitScript),
}

// step is the report on one thing that sysvinit may have done.
func step(changed bool, out *module.Output) *value.Dict {
	if out == nil {
		return module.Fields("changed", changed, "rc", nil, "stdout", nil, "stderr", nil)
	}
	return module.Fields("changed", changed, "rc", out.Code, "stdout", out.Stdout, "stderr", out.Stderr)
}

func manageInitScript(h *module.Handle, args *sysvinitArgs) *value.Dict {
	name := args.Name
	if platform.Operands(h, name); !h.Exists(initScript(name)) {
		failMissing(h, name, "")
	}
	linking, running := setLinks(h, args, name), runScript(h, args, name)
	state := "null" // None, as a key in JSON
	if args.State.Given {
		state = args.State.V
	}
	return module.Fields("name", name, "changed", value.Truth(linking.At("changed")) || value.Truth(running.At("changed")),
		"status", module.Fields("enabled", linking, state, running))
}

func setLinks(h *module.Handle, args *sysvinitArgs, name string) *value.Dict {
	enable, levels := args.Enabled.V, args.Runlevels
	differs := func(level string) bool { return hasLink(h, "S", level, name) != enable }
	changed := args.Enabled.Given && (slices.ContainsFunc(levels, differs) || len(levels) == 0 && differs("?"))
	var out *module.Output
	if changed && !h.Check {
		out = new(h.Change(linkCommand(h, name, enable, levels)...))
		if strings.Contains(out.Stderr, "illegal runlevel specified") {
			h.Fail("Illegal runlevel specified for enable operation on service " + name)
		}
	}
	report := step(changed, out)
	if len(levels) > 0 {
		module.Add(report, "runlevels", levels)
	}
	return report
}

func linkCommand(h *module.Handle, name string, enable bool, levels []string) []string {
	if program := tool(h, "update-rc.d"); program != "" {
		switch {
		case !enable:
			return append([]string{program, name, "disable"}, levels...)
		case len(levels) == 0:
			return []string{program, name, "defaults"}
		}
		return append([]string{program, name, "enable"}, levels...)
	}
	command := []string{cmp.Or(tool(h, "chkconfig"), "chkconfig")}
	if len(levels) > 0 {
		command = append(command, "--level", strings.Join(levels, ""))
	}
	if enable {
		return append(command, name, "on")
	}
	return append(command, name, "off")
}

func runScript(h *module.Handle, args *sysvinitArgs, name string) *value.Dict {
	var verbs []string
	switch state := args.State.V; {
	case state == "restarted":
		verbs = []string{"stop", "start"}
	case state == "reloaded":
		verbs = []string{"reload"}
	case state == "started" && !scriptRuns(h, args, name):
		verbs = []string{"start"}
	case state == "stopped" && scriptRuns(h, args, name):
		verbs = []string{"stop"}
	}
	if verbs == nil || h.Check {
		return step(verbs != nil, nil)
	}
	var out module.Output
	arguments := platform.Words(h, "arguments", args.Arguments)
	if !args.Daemonize {
		arguments = h.Expanded(arguments...)
	}
	for _, verb := range verbs {
		if verb != "stop" {
			h.StartsService()
		}
		if out = h.Change(append([]string{initScript(name), verb}, arguments...)...); out.Code != 0 {
			if len(verbs) > 1 {
				verb = "restart"
			}
			h.Fail("Failed to "+verb+" service: "+name, "rc", out.Code, "stdout", out.Stdout, "stderr", out.Stderr)
		}
		if len(verbs) > 1 {
			pause(h, args.Sleep)
		}
	}
	return step(true, &out)
}

func scriptRuns(h *module.Handle, args *sysvinitArgs, name string) bool {
	if args.Pattern != "" {
		return processMatches(h, args.Pattern)
	}
	command := []string{initScript(name), "status"}
	if wrapper := tool(h, "service"); wrapper != "" {
		command = []string{wrapper, name, "status"}
	}
	out := h.Query(command...)
	switch line := statusLine(out.Stdout, name); {
	case name == "iptables" && strings.Contains(out.Stdout, "ACCEPT"):
		return true
	case platform.ContainsAny(line, "stop", "is dead ", "dead but ", "could not access pid file", "inactive"):
		return false
	case platform.ContainsAny(line, "run", "start", "active") && !strings.Contains(line, "not "):
		return true
	case out.Code == 0 || meansStopped(out.Code):
		return out.Code == 0
	}
	h.Warn("The status of " + name + " is unclear, so the process table was searched for its name")
	return processMatches(h, name)
}
