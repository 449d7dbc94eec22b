package facts

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode"

	"playc/ir/value"
)

// diskLinks maps a kind of link (ids, uuids, labels, masters) and a device to the device's other names.
type diskLinks map[string]map[string][]string

var linkKinds = [...]string{"ids", "uuids", "labels", "masters"}

func (g *gatherer) linksIn(dir string) map[string][]string {
	links := map[string][]string{}
	for _, name := range g.tree.Names(dir) {
		if device := g.tree.LinkName(dir + "/" + name); device != "" {
			links[device] = append(links[device], name)
		}
	}
	return links
}

func (links diskLinks) of(device string) *value.Dict {
	own := value.NewDict(len(linkKinds))
	for _, kind := range linkKinds {
		own.Set(kind, value.Strings(links[kind][device]))
	}
	return own
}

func (g *gatherer) disks(facts *value.Dict) {
	names := g.tree.Names("/sys/block")
	links := diskLinks{"ids": g.linksIn("/dev/disk/by-id"), "uuids": g.linksIn("/dev/disk/by-uuid"),
		"labels": g.linksIn("/dev/disk/by-label"), "masters": {}}
	for _, name := range names {
		if strings.HasPrefix(name, "loop") {
			continue // There are many, and none is built from other devices.
		}
		for _, part := range g.tree.Names("/sys/block/" + name + "/slaves") {
			links["masters"][part] = append(links["masters"][part], name)
		}
	}
	controllers := ""
	if g.wants("ansible_devices") {
		controllers = g.ask("lspci", "-D")
	}
	devices, serials := value.NewDict(len(names)), g.serials(names)
	for i, name := range names {
		devices.Set(name, g.disk(name, serials[i], links, controllers))
	}
	all := value.NewDict(len(linkKinds))
	for _, kind := range linkKinds {
		all.Set(kind, sortedDict(links[kind], func(names []string) value.Value { return value.Strings(names) }))
	}
	facts.Set("devices", devices).Set("device_links", all)
}

// serials asks sg_inq, since sysfs has no serial for a SATA or SCSI disk.
func (g *gatherer) serials(names []string) []string {
	serials, program := make([]string, len(names)), g.which("sg_inq")
	if program == "" || !g.wants("ansible_devices") {
		return serials
	}
	var asked []int
	for i, name := range names {
		// These speak no SCSI, and there are many of them.
		if kind := strings.TrimRight(name, "0123456789"); !slices.Contains([]string{"loop", "ram", "zram", "nbd"}, kind) && !g.sgInqIsBlind(program, name) {
			asked = append(asked, i)
		}
	}
	g.each(len(asked), true, func(n int) {
		i := asked[n]
		report := g.ask(program, "/dev/"+names[i])
		_, rest, found := strings.Cut(report, "Unit serial number:")
		if !found {
			_, rest, _ = strings.Cut(report, "Serial number:")
		}
		// As in the reference, a serial ends at its first dash.
		rest = strings.TrimSpace(rest)
		serials[i] = strings.TrimSuffix(rest, strings.TrimLeftFunc(rest, func(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }))
	})
	return serials
}

// sectorSize is text where sysfs has it, and else a number.
func (g *gatherer) sectorSize(dir string) (size int64, fact value.Value) {
	for _, file := range [...]string{"queue/logical_block_size", "queue/hw_sector_size"} {
		if size, _ = g.tree.Number(dir + file); size > 0 {
			return size, text(fmt.Sprint(size))
		}
	}
	return kernelSector, value.Int(kernelSector)
}

func (g *gatherer) disk(name, serial string, links diskLinks, controllers string) *value.Dict {
	t, dir := g.tree, "/sys/block/"+name+"/"
	entries := t.Names(dir)
	disk := value.NewDict(18).Set("virtual", value.Int(1)).Set("links", links.of(name))
	physical := slices.Contains(entries, "device")
	if physical && t.Link("/sys/block/"+name) == "" { // the only layout in which the reference tells
		disk.Set("virtual", value.Int(0))
	}
	for _, key := range []string{"vendor", "model", "sas_address", "sas_device_handle"} {
		disk.Set(key, value.None)
		if physical {
			setIfAny(disk, key, t.Text(dir+"device/"+key))
		}
	}
	if physical && serial == "" {
		serial = t.Text(dir + "device/serial")
	}
	setIfAny(disk, "serial", serial)
	discard := "0"
	if t.Text(dir+"queue/discard_max_hw_bytes") != "0" {
		discard = t.Text(dir + "queue/discard_granularity")
	}
	disk.Set("removable", textOrNone(t.Text(dir+"removable"))).Set("support_discard", textOrNone(discard))
	for _, id := range links["ids"][name] {
		if wwn, ok := strings.CutPrefix(id, "wwn-"); ok {
			disk.Set("wwn", text(wwn))
		}
	}
	partitions := value.NewDict(0)
	for _, entry := range entries {
		if strings.HasPrefix(entry, name) {
			partitions.Set(entry, g.partition(dir+entry+"/", entry, links))
		}
	}
	_, scheduler, _ := strings.Cut(t.Text(dir+"queue/scheduler"), "[")
	scheduler, _, _ = strings.Cut(scheduler, "]")
	sectorSize, sectorFact := g.sectorSize(dir)
	size, _ := t.Number(dir + "size")
	host := ""
	if controllers != "" {
		host = controllerOf(t.Link("/sys/block/"+name), controllers)
	}
	return disk.Set("partitions", partitions).Set("rotational", textOrNone(t.Text(dir+"queue/rotational"))).
		Set("scheduler_mode", text(scheduler)).Set("sectorsize", sectorFact).
		Set("sectors", value.Int(size*kernelSector/sectorSize)).Set("size", text(humanSize(size*kernelSector))).
		Set("host", text(host)).Set("holders", g.holders(dir))
}

