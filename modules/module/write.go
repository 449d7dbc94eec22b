package module

import (
	"io/fs"
	"os"
	"path"
	"strings"
	"time"
)

// writable guards a change to a path, and locates it. The private folder is always writable.
func (h *Handle) writable(name string, extent Extent) string {
	if h.scratch == "" || !strings.HasPrefix(path.Clean(name), h.scratch+"/") {
		h.guard(name)
		h.keep(name, extent)
	}
	if strings.HasPrefix(name, "/etc/") {
		h.accounts.known = nil
	}
	return h.locate(name)
}

// TempDir is a private folder that goes when the request ends. It can be written in check mode too.
func (h *Handle) TempDir() string {
	if h.NoProbe(); h.scratch == "" {
		dir, err := os.MkdirTemp(h.Env.Get("TMPDIR"), "playc-")
		if err != nil {
			dir, err = os.MkdirTemp(h.Env.Get("HOME"), ".playc-")
		}
		h.Must(err)
		h.scratch = h.Abs(dir)
	}
	return h.scratch
}

func (h *Handle) removeScratch() {
	if h.scratch != "" {
		_ = os.RemoveAll(h.scratch) // the result stands whether or not this works
	}
}

// Umask is the mask that new files get.
func (h *Handle) Umask() uint32 { return umask() }

// OpenFile opens a file for writing in place. Replace is the way to give a file new content.
func (h *Handle) OpenFile(name string, flag int, perm uint32) (*os.File, error) {
	return os.OpenFile(h.writable(name, Content|Followed), flag, fileMode(perm))
}

// WriteInPlace truncates and writes a file: for the private folder, /proc and /sys.
func (h *Handle) WriteInPlace(name, content string, perm uint32) error {
	return os.WriteFile(h.writable(name, Content|Followed), []byte(content), fileMode(perm))
}

// Mkdir makes a folder. The umask applies.
func (h *Handle) Mkdir(name string, perm uint32) error {
	return os.Mkdir(h.writable(name, 0), fileMode(perm))
}

// MkdirAll makes a folder and its missing parents. The umask applies.
func (h *Handle) MkdirAll(name string, perm uint32) error {
	return os.MkdirAll(h.writable(name, 0), fileMode(perm))
}

// Remove deletes a file, a link or an empty folder.
func (h *Handle) Remove(name string) error { return os.Remove(h.writable(name, Content)) }

// RemoveAll deletes a tree, without following links.
func (h *Handle) RemoveAll(name string) error { return os.RemoveAll(h.writable(name, Content|Tree)) }

// Rename moves a file within its file system.
func (h *Handle) Rename(from, to string) error {
	return os.Rename(h.writable(from, Content|Tree), h.writable(to, Content))
}

// Symlink makes name a symbolic link to target.
func (h *Handle) Symlink(target, name string) error {
	return os.Symlink(target, h.writable(name, Content))
}

// Link makes name another name of target.
func (h *Handle) Link(target, name string) error {
	return os.Link(h.locate(target), h.writable(name, Content))
}

// Chmod sets permissions, following links.
func (h *Handle) Chmod(name string, perm uint32) error {
	return os.Chmod(h.writable(name, Followed), fileMode(perm))
}

// Lchown sets the owner and group of a file, or of the link itself. -1 keeps either.
func (h *Handle) Lchown(name string, uid, gid int) error {
	return os.Lchown(h.writable(name, 0), uid, gid)
}

// Chtimes sets a file's times, following links. Two zero times mean now, which needs no ownership.
func (h *Handle) Chtimes(name string, accessed, modified time.Time) error {
	if accessed.IsZero() && modified.IsZero() {
		return touch(h.writable(name, Followed))
	}
	return os.Chtimes(h.writable(name, Followed), accessed, modified)
}

// fileMode turns Unix's permission bits into Go's.
func fileMode(perm uint32) fs.FileMode {
	mode := fs.FileMode(perm & 0o777)
	for i, special := range [...]fs.FileMode{fs.ModeSticky, fs.ModeSetgid, fs.ModeSetuid} {
		if perm&(0o1000<<i) != 0 {
			mode |= special
		}
	}
	return mode
}
