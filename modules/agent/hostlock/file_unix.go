//go:build unix

package hostlock

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

const (
	openFlags = os.O_RDWR | unix.O_NOFOLLOW | unix.O_NONBLOCK | unix.O_NOCTTY
	everyone  = 0o666
	ownName   = "playc.lock" // what a user has scribbled into a file of this name is nobody's data
)

// open gives a file that all users can lock, and makes it if need be.
// One that exists is opened without O_CREATE, which fs.protected_regular refuses on another user's file.
func open(path string) (*os.File, error) {
	const tries = 200
	for try := 0; ; try++ {
		file, err := os.OpenFile(path, openFlags|os.O_CREATE|os.O_EXCL, everyone)
		if err == nil {
			_ = file.Chmod(everyone) // some file systems have one mode
			return file, nil
		} else if !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
		// Its maker may be about to widen it, or a task has just removed it.
		if file, err = openExisting(path); try == tries || !errors.Is(err, fs.ErrPermission) && !errors.Is(err, fs.ErrNotExist) {
			return file, err
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func openExisting(path string) (*os.File, error) {
	file, err := os.OpenFile(path, openFlags, 0)
	if err != nil {
		return nil, err
	} else if err := vet(file); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// vet refuses what may be another file. In a folder that all can write to, a name may be a trap for root, and
// a count of links can change at any moment. So a file there must be one that its planter could write to anyway.
func vet(file *os.File) error {
	path := file.Name()
	var s, folder unix.Stat_t
	if err := errors.Join(unix.Fstat(int(file.Fd()), &s), unix.Stat(filepath.Dir(path), &folder)); err != nil {
		return err
	}
	last, _ := read(file)
	switch public := s.Mode&everyone == everyone; {
	case s.Mode&unix.S_IFMT != unix.S_IFREG:
		return fmt.Errorf("%s is no plain file", path)
	case !public && folder.Mode&unix.S_IWOTH != 0:
		return fmt.Errorf("%s lies in a folder of all users, and so must have mode 0666: %w", path, fs.ErrPermission)
	case last.Run != "":
	case s.Nlink > 1:
		return fmt.Errorf("%s has other names, and holds no lock; remove it, or name another", path)
	case s.Size > 0 && (!public || filepath.Base(path) != ownName):
		return fmt.Errorf("%s holds something else than a lock; remove it, or name another", path)
	}
	return nil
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
