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
	TestedAgainst: "systemd; init scripts with service and update-rc.d",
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
		changed = s.setEnabled(args.Enabled.V)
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
		if out := s.apply(verb); out.Code != 0 {
			h.Fail(cmp.Or(out.Stderr, out.Stdout))
		}
	}
	if state != "stopped" {
		state = "started"
	}
	return module.Add(result, "state", state, "changed", changed || verb != "")
}

func (s script) findEnabler() string {
	switch {
	case platform.Root.SystemdRuns():
		return "systemctl"
	case s.IsFile("/etc/init/"+s.name+".conf") && s.Which("initctl") != "":
		s.Refuse("Upstart's jobs")
	case s.Which("rc-service") != "":
		return "rc-update"
	case s.IsFile("/etc/init.d/" + s.name):
		for _, tool := range []string{"update-rc.d", "insserv", "chkconfig"} {
			if s.Which(tool) != "" {
				return tool
			}
		}
	}
	failMissing(s.Handle, s.name, "host")
	return ""
}

func (s script) control(verb string, effect module.Effect) module.Output {
	var command []string
	switch wrapper := s.Which("service"); {
	case s.enabler == "systemctl":
		command = []string{s.Require("systemctl"), verb, s.name}
	case s.enabler == "rc-update":
		command = []string{s.Require("rc-service"), s.name, verb}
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
		status := parseProperties(s.Query(s.Require("systemctl"), "show", s.name).Stdout)
		if property(status, "LoadState") == "not-found" {
			s.Failf(`systemd could not find the requested service "'%s'": `, s.name)
		}
		return property(status, "ActiveState") == "active"
	}
	out := s.control("status", module.Reads)
	switch line := statusLine(out.Stdout, s.name); {
	case s.enabler == "rc-update":
		return strings.Contains(out.Stdout, "started")
	case meansStopped(out.Code) || saysDead(line):
		return false
	case strings.Contains(line, "run"):
		return !strings.Contains(line, "not ")
	case out.Code != 0 && (!strings.Contains(line, "start") || strings.Contains(line, "not ")):
		s.Fail("failed determining service state, possible typo of service name?")
	}
	return true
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
	return module.Output{Code: started.Code, Stdout: stopped.Stdout + started.Stdout, Stderr: stopped.Stderr + started.Stderr}
}

func (s script) setEnabled(enable bool) (changed bool) {
	tool := s.Require(s.enabler)
	enabled, on, off := hasLink(s.Handle, "S", "?", s.name), [][]string{{s.name, "enable"}}, [][]string{{s.name, "disable"}}
	switch s.enabler {
	case "systemctl":
		out := s.Query(tool, "is-enabled", s.name)
		enabled = out.Code == 0 || enabled && !strings.HasPrefix(out.Stdout, "disabled")
		on, off = [][]string{{"enable", s.name}}, [][]string{{"disable", s.name}}
	case "rc-update":
		level := s.args.Runlevel
		enabled = s.IsLink("/etc/runlevels/" + level + "/" + s.name)
		on, off = [][]string{{"add", s.name, level}}, [][]string{{"delete", s.name, level}}
	case "chkconfig":
		on, off = [][]string{{"--add", s.name}, {s.name, "on"}}, [][]string{{s.name, "off"}}
	case "insserv":
		on, off = [][]string{{s.name}}, [][]string{{"-r", s.name}}
	default:
		if enable && !enabled && !hasLink(s.Handle, "K", "?", s.name) {
			on = [][]string{{s.name, "defaults"}, on[0]}
		}
	}
	if enabled == enable || s.Check {
		return enabled != enable
	}
	if !enable {
		on = off
	}
	for _, step := range on {
		if out := s.Change(append([]string{tool}, step...)...); out.Code != 0 {
			s.Fail(cmp.Or(out.Stderr, out.Stdout))
		}
	}
	return true
}
