package platform

import (
	"os"

	"golang.org/x/sys/unix"
)

// UsageOf measures the file system at a mount point. It blocks while a network mount does.
func UsageOf(point string) (Usage, bool) {
	var fs unix.Statfs_t
	if unix.Statfs(point, &fs) != nil {
		return Usage{}, false
	}
	return Usage{
		BlockSize: int64(fs.Bsize), FragmentSize: int64(fs.Frsize), //nolint:unconvert // They are narrower on 32-bit machines.
		Blocks: int64(fs.Blocks), FreeBlocks: int64(fs.Bavail),
		Inodes: int64(fs.Files), FreeInodes: int64(fs.Ffree),
	}, true
}

// InChroot reports whether this process has another root than process 1.
func InChroot() bool {
	own, ownErr := os.Stat("/")
	first, firstErr := os.Stat("/proc/1/root/.")
	if ownErr == nil && firstErr == nil {
		return !os.SameFile(own, first)
	}
	// Without the right to look at process 1: a file system's top folder has a known inode.
	var root unix.Stat_t
	var fs unix.Statfs_t
	if unix.Stat("/", &root) != nil || unix.Statfs("/", &fs) != nil {
		return false
	}
	switch uint32(fs.Type) {
	case unix.BTRFS_SUPER_MAGIC:
		return root.Ino != 256
	case unix.XFS_SUPER_MAGIC:
		return root.Ino != 128
	}
	return root.Ino != 2
}
