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

type sysctlArgs struct {
	Name         string              `aliases:"key" is:"required" doc:"The parameter."`
	Value        argspec.Opt[string] `aliases:"val" doc:"Its value. A boolean becomes 1 or 0."`
	State        string              `default:"present" choices:"present|absent" doc:"Whether the file is to have it."`
	SysctlFile   string              `type:"path" default:"/etc/sysctl.conf" doc:"The file."`
	Reload       bool                `default:"true" doc:"Load the file if it changed, or if the kernel has another value."`
	SysctlSet    bool                `default:"false" doc:"Give the kernel the value directly."`
	Ignoreerrors bool                `default:"false" doc:"Pass over parameters that the kernel does not know."`
}

var sysctlSpec = module.Spec{
	Name:          "ansible.posix.sysctl",
	Doc:           "Sets a kernel parameter in a sysctl file, and loads it.",
	Check:         true,
	Rules:         argspec.Rules{RequiredIf: []argspec.Requirement{{Param: "state", Value: "present", Needs: []string{"value"}}}},
	Result:        &ir.Record{Name: "sysctl"},
	TestedAgainst: "its files, and a stand-in for sysctl",
	Main:          module.Func[sysctlArgs](setParameter),
}

func setParameter(h *module.Handle, args *sysctlArgs) *value.Dict {
	name, wanted, present := strings.TrimSpace(args.Name), strings.TrimSpace(args.Value.V), args.State == "present"
	switch {
	case name == "":
		h.Fail("name cannot be blank")
	case present && !args.Value.Given:
		h.Fail("value cannot be None")
	case present && args.Value.V == "":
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
	program, file := append([]string{h.Require("sysctl")}, platform.Flag("-e", args.Ignoreerrors)...), args.SysctlFile
	content, stored, found := editParameters(platform.Content(h, file), name, wanted, present)
	rewrite := found != present || present && stored != wanted
	drifted, readable := false, false
	if present && (args.Reload || args.SysctlSet) {
		var live string
		live, readable = liveValue(h, program[0], name)
		drifted = !slices.Equal(strings.Fields(live), strings.Fields(wanted))
	}
	if h.Check || !rewrite && !drifted {
		return module.Fields("changed", rewrite || drifted)
	}
	if drifted && readable && args.SysctlSet {
		platform.Operands(h, name)
		applyParameters(h, "setting "+name+" failed: ", append(program, "-w", name+"="+wanted))
	}
	if rewrite {
		platform.Save(h, file, content, module.Attributes{})
	}
	if args.Reload {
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
