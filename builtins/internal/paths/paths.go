// Package paths is the part of Python's os.path and glob that looks at the controller's files.
package paths

import (
	"os"
	"path"
	"path/filepath"

	"playc/ir/value/pypath"
)

const maxLinks = 255

// Real is os.path.realpath: it follows the links that exist, and keeps the rest of the path.
func Real(p string) (string, error) {
	if !path.IsAbs(p) {
		folder, err := os.Getwd()
		if err != nil {
			return "", err
		}
		p = pypath.Join(filepath.ToSlash(folder), p)
	}
	resolved, links := "/", 0
	for pending := pypath.Components(p); len(pending) > 0; {
		next := path.Join(resolved, pending[0])
		pending = pending[1:]
		target, err := os.Readlink(next)
		if err != nil || links == maxLinks {
			resolved = next
			continue
		}
		if links++; path.IsAbs(target) {
			resolved = "/"
		}
		pending = append(pypath.Components(target), pending...)
	}
	return resolved, nil
}

// IsFile is os.path.isfile.
func IsFile(p string) bool {
	info, err := os.Stat(p)
	return err == nil && info.Mode().IsRegular()
}

// IsMount is os.path.ismount.
func IsMount(p string) bool {
	info, err := os.Lstat(p)
	if err != nil || info.Mode()&os.ModeSymlink != 0 {
		return false
	}
	above, err := Real(pypath.Join(p, ".."))
	if err != nil {
		return false
	}
	parent, err := os.Lstat(above)
	return err == nil && (Ownership(info).device != Ownership(parent).device || os.SameFile(info, parent))
}
