package facts

import (
	"fmt"
	"slices"
	"strings"

	"playc/ir/value"
)

// collector adds facts, under their names without the prefix.
type collector func(g *gatherer, facts *value.Dict)

// subset is a name for gather_subset.
type subset struct {
	name       string
	minimal    bool // part of min
	linuxOnly  bool
	collectors []collector
	aliases    []string // facts whose names stand for the whole subset
	needs      []string // subsets that come with it
}

var subsets = []subset{
	// Those that may start a process come first, so that the others run while it does.
	{name: "python", minimal: true, collectors: []collector{(*gatherer).python}},
	{name: "local", minimal: true, collectors: []collector{(*gatherer).local}},
	{name: "systemd", collectors: []collector{(*gatherer).systemd}},
	{name: "facter", collectors: []collector{(*gatherer).facter}},
	{name: "ohai", collectors: []collector{(*gatherer).ohai}},
	{name: "hardware", linuxOnly: true, needs: []string{"platform"},
		collectors: []collector{(*gatherer).disks, (*gatherer).mounts, (*gatherer).volumes, (*gatherer).processors,
			(*gatherer).memory, (*gatherer).firmware, (*gatherer).uptime},
		aliases: []string{"processor", "processor_cores", "processor_count", "mounts", "devices"}},
	{name: "network", linuxOnly: true, collectors: []collector{(*gatherer).network}, needs: []string{"distribution", "platform"},
		aliases: []string{"interfaces", "default_ipv4", "default_ipv6", "all_ipv4_addresses", "all_ipv6_addresses"}},
	{name: "platform", minimal: true, collectors: []collector{(*gatherer).machine, (*gatherer).pythonVersion},
		aliases: []string{"system", "kernel", "kernel_version", "machine", "python_version", "architecture", "machine_id"}},
	{name: "distribution", minimal: true, collectors: []collector{(*gatherer).system},
		aliases: []string{"distribution_version", "distribution_release", "distribution_major_version", "os_family"}},
	{name: "virtual", linuxOnly: true, collectors: []collector{(*gatherer).virtual},
		aliases: []string{"virtualization_type", "virtualization_role", "virtualization_tech_guest", "virtualization_tech_host"}},
	{name: "user", minimal: true, collectors: []collector{(*gatherer).user},
		aliases: []string{"user_id", "user_uid", "user_gid", "user_gecos", "user_dir", "user_shell", "real_user_id",
			"effective_user_id", "effective_group_ids"}},
	{name: "ssh_pub_keys", minimal: true, collectors: []collector{(*gatherer).hostKeys},
		aliases: []string{"ssh_host_pub_keys", "ssh_host_key_dsa_public", "ssh_host_key_rsa_public", "ssh_host_key_ecdsa_public",
			"ssh_host_key_ed25519_public"}},
	{name: "caps", minimal: true, collectors: []collector{(*gatherer).capabilities},
		aliases: []string{"system_capabilities", "system_capabilities_enforced"}},
	{name: "pkg_mgr", minimal: true, collectors: []collector{(*gatherer).packageManager}, needs: []string{"distribution"}},
	{name: "service_mgr", minimal: true, collectors: []collector{(*gatherer).serviceManager}, needs: []string{"distribution", "platform"}},
	{name: "chroot", collectors: []collector{(*gatherer).chroot}, aliases: []string{"is_chroot"}},
	{name: "apparmor", minimal: true, collectors: []collector{(*gatherer).apparmor}},
	{name: "cmdline", minimal: true, collectors: []collector{(*gatherer).kernelArguments}},
	{name: "date_time", minimal: true, collectors: []collector{(*gatherer).dateTime}},
	{name: "dns", minimal: true, collectors: []collector{(*gatherer).dns}},
	{name: "env", minimal: true, collectors: []collector{(*gatherer).environment}},
	{name: "fips", minimal: true, collectors: []collector{(*gatherer).fips}},
	{name: "lsb", minimal: true, collectors: []collector{(*gatherer).lsb}},
	{name: "selinux", minimal: true, collectors: []collector{(*gatherer).selinux}},
	{name: "loadavg", collectors: []collector{(*gatherer).load}},
	{name: "fibre_channel_wwn", collectors: []collector{(*gatherer).fibreChannel}},
	{name: "iscsi", collectors: []collector{(*gatherer).iscsi}},
	{name: "nvme", collectors: []collector{(*gatherer).nvme}},
}

func (s *subset) names() []string { return append([]string{s.name}, s.aliases...) }

// choose resolves gather_subset. A subset is gathered if any of its names is selected, so as in
// ansible-core 2.20 `all,!min` still has the minimal subsets that have aliases.
func choose(asked []string) ([]*subset, error) {
	var valid []string
	var chosen []*subset
	var needed []string
	for i := range subsets {
		s := &subsets[i]
		valid = append(valid, s.names()...)
		if slices.ContainsFunc(s.names(), func(name string) bool { return s.selects(name, asked) }) {
			chosen, needed = append(chosen, s), append(needed, s.needs...)
		}
	}
	for _, name := range asked {
		if name != "all" && name != "min" && !strings.HasPrefix(name, "!") && !slices.Contains(valid, name) {
			slices.Sort(valid)
			return nil, fmt.Errorf("Bad subset '%s' given to Ansible. gather_subset options allowed: all, %s", name, strings.Join(valid, ", "))
		}
	}
	for i := range subsets {
		if s := &subsets[i]; slices.Contains(needed, s.name) && !slices.Contains(chosen, s) {
			chosen = append(chosen, s)
		}
	}
	return chosen, nil
}

// selects reports whether one of the subset's names is selected: asked for itself, or by a group and not left out.
func (s *subset) selects(name string, asked []string) bool {
	if slices.Contains(asked, name) {
		return true
	}
	minimal, group := s.minimal && name == s.name, "!all"
	if minimal {
		group = "!min"
	}
	return (minimal || slices.Contains(asked, "all")) &&
		!slices.Contains(asked, group) && !slices.Contains(asked, "!"+name) && !slices.Contains(asked, "!"+s.name)
}
