package revision

import (
	"bytes"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// Tree is one revision, as a folder.
type Tree struct {
	Name, Root string
	Submodules map[string]string // the commit of each

	shared map[string]bool // the paths that both revisions take from the working tree
}

// Differing lists the files that two trees do not have alike, relative to their tops.
func Differing(a, b *Tree) ([]string, error) {
	first, err := a.files(b.Root)
	if err != nil {
		return nil, err
	}
	second, err := b.files(a.Root)
	if err != nil {
		return nil, err
	}
	all := maps.Clone(first)
	maps.Copy(all, second)
	var differing []string
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if !alike(filepath.Join(a.Root, name), filepath.Join(b.Root, name), first[name], second[name]) {
			differing = append(differing, filepath.ToSlash(name))
		}
	}
	return differing, nil
}

// files leaves out the other tree, which may lie within this one.
func (t *Tree) files(other string) (map[string]fs.FileInfo, error) {
	files := map[string]fs.FileInfo{}
	return files, fs.WalkDir(os.DirFS(t.Root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		name = filepath.FromSlash(name)
		switch skipped := entry.Name() == ".git" || t.shared[name] || name != "." && filepath.Join(t.Root, name) == other; {
		case skipped && entry.IsDir():
			return fs.SkipDir
		case !skipped && !entry.IsDir():
			files[name], err = entry.Info()
		}
		return err
	})
}

func alike(first, second string, a, b fs.FileInfo) bool {
	if a == nil || b == nil || a.Size() != b.Size() || a.Mode().Type() != b.Mode().Type() {
		return false
	}
	if !a.Mode().IsRegular() {
		one, _ := os.Readlink(first) // what is no link has no target
		other, _ := os.Readlink(second)
		return one == other
	}
	one, err := os.ReadFile(first)
	other, otherErr := os.ReadFile(second)
	return err == nil && otherErr == nil && (a.Mode()^b.Mode())&0o100 == 0 && bytes.Equal(one, other)
}