// kernelSector is the unit of the sizes in sysfs, whatever the disk's own.
const kernelSector = 512

func (g *gatherer) partition(dir, name string, links diskLinks) *value.Dict {
	size, _ := g.tree.Number(dir + "size")
	sectorSize, sectorFact := g.sectorSize(dir)
	uuid, start := value.None, value.Value(value.Int(0))
	if first := g.tree.Text(dir + "start"); first != "" {
		start = text(first)
	}
	if uuids := links["uuids"][name]; len(uuids) > 0 {
		uuid = text(uuids[0])
	}
	return value.NewDict(7).Set("links", links.of(name)).Set("start", start).
		Set("sectorsize", sectorFact).Set("sectors", value.Int(size*kernelSector/sectorSize)).Set("size", text(humanSize(size*kernelSector))).
		Set("uuid", uuid).Set("holders", g.holders(dir))
}

func (g *gatherer) holders(dir string) *value.List {
	var names []string
	for _, holder := range g.tree.Names(dir + "holders") {
		if strings.HasPrefix(holder, "dm-") {
			names = append(names, cmp.Or(g.tree.Text(dir+"holders/"+holder+"/dm/name"), holder))
		}
	}
	return value.Strings(names)
}

// controllerOf finds, in lspci's listing, the PCI device nearest to a disk on its path in sysfs.
func controllerOf(devicePath, listing string) string {
	for _, element := range slices.Backward(strings.Split(devicePath, "/")) {
		for line := range strings.Lines(listing) {
			if description, ok := strings.CutPrefix(line, element+" "); ok {
				return strings.TrimSpace(description)
			}
		}
	}
	return ""
}

func humanSize(bytes int64) string {
	size, unit := float64(bytes), "Bytes"
	for _, larger := range []string{"KB", "MB", "GB", "TB", "PB", "EB"} {
		if size < 1024 {
			break
		}
		size, unit = size/1024, larger
	}
	return fmt.Sprintf("%.2f %s", size, unit)
}

// volumes describes LVM, which answers only root.
func (g *gatherer) volumes(facts *value.Dict) {
	if os.Getuid() != 0 || g.which("vgs") == "" {
		facts.Set("lvm", text("N/A"))
		return
	}
	// The columns are those that each program prints by default.
	programs := [...]string{"vgs", "lvs", "pvs"}
	var rows [len(programs)][][]string
	g.each(len(programs), true, func(i int) {
		out, _ := g.output(g.which(programs[i]), "--noheadings", "--nosuffix", "--units", "g", "--separator", ",")
		for line := range strings.Lines(out) {
			if row := strings.Split(strings.TrimSpace(line), ","); len(row) >= [...]int{5, 4, 6}[i] {
				rows[i] = append(rows[i], row)
			}
		}
	})
	groups, logical, physical := value.NewDict(0), value.NewDict(0), value.NewDict(0)
	for _, group := range rows[0] {
		members := value.NewDict(0)
		for _, volume := range rows[1] {
			if volume[1] == group[0] {
				members.Set(volume[0], textDict("size_g", volume[3]))
			}
		}
		groups.Set(group[0], textDict("size_g", group[len(group)-2], "free_g", group[len(group)-1], "num_lvs", group[2], "num_pvs", group[1]).Set("lvs", members))
	}
	for _, volume := range rows[1] {
		logical.Set(volume[0], textDict("size_g", volume[3], "vg", volume[1]))
	}
	for _, volume := range rows[2] {
		physical.Set(g.mapperName(volume[0]), textDict("size_g", volume[4], "free_g", volume[5], "vg", volume[1]))
	}
	facts.Set("lvm", value.NewDict(3).Set("lvs", logical).Set("vgs", groups).Set("pvs", physical))
}

func (g *gatherer) mapperName(device string) string {
	if !strings.HasPrefix(device, "/dev/dm-") {
		return device
	}
	name := g.tree.Text("/sys/block/" + strings.TrimPrefix(device, "/dev/") + "/dm/name")
	if name == "" {
		name = strings.TrimSpace(g.ask("dmsetup", "info", "-C", "--noheadings", "-o", "name", device))
	}
	if name == "" {
		return device
	}
	return "/dev/mapper/" + name
}
