package facts

import (
	"cmp"
	"math"
	"runtime"
	"strconv"
	"strings"

	"playc/ir/value"
)

func (g *gatherer) memory(facts *value.Dict) {
	info := g.tree.Text("/proc/meminfo")
	if info == "" {
		return
	}
	megabytes := func(label string) value.Int {
		kilobytes, _ := strconv.ParseInt(strings.TrimSuffix(labelled(info, label), " kB"), 10, 64)
		return value.Int(kilobytes / 1024)
	}
	total, free := megabytes("MemTotal"), megabytes("MemFree")
	swap, swapFree := megabytes("SwapTotal"), megabytes("SwapFree")
	reclaimable := free + megabytes("Cached") + megabytes("Buffers")
	facts.Set("memtotal_mb", total).Set("memfree_mb", free).Set("swaptotal_mb", swap).Set("swapfree_mb", swapFree).
		Set("memory_mb", value.NewDict(3).
			Set("real", value.NewDict(3).Set("total", total).Set("used", total-free).Set("free", free)).
			Set("nocache", value.NewDict(2).Set("free", reclaimable).Set("used", total-reclaimable)).
			Set("swap", value.NewDict(4).Set("total", swap).Set("free", swapFree).Set("used", swap-swapFree).Set("cached", megabytes("SwapCached"))))
}

func (g *gatherer) uptime(facts *value.Dict) {
	whole, _, _ := strings.Cut(g.tree.Text("/proc/uptime"), ".")
	if seconds, err := strconv.ParseInt(whole, 10, 64); err == nil {
		facts.Set("uptime_seconds", value.Int(seconds))
	}
}

func (g *gatherer) processors(facts *value.Dict) {
	info := g.cpuInfo()
	if info == "" {
		return
	}
	var descriptions []string
	sockets, logical := map[string]bool{}, 0
	for line := range strings.Lines(info) {
		label, detail, _ := strings.Cut(line, ":")
		detail = strings.TrimSpace(detail)
		switch strings.TrimSpace(label) {
		case "processor":
			logical++
			descriptions = append(descriptions, detail)
		case "Processor", "Vendor", "vendor_id", "model name", "cpu":
			descriptions = append(descriptions, detail)
		case "physical id":
			sockets[detail] = true
		}
	}
	number := func(label string) int {
		n, _ := strconv.Atoi(labelled(info, label))
		return n
	}
	flags := labelled(info, "flags")
	logical = cmp.Or(number("ncpus active"), logical)
	if number("cpu cores") > 0 && len(sockets) == 0 {
		sockets["0"] = true
	}
	count, cores := cmp.Or(len(sockets), logical), cmp.Or(number("cpu cores"), 1)
	threads := int(math.RoundToEven(float64(cmp.Or(number("siblings"), 1)) / float64(cores)))
	total := count * cores * threads
	xen := g.tree.Exists("/proc/xen") || g.tree.Text("/sys/hypervisor/type") == "xen"
	if mainframe := number("# processors"); mainframe > 0 {
		threads = number("max thread id") + 1
		count, cores, total = 1, mainframe/threads, mainframe
	} else if xen && flags != "" && !strings.Contains(flags, "vme") {
		count, cores, threads, total = logical, logical, 1, logical
	}
	if flags != "" {
		facts.Set("flags", value.Strings(strings.Fields(flags)))
	}
	facts.Set("processor", value.Strings(descriptions)).Set("processor_count", value.Int(count)).
		Set("processor_cores", value.Int(cores)).Set("processor_threads_per_core", value.Int(threads)).
		Set("processor_vcpus", value.Int(total)).Set("processor_nproc", value.Int(runtime.NumCPU()))
}

const dmiFolder = "/sys/devices/virtual/dmi/id/"

