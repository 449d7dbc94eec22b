package module

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"time"
	"unsafe"

	"playc/ir/value/hashlib"
	"playc/ir/value/pypath"
)

// Info is what stat says of a file.
type Info struct {
	Mode                        uint32 // type and permissions, in Unix's bits
	UID, GID                    int
	Size, Blocks, BlockSize     int64
	Inode, Device, Rdev         uint64
	Links                       uint64
	Accessed, Modified, Changed time.Time // Changed is ctime, the last change of the inode
}

// The kinds of file, as Info.Kind gives them.
const (
	KindFIFO    = 0o010000
	KindChar    = 0o020000
	KindDir     = 0o040000
	KindBlock   = 0o060000
	KindRegular = 0o100000
	KindLink    = 0o120000
	KindSocket  = 0o140000
)

// Kind is the type bits of the mode.
func (i Info) Kind() uint32 { return i.Mode & 0o170000 }

// Perm is the permission bits of the mode, with setuid, setgid and sticky.
func (i Info) Perm() uint32 { return i.Mode & 0o7777 }

// IsDir reports whether the file is a folder.
func (i Info) IsDir() bool { return i.Kind() == KindDir }

// IsRegular reports whether the file is an ordinary one.
func (i Info) IsRegular() bool { return i.Kind() == KindRegular }

// IsLink reports whether the file is a symbolic link.
func (i Info) IsLink() bool { return i.Kind() == KindLink }

// State is link, directory, hard or file.
func (i Info) State() string {
	switch {
	case i.IsLink():
		return "link"
	case i.IsDir():
		return "directory"
	case i.Links > 1:
		return "hard"
	}
	return "file"
}

// Dir is the working folder.
func (h *Handle) Dir() string {
	if h.request.Dir != "" {
		return h.request.Dir
	}
	dir, _ := os.Getwd()
	return dir
}

// Abs makes a path absolute and clean, without looking at the disk.
func (h *Handle) Abs(name string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join(h.Dir(), name)
}

// locate makes a path relative to the request's folder. It is not cleaned: "link/.." is not ".".
func (h *Handle) locate(name string) string {
	if h.request.Dir == "" || name == "" || name[0] == '/' {
		return name
	}
	return h.request.Dir + "/" + name
}

// Stat describes a file, following links.
func (h *Handle) Stat(name string) (Info, error) { return h.stat(name, true) }

// Lstat describes a file, or the link itself.
func (h *Handle) Lstat(name string) (Info, error) { return h.stat(name, false) }

func (h *Handle) stat(name string, follow bool) (Info, error) {
	if err := h.spend(lookCost); err != nil {
		return Info{}, err
	}
	return stat(h.locate(name), follow)
}

// Exists reports whether a path leads to something. A dangling link does not.
func (h *Handle) Exists(name string) bool {
	_, err := h.Stat(name)
	return err == nil
}

// IsDir reports whether a path leads to a folder.
func (h *Handle) IsDir(name string) bool {
	info, _ := h.Stat(name)
	return info.IsDir()
}

// IsFile reports whether a path leads to an ordinary file.
func (h *Handle) IsFile(name string) bool {
	info, _ := h.Stat(name)
	return info.IsRegular()
}

// IsLink reports whether a path is a symbolic link.
func (h *Handle) IsLink(name string) bool {
	info, _ := h.Lstat(name)
	return info.IsLink()
}

// Access is a kind of use of a file.
type Access uint32

// The kinds of use.
const (
	Execute Access = 1 << iota
	Write
	Read
)

// May reports whether the agent's user may use a file so.
func (h *Handle) May(use Access, name string) bool { return access(h.locate(name), uint32(use)) }

// Open opens a file for reading.
func (h *Handle) Open(name string) (*os.File, error) {
	if err := h.admitFile(name); err != nil {
		return nil, err
	}
	return os.Open(h.locate(name))
}

// ReadFile returns a file's content.
func (h *Handle) ReadFile(name string) ([]byte, error) {
	if err := h.admitFile(name); err != nil {
		return nil, err
	}
	return os.ReadFile(h.locate(name))
}

// ReadText returns a file's content.
func (h *Handle) ReadText(name string) (string, error) {
	content, err := h.ReadFile(name)
	return unsafe.String(unsafe.SliceData(content), len(content)), err // nothing else holds it, and a copy would double a large file
}

// MaxContent is the most that a module reads into memory from a source that may have no end.
const MaxContent = 128 << 20

var errTooLarge = errors.New("there are over 128 MiB of content, more than a result can hold. Send it to a file, and fetch that")

// ReadAll is io.ReadAll, up to MaxContent.
func ReadAll(source io.Reader) ([]byte, error) {
	content, err := io.ReadAll(io.LimitReader(source, MaxContent+1))
	if len(content) > MaxContent {
		return nil, errTooLarge
	}
	return content, err
}

// ReadDir lists a folder, sorted by name.
func (h *Handle) ReadDir(name string) ([]fs.DirEntry, error) {
	if err := h.admitFile(name); err != nil {
		return nil, err
	}
	return os.ReadDir(h.locate(name))
}

// Readlink returns a link's target.
func (h *Handle) Readlink(name string) (string, error) { return os.Readlink(h.locate(name)) }

// RealPath resolves every link in a path. Parts that do not exist are kept.
func (h *Handle) RealPath(name string) string {
	if !path.IsAbs(name) {
		name = h.Dir() + "/" + name
	}
	const maxLinks = 64
	resolved := "/"
	for links := 0; name != ""; {
		var part string
		part, name, _ = strings.Cut(name, "/")
		next := path.Join(resolved, part)
		target, err := os.Readlink(next)
		if err != nil || links == maxLinks {
			resolved = next
			continue
		}
		if links++; path.IsAbs(target) {
			resolved = "/"
		}
		name = target + "/" + name
	}
	return resolved
}

// Glob lists the paths that match a shell pattern. A wildcard does not match a leading dot.
func (h *Handle) Glob(pattern string) []string {
	found := pypath.Glob(pattern, func(folder string) (names []string) {
		entries, _ := h.ReadDir(folder)
		for _, entry := range entries {
			names = append(names, entry.Name())
		}
		return names
	})
	return slices.DeleteFunc(found, func(name string) bool {
		_, err := h.Lstat(name)
		return err != nil
	})
}

// Digest returns a file's checksum in hexadecimal.
func (h *Handle) Digest(name, algorithm string) (string, error) {
	sum := hashlib.New(algorithm)
	if sum == nil {
		return "", fmt.Errorf("there is no checksum algorithm %q", algorithm)
	}
	file, err := h.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	if err := pump(sum, file); err != nil {
		return "", err
	}
	return hex.EncodeToString(sum.Sum(nil)), nil
}

var buffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}

// pump is io.Copy without a fresh buffer for each of many small files.
func pump(to io.Writer, from io.Reader) error {
	buffer, _ := buffers.Get().(*[64 << 10]byte)
	defer buffers.Put(buffer)
	_, err := io.CopyBuffer(struct{ io.Writer }{to}, struct{ io.Reader }{from}, buffer[:])
	return err
}
