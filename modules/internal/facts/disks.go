package facts

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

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
	if lspci := g.which("lspci"); lspci != "" {
		controllers, _ = g.output(lspci, "-D")
	}
	devices := value.NewDict(len(names))
	for _, name := range names {
		devices.Set(name, g.disk(name, links, controllers))
	}
	all := value.NewDict(len(linkKinds))
	for _, kind := range linkKinds {
		all.Set(kind, sortedDict(links[kind], func(names []string) value.Value { return value.Strings(names) }))
	}
	facts.Set("devices", devices).Set("device_links", all)
}

func (g *gatherer) disk(name string, links diskLinks, controllers string) *value.Dict {
	t, dir := g.tree, "/sys/block/"+name+"/"
	entries := t.Names(dir)
	disk := value.NewDict(18).Set("virtual", value.Int(1)).Set("links", links.of(name))
	physical := slices.Contains(entries, "device")
	for _, key := range []string{"vendor", "model", "sas_address", "sas_device_handle"} {
		disk.Set(key, value.None)
		if physical {
			setIfAny(disk, key, t.Text(dir+"device/"+key))
		}
	}
	if physical {
		setIfAny(disk, "serial", t.Text(dir+"device/serial"))
	}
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
	sectorSize, _ := t.Number(dir + "queue/logical_block_size")
	sectorSize = cmp.Or(sectorSize, kernelSector)
	size, _ := t.Number(dir + "size")
	host := ""
	if controllers != "" {
		host = controllerOf(t.Link("/sys/block/"+name), controllers)
	}
	return disk.Set("partitions", partitions).Set("rotational", textOrNone(t.Text(dir+"queue/rotational"))).
		Set("scheduler_mode", text(scheduler)).Set("sectorsize", text(fmt.Sprint(sectorSize))).
		Set("sectors", value.Int(size*kernelSector/sectorSize)).Set("size", text(humanSize(size*kernelSector))).
		Set("host", text(host)).Set("holders", g.holders(dir))
}

// kernelSector is the unit of the sizes in sysfs, whatever the disk's own.
const kernelSector = 512

func (g *gatherer) partition(dir, name string, links diskLinks) *value.Dict {
	size, _ := g.tree.Number(dir + "size")
	uuid := value.None
	if uuids := links["uuids"][name]; len(uuids) > 0 {
		uuid = text(uuids[0])
	}
	return value.NewDict(7).Set("links", links.of(name)).Set("start", text(g.tree.Text(dir+"start"))).
		Set("sectorsize", value.Int(kernelSector)).Set("sectors", value.Int(size)).Set("size", text(humanSize(size*kernelSector))).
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
	queries := [...]struct{ program, columns string }{
		{"vgs", "vg_name,vg_size,vg_free,lv_count,pv_count"}, {"lvs", "lv_name,lv_size,vg_name"}, {"pvs", "pv_name,pv_size,pv_free,vg_name"}}
	var rows [len(queries)][][]string
	g.each(len(queries), true, func(i int) {
		out, _ := g.output(g.which(queries[i].program), "--noheadings", "--nosuffix", "--units", "g", "--separator", ",", "-o", queries[i].columns)
		for line := range strings.Lines(out) {
			if row := strings.Split(strings.TrimSpace(line), ","); len(row) == strings.Count(queries[i].columns, ",")+1 {
				rows[i] = append(rows[i], row)
			}
		}
	})
	groups, logical, physical := value.NewDict(0), value.NewDict(0), value.NewDict(0)
	for _, group := range rows[0] {
		members := value.NewDict(0)
		for _, volume := range rows[1] {
			if volume[2] == group[0] {
				members.Set(volume[0], value.NewDict(1).Set("size_g", text(volume[1])))
				logical.Set(volume[0], textDict("size_g", volume[1], "vg", volume[2]))
			}
		}
		groups.Set(group[0], textDict("size_g", group[1], "free_g", group[2], "num_lvs", group[3], "num_pvs", group[4]).Set("lvs", members))
	}
	for _, volume := range rows[2] {
		name := volume[0]
		if mapped := g.tree.Text("/sys/block/" + strings.TrimPrefix(name, "/dev/") + "/dm/name"); mapped != "" {
			name = "/dev/mapper/" + mapped
		}
		physical.Set(name, textDict("size_g", volume[1], "free_g", volume[2], "vg", volume[3]))
	}
	facts.Set("lvm", value.NewDict(3).Set("lvs", logical).Set("vgs", groups).Set("pvs", physical))
}
