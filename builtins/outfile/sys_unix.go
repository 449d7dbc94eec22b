//go:build unix

package outfile

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

func details(info fs.FileInfo) *syscall.Stat_t { return info.Sys().(*syscall.Stat_t) }

// HasOtherNames reports whether a file has hard links.
func HasOtherNames(info fs.FileInfo) bool { return details(info).Nlink > 1 }

func sameOwner(a, b fs.FileInfo) bool {
	return details(a).Uid == details(b).Uid && details(a).Gid == details(b).Gid
}

// planted reports whether a stranger made an entry of a folder such as /tmp. Through
// a link they would choose what is overwritten, and through a file they would read the output.
func planted(dir string, entry fs.FileInfo) bool {
	owner := details(entry).Uid
	if int(owner) == os.Geteuid() || owner == 0 {
		return false
	}
	const shared = fs.ModeSticky | 0o002
	folder, err := os.Stat(dir)
	return err == nil && folder.Mode()&shared == shared && details(folder).Uid != owner
}

// openPipe fails with ENXIO where a plain open would wait for a reader without end.
func openPipe(path string) (*os.File, error) {
	fd, err := syscall.Open(path, syscall.O_WRONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	} else if err := syscall.SetNonblock(fd, false); err != nil {
		return nil, errors.Join(err, syscall.Close(fd))
	}
	return os.NewFile(uintptr(fd), path), nil
}
