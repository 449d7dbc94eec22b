package facts

import (
	"net/netip"
	"os/exec"
	"strings"
	"testing"
	"time"

	"playc/ir/value"
	"playc/modules/internal/fixture"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

// collect runs a collector on a tree, whose bin folder holds the only programs on the PATH.
func collect(t *testing.T, files map[string]string, c collector) *value.Dict {
	root := fixture.Tree(t, files)
	spec := setup
	spec.Main = module.Func[setupArgs](func(h *module.Handle, args *setupArgs) *value.Dict {
		g, facts := &gatherer{h: h, args: args, tree: platform.Tree(root), deadline: t.Context()}, value.NewDict(0)
		g.cpuInfo = func() string { return files["proc/cpuinfo"] }
		g.dmiProduct = func() string { return g.decodeDMI("system-product-name") }
		c(g, facts)
		return facts
	})
	return module.Run(t.Context(), &spec, &module.Request{Env: []string{"PATH=" + root + "/bin"}}, nil)
}

// expect takes pairs of a dotted path and the repr of what is there.
func expect(t *testing.T, facts *value.Dict, pairs ...string) {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		var found value.Value = facts
		for key := range strings.SplitSeq(pairs[i], ".") {
			dict, _ := found.(*value.Dict)
			found = dict.At(key)
		}
		if got := value.Repr(found); got != pairs[i+1] {
			t.Errorf("%s is %s, want %s (%s)", pairs[i], got, pairs[i+1], value.Text(facts.At("msg")))
		}
	}
}

func TestDisks(t *testing.T) {
	const device = "sys/devices/pci0000:00/0000:00:04.0/nvme0n1/"
	facts := collect(t, map[string]string{
		"sys/block/nvme0n1":                       "-> ../devices/pci0000:00/0000:00:04.0/nvme0n1",
		device + "size":                           "4194304\n",
		device + "queue/logical_block_size":       "4096\n",
		device + "queue/scheduler":                "none [mq-deadline] kyber\n",
		device + "device/model":                   "Quick Disk  \n",
		device + "nvme0n1p1/size":                 "2048\n",
		device + "nvme0n1p1/holders/dm-0/dm/name": "vg-root\n",
		"sys/block/dm-0/slaves/nvme0n1p1":         "",
		"dev/disk/by-uuid/1234":                   "-> ../../nvme0n1p1",
		"dev/disk/by-id/wwn-0x50":                 "-> ../../nvme0n1",
		"bin/lspci":                               "#!/bin/sh\necho '0000:00:04.0 Memory controller: Quick'",
	}, (*gatherer).disks)
	expect(t, facts, "devices.nvme0n1.size", "'2.00 GB'", "devices.nvme0n1.sectors", "524288", "devices.nvme0n1.model", "'Quick Disk'",
		"devices.nvme0n1.scheduler_mode", "'mq-deadline'", "devices.nvme0n1.wwn", "'0x50'", "devices.nvme0n1.host", "'Memory controller: Quick'",
		"devices.nvme0n1.partitions.nvme0n1p1.uuid", "'1234'", "devices.nvme0n1.partitions.nvme0n1p1.holders", "['vg-root']",
		"device_links.masters", "{'nvme0n1p1': ['dm-0']}")
}

func TestMountsAreThoseWithADevice(t *testing.T) {
	facts := collect(t, map[string]string{
		"proc/self/mounts":      "proc /proc proc rw 0 0\n/dev/sda1 /no\\040where ext4 rw 0 0\n",
		"proc/self/mountinfo":   "30 1 8:1 /part /no\\040where rw - ext4 /dev/sda1 rw\n",
		"dev/sda1":              "",
		"dev/disk/by-uuid/1234": "-> ../../sda1",
	}, (*gatherer).mounts)
	expect(t, facts, "mounts", "[{'mount': '/no where', 'device': '/dev/sda1', 'fstype': 'ext4', 'options': 'rw,bind', 'dump': 0, 'passno': 0, 'uuid': '1234'}]")
}

func TestProcessors(t *testing.T) {
	thread := func(socket string) string {
		return "processor\t: 0\nvendor_id\t: X\ncpu family\t: 6\nphysical id\t: " + socket + "\nsiblings\t: 4\ncpu cores\t: 2\n\n"
	}
	expect(t, collect(t, map[string]string{"proc/cpuinfo": strings.Repeat(thread("0"), 4) + strings.Repeat(thread("1"), 4)}, (*gatherer).processors),
		"processor_count", "2", "processor_cores", "2", "processor_threads_per_core", "2", "processor_vcpus", "8")
	expect(t, collect(t, map[string]string{"proc/cpuinfo": "processor\t: 0\nBogoMIPS\t: 50\n\nprocessor\t: 1\n"}, (*gatherer).processors),
		"processor_count", "2", "processor_vcpus", "2", "processor", "['0', '1']")
}

func TestAContainerHidesItsHypervisor(t *testing.T) {
	expect(t, collect(t, map[string]string{"proc/1/environ": "A=b\x00container=podman\x00", dmiFolder + "sys_vendor": "QEMU\n"}, (*gatherer).virtual),
		"virtualization_type", "'podman'", "virtualization_role", "'guest'", "virtualization_tech_guest", "['container', 'kvm', 'podman']")
	expect(t, collect(t, nil, (*gatherer).virtual), "virtualization_type", "'NA'", "virtualization_tech_host", "[]")
}

