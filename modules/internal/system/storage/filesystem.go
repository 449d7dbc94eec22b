package storage

import (
	"io"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

type filesystemArgs struct {
	Dev      string `aliases:"device" type:"path" is:"required" doc:"The device or image file."`
	Fstype   string `aliases:"type" choices:"bcachefs|btrfs|ext2|ext3|ext4|ext4dev|f2fs|lvm|ocfs2|reiserfs|swap|ufs|vfat|xfs" refused:"it is FreeBSD's" only:"ufs" doc:"The type."`
	State    string `default:"present" choices:"present|absent" doc:"Whether the device is to hold one."`
	Opts     string `doc:"Further words for mkfs."`
	Force    bool   `default:"false" doc:"Overwrite what the device holds."`
	Resizefs bool   `default:"false" doc:"Grow it to fill the device: ext, xfs, btrfs and lvm."`
	UUID     string `doc:"Give it this UUID: ext, xfs, lvm and a new bcachefs."`
}

var filesystemSpec = module.Spec{
	Name:  "community.general.filesystem",
	Doc:   "Makes, grows and wipes a file system.",
	Check: true,
	Rules: argspec.Rules{
		RequiredIf:        []argspec.Requirement{{Param: "state", Value: "present", Needs: []string{"fstype"}}},
		MutuallyExclusive: [][]string{{"resizefs", "uuid"}},
	},
	Result:        &ir.Record{Name: "filesystem"},
	TestedAgainst: "e2fsprogs and mkswap, on image files",
	Main:          module.Func[filesystemArgs](manageFilesystem),
}

// format holds the commands for a type of file system. The device follows each, and "UUID" stands for the task's.
type format struct {
	label    string   // in messages
	types    []string // as fstype and blkid spell it
	create   []string
	withUUID []string // options for create
	setUUID  []string
	grow     []string
	measure  []string
	size     func(report string) int64
	slack    int64 // what it may leave unused of a device
	mounted  bool  // it is measured and grown through its mount point
}

func formats() []format {
	ext := func(label string, types ...string) format {
		return format{label: label, types: types, create: []string{"mkfs." + types[0], "-F"}, withUUID: []string{"-U", "UUID"},
			setUUID: []string{"tune2fs", "-U", "UUID"}, grow: []string{"resize2fs"}, measure: []string{"tune2fs", "-l"},
			size: func(report string) int64 {
				return numberAfter(report, "Block count:") * numberAfter(report, "Block size:")
			}}
	}
	return []format{
		ext("Ext2", "ext2"), ext("Ext3", "ext3"), ext("Ext4", "ext4", "ext4dev"),
		{label: "XFS", types: []string{"xfs"}, create: []string{"mkfs.xfs", "-f"}, setUUID: []string{"xfs_admin", "-U", "UUID"},
			grow: []string{"xfs_growfs"}, measure: []string{"xfs_info"}, slack: 64*4096 - 1, mounted: true,
			size: func(report string) int64 {
				_, data, _ := strings.Cut(report, "\ndata")
				return numberAfter(data, "bsize=") * numberAfter(data, "blocks=")
			}},
		{label: "Btrfs", types: []string{"btrfs"}, create: []string{"mkfs.btrfs", "-f"}, mounted: true,
			grow: []string{"btrfs", "filesystem", "resize", "max"}, measure: []string{"btrfs", "filesystem", "usage", "-b"},
			size: func(report string) int64 { return numberAfter(report, "Device size:") }},
		{label: "LVM", types: []string{"lvm", "LVM2_member"}, create: []string{"pvcreate", "-f"}, withUUID: []string{"-u", "UUID", "--norestorefile"},
			setUUID: []string{"pvchange", "-u"}, grow: []string{"pvresize"},
			measure: []string{"pvs", "--noheadings", "-o", "pv_size", "--units", "b", "--nosuffix"},
			size:    func(report string) int64 { return numberAfter(report, "") }},
		{types: []string{"bcachefs"}, create: []string{"mkfs.bcachefs", "--force"}, withUUID: []string{"-U", "UUID"}},
		{types: []string{"f2fs"}, create: []string{"mkfs.f2fs", "-f"}},
		{types: []string{"ocfs2"}, create: []string{"mkfs.ocfs2", "-Fx"}},
		{types: []string{"reiserfs"}, create: []string{"mkfs.reiserfs", "-q"}},
		{types: []string{"swap"}, create: []string{"mkswap", "-f"}},
		{types: []string{"vfat"}, create: []string{"mkfs.vfat"}},
	}
}

func numberAfter(report, label string) int64 {
	_, rest, _ := strings.Cut(report, label)
	rest = strings.TrimSpace(rest)
	n, _ := strconv.ParseInt(rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789"))], 10, 64)
	return n
}

// onDevice runs a command with the target last. In check mode it runs only one that reads.
func onDevice(h *module.Handle, args *filesystemArgs, effect module.Effect, command []string, target string) string {
	if h.Check && effect == module.Changes {
		return ""
	}
	argv := append([]string{h.Require(command[0])}, command[1:]...)
	if at := slices.Index(argv, "UUID"); at >= 0 {
		argv[at] = args.UUID
	}
	return h.MustRun(module.Command{Args: append(h.Expanded(argv...), target), Effect: effect}).Stdout
}

// signature returns the type of what a device holds. Only blkid's "found nothing" means that it is free.
func signature(h *module.Handle, device string) string {
	out := h.Query(h.Require("blkid"), "-c", "/dev/null", "-o", "value", "-s", "TYPE", device)
	if out.Code != 0 && out.Code != 2 || !h.May(module.Read, device) {
		h.Failf("cannot tell what %s holds: blkid exited with %d. %s", device, out.Code, out.Stderr)
	}
	return strings.TrimSpace(out.Stdout)
}

// isPartitioned sees what blkid's TYPE does not. The dash has partx take even a partition for a whole disk.
func isPartitioned(h *module.Handle, device string) bool {
	if partx := h.Which("partx"); partx != "" {
		return h.Query(partx, "--show", "--noheadings", "-", device).Stdout != ""
	}
	return strings.TrimSpace(h.Query(h.Require("blkid"), "-p", "-o", "value", "-s", "PTTYPE", device).Stdout) != "" // an empty table counts too
}

func manageFilesystem(h *module.Handle, args *filesystemArgs) *value.Dict {
	if runtime.GOOS != "linux" {
		h.Refuse("file systems on " + runtime.GOOS)
	}
	platform.SpeakPlainly(h)
	device, kind, present := args.Dev, args.Fstype, args.State == "present"
	if platform.Operands(h, device); !h.Exists(device) && present {
		h.Failf("Device %s not found.", device)
	} else if !h.Exists(device) {
		return module.Fields("msg", "Device "+device+" not found.")
	}
	held := signature(h, device)
	if !present {
		if held != "" {
			onDevice(h, args, module.Changes, []string{"wipefs", "--all"}, device)
		}
		return module.Fields("changed", held != "")
	}
	all := formats()
	f := all[slices.IndexFunc(all, func(f format) bool { return slices.Contains(f.types, kind) })]
	switch same, newUUID := slices.Contains(f.types, held), args.UUID != ""; {
	case newUUID && f.setUUID == nil && (same || f.withUUID == nil):
		h.Failf("module does not support UUID option for this filesystem (%s) yet.", kind)
	case same && args.Resizefs:
		return f.fill(h, args, device)
	case same && newUUID:
		return module.Fields("changed", true, "msg", onDevice(h, args, module.Changes, f.setUUID, device))
	case same && !args.Force:
		return module.Fields("changed", false)
	case held != "" && !args.Force:
		h.Fail("'"+device+"' is already used as "+held+", use force=true to overwrite", "rc", 0, "err", "")
	case !args.Force && isPartitioned(h, device):
		h.Fail("'" + device + "' has partitions: name one of them, or use force=true to overwrite them all")
	}
	options := strings.Fields(args.Opts)
	if args.UUID != "" && f.withUUID != nil && !slices.Contains(options, f.withUUID[0]) && !slices.Contains(options, "--uuid") {
		options = append(options, f.withUUID...)
	}
	if onDevice(h, args, module.Changes, append(f.create, options...), device); args.UUID != "" && f.withUUID == nil {
		onDevice(h, args, module.Changes, f.setUUID, device)
	}
	return module.Fields("changed", true)
}

func (f format) fill(h *module.Handle, args *filesystemArgs, device string) *value.Dict {
	if f.grow == nil {
		h.Refuse("resizing " + f.types[0])
	}
	file, err := h.Open(device)
	h.Must(err)
	defer file.Close()
	room, err := file.Seek(0, io.SeekEnd)
	h.Must(err)
	target := device
	if f.mounted {
		found := h.Query(h.Require("findmnt"), "--noheadings", "--output", "TARGET", "--source", device)
		if point, _, _ := strings.Cut(found.Stdout, "\n"); point != "" {
			target = point
		}
	}
	if f.label == "Btrfs" && target == device {
		h.Failf("%s needs to be mounted for %s operations", device, f.label)
	}
	switch size := f.size(onDevice(h, args, module.Reads, f.measure, target)); {
	case size == 0:
		h.Failf("unable to process %s output for %s", f.measure[0], device)
	case size+f.slack >= room:
		return module.Fields("changed", false, "msg", f.label+" filesystem is using the whole device "+device)
	case h.Check:
		return module.Fields("changed", true, "msg", "resizing filesystem "+f.label+" on device "+device)
	case f.mounted && target == device:
		h.Failf("%s needs to be mounted for %s operations", device, f.label)
	}
	return module.Fields("changed", true, "msg", onDevice(h, args, module.Changes, f.grow, target))
}
