package services

import (
	"cmp"
	"runtime"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

type serviceArgs struct {
	Name      string              `is:"required" doc:"The service."`
	State     argspec.Opt[string] `choices:"started|stopped|reloaded|restarted" doc:"What it is to do."`
	Enabled   argspec.Opt[bool]   `doc:"Whether it starts at boot."`
	Use       string              `default:"auto" is:"relayed" doc:"The backend: systemd, sysvinit or service."`
	Sleep     int                 `doc:"Seconds between the stop and the start of a restart. Not for systemd."`
	Pattern   string              `doc:"Text in the process table that shows it to be running. Not for systemd."`
	Runlevel  string              `default:"default" doc:"The OpenRC runlevel to enable it in."`
	Arguments string              `aliases:"args" default:"" doc:"Further words for the init script. Not for systemd."`
}

// serviceSpec is the table's entry, and scriptSpec what it falls back on.
var serviceSpec = module.Spec{
	Name:  "ansible.builtin.service",
	Doc:   "Starts, stops and enables a service with the host's service manager, whose own parameters it passes on.",
	Check: true,
	Main:  module.Takes[serviceArgs]{},
	Result: &ir.Record{Name: "service", Open: true, Fields: []ir.Field{
		{Name: "name"}, {Name: "state", Type: ir.Str}, {Name: "enabled", Type: ir.Bool}, {Name: "status", Type: ir.Dict},
	}},
	TestedAgainst: "systemd; init scripts with service and update-rc.d; stand-ins for chkconfig, insserv and OpenRC",
	Backend:       chooseManager,
}

var scriptSpec = module.Spec{
	Name:  "ansible.builtin.service",
	Check: true,
	Rules: argspec.Rules{RequiredOneOf: [][]string{{"state", "enabled"}}},
	Main:  module.Func[serviceArgs](manageScript),
}

func chooseManager(h *module.Handle, args *value.Dict) *module.Spec {
	manager := "auto"
	if use, ok := args.Delete("use"); ok {
		manager = strings.ToLower(value.Text(use))
	}
	if manager == "auto" {
		manager = platform.Root.ServiceManager()
	}
	switch {
	case sysvinitSpec.Answers(manager):
		return &sysvinitSpec
	case slices.Contains([]string{"openwrt_init", "runit", "svc"}, manager) || runtime.GOOS != "linux":
		h.Refuse("the service manager " + manager)
	case !systemdSpec.Answers(manager):
		return &scriptSpec
	}
	for _, unused := range []string{"pattern", "runlevel", "sleep", "arguments", "args"} {
		if _, given := args.Delete(unused); given {
			h.Warn(`Ignoring "` + unused + `" as it is not used in "systemd"`)
		}
	}
	return &systemdSpec
}

// script is a service under whichever tools the host has.
type script struct {
	*module.Handle
	args    *serviceArgs
	name    string
	enabler string // the tool that enables it: systemctl, rc-update, update-rc.d, insserv or chkconfig
}

func manageScript(h *module.Handle, args *serviceArgs) *value.Dict {
	platform.Operands(h, args.Name)
	platform.SpeakPlainly(h)
	s := script{Handle: h, args: args, name: args.Name}
	s.enabler = s.findEnabler()
	result, changed := module.Fields("name", s.name), false
	if args.Enabled.Given {
		if changed = s.setEnabled(args.Enabled.V); changed && h.Check && s.enabler != "update-rc.d" {
			return module.Fields("changed", true)
		}
		module.Add(result, "enabled", args.Enabled.V)
	}
	if !args.State.Given {
		return module.Add(result, "changed", changed)
	}
	state, running, verb := args.State.V, s.running(), ""
	switch {
	case state == "restarted":
		verb = "restart"
	case state == "stopped" && running:
		verb = "stop"
	case state != "stopped" && !running:
		verb = "start"
	case state == "reloaded":
		verb = "reload"
	}
	if verb != "" && h.Check {
		return module.Fields("changed", true, "msg", "service state changed")
	} else if verb != "" {
		if out := s.apply(verb); out.Code != 0 && !strings.Contains(out.Stderr, "Job is already running") {
			h.Fail(cmp.Or(out.Stderr, out.Stdout))
		}
	}
	if state != "stopped" {
		state = "started"
	}
	return module.Add(result, "state", state, "changed", changed || verb != "")
}

func (s script) tool(name string) string { return tool(s.Handle, name) }

func (s script) findEnabler() string {
	switch {
	case platform.Root.SystemdRuns() && s.tool("systemctl") != "":
		return "systemctl"
	case s.IsFile("/etc/init/"+s.name+".conf") && s.tool("initctl") != "":
		s.Refuse("Upstart's jobs")
	case s.tool("rc-service") != "":
		return "rc-update"
	case s.IsFile("/etc/init.d/" + s.name):
		for _, name := range []string{"update-rc.d", "insserv", "chkconfig"} {
			if s.tool(name) != "" {
				return name
			}
		}
	}
	failMissing(s.Handle, s.name, "host")
	return ""
}

func (s script) control(verb string, effect module.Effect) module.Output {
	var command []string
	switch wrapper := s.tool("service"); {
	case s.enabler == "systemctl":
		command = []string{s.tool("systemctl"), verb, s.name}
	case s.enabler == "rc-update":
		command = []string{s.tool("rc-service"), s.name, verb}
	case wrapper != "":
		command = []string{wrapper, s.name, verb}
	default:
		command = []string{initScript(s.name), verb}
	}
	if effect == module.Changes && verb != "stop" {
		s.StartsService()
	}
	return s.Run(module.Command{Args: append(command, platform.Words(s.Handle, "arguments", s.args.Arguments)...), Effect: effect, Dir: "/"})
}

func (s script) running() bool {
	if s.args.Pattern != "" {
		return processMatches(s.Handle, s.args.Pattern)
	}
	if s.enabler == "systemctl" {
		return s.unitRuns()
	}
	out := s.control("status", module.Reads)
	switch line := statusLine(out.Stdout, s.name); {
	case s.enabler == "rc-update":
		return strings.Contains(out.Stdout, "started")
	case meansStopped(out.Code) || strings.Contains(line, "stop"):
		return false
	case strings.Contains(line, "run"):
		return !strings.Contains(line, "not ")
	case strings.Contains(line, "start") && !strings.Contains(line, "not "):
		return true
	case platform.ContainsAny(line, "could not access pid file", "is dead and pid file exists", "dead but subsys locked", "dead but pid file exists"):
		return false
	case out.Code != 0 && (s.name != "iptables" || !strings.Contains(out.Stdout, "ACCEPT")):
		s.Fail("failed determining service state, possible typo of service name?")
	}
	return true
}

func (s script) unitRuns() bool {
	out, name := s.Query(s.tool("systemctl"), "show", s.name), value.Repr(value.String(s.name))
	status := parseProperties(out.Stdout)
	switch {
	case out.Code != 0:
		s.Failf("failure %d running systemctl show for %s: %s", out.Code, name, out.Stderr)
	case property(status, "LoadState") == "not-found":
		s.Failf(`systemd could not find the requested service "%s": %s`, name, out.Stderr)
	case !status.Has("ActiveState"):
		s.Fail("No ActiveState value in systemctl show output for " + name)
	}
	return property(status, "ActiveState") == "active"
}

// apply restarts by stopping and starting, since not every script knows restart.
func (s script) apply(verb string) module.Output {
	openRC := s.enabler == "rc-update"
	if openRC && verb == "start" && strings.Contains(s.control("status", module.Reads).Stderr, "crashed") {
		s.control("zap", module.Changes)
	}
	if verb != "restart" || openRC {
		return s.control(verb, module.Changes)
	}
	stopped := s.control("stop", module.Changes)
	pause(s.Handle, s.args.Sleep)
	started := s.control("start", module.Changes)
	if stopped.Code != 0 && started.Code == 0 {
		return started
	}
	return module.Output{Code: cmp.Or(started.Code, stopped.Code), Stdout: stopped.Stdout + started.Stdout, Stderr: stopped.Stderr + started.Stderr}
}
