package facts

import (
	"cmp"
	"slices"
	"strings"

	"playc/ir/value"
	"playc/modules/internal/platform"
)

// virtualization collects the technologies that were seen. The first one seen is the machine's type.
type virtualization struct {
	kind, role  string
	guest, host []string
}

func (v *virtualization) first(kind, role string) {
	if v.kind == "" {
		v.kind, v.role = kind, role
	}
}

func (v *virtualization) guestIf(seen bool, kind string) {
	if seen {
		v.first(kind, "guest")
		v.guest = append(v.guest, kind)
	}
}

func (v *virtualization) hostIf(seen bool, kind string) {
	if seen {
		v.first(kind, "host")
		v.host = append(v.host, kind)
	}
}

func (g *gatherer) virtual(facts *value.Dict) {
	var v virtualization
	v.containers(g.tree)
	if g.tree.Exists("/proc/xen") {
		controls := strings.Contains(g.tree.Text("/proc/xen/capabilities"), "control_d")
		v.hostIf(controls, "xen")
		if !controls {
			v.first("xen", "guest")
		}
	}
	product := g.tree.Text(dmiFolder + "product_name")
	v.firmware(g.tree, product)

	if context := labelled(g.tree.Text("/proc/self/status"), "VxID"); context != "" {
		v.hostIf(context[0] == '0', "linux_vserver")
		v.guestIf(context[0] != '0', "linux_vserver")
	}
	cpu := g.cpuInfo()
	model, vendor := labelled(cpu, "model name"), labelled(cpu, "vendor_id")
	v.guestIf(strings.Contains(model, "QEMU Virtual CPU") || strings.Contains(labelled(cpu, "machine"), "emulated by qemu"), "kvm")
	v.guestIf(strings.Contains(model, "UML") || vendor == "User Mode Linux", "uml")
	v.guestIf(strings.Contains(vendor, "PowerVM Lx86"), "powervm_lx86")
	if vendor == "IBM/S390" {
		hypervisor := "ibm_systemz"
		if g.which("lscpu") != "" {
			hypervisor = cmp.Or(labelled(g.ask("lscpu"), "Hypervisor"), "PR/SM")
		}
		if hypervisor == "PR/SM" {
			v.first(hypervisor, "LPAR")
		}
		v.guestIf(true, hypervisor)
		v.guestIf(true, "PR/SM")
	}

	modules := "\n" + g.tree.Text("/proc/modules")
	if strings.Contains(modules, "\nkvm ") {
		v.hostIf(g.tree.IsDir("/rhev") && slices.ContainsFunc(g.tree.Names("/proc"), func(process string) bool {
			return slices.Contains([]string{"vdsm", "vdsmd"}, g.tree.Text("/proc/"+process+"/comm"))
		}), "RHEV")
		v.hostIf(true, "kvm")
	}
	v.hostIf(strings.Contains(modules, "\nvboxdrv "), "virtualbox")
	if strings.Contains(modules, "\nvirtio ") {
		// ansible-core 2.20 lists this guest's sign among the host's technologies.
		v.first("kvm", "guest")
		v.hostIf(true, "kvm")
	}
	if product == "" && g.which("dmidecode") != "" {
		product = strings.TrimSpace(g.dmiProduct())
		v.guestIf(strings.HasPrefix(product, "VMware"), "VMware")
	}
	v.guestIf(strings.Contains(product, "BHYVE"), "bhyve")
	v.hostIf(g.tree.Exists("/dev/kvm"), "kvm")
	v.first("NA", "NA")

	slices.Sort(v.guest)
	slices.Sort(v.host)
	facts.Set("virtualization_type", text(v.kind)).Set("virtualization_role", text(v.role)).
		Set("virtualization_tech_guest", value.Strings(slices.Compact(v.guest))).
		Set("virtualization_tech_host", value.Strings(slices.Compact(v.host)))
}

func (v *virtualization) containers(t platform.Tree) {
	groups := t.Text("/proc/1/cgroup")
	v.guestIf(platform.ContainsAny(groups, "/docker/", "/docker-"), "docker")
	v.guestIf(platform.ContainsAny(groups, "/lxc/", "/machine.slice/machine-lxc"), "lxc")
	v.guestIf(strings.Contains(groups, "/system.slice/containerd.service"), "containerd")
	for variable := range strings.SplitSeq(t.Text("/proc/1/environ"), "\x00") {
		if runtime, ok := strings.CutPrefix(variable, "container="); ok {
			v.guestIf(strings.HasPrefix(runtime, "lxc"), "lxc")
			v.guestIf(strings.HasPrefix(runtime, "podman"), "podman")
			v.guestIf(runtime != "", "container")
		}
	}
	if t.Exists("/proc/vz") && !t.Exists("/proc/lve") {
		v.hostIf(t.Exists("/proc/bc"), "openvz")
		v.guestIf(!t.Exists("/proc/bc"), "openvz")
		v.kind = "openvz" // whatever was seen before
	}
	announced := t.Text("/run/systemd/container")
	v.guestIf(announced != "", announced)
	v.guestIf(t.Exists("/.dockerenv") || t.Exists("/.dockerinit"), "docker")
	v.guestIf(len(v.guest) > 0, "container")
}

// firmwareSigns are the values of DMI fields that give a hypervisor away, strongest first.
var firmwareSigns = []struct {
	field, kind string
	values      []string
}{
	{"product_name", "kvm", []string{"KVM", "KVM Server", "Bochs", "AHV", "CloudStack KVM Hypervisor"}},
	{"sys_vendor", "oVirt", []string{"oVirt"}},
	{"product_family", "RHV", []string{"RHV"}},
	{"product_name", "RHEV", []string{"RHEV Hypervisor"}},
	{"product_name", "openstack", []string{"OpenStack Compute", "OpenStack Nova"}},
	{"bios_vendor", "xen", []string{"Xen"}},
	{"bios_vendor", "virtualbox", []string{"innotek GmbH"}},
	{"bios_vendor", "kvm", []string{"Amazon EC2", "DigitalOcean", "Hetzner", "Linode"}},
	{"sys_vendor", "kvm", []string{"QEMU", "Amazon EC2", "DigitalOcean", "Google", "Scaleway", "Nutanix"}},
	{"sys_vendor", "KubeVirt", []string{"KubeVirt"}},
	{"sys_vendor", "VirtualPC", []string{"Microsoft Corporation"}},
	{"sys_vendor", "parallels", []string{"Parallels Software International Inc."}},
	{"sys_vendor", "openstack", []string{"OpenStack Foundation"}},
}

func (v *virtualization) firmware(t platform.Tree, product string) {
	fields := map[string]string{"product_name": product}
	for _, field := range []string{"sys_vendor", "product_family", "bios_vendor"} {
		fields[field] = t.Text(dmiFolder + field)
	}
	v.guestIf(strings.HasPrefix(product, "VMware"), "VMware")
	for _, sign := range firmwareSigns {
		fitsVendor := !strings.HasPrefix(sign.kind, "RH") || fields["sys_vendor"] == "Red Hat" && (sign.kind == "RHV") == (fields["product_family"] == "RHV")
		v.guestIf(fitsVendor && slices.Contains(sign.values, fields[sign.field]), sign.kind)
	}
}
