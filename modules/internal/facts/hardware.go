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

func (g *gatherer) firmware(facts *value.Dict) {
	present := g.tree.Exists(dmiFolder)
	read := func(file string) string {
		if !present {
			return "NA"
		}
		return cmp.Or(g.tree.Text(dmiFolder+file), "NA")
	}
	for _, name := range []string{"bios_date", "bios_vendor", "bios_version", "board_asset_tag", "board_name", "board_serial",
		"board_vendor", "board_version", "chassis_asset_tag", "chassis_serial", "chassis_vendor", "chassis_version",
		"product_name", "product_serial", "product_uuid", "product_version"} {
		facts.Set(name, text(read(name)))
	}
	chassis := read("chassis_type")
	if n, err := strconv.ParseUint(chassis, 10, 8); err == nil && int(n) < len(chassisTypes) {
		chassis = chassisTypes[n]
	} else if err == nil {
		chassis = "unknown (" + chassis + ")"
	}
	facts.Set("form_factor", text(chassis)).Set("system_vendor", text(read("sys_vendor")))
	if mainframe := g.tree.Text("/proc/sysinfo"); mainframe != "" {
		setIfAny(facts, "system_vendor", labelled(mainframe, "Manufacturer"))
		setIfAny(facts, "product_name", labelled(mainframe, "Type"))
		setIfAny(facts, "product_serial", strings.TrimLeft(labelled(mainframe, "Sequence Code"), "0"))
	}
}
