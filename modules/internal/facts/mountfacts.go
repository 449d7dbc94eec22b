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

type mountFactsArgs struct {
	Sources                []string             `doc:"Mount tables, or 'static', 'dynamic', 'all', or 'mount' for the program."`
	MountBinary            value.Value          `default:"mount" doc:"The program to ask where no table of live mounts can be read."`
	Devices                []string             `doc:"Shell patterns for the devices to report."`
	Fstypes                []string             `doc:"Shell patterns for the types to report."`
	Timeout                argspec.Opt[float64] `doc:"Seconds to wait for the size of each mount."`
	OnTimeout              string               `default:"error" choices:"error|warn|ignore" doc:"What a timeout leads to."`
	IncludeAggregateMounts argspec.Opt[bool]    `doc:"Also list every entry, repeats included."`
}

var mountFacts = module.Spec{
	Name:          "ansible.builtin.mount_facts",
	Doc:           "Reports what is mounted and what the mount tables list.",
	Check:         true,
	Result:        &ir.Record{Name: "mount_facts", Fields: []ir.Field{{Name: "ansible_facts", Type: ir.Dict}}},
	Facts:         []string{"mount_points", "aggregate_mounts"},
	TestedAgainst: "mount",
	Main:          module.Func[mountFactsArgs](reportMounts),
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

func reportMounts(h *module.Handle, args *mountFactsArgs) *value.Dict {
	h.NoProbe()
	if args.Timeout.Given && args.Timeout.V <= 0 {
		h.Fail("argument 'timeout' must be a positive number or null, not " + value.FormatFloat(args.Timeout.V))
	}
	if _, isText := args.MountBinary.(value.Str); args.MountBinary != value.None && !isText {
		h.Fail("argument 'mount_binary' must be a string or null, not " + value.Text(args.MountBinary))
	}
	admits := func(patterns []string, name string) bool {
		return len(patterns) == 0 || slices.ContainsFunc(patterns, func(pattern string) bool { return pypath.Match(pattern, name) })
	}
	uuids := (&gatherer{h: h}).uuidFinder()
	points, all, seen := value.NewDict(32), value.NewList(), map[[2]string]bool{}
	var repeats []string
	for _, mount := range readMountSources(h, args) {
		device := mount.Device
		uuid, byUUID := strings.CutPrefix(device, "UUID=")
		if link := "/dev/disk/by-uuid/" + uuid; byUUID && h.Exists(link) {
			device = h.RealPath(link)
		} else if !byUUID {
			uuid = ""
		}
		if !admits(args.Devices, device) || !admits(args.Fstypes, mount.Type) {
			continue
		}
		if !byUUID {
			uuid = uuids(platform.Mount{Device: device})
		}
		entry := describeMount(mount.Mount).Update(sizeWithin(h, args, mount.Mount)).
			Set("ansible_context", textDict("source", mount.source, "source_data", mount.line)).Set("uuid", textOrNone(uuid))
		if mount.Options == "" {
			entry.Delete("options")
		}
		if !points.Has(mount.Point) {
			points.Set(mount.Point, entry)
		}
		if args.IncludeAggregateMounts.V {
			all.Append(entry)
		}
		key := [2]string{mount.source, mount.Point}
		if seen[key] {
			repeats = append(repeats, mount.source+" ("+mount.Point+")")
		}
		seen[key] = true
	}
	if repeats != nil && !args.IncludeAggregateMounts.Given {
		h.Warn("mount_facts: ignoring repeat mounts in the following sources: " + strings.Join(repeats, ", ") +
			". Set include_aggregate_mounts to true or false to silence this.")
	}
	return module.Fields("ansible_facts", module.Fields("mount_points", points, "aggregate_mounts", all))
}

func sizeWithin(h *module.Handle, args *mountFactsArgs, mount platform.Mount) *value.Dict {
	deadline := h.Context()
	if args.Timeout.Given {
		var cancel context.CancelFunc
		deadline, cancel = context.WithTimeout(deadline, time.Duration(args.Timeout.V*float64(time.Second)))
		defer cancel()
	}
	size, ok := await(deadline, measure(mount.Point))
	if complaint := "Timed out getting mount size for mount " + mount.Point + " (type " + mount.Type + ")"; !ok && args.OnTimeout == "error" {
		h.Fail(complaint)
	} else if !ok && args.OnTimeout == "warn" {
		h.Warn(complaint)
	}
	return size
}

func readMountSources(h *module.Handle, args *mountFactsArgs) []sourcedMount {
	asked := args.Sources
	if len(asked) == 0 {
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
			mounts = append(mounts, askMount(h, args)...)
		}
		table, _ := h.ReadText(source)
		for line := range strings.Lines(table) {
			if isForeignMount(line) {
				h.Refuse("the mount tables of Solaris and AIX, such as " + source)
			}
			if mount, ok := platform.ParseMount(line); ok {
				mounts = append(mounts, sourcedMount{mount, source, strings.TrimSpace(line)})
			}
		}
		if source == "mount" || slices.Contains(liveTables, source) {
			wantsLive, gotLive = true, gotLive || len(mounts) > before
		}
	}
	if wantsLive && !gotLive && value.Truth(args.MountBinary) {
		mounts = append(mounts, askMount(h, args)...)
	}
	return mounts
}

// isForeignMount recognises a line of vfstab or mnttab, and the start of a stanza of AIX's filesystems.
func isForeignMount(line string) bool {
	line, _, _ = strings.Cut(line, "#")
	switch fields := strings.Fields(line); len(fields) {
	case 1:
		return pypath.Match("/*:", fields[0])
	case 5:
		return len(fields[4]) > 8 // a time
	case 7:
		return fields[5] == "yes" || fields[5] == "no"
	}
	return false
}

// askMount reads "DEVICE on POINT type TYPE (OPTIONS)", and the BSDs' "DEVICE on POINT (TYPE, OPTIONS)".
func askMount(h *module.Handle, args *mountFactsArgs) []sourcedMount {
	var mounts []sourcedMount
	out := h.MustRun(module.Command{Args: []string{h.Require(value.Text(args.MountBinary))}, Effect: module.Reads})
	if strings.Contains(out.Stdout, " mounted over ") {
		h.Refuse("the output of AIX's mount")
	}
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