func TestRareHypervisors(t *testing.T) {
	expect(t, collect(t, map[string]string{"proc/self/status": "VxID:\t42\n"}, (*gatherer).virtual),
		"virtualization_type", "'linux_vserver'", "virtualization_role", "'guest'")
	expect(t, collect(t, map[string]string{"proc/modules": "kvm 1 0\n", "rhev/data": "", "proc/7/comm": "vdsmd\n"}, (*gatherer).virtual),
		"virtualization_type", "'RHEV'", "virtualization_tech_host", "['RHEV', 'kvm']")
	expect(t, collect(t, map[string]string{"proc/cpuinfo": "vendor_id : IBM/S390\n", "bin/lscpu": "#!/bin/sh\necho 'Hypervisor: z/VM 7.3'"}, (*gatherer).virtual),
		"virtualization_type", "'z/VM 7.3'", "virtualization_role", "'guest'")
}

func TestTheDefaultRouteOnABridge(t *testing.T) {
	const link = "sys/class/net/br0/"
	own := netip.MustParsePrefix("192.0.2.7/25")
	table := routing{
		addresses: []address{{link: 3, prefix: own, label: "br0"}},
		default4:  route{3, own.Addr(), netip.MustParseAddr("192.0.2.1")},
	}
	facts := collect(t, map[string]string{link + "ifindex": "3", link + "mtu": "9000", link + "address": "02:00:00:00:00:01", link + "flags": "0x1103",
		link + "bridge/bridge_id": "8000.02", link + "brif/eth0": "", "sys/class/net/bonding_masters": "",
		"bin/ethtool": "#!/bin/sh\nprintf 'Features for br0:\\nrx-checksumming: off [fixed]\\nPTP Hardware Clock: 2\\n'",
	}, func(g *gatherer, facts *value.Dict) { g.describeNetwork(table, facts) })
	expect(t, facts, "interfaces", "['br0']", "br0.interfaces", "['eth0']", "br0.promisc", "True", "br0.features.rx_checksumming", "'off [fixed]'",
		"br0.phc_index", "2", "default_ipv4.netmask", "'255.255.255.128'", "default_ipv4.gateway", "'192.0.2.1'", "default_ipv4.type", "'bridge'",
		"default_ipv4.mtu", "9000", "default_ipv6", "{}")
}

func TestWeeksStartOnMonday(t *testing.T) {
	for day, week := range map[string]string{"2023-01-01": "'00'", "2023-01-02": "'01'", "2024-01-01": "'01'", "2024-12-31": "'53'"} {
		date, _ := time.Parse(time.DateOnly, day)
		expect(t, describeTime(date), "weeknumber", week)
	}
}

func BenchmarkSetup(b *testing.B) {
	for b.Loop() {
		module.Run(b.Context(), &setup, &module.Request{}, nil)
	}
}

// The machine decides which programs are blind. On a fixture, each is blind only while all its sources are missing.
func TestBlindProgramsTellNothing(t *testing.T) {
	g := &gatherer{}
	ask := func(program string, args ...string) string {
		out, _ := exec.Command(program, args...).Output()
		return string(out)
	}
	if program := g.tree.Program("dmidecode"); g.dmidecodeIsBlind(program) && exec.Command(program, "-s", "system-product-name").Run() == nil {
		t.Error("dmidecode has an answer")
	}
	for _, disk := range g.tree.Names("/sys/block") {
		if program := g.tree.Program("sg_inq"); g.sgInqIsBlind(program, disk) && strings.Contains(ask(program, "/dev/"+disk), "erial number") {
			t.Error("sg_inq knows", disk)
		}
	}
	lsblk := g.tree.Program("lsblk")
	for line := range strings.Lines(ask(lsblk, "--list", "--noheadings", "--paths", "--output", "NAME,UUID")) {
		if words := strings.Fields(line); len(words) == 2 && g.lsblkIsBlind(lsblk, words[0]) {
			t.Error("lsblk knows", line)
		}
	}

	virtio := func(features string) map[string]string {
		return map[string]string{"dev/vda": "", "sys/block/vda/device/driver": "-> virtio_blk", "sys/block/vda/device/features": features}
	}
	for want, trees := range map[[3]bool][]map[string]string{
		{true, true, true}:   {nil},
		{false, true, true}:  {{"dev/mem": ""}, {"sys/firmware/dmi/tables/DMI": ""}},
		{true, false, true}:  {{"run/udev/data/b254:0": ""}, virtio("00101010")},
		{true, false, false}: {{"dev/vda": ""}, virtio("00101011")},
	} {
		for _, files := range trees {
			const compiled = "/bin/sh"
			g.tree = platform.Tree(fixture.Tree(t, files))
			if got := [3]bool{g.dmidecodeIsBlind(compiled), g.lsblkIsBlind(compiled, "/dev/vda"), g.sgInqIsBlind(compiled, "vda")}; got != want {
				t.Errorf("%v: got %v", files, got)
			}
		}
	}
}
