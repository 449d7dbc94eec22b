package upgrade

import (
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/module"
)

// system is an example of a host, with the facts that templates read most.
type system struct {
	name                                             string
	family, distribution, version, codename, manager string
}

var systems = [...]system{
	{"Debian 12", "Debian", "Debian", "12.5", "bookworm", "apt"},
	{"Ubuntu 22.04", "Debian", "Ubuntu", "22.04", "jammy", "apt"},
	{"Rocky Linux 9", "RedHat", "Rocky", "9.3", "Blue Onyx", "dnf"},
}

// fact returns ansible_facts, or one of them by its name as a variable.
func (s system) fact(variable string) (value.Value, bool) {
	name, prefixed := strings.CutPrefix(variable, "ansible_")
	if !prefixed {
		return nil, false
	}
	const address = "192.0.2.10"
	major, _, _ := strings.Cut(s.version, ".")
	facts := module.Fields(
		"os_family", s.family, "distribution", s.distribution, "distribution_version", s.version, "distribution_major_version", major,
		"distribution_release", s.codename, "lsb", module.Fields("codename", s.codename, "id", s.distribution, "release", s.version),
		"pkg_mgr", s.manager, "service_mgr", "systemd", "system", "Linux", "kernel", "6.1.0", "architecture", "x86_64", "machine", "x86_64",
		"userspace_bits", "64", "hostname", "host", "nodename", "host", "domain", "example.org", "fqdn", "host.example.org", "user_id", "root",
		"memtotal_mb", 7900, "processor_vcpus", 4, "processor_cores", 2, "processor_count", 2, "virtualization_type", "kvm", "virtualization_role", "guest",
		"default_ipv4", module.Fields("address", address, "interface", "eth0"), "default_ipv6", module.Fields(), "interfaces", []string{"eth0", "lo"},
		"all_ipv4_addresses", []string{address}, "all_ipv6_addresses", []string{}, "selinux", module.Fields("status", "disabled"), "local", module.Fields(),
	)
	if name == "facts" {
		return facts, true
	}
	return facts.Get(name)
}

// exampleOf returns a value of a type, as far as that is one kind.
func exampleOf(t ir.Type) value.Value {
	switch t = t.Without(ir.KindUndefined).Without(ir.KindNone); {
	case t.Record != nil:
		fields := value.NewDict(len(t.Record.Fields))
		for _, field := range t.Record.Fields {
			fields.Set(field.Name, exampleOf(field.Type))
		}
		return fields
	case t.Is(ir.KindStr):
		return value.String("example")
	case t.Is(ir.KindInt):
		return value.Int(0)
	case t.Is(ir.KindBool):
		return value.True
	}
	return value.Defer(errUnknown)
}
