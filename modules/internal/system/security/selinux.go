// Package security has the modules for SELinux and for the capabilities of files.
package security

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

// Specs is the family's row in the table of modules.
var Specs = []*module.Spec{&selinuxSpec, &booleanSpec, &capabilitiesSpec}

const selinuxConfig = "/etc/selinux/config"

type selinuxArgs struct {
	State             string `choices:"enforcing|permissive|disabled" is:"required" doc:"The mode."`
	Policy            string `doc:"The policy, such as targeted. It is needed unless the mode is disabled."`
	Configfile        string `aliases:"conf file" default:"/etc/selinux/config" doc:"The configuration file."`
	UpdateKernelParam bool   `default:"false" doc:"Add or remove 'selinux=0' on the kernel's command line, with grubby."`
}

var selinuxSpec = module.Spec{
	Name:  "ansible.posix.selinux",
	Doc:   "Sets SELinux's mode and policy, now and at boot.",
	Check: true,
	Result: &ir.Record{Name: "selinux", Fields: []ir.Field{
		{Name: "configfile", Type: ir.Str}, {Name: "policy"}, {Name: "state", Type: ir.Str}, {Name: "reboot_required", Type: ir.Bool},
	}},
	TestedAgainst: "its file, and stand-ins for grubby and the kernel's files",
	Main:          module.Func[selinuxArgs](manageSELinux),
}

func manageSELinux(h *module.Handle, args *selinuxArgs) *value.Dict {
	file, state := args.Configfile, args.State
	if !h.IsFile(file) {
		h.Fail("Unable to find file "+file, "details", "Please install SELinux-policy package, if this package is not installed previously.")
	} else if state != "disabled" && args.Policy == "" {
		h.Fail("Policy is required if state is not 'disabled'")
	}
	config, content := platform.Root.Settings(h.Abs(file)), platform.Content(h, file)
	policy, edited := cmp.Or(args.Policy, config["SELINUXTYPE"]), content
	var news, kernels []string
	if args.UpdateKernelParam { // asked first, so that a failure changes nothing
		kernels = kernelSwitches(h)
	}
	tell := func(what, from, to string) {
		news = append(news, fmt.Sprintf("%s changed from '%s' to '%s'", what, cmp.Or(from, "None"), to))
	}
	if running := cmp.Or(platform.Root.Settings(selinuxConfig)["SELINUXTYPE"], "targeted"); policy != running {
		tell("Running SELinux policy", running, policy)
	}
	if policy != config["SELINUXTYPE"] {
		if !h.Check && !h.Exists("/etc/selinux/"+policy+"/policy") {
			h.Failf("Policy %s does not exist in /etc/selinux/", policy)
		}
		edited = platform.SetLine(edited, "SELINUXTYPE="+policy, platform.Assigns("SELINUXTYPE"))
		tell("SELinux policy configuration in '"+file+"'", config["SELINUXTYPE"], policy)
	}
	// Only a reboot switches SELinux on or off. Until then permissive is the nearest to off.
	mode := platform.Root.SELinuxMode()
	reboot, relaxed := (mode == "disabled") != (state == "disabled"), mode == "enforcing" && state == "disabled"
	if reboot {
		h.Warn("Reboot is required to set SELinux state to '" + state + "'")
	} else if mode != state {
		tell("SELinux state", mode, state)
	}
	if (relaxed || !reboot && mode != state) && !h.Check {
		h.Must(h.WriteInPlace("/sys/fs/selinux/enforce", digit(state == "enforcing"), 0o644))
	}
	if state != config["SELINUX"] {
		edited = platform.SetLine(edited, "SELINUX="+state, platform.Assigns("SELINUX"))
		tell("Config SELinux state", config["SELINUX"], state)
	}
	if edited != content {
		platform.Save(h, file, edited, module.Attributes{})
	}
	if args.UpdateKernelParam {
		if from, to := setKernelSwitch(h, kernels, state != "disabled"); from != to {
			tell("Kernel SELinux state", from, to)
		}
	}
	return module.Fields("changed", news != nil || relaxed, "msg", strings.Join(news, ", "), "configfile", file, "policy", policy,
		"state", state, "reboot_required", reboot)
}

func digit(on bool) string {
	if on {
		return "1"
	}
	return "0"
}

