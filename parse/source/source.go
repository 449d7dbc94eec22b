// Package source finds and reads the files of a project. The compiler, a run and the static commands
// all come here, so a name means the same file to each.
//
// It does not decide what may be read. The loader of runtime/files asks a static command's bounds before it calls Read.
package source

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"playc/ir/diag"
)

// Read returns a file's bytes. A missing file is fs.ErrNotExist.
func Read(path string) ([]byte, error) {
	data, err := read(path)
	return data, unreadable(path, err)
}

// maxStream bounds what is read from a device or a pipe, which may never end.
const maxStream = 256 << 20

func read(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		data := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
		_, err := data.ReadFrom(file)
		return data.Bytes(), err
	}
	data, err := io.ReadAll(io.LimitReader(file, maxStream+1))
	if len(data) > maxStream {
		return nil, fmt.Errorf("it is no ordinary file, and has given more than %d MiB without ending", maxStream>>20)
	}
	return data, err
}

// Version tells one state of a file from the next.
type Version struct{ info fs.FileInfo }

// Stat returns a file's Version. It fails as Read would.
func Stat(path string) (Version, error) {
	info, err := os.Stat(path)
	return Version{info}, unreadable(path, err)
}

// Unchanged reports whether what was read at an earlier Version still stands. It does for a pipe, which can be read only once.
func (v Version) Unchanged(since Version) bool {
	now, before := v.info, since.info
	return !now.Mode().IsRegular() || os.SameFile(before, now) && before.Size() == now.Size() && before.ModTime().Equal(now.ModTime())
}

// pathless leaves the path out of its text, and keeps it for errors.As.
type pathless struct{ cause *fs.PathError }

func (p pathless) Error() string { return p.cause.Err.Error() }
func (p pathless) Unwrap() error { return p.cause }

func unreadable(path string, err error) error {
	if err == nil {
		return nil
	} else if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathless{cause}
	}
	return diag.Errorf(diag.Pos{}, "Could not find or access '%s' on the Ansible Controller: %w", path, err)
}

// Info describes what a path leads to. It is nil if that is nothing.
func Info(path string) fs.FileInfo {
	info, _ := os.Stat(path)
	return info
}

// List returns a folder's entries, in the order of their names.
func List(dir string) ([]fs.DirEntry, error) { return os.ReadDir(dir) }

// Glob lists the paths that match a pattern in the syntax of filepath.Match. A malformed one matches nothing.
func Glob(pattern string) []string {
	found, _ := filepath.Glob(pattern)
	return found
}

// Exists reports whether a path leads to anything.
func Exists(path string) bool { return Info(path) != nil }

// IsDir reports whether a path leads to a folder.
func IsDir(path string) bool {
	info := Info(path)
	return info != nil && info.IsDir()
}

// DataFiles lists, in the order of their names, the files that a folder of variables stands for: those
// with one of the extensions or with none, at any depth. Hidden files and editors' backups are left out.
func DataFiles(dir string, extensions []string) ([]string, error) {
	return dataFiles(dir, extensions, nil)
}

func dataFiles(dir string, extensions []string, above []fs.FileInfo) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, unreadable(dir, err)
	}
	var found []string
	for _, entry := range entries {
		name := entry.Name()
		path, ext := filepath.Join(dir, name), filepath.Ext(name)
		info, err := os.Stat(path)
		switch {
		case err != nil || name[0] == '.' || strings.HasSuffix(name, "~"):
		case slices.ContainsFunc(above, func(outer fs.FileInfo) bool { return os.SameFile(outer, info) }): // a link in a circle
		case info.IsDir() && ext == "":
			below, err := dataFiles(path, extensions, append(above, info))
			if err != nil {
				return nil, err
			}
			found = append(found, below...)
		case info.Mode().IsRegular() && (ext == "" || slices.Contains(extensions, ext)):
			found = append(found, path)
		}
	}
	return found, nil
}
