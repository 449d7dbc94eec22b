package facts

import (
	"context"
	"slices"
	"strings"
	"sync"

	"playc/ir/value"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

// mounts describes the mounted file systems that have a device or a server behind them.
func (g *gatherer) mounts(facts *value.Dict) {
	if !g.wants("ansible_mounts") {
		return
	}
	var mounts []platform.Mount
	table := "/proc/self/mounts"
	if g.tree.Link("/etc/mtab") == "" && g.tree.Exists("/etc/mtab") {
		table = "/etc/mtab"
	}
	for _, line := range g.tree.Lines(table) {
		mount, ok := platform.ParseMount(line)
		if !ok || mount.Type == "none" || !strings.ContainsAny(mount.Device[:1], `/\`) && !strings.Contains(mount.Device, ":/") {
			continue
		}
		if hidden := slices.IndexFunc(mounts, func(m platform.Mount) bool { return m.Point == mount.Point }); hidden >= 0 {
			mounts[hidden] = mount
		} else {
			mounts = append(mounts, mount)
		}
	}
	bound := map[string]bool{}
	if len(mounts) > 0 {
		for _, live := range g.tree.LiveMounts() {
			bound[live.Point] = live.Root != "/"
		}
	}
	sizes := make([]<-chan *value.Dict, len(mounts))
	for i, mount := range mounts {
		sizes[i] = measure(mount.Point)
	}
	uuids, list := g.uuidFinder(), value.NewList()
	for i, mount := range mounts {
		if bound[mount.Point] {
			mount.Options += ",bind"
		}
		entry := describeMount(mount)
		if size, ok := await(g.deadline, sizes[i]); !ok {
			g.warn("Timeout exceeded when getting mount info for " + mount.Point)
			entry.Set("note", text("Could not get extra information due to timeout"))
		} else {
			setIfAny(entry.Update(size).Set("uuid", text("N/A")), "uuid", uuids(mount))
		}
		list.Append(entry)
	}
	facts.Set("mounts", list)
}

func describeMount(mount platform.Mount) *value.Dict {
	entry := textDict("mount", mount.Point, "device", mount.Device, "fstype", mount.Type, "options", mount.Options)
	for i, n := range mount.Numbers {
		entry.Set([...]string{"dump", "passno"}[i], value.Int(n))
	}
	return entry
}

// measure starts to size a file system. A dead server can hold the system call for ever.
func measure(point string) <-chan *value.Dict {
	size := make(chan *value.Dict, 1)
	go func() {
		u, ok := platform.UsageOf(point)
		if !ok {
			size <- nil
			return
		}
		size <- module.Fields("size_total", u.FragmentSize*u.Blocks, "size_available", u.FragmentSize*u.FreeBlocks,
			"block_size", u.BlockSize, "block_total", u.Blocks, "block_available", u.FreeBlocks, "block_used", u.Blocks-u.FreeBlocks,
			"inode_total", u.Inodes, "inode_available", u.FreeInodes, "inode_used", u.Inodes-u.FreeInodes)
	}()
	return size
}

// await prefers a size that has come to a deadline that has passed.
func await(deadline context.Context, size <-chan *value.Dict) (*value.Dict, bool) {
	select {
	case measured := <-size:
		return measured, true
	case <-deadline.Done():
	}
	if len(size) > 0 {
		return <-size, true
	}
	return nil, false
}

// uuidFinder returns a function that gives a device's UUID, or "". It asks lsblk and then udevadm only where udev's links do not tell.
func (g *gatherer) uuidFinder() func(platform.Mount) string {
	byName := sync.OnceValue(func() map[string][]string { return g.linksIn("/dev/disk/by-uuid") })
	listing := sync.OnceValue(func() string {
		return g.ask("lsblk", "--list", "--noheadings", "--paths", "--output", "NAME,UUID", "--exclude", "2")
	})
	known := map[string]string{}
	find := func(device string) string {
		if linked := byName()[strings.TrimPrefix(g.tree.Real(device), "/dev/")]; len(linked) == 1 {
			return linked[0]
		} else if g.lsblkIsBlind(g.which("lsblk"), device) {
			return "" // udevadm has the same sources
		}
		for line := range strings.Lines(listing()) {
			if words := strings.Fields(line); len(words) == 2 && words[0] == device {
				return words[1]
			}
		}
		_, rest, _ := strings.Cut(g.ask("udevadm", "info", "--query", "property", "--name", device), "ID_FS_UUID=")
		uuid, _, _ := strings.Cut(rest, "\n")
		return uuid
	}
	return func(mount platform.Mount) string {
		// A squashfs has no UUID, and a host with snaps has dozens of them.
		if _, asked := known[mount.Device]; !asked && strings.HasPrefix(mount.Device, "/dev/") && mount.Type != "squashfs" {
			known[mount.Device] = find(mount.Device)
		}
		return known[mount.Device]
	}
}
