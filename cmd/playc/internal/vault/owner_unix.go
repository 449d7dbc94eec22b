//go:build unix

package vault

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// keepOwner gives f the owner of old, as far as the user may.
func keepOwner(f *os.File, old fs.FileInfo) error {
	stat := old.Sys().(*syscall.Stat_t)
	err := f.Chown(int(stat.Uid), int(stat.Gid))
	if errors.Is(err, fs.ErrPermission) {
		err = f.Chown(-1, int(stat.Gid))
	}
	return err
}

// hasOtherNames reports whether a file has hard links, whose content is not ours to wipe.
func hasOtherNames(info fs.FileInfo) bool { return info.Sys().(*syscall.Stat_t).Nlink > 1 }
