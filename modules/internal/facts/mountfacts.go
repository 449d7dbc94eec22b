package facts

import (
	"context"
	"slices"
	"strings"
	"time"

	"playc/ir"
	"playc/ir/value"
	"playc/ir/value/pypath"
	"playc/modules/argspec"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

var mountFacts = module.Spec{
	Name:  "ansible.builtin.mount_facts",
	Doc:   "Reports what is mounted and what the mount tables list.",
	Check: true,
	Params: []argspec.Param{
		{Name: "sources", Type: argspec.List, Elements: argspec.Str, Doc: "Mount tables, or `static`, `dynamic`, `all`, or `mount` for the program."},
		{Name: "mount_binary", Type: argspec.Raw, Default: "mount", Doc: "The program to ask where no table of live mounts can be read."},
		{Name: "devices", Type: argspec.List, Elements: argspec.Str, Doc: "Shell patterns for the devices to report."},
		{Name: "fstypes", Type: argspec.List, Elements: argspec.Str, Doc: "Shell patterns for the types to report."},
		{Name: "timeout", Type: argspec.Float, Doc: "Seconds to wait for the size of each mount."},
		{Name: "on_timeout", Default: "error", Choices: []string{"error", "warn", "ignore"}, Doc: "What a timeout leads to."},
		{Name: "include_aggregate_mounts", Type: argspec.Bool, Doc: "Also list every entry, repeats included."},
	},
	Result:        &ir.Record{Name: "mount_facts", Fields: []ir.Field{{Name: "ansible_facts", Type: ir.Dict}}},
	TestedAgainst: "mount",
	Run:           reportMounts,
}

var (
	liveTables   = []string{"/etc/mtab", "/proc/mounts", "/etc/mnttab"}
	staticTables = []string{"/etc/fstab", "/etc/vfstab", "/etc/filesystems"}
)

// sourcedMount is an entry with the table and the line that it came from.
type sourcedMount struct {
	platform.Mount
	source, line string
}

func reportMounts(h *module.Handle) *value.Dict {
	h.NoProbe()
	if h.Given("timeout") && h.Float("timeout") <= 0 {
		h.Fail("argument 'timeout' must be a positive number or null, not " + h.Str("timeout"))
	}
	if _, isText := h.Arg("mount_binary").(value.Str); h.Given("mount_binary") && !isText {
		h.Fail("argument 'mount_binary' must be a string or null, not " + h.Str("mount_binary"))
	}
	admits := func(param, name string) bool {
		patterns := h.Strs(param)
		return patterns == nil || slices.ContainsFunc(patterns, func(pattern string) bool { return pypath.Match(pattern, name) })
	}
	uuids := (&gatherer{h: h}).uuidFinder()
	points, all, seen := value.NewDict(32), value.NewList(), map[[2]string]bool{}
	var repeats []string
	for _, mount := range readMountSources(h) {
		device := mount.Device
		uuid, byUUID := strings.CutPrefix(device, "UUID=")
		if link := "/dev/disk/by-uuid/" + uuid; byUUID && h.Exists(link) {
			device = h.RealPath(link)
		} else if !byUUID {
			uuid = ""
		}
		if !admits("devices", device) || !admits("fstypes", mount.Type) {
			continue
		}
		if !byUUID {
			uuid = uuids(platform.Mount{Device: device})
		}
		entry := describeMount(mount.Mount).Update(sizeWithin(h, mount.Mount)).
			Set("ansible_context", textDict("source", mount.source, "source_data", mount.line)).Set("uuid", textOrNone(uuid))
		if !points.Has(mount.Point) {
			points.Set(mount.Point, entry)
		}
		if h.Bool("include_aggregate_mounts") {
			all.Append(entry)
		}
		key := [2]string{mount.source, mount.Point}
		if seen[key] {
			repeats = append(repeats, mount.source+" ("+mount.Point+")")
		}
		seen[key] = true
	}
	if repeats != nil && !h.Given("include_aggregate_mounts") {
		h.Warn("mount_facts: ignoring repeat mounts in the following sources: " + strings.Join(repeats, ", ") +
			". Set include_aggregate_mounts to true or false to silence this.")
	}
	return module.Fields("ansible_facts", module.Fields("mount_points", points, "aggregate_mounts", all))
}

func sizeWithin(h *module.Handle, mount platform.Mount) *value.Dict {
	deadline := h.Context()
	if h.Given("timeout") {
		var cancel context.CancelFunc
		deadline, cancel = context.WithTimeout(deadline, time.Duration(h.Float("timeout")*float64(time.Second)))
		defer cancel()
	}
	size, ok := await(deadline, measure(mount.Point))
	if complaint := "Timed out getting mount size for mount " + mount.Point + " (type " + mount.Type + ")"; !ok && h.Str("on_timeout") == "error" {
		h.Fail(complaint)
	} else if !ok && h.Str("on_timeout") == "warn" {
		h.Warn(complaint)
	}
	return size
}

func readMountSources(h *module.Handle) []sourcedMount {
	asked := h.Strs("sources")
	if asked == nil {
		asked = []string{"all"}
	}
	var sources []string
	for _, source := range asked {
		switch source {
		case "":
			h.Fail("sources contains an empty string")
		case "all":
			sources = slices.Concat(sources, liveTables, staticTables)
		case "dynamic":
			sources = append(sources, liveTables...)
		case "static":
			sources = append(sources, staticTables...)
		default:
			sources = append(sources, source)
		}
	}
	var mounts []sourcedMount
	read, wantsLive, gotLive := map[string]bool{}, false, false
	for _, source := range sources {
		place := h.RealPath(source)
		if read[place] {
			continue
		}
		read[place] = true
		before := len(mounts)
		if source == "mount" {
			mounts = append(mounts, askMount(h)...)
		}
		table, _ := h.ReadText(source)
		for line := range strings.Lines(table) {
			if mount, ok := platform.ParseMount(line); ok {
				mounts = append(mounts, sourcedMount{mount, source, strings.TrimSpace(line)})
			}
		}
		if source == "mount" || slices.Contains(liveTables, source) {
			wantsLive, gotLive = true, gotLive || len(mounts) > before
		}
	}
	if wantsLive && !gotLive && h.Bool("mount_binary") {
		mounts = append(mounts, askMount(h)...)
	}
	return mounts
}

// askMount reads "DEVICE on POINT type TYPE (OPTIONS)", and the BSDs' "DEVICE on POINT (TYPE, OPTIONS)".
func askMount(h *module.Handle) []sourcedMount {
	var mounts []sourcedMount
	out := h.MustRun(module.Command{Args: []string{h.Require(h.Str("mount_binary"))}, Effect: module.Reads})
	for line := range strings.SplitSeq(out.Stdout, "\n") {
		var m platform.Mount
		place, options, ok := strings.Cut(strings.TrimSuffix(line, ")"), " (")
		m.Device, place, _ = strings.Cut(place, " on ")
		if m.Point, m.Type, _ = strings.Cut(place, " type "); m.Type == "" {
			m.Type, options, _ = strings.Cut(options, ", ")
		}
		if m.Options = options; ok {
			mounts = append(mounts, sourcedMount{m, "mount", line})
		}
	}
	return mounts
}
