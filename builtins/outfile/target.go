package outfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// The reasons for which a file is left alone.
var (
	ErrInput   = errors.New("the command reads this file, so it is not written over: name another")
	errPlanted = errors.New("another user has put it in a folder that all can write to: remove it, or name another")
	errDisk    = errors.New("it is a disk: name a file")
	errUnread  = errors.New("nothing reads this pipe: start its reader first")
)

// target is what a path leads to.
type target struct {
	path   string      // with its links followed
	old    fs.FileInfo // nil if there is nothing yet
	stream bool        // it takes bytes as they come, and has no content to replace
	own    *os.File    // stdout or stderr, if it is one of them
}

func locate(path string, options Options) (*target, error) {
	old, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		if options.Folders != 0 {
			if err := os.MkdirAll(filepath.Dir(path), options.Folders); err != nil {
				return nil, err
			}
		}
	case err != nil:
		return nil, err
	case old.IsDir():
		return nil, syscall.EISDIR
	case old.Mode().Type() == fs.ModeDevice:
		return nil, errDisk
	case old.Mode().IsRegular() && options.Inputs.holds(old):
		return nil, ErrInput
	case old.Mode().IsRegular() && options.Exclusive:
		return nil, fs.ErrExist
	}
	to := &target{path: path, old: old, stream: old != nil && !old.Mode().IsRegular()}
	for _, own := range [...]*os.File{os.Stdout, os.Stderr} {
		if info, err := own.Stat(); err == nil && old != nil && os.SameFile(info, old) {
			to.own, to.stream = own, true
			return to, nil
		}
	}
	return to, to.follow()
}

// follow goes from link to link, also to a file that does not exist yet. Stat has ruled out a circle.
func (t *target) follow() error {
	const mostLinks = 255
	for range mostLinks {
		dir, base := filepath.Split(t.path)
		dir, err := filepath.EvalSymlinks(dir + ".")
		if err != nil {
			return err
		}
		t.path = filepath.Join(dir, base)
		if t.old != nil && (dir == "/dev/fd" || strings.HasPrefix(dir, "/proc/")) { // a file that the caller holds open
			t.stream = true
			return nil
		}
		info, err := os.Lstat(t.path)
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil {
			return err
		} else if planted(dir, info) {
			return errPlanted
		} else if info.Mode().Type() != fs.ModeSymlink {
			return nil
		}
		if t.path, err = os.Readlink(t.path); err != nil {
			return err
		} else if !filepath.IsAbs(t.path) {
			t.path = dir + string(filepath.Separator) + t.path // Join would drop a ".." that follows a link
		}
	}
	return syscall.ELOOP
}

// readerPatience is how long a pipe may be without a reader.
const readerPatience = 5 * time.Second

func (t *target) openStream() (io.WriteCloser, error) {
	if t.own != nil {
		return keptOpen{t.own}, nil
	} else if t.old.Mode().Type() != fs.ModeNamedPipe {
		return os.OpenFile(t.path, os.O_WRONLY|os.O_APPEND, 0)
	}
	for start := time.Now(); time.Since(start) < readerPatience; time.Sleep(10 * time.Millisecond) {
		if pipe, err := openPipe(t.path); !errors.Is(err, syscall.ENXIO) {
			return pipe, err
		}
	}
	return nil, &fs.PathError{Op: "write", Path: t.path, Err: errUnread}
}

type keptOpen struct{ io.Writer }

func (keptOpen) Close() error { return nil }
