// Package kernel has the modules for the kernel's settings and modules, now and at boot.
package kernel

import (
	"runtime"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

// Specs is the family's row in the table of modules.
var Specs = []*module.Spec{&sysctlSpec, &modprobeSpec}

var sysctlSpec = module.Spec{
	Name:  "ansible.posix.sysctl",
	Doc:   "Sets a kernel parameter in a sysctl file, and loads it.",
	Check: true,
	Params: []argspec.Param{
		{Name: "name", Aliases: []string{"key"}, Required: true, Doc: "The parameter."},
		{Name: "value", Aliases: []string{"val"}, Doc: "Its value. A boolean becomes 1 or 0."},
		{Name: "state", Default: "present", Choices: []string{"present", "absent"}, Doc: "Whether the file is to have it."},
		{Name: "sysctl_file", Type: argspec.Path, Default: "/etc/sysctl.conf", Doc: "The file."},
		{Name: "reload", Type: argspec.Bool, Default: true, Doc: "Load the file if it changed, or if the kernel has another value."},
		{Name: "sysctl_set", Type: argspec.Bool, Default: false, Doc: "Give the kernel the value directly."},
		{Name: "ignoreerrors", Type: argspec.Bool, Default: false, Doc: "Pass over parameters that the kernel does not know."},
	},
	Rules:         argspec.Rules{RequiredIf: []argspec.Requirement{{Param: "state", Value: "present", Needs: []string{"value"}}}},
	Result:        &ir.Record{Name: "sysctl"},
	TestedAgainst: "its files, and a stand-in for sysctl",
	Run:           setParameter,
}

func setParameter(h *module.Handle) *value.Dict {
	name, wanted, present := strings.TrimSpace(h.Str("name")), strings.TrimSpace(h.Str("value")), h.Str("state") == "present"
	switch {
	case name == "":
		h.Fail("name cannot be blank")
	case present && !h.Given("value"):
		h.Fail("value cannot be None")
	case present && h.Str("value") == "":
		h.Fail("value cannot be blank")
	case strings.Contains(name+wanted, "\n"):
		h.Fail("neither name nor value can hold a line break")
	case runtime.GOOS != "linux":
		h.Refuse("kernel parameters on " + runtime.GOOS)
	}
	if truth, ok := value.ParseBool(value.String(wanted)); ok && truth {
		wanted = "1"
	} else if ok {
		wanted = "0"
	}
	platform.SpeakPlainly(h)
	program, file := append([]string{h.Require("sysctl")}, platform.Flags(h, "ignoreerrors", "-e")...), h.Str("sysctl_file")
	content, stored, found := editParameters(platform.Content(h, file), name, wanted, present)
	rewrite := found != present || present && stored != wanted
	drifted, readable := false, false
	if present && (h.Bool("reload") || h.Bool("sysctl_set")) {
		var live string
		live, readable = liveValue(h, program[0], name)
		drifted = !slices.Equal(strings.Fields(live), strings.Fields(wanted))
	}
	if h.Check || !rewrite && !drifted {
		return module.Fields("changed", rewrite || drifted)
	}
	if drifted && readable && h.Bool("sysctl_set") {
		platform.Operands(h, name)
		applyParameters(h, "setting "+name+" failed: ", append(program, "-w", name+"="+wanted))
	}
	if rewrite {
		platform.Save(h, file, content, module.Attributes{})
	}
	if h.Bool("reload") {
		applyParameters(h, "Failed to reload sysctl: ", append(program, "-p", file))
	}
	return module.Fields("changed", true)
}

// editParameters gives the file as the reference would write it, with one line for each parameter,
// and the value that the file had. Of a repeated parameter it keeps the value that counts, the last.
func editParameters(content, name, wanted string, present bool) (edited, stored string, found bool) {
	var lines []string
	places := map[string]int{}
	set := func(key, setting string) {
		if at, repeated := places[key]; repeated {
			lines[at] = key + "=" + setting + "\n"
		} else {
			places[key], lines = len(lines), append(lines, key+"="+setting+"\n")
		}
	}
	for line := range strings.Lines(content) {
		line = strings.TrimSpace(line)
		key, setting, assigns := strings.Cut(line, "=")
		switch key, setting = strings.TrimSpace(key), strings.TrimSpace(setting); {
		case !assigns || line[0] == '#' || line[0] == ';':
			lines = append(lines, line+"\n")
		case key != name:
			set(key, setting)
		default:
			if stored, found = setting, true; present {
				set(name, wanted)
			}
		}
	}
	if present {
		set(name, wanted)
	}
	return strings.Join(lines, ""), stored, found
}

// liveValue reads /proc/sys itself, unless the host has put a sysctl of its own before the system's.
func liveValue(h *module.Handle, program, name string) (live string, readable bool) {
	if !strings.HasPrefix(strings.TrimPrefix(program, "/usr"), "/sbin/") && !strings.HasPrefix(strings.TrimPrefix(program, "/usr"), "/bin/") {
		out := h.Query(program, "-e", "-n", name)
		return out.Stdout, out.Code == 0
	}
	// Where the first separator is a dot, a slash stands for a dot in a name such as eth0.1.
	if at := strings.IndexAny(name, "./"); at >= 0 && name[at] == '.' {
		name = strings.NewReplacer(".", "/", "/", ".").Replace(name)
	}
	return platform.Root.Text("/proc/sys/" + name), true
}

// applyParameters also fails on the errors after which sysctl exits with 0.
func applyParameters(h *module.Handle, complaint string, command []string) {
	out := h.Change(h.Expanded(command...)...)
	if out.Code != 0 || strings.Contains(out.Stderr, "setting key") && platform.ContainsAny(out.Stderr, `": Invalid argument`, `": Read-only file system`) {
		h.Fail(complaint + out.Stdout + out.Stderr)
	}
}
