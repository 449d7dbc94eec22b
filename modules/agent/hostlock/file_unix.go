//go:build unix

package hostlock

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// open gives a file that all users can lock. In a folder that all can write to, it may be a trap for root.
func open(path string) (*os.File, error) {
	const flags, everyone, tries = os.O_RDWR | unix.O_NOFOLLOW | unix.O_NONBLOCK | unix.O_NOCTTY, 0o666, 20
	file, err := os.OpenFile(path, flags|os.O_CREATE|os.O_EXCL, everyone)
	if err == nil {
		_ = file.Chmod(everyone) // some file systems have one mode
		return file, nil
	} else if !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	for range tries { // its maker may be about to widen it
		if file, err = os.OpenFile(path, flags, 0); !errors.Is(err, fs.ErrPermission) {
			break
		}
		time.Sleep(10 * time.Millisecond)
	}
	if err != nil {
		return nil, err
	}
	var s unix.Stat_t
	if err := unix.Fstat(int(file.Fd()), &s); err != nil || s.Mode&unix.S_IFMT != unix.S_IFREG || s.Nlink > 1 {
		return nil, errors.Join(err, file.Close(), fmt.Errorf("%s is no plain file with one name", path))
	}
	if last, _ := read(file); s.Size > 0 && last.Began == 0 {
		return nil, errors.Join(file.Close(), fmt.Errorf("%s holds something else than a lock; remove it, or name another", path))
	}
	return file, nil
}

func tryLock(file *os.File, exclusive bool) (got bool, err error) {
	how := unix.LOCK_SH
	if exclusive {
		how = unix.LOCK_EX
	}
	if err = unix.Flock(int(file.Fd()), how|unix.LOCK_NB); errors.Is(err, unix.EWOULDBLOCK) {
		return false, nil
	}
	return err == nil, err
}
