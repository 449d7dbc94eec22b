package facts

import (
	"cmp"
	"math/bits"
	"strconv"
	"strings"

	"playc/ir/value"
	"playc/modules/module"
)

func (g *gatherer) apparmor(facts *value.Dict) {
	status := "disabled"
	if g.tree.Exists("/sys/kernel/security/apparmor") {
		status = "enabled"
	}
	facts.Set("apparmor", textDict("status", status))
}

func (g *gatherer) fips(facts *value.Dict) {
	facts.Set("fips", value.Bool(g.tree.Text("/proc/sys/crypto/fips_enabled") == "1"))
}

func (g *gatherer) selinux(facts *value.Dict) {
	selinux := textDict("status", "disabled")
	if mode := g.tree.SELinuxMode(); mode != "disabled" {
		config := g.tree.Settings("/etc/selinux/config")
		version, _ := g.tree.Number("/sys/fs/selinux/policyvers")
		selinux = module.Fields("status", "enabled", "policyvers", version, "config_mode", cmp.Or(strings.ToLower(config["SELINUX"]), "unknown"),
			"mode", mode, "type", cmp.Or(config["SELINUXTYPE"], "targeted"))
	}
	facts.Set("selinux", selinux).Set("selinux_python_present", value.True)
}

func (g *gatherer) hostKeys(facts *value.Dict) {
	for _, dir := range [...]string{"/etc/ssh", "/etc/openssh", "/etc"} {
		for _, algorithm := range [...]string{"dsa", "rsa", "ecdsa", "ed25519"} {
			name := "ssh_host_key_" + algorithm + "_public"
			if facts.Has(name) {
				return // as the reference does, at the first kind that an earlier folder had
			}
			if words := strings.Fields(g.tree.Text(dir + "/ssh_host_" + algorithm + "_key.pub")); len(words) > 1 {
				facts.Set(name, text(words[1])).Set(name+"_keytype", text(words[0]))
			}
		}
	}
}

// capabilityNames are the kernel's, by bit.
var capabilityNames = [...]string{"chown", "dac_override", "dac_read_search", "fowner", "fsetid", "kill", "setgid", "setuid", "setpcap",
	"linux_immutable", "net_bind_service", "net_broadcast", "net_admin", "net_raw", "ipc_lock", "ipc_owner", "sys_module", "sys_rawio",
	"sys_chroot", "sys_ptrace", "sys_pacct", "sys_admin", "sys_boot", "sys_nice", "sys_resource", "sys_time", "sys_tty_config", "mknod",
	"lease", "audit_write", "audit_control", "setfcap", "mac_override", "mac_admin", "syslog", "wake_alarm", "block_suspend",
	"audit_read", "perfmon", "bpf", "checkpoint_restore"}

// capabilities cuts capsh's summary at its first "=", as ansible-core 2.20 does.
func (g *gatherer) capabilities(facts *value.Dict) {
	capsh := g.which("capsh")
	if capsh == "" {
		facts.Update(textDict("system_capabilities_enforced", "N/A", "system_capabilities", "N/A"))
		return
	}
	summary := g.capabilitySummary()
	if summary == "" {
		out, _ := g.output(capsh, "--print")
		summary = labelled(out, "Current")
	}
	if summary == "=ep" {
		module.Add(facts, "system_capabilities_enforced", "False", "system_capabilities", []string{})
		return
	}
	_, summary, _ = strings.Cut(summary, "=")
	summary, _, _ = strings.Cut(summary, "=")
	module.Add(facts, "system_capabilities_enforced", "True", "system_capabilities", strings.Split(summary, ","))
}

// capabilitySummary words the usual sets of capabilities as capsh would, and gives "" for others.
func (g *gatherer) capabilitySummary() string {
	status := g.tree.Text("/proc/self/status")
	held, err := strconv.ParseUint(labelled(status, "CapEff"), 16, 64)
	last, known := g.tree.Number("/proc/sys/kernel/cap_last_cap")
	if err != nil || !known || int(last) >= len(capabilityNames) ||
		labelled(status, "CapPrm") != labelled(status, "CapEff") || strings.Trim(labelled(status, "CapInh"), "0") != "" {
		return ""
	}
	var had, lacked []string
	for bit, name := range capabilityNames[:last+1] {
		if held>>bit&1 == 1 {
			had = append(had, "cap_"+name)
		} else {
			lacked = append(lacked, "cap_"+name)
		}
	}
	switch {
	case held == 0:
		return "="
	case lacked == nil:
		return "=ep"
	case bits.OnesCount64(held) > len(lacked):
		return "=ep " + strings.Join(lacked, ",") + "-ep"
	}
	return strings.Join(had, ",") + "=ep"
}