// chassisTypes are SMBIOS's, by number.
var chassisTypes = [...]string{"Unknown", "Other", "Unknown", "Desktop", "Low Profile Desktop", "Pizza Box", "Mini Tower", "Tower",
	"Portable", "Laptop", "Notebook", "Hand Held", "Docking Station", "All In One", "Sub Notebook", "Space-saving", "Lunch Box",
	"Main Server Chassis", "Expansion Chassis", "Sub Chassis", "Bus Expansion Chassis", "Peripheral Chassis", "RAID Chassis",
	"Rack Mount Chassis", "Sealed-case PC", "Multi-system", "CompactPCI", "AdvancedTCA", "Blade", "Blade Enclosure", "Tablet",
	"Convertible", "Detachable", "IoT Gateway", "Embedded PC", "Mini PC", "Stick PC"}

// firmwareFields has each fact with its file in sysfs, where that has another name, and its keyword for dmidecode.
var firmwareFields = [...]struct{ fact, file, keyword string }{
	{"bios_date", "", "bios-release-date"}, {"bios_vendor", "", "bios-vendor"}, {"bios_version", "", "bios-version"},
	{"board_asset_tag", "", "baseboard-asset-tag"}, {"board_name", "", "baseboard-product-name"}, {"board_serial", "", "baseboard-serial-number"},
	{"board_vendor", "", "baseboard-manufacturer"}, {"board_version", "", "baseboard-version"},
	{"chassis_asset_tag", "", "chassis-asset-tag"}, {"chassis_serial", "", "chassis-serial-number"},
	{"chassis_vendor", "", "chassis-manufacturer"}, {"chassis_version", "", "chassis-version"}, {"form_factor", "chassis_type", "chassis-type"},
	{"product_name", "", "system-product-name"}, {"product_serial", "", "system-serial-number"}, {"product_uuid", "", "system-uuid"},
	{"product_version", "", "system-version"}, {"system_vendor", "sys_vendor", "system-manufacturer"},
}

func (g *gatherer) firmware(facts *value.Dict) {
	inSysfs := g.tree.Exists(dmiFolder + "product_name")
	asks := !inSysfs && g.dmiProduct() != "NA" // without tables, it fails for every keyword
	var found [len(firmwareFields)]string
	g.each(len(found), asks, func(i int) {
		field := firmwareFields[i]
		if found[i] = "NA"; inSysfs {
			found[i] = cmp.Or(g.tree.Text(dmiFolder+cmp.Or(field.file, field.fact)), "NA")
		} else if asks && g.wants("ansible_"+field.fact) {
			found[i] = g.decodeDMI(field.keyword)
		}
	})
	for i, field := range firmwareFields {
		if n, err := strconv.ParseUint(found[i], 10, 8); field.fact == "form_factor" && inSysfs && err == nil {
			if found[i] = "unknown (" + found[i] + ")"; int(n) < len(chassisTypes) {
				found[i] = chassisTypes[n]
			}
		}
		facts.Set(field.fact, text(found[i]))
	}
	if mainframe := g.tree.Text("/proc/sysinfo"); mainframe != "" {
		facts.Update(textDict("system_vendor", cmp.Or(labelled(mainframe, "Manufacturer"), "NA"), "product_name", cmp.Or(labelled(mainframe, "Type"), "NA"),
			"product_serial", cmp.Or(strings.TrimLeft(labelled(mainframe, "Sequence Code"), "0"), "NA"), "product_version", "NA", "product_uuid", "NA"))
	}
}

// decodeDMI is for a kernel that keeps the firmware's tables out of sysfs.
func (g *gatherer) decodeDMI(keyword string) (answer string) {
	program := g.which("dmidecode")
	if program == "" || g.dmidecodeIsBlind(program) {
		return "NA"
	}
	out, ok := g.output(program, "-s", keyword)
	if !ok {
		return "NA"
	}
	for line := range strings.SplitSeq(out, "\n") {
		if !strings.HasPrefix(line, "#") {
			answer += line
		}
	}
	return answer
}