// kernelSwitches says of each kernel's command line whether it has SELinux enabled or disabled.
func kernelSwitches(h *module.Handle) (states []string) {
	for line := range strings.Lines(h.MustRun(module.Command{Args: []string{h.Require("grubby"), "--info=ALL"}, Effect: module.Reads}).Stdout) {
		if args, ok := strings.CutPrefix(line, "args="); ok && slices.Contains(strings.Fields(strings.ReplaceAll(args, `"`, "")), "selinux=0") {
			states = append(states, "disabled")
		} else if ok {
			states = append(states, "enabled")
		}
	}
	return states
}

// setKernelSwitch returns what the kernels' command lines said, and what they now say.
func setKernelSwitch(h *module.Handle, states []string, enable bool) (from, to string) {
	if from = "<inconsistent>"; len(slices.Compact(states)) == 1 {
		from = states[0]
	}
	option := "--args"
	if to = "disabled"; enable {
		option, to = "--remove-args", "enabled"
	}
	if from != to && !h.Check {
		h.MustRun(module.Command{Args: []string{h.Require("grubby"), "--update-kernel=ALL", option, "selinux=0"}})
	}
	return from, to
}

type sebooleanArgs struct {
	Name               string `is:"required" doc:"The boolean."`
	State              bool   `is:"required" doc:"Its value."`
	Persistent         bool   `default:"false" doc:"Keep it across reboots."`
	IgnoreSelinuxState bool   `default:"false" doc:"Go on where SELinux is off, as in a chroot."`
}

var booleanSpec = module.Spec{
	Name:          "ansible.posix.seboolean",
	Doc:           "Switches an SELinux boolean.",
	Check:         true,
	Result:        &ir.Record{Name: "seboolean", Fields: []ir.Field{{Name: "name", Type: ir.Str}, {Name: "state", Type: ir.Bool}, {Name: "persistent", Type: ir.Bool}}},
	TestedAgainst: "setsebool and semanage on a stored policy; files that stand in for the kernel's",
	Main:          module.Func[sebooleanArgs](func(h *module.Handle, args *sebooleanArgs) *value.Dict { return switchBoolean(h, args, platform.Root) }),
}

func switchBoolean(h *module.Handle, args *sebooleanArgs, tree platform.Tree) *value.Dict {
	name, wanted, persistent := args.Name, digit(args.State), args.Persistent
	platform.Operands(h, name)
	enabled, policy := tree.SELinuxMode() != "disabled", cmp.Or(tree.Settings(selinuxConfig)["SELINUXTYPE"], "targeted")
	if !enabled && !args.IgnoreSelinuxState {
		h.Fail("SELinux is disabled on this host.")
	}
	for _, line := range tree.Lines("/etc/selinux/" + policy + "/booleans.subs_dist") {
		if renamed := strings.Fields(line); len(renamed) == 2 && renamed[0] == name {
			name = renamed[1]
		}
	}
	active, _, _ := strings.Cut(tree.Text("/sys/fs/selinux/booleans/"+name), " ")
	if enabled && active == "" {
		h.Failf("Failed to determine current state for boolean %s", name)
	}
	changed, command := enabled && active != wanted, []string{name, wanted}
	if persistent {
		changed = changed || storedBoolean(h, args, tree, policy, name, active) != wanted
		if command = append([]string{"-P"}, command...); !enabled {
			command = append([]string{"-N"}, command...)
		}
	}
	if changed && !h.Check {
		h.MustRun(module.Command{Args: append([]string{h.Require("setsebool")}, command...)})
	}
	return module.Fields("changed", changed, "name", args.Name, "persistent", persistent, "state", args.State)
}

// storedBoolean is the value at the next boot: the administrator's or else the policy's own, which
// only semanage can tell. Without semanage it is "", so that the value is then stored once.
func storedBoolean(h *module.Handle, args *sebooleanArgs, tree platform.Tree, policy, name, active string) string {
	if stored := tree.Settings("/var/lib/selinux/" + policy + "/active/booleans.local")[name]; stored != "" {
		return stored
	}
	semanage := h.Which("semanage")
	if semanage == "" || active != digit(args.State) && active != "" {
		return ""
	}
	for line := range strings.Lines(h.Run(module.Command{Args: []string{semanage, "boolean", "--list"}, Effect: module.Consults}).Stdout) {
		// Such as "httpd_can_sendmail (off , off) Allow ...": the value now, and at boot.
		if words := strings.Fields(strings.NewReplacer("(", " ", ",", " ", ")", " ").Replace(line)); len(words) > 2 && words[0] == name {
			return digit(words[2] == "on")
		}
	}
	return ""
}
