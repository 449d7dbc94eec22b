package services

import (
	"os"
	"slices"
	"strconv"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

type systemdArgs struct {
	Name         argspec.Opt[string] `aliases:"service unit" doc:"The unit. Without a suffix it is a service."`
	State        argspec.Opt[string] `choices:"reloaded|restarted|started|stopped" doc:"What it is to do."`
	Enabled      argspec.Opt[bool]   `doc:"Whether it starts at boot."`
	Masked       argspec.Opt[bool]   `doc:"Whether it is barred from starting."`
	Force        bool                `doc:"Replace links that are in the way."`
	DaemonReload bool                `aliases:"daemon-reload" default:"false" doc:"Have systemd read its unit files first."`
	DaemonReexec bool                `aliases:"daemon-reexec" default:"false" doc:"Have systemd start itself anew first."`
	Scope        string              `default:"system" choices:"system|user|global" doc:"Whose units."`
	NoBlock      bool                `default:"false" doc:"Do not wait for the job to finish."`
}

var systemdSpec = module.Spec{
	Name:    "ansible.builtin.systemd_service",
	Aliases: []string{"systemd"},
	Doc:     "Starts, stops, enables and masks systemd's units.",
	Check:   true,
	Rules: argspec.Rules{
		RequiredOneOf: [][]string{{"state", "enabled", "masked", "daemon_reload", "daemon_reexec"}},
		RequiredBy: []argspec.Requirement{
			{Param: "state", Needs: []string{"name"}}, {Param: "enabled", Needs: []string{"name"}}, {Param: "masked", Needs: []string{"name"}},
		},
	},
	Result: &ir.Record{Name: "systemd_service", Fields: []ir.Field{
		{Name: "name"}, {Name: "state", Type: ir.Str}, {Name: "enabled", Type: ir.Bool},
		{Name: "status", Type: ir.Dict, Doc: "The unit's properties before any change."},
	}},
	TestedAgainst: "systemd",
	Main:          module.Func[systemdArgs](manageUnit),
}

// unit is one request's view of a unit.
type unit struct {
	*module.Handle
	args      *systemdArgs
	name      string
	systemctl []string
	status    *value.Dict
	found     bool
	changed   bool
	answers   map[string]module.Output // to what was asked beside `show`, by command line
}

func manageUnit(h *module.Handle, args *systemdArgs) *value.Dict {
	u := &unit{Handle: h, args: args, name: args.Name.V, status: value.NewDict(0)}
	if at := strings.IndexAny(u.name, "*?["); at >= 0 {
		h.Failf("This module does not currently support using glob patterns, found '%c' in service name: %s", u.name[at], u.name)
	}
	u.systemctl = slices.Concat([]string{h.Require("systemctl")}, platform.Flag("--"+args.Scope, args.Scope != "system"),
		platform.Flag("--no-block", args.NoBlock), platform.Flag("--force", args.Force))
	if _, set := h.Env.Lookup("XDG_RUNTIME_DIR"); !set {
		h.Env = append(h.Env, "XDG_RUNTIME_DIR=/run/user/"+strconv.Itoa(os.Geteuid()))
	}
	for _, verb := range slices.Concat(platform.Flag("daemon-reload", args.DaemonReload), platform.Flag("daemon-reexec", args.DaemonReexec)) {
		u.refresh(verb)
	}
	result := module.Fields("name", args.Name)
	if u.name != "" {
		u.askAhead()
		u.load()
		if args.Masked.Given {
			u.setMasked(args.Masked.V)
		}
		if args.Enabled.Given {
			u.setEnabled(args.Enabled.V)
			module.Add(result, "enabled", args.Enabled.V)
		}
		if args.State.Given {
			module.Add(result, "state", u.setState(args.State.V))
		}
	}
	return module.Add(result, "changed", u.changed, "status", u.status)
}

func (u *unit) question(verb string, options ...string) []string {
	return slices.Concat(u.systemctl, options, u.Expanded(verb, "--", u.name))
}

func (u *unit) ask(verb string, options ...string) module.Output {
	question := u.question(verb, options...)
	if out, asked := u.answers[strings.Join(question, " ")]; asked && !u.changed {
		return out
	}
	return u.Query(question...)
}

// askAhead puts the questions that the task will need to systemd all at once. A change voids the answers.
func (u *unit) askAhead() {
	questions := [][]string{u.question("show")}
	if u.args.Masked.Given {
		questions = append(questions, u.question("is-enabled"))
	}
	if u.args.Enabled.Given && !u.linkInSight(u.name) && !u.linkInSight(u.name+".service") {
		questions = append(questions, u.question("is-enabled", "-l"))
	}
	u.answers = map[string]module.Output{}
	for i, out := range u.QueryAll(questions...) {
		u.answers[strings.Join(questions[i], " ")] = out
	}
}

// linkInSight reports whether one of the usual targets of the system wants a unit that is neither masked nor an alias.
func (u *unit) linkInSight(id string) bool {
	const folder = "/etc/systemd/system/"
	wants := func(target string) bool { return u.Exists(folder + target + ".target.wants/" + id) }
	return u.args.Scope == "system" && slices.ContainsFunc([]string{"multi-user", "timers", "sockets"}, wants) && !u.IsLink(folder+id)
}

// order makes a change, or in check mode notes that it would.
func (u *unit) order(verb string) module.Output {
	if u.changed = true; u.Check {
		return module.Output{}
	}
	return u.Change(slices.Concat(u.systemctl, u.Expanded(verb, "--", u.name))...)
}

func (u *unit) offline() bool {
	return u.Env.Get("SYSTEMD_OFFLINE") == "1" || u.Env.Get("debian_chroot") != "" || platform.InChroot()
}

func (u *unit) refresh(verb string) {
	if u.Check {
		return
	}
	if out := u.Change(append(slices.Clip(u.systemctl), verb)...); out.Code != 0 && u.offline() {
		u.Warn(verb + " failed, but target is a chroot or systemd is offline. Continuing. Error was: " + out.Stderr)
	} else if out.Code != 0 {
		u.Failf("failure %d during %s: %s", out.Code, verb, out.Stderr)
	}
}

// load reads the unit's properties or, where systemd does not answer, whether it has a file.
func (u *unit) load() {
	out := u.ask("show")
	if ignored := platform.ContainsAny(out.Stderr, "ignoring request", "ignoring command"); out.Code == 0 && !ignored {
		u.status = parseProperties(out.Stdout)
		loaded := property(u.status, "LoadState")
		u.found = loaded != "" && loaded != "not-found"
		if u.found && loaded != "masked" && u.status.Has("LoadError") {
			u.Failf("Error loading unit file '%s': %s", u.name, property(u.status, "LoadError"))
		}
	} else if out.Code == 1 && strings.Contains(out.Stderr, "Failed to parse bus message") { // systemd 245 under a newer kernel
		u.status = parseProperties(out.Stdout).Set("ActiveState", value.String(strings.TrimSpace(u.ask("is-active").Stdout)))
		stem := strings.SplitAfter(u.name, "@")[0]
		u.found = strings.Contains(u.Query(append(slices.Clip(u.systemctl), "list-unit-files", "--", stem+"*")...).Stdout, stem)
	} else if state := strings.TrimSpace(u.ask("is-enabled").Stdout); state != "" && state != "not-found" || u.ask("list-unit-files").Code == 0 {
		u.found = true
	} else {
		u.MustRun(module.Command{Args: u.systemctl, Effect: module.Reads})
	}
	if !u.found && u.Exists(initScript(u.name)) {
		u.found = true
		u.Warn("The service (" + u.name + ") is actually an init script but the system is managed by systemd")
	}
}

func (u *unit) requireFound() {
	if !u.found {
		failMissing(u.Handle, u.name, "host")
	}
}

func (u *unit) setMasked(mask bool) {
	if masked := strings.TrimSpace(u.ask("is-enabled").Stdout) == "masked"; masked == mask {
		return
	}
	verb := "unmask"
	if mask {
		verb = "mask"
	}
	if out := u.order(verb); out.Code != 0 {
		u.requireFound()
		u.Failf("Failed to %s the service (%s): %s", verb, u.name, strings.TrimSpace(out.Stderr))
	}
}

func (u *unit) enabled() bool {
	// systemd's own word may be stale, but with the link in sight it saves a process.
	id, system := property(u.status, "Id"), u.args.Scope == "system"
	if !u.changed && property(u.status, "UnitFileState") == "enabled" && (id == u.name || id == u.name+".service") && u.linkInSight(id) {
		return true
	}
	// With -l the unit's links follow the word, so an alias or a template that has any counts as enabled.
	out := u.ask("is-enabled", "-l")
	state := strings.TrimSpace(out.Stdout)
	if out.Code == 0 {
		return !slices.Contains([]string{"enabled-runtime", "indirect", "alias"}, state)
	}
	return out.Code == 1 && system && !strings.HasSuffix(state, "disabled") && u.Exists(initScript(u.name)) && hasLink(u.Handle, "S", "?", u.name)
}

func (u *unit) setEnabled(enable bool) {
	if u.requireFound(); u.enabled() == enable {
		return
	}
	verb := "disable"
	if enable {
		verb = "enable"
	}
	if out := u.order(verb); out.Code != 0 {
		u.Failf("Unable to %s service %s: %s", verb, u.name, out.Stdout+out.Stderr)
	}
}

// setState returns the state to report.
func (u *unit) setState(state string) string {
	u.requireFound()
	active := property(u.status, "ActiveState")
	if active == "" && !u.offline() {
		u.Fail("Service is in unknown state", "status", u.status)
	} else if active == "" {
		u.Warn("Target is a chroot or systemd is offline. This can lead to false positives or prevent the init system tools from working.")
		return state
	}
	verb := ""
	switch running := active == "active" || active == "activating"; {
	case state == "stopped":
		if running || active == "deactivating" {
			verb = "stop"
		}
	case !running:
		verb, state = "start", "started"
	case state != "started":
		verb, state = strings.TrimSuffix(state, "ed"), "started"
	}
	if verb != "" && verb != "stop" && !u.Check {
		u.StartsService()
	}
	if verb != "" {
		if out := u.order(verb); out.Code != 0 {
			u.Failf("Unable to %s service %s: %s", verb, u.name, out.Stderr)
		}
	}
	return state
}

// parseProperties reads `systemctl show`. Only a command line, in braces, runs over several lines.
func parseProperties(out string) *value.Dict {
	properties := value.NewDict(256)
	for out != "" {
		var line string
		line, out, _ = strings.Cut(out, "\n")
		name, setting, ok := strings.Cut(line, "=")
		if !ok {
			continue
		}
		for strings.HasPrefix(name, "Exec") && strings.HasPrefix(setting, "{") && !strings.HasSuffix(strings.TrimSpace(setting), "}") && out != "" {
			line, out, _ = strings.Cut(out, "\n")
			setting += "\n" + line
		}
		properties.Set(name, value.String(strings.TrimSpace(setting)))
	}
	return properties
}

func property(properties *value.Dict, name string) string {
	text, _ := properties.At(name).(value.Str)
	return text.Text
}
