// Package settings has the modules for a machine's name, time zone and locales, and for
// the choices that it keeps as links: alternatives and Apache's modules.
package settings

import (
	"cmp"
	"runtime"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

// Specs is the family's row in the table of modules.
var Specs = []*module.Spec{&hostnameSpec, &timezoneSpec, &localeSpec, &alternativesSpec, &apacheSpec}

type hostnameArgs struct {
	Name string              `is:"required" doc:"The name."`
	Use  argspec.Opt[string] `choices:"alpine|debian|freebsd|generic|macos|macosx|darwin|openbsd|openrc|redhat|sles|solaris|systemd" refused:"only Linux's ways are built in" only:"freebsd|generic|macos|macosx|darwin|openbsd|solaris" doc:"The way to set it. By default it follows from the system."`
}

var hostnameSpec = module.Spec{
	Name:  "ansible.builtin.hostname",
	Doc:   "Sets the host's name. It leaves /etc/hosts alone.",
	Check: true, Diff: true,
	Result:        &ir.Record{Name: "hostname", Fields: []ir.Field{{Name: "name", Type: ir.Str}, {Name: "ansible_facts", Type: ir.Dict}, {Name: "diff", Type: ir.Dict}}},
	TestedAgainst: "its files, and hostnamectl",
	Main:          module.Func[hostnameArgs](setHostname),
}

func namingWay(h *module.Handle, args *hostnameArgs) string {
	if runtime.GOOS != "linux" {
		h.Refuse("the host's name on " + runtime.GOOS)
	} else if args.Use.Given {
		return args.Use.V
	} else if platform.Root.SystemdRuns() {
		return "systemd"
	}
	return map[string]string{"RedHat": "redhat", "Altlinux": "redhat", "Alpine": "alpine", "Gentoo": "openrc"}[platform.Root.Distribution().Family()]
}

func setHostname(h *module.Handle, args *hostnameArgs) *value.Dict {
	name := args.Name
	if platform.Operands(h, name); strings.ContainsAny(name, "\n\"") {
		h.Fail("a host's name cannot hold a line break or a quote")
	}
	var before string
	switch way := namingWay(h, args); way {
	case "systemd", "debian":
		before = nameWithSystemd(h, name)
	case "redhat":
		if _, named := platform.Root.Settings("/etc/sysconfig/network")["HOSTNAME"]; !named {
			h.Fail("Unable to locate HOSTNAME entry in /etc/sysconfig/network")
		}
		before = nameInVariable(h, "/etc/sysconfig/network", "HOSTNAME", name, "")
	case "openrc":
		before = nameInVariable(h, "/etc/conf.d/hostname", "hostname", name, `"`)
	default:
		file := cmp.Or(map[string]string{"sles": "/etc/HOSTNAME"}[way], "/etc/hostname")
		if before = strings.TrimSpace(platform.Content(h, file)); before != name && !h.Check {
			if platform.Save(h, file, name+"\n", module.Attributes{}); way == "alpine" {
				h.MustRun(module.Command{Args: []string{h.Require("hostname"), "-F", file}})
			}
		}
	}
	full := platform.Root.FullName(h.Context(), platform.Uname().Node)
	short, _, _ := strings.Cut(name, ".")
	_, domain, _ := strings.Cut(full, ".")
	result := module.Fields("changed", before != name, "name", name,
		"ansible_facts", module.Fields("ansible_hostname", short, "ansible_nodename", name, "ansible_fqdn", full, "ansible_domain", domain))
	if before != name {
		module.Add(result, "diff", module.Fields("after", "hostname = "+name+"\n", "before", "hostname = "+before+"\n"))
	}
	return result
}

// nameInVariable returns the name that the file had.
func nameInVariable(h *module.Handle, file, variable, name, quote string) string {
	before := platform.Root.Settings(file)[variable]
	if before != name {
		platform.Save(h, file, platform.SetLine(platform.Content(h, file), variable+"="+quote+name+quote, platform.Assigns(variable)), module.Attributes{})
	}
	return before
}

// nameWithSystemd returns whichever of the running and the stored name differed.
func nameWithSystemd(h *module.Handle, name string) string {
	program := h.Require("hostnamectl")
	if platform.Uname().Node == name && platform.Root.Text("/etc/hostname") == name {
		return name
	}
	run := func(effect module.Effect, args ...string) string {
		out := h.Run(module.Command{Args: append([]string{program}, h.Expanded(args...)...), Effect: effect})
		if out.Code != 0 {
			h.Failf("Command failed rc=%d, out=%s, err=%s", out.Code, out.Stdout, out.Stderr)
		}
		return strings.TrimSpace(out.Stdout)
	}
	running, stored := run(module.Reads, "--transient", "status"), run(module.Reads, "--static", "status")
	if len(name) > 64 {
		h.Fail("name cannot be longer than 64 characters on systemd servers, try a shorter name")
	}
	if stored != name && !h.Check {
		run(module.Changes, "--pretty", "--static", "set-hostname", name)
	}
	if running == name {
		return stored
	} else if !h.Check {
		run(module.Changes, "--transient", "set-hostname", name)
	}
	return running
}
