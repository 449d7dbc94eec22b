// Package repository looks through a project's files for what no playbook names: its playbooks, roles, inventories and requirements.
//
// It follows no symbolic link and enters no .git, so all that it reads lies within the project.
package repository

import (
	"bytes"
	"cmp"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"playc/ir/value"
	"playc/parse/source"
	"playc/parse/yaml"
)

// A project may be a corner of a huge repository, or a playbook in /tmp.
const (
	maxEntries  = 50_000
	maxFileSize = 1 << 20
	maxBytes    = 128 << 20

	// Limits says the same to a person.
	Limits = "over 50,000 files, or 128 MiB of small ones"
)

// Repository is the text files below one folder.
type Repository struct {
	Root  string
	Files []File // in the order of a walk
	// Partial says that it has more than is looked through.
	Partial bool

	has map[string]bool // each file and folder
}

// File is a text file.
type File struct {
	Path string
	Text string
}

// Read looks through a folder. What cannot be read is left out: if a playbook needs it, the check says so.
func Read(root string) *Repository {
	r, size := &Repository{Root: root, has: map[string]bool{}}, int64(0)
	_ = filepath.WalkDir(root+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		if r.Partial = len(r.has) > maxEntries || size > maxBytes; r.Partial {
			return fs.SkipAll
		}
		path = filepath.Clean(path)
		if r.has[path] = true; err != nil || entry.IsDir() && path != root && isForeign(path) {
			return fs.SkipDir
		}
		if info, _ := entry.Info(); info != nil && info.Mode().IsRegular() && info.Size() <= maxFileSize {
			size += info.Size()
			if data, _ := source.Read(path); len(data) > 0 && bytes.IndexByte(data, 0) < 0 {
				r.Files = append(r.Files, File{path, string(data)})
			}
		}
		return nil
	})
	return r
}

// Spelling returns a function that gives a file's path as Files has it, where symbolic links have led to it by another.
func (r *Repository) Spelling() func(path string) string {
	root, err := filepath.EvalSymlinks(r.Root)
	known := map[string]string{}
	return func(path string) string {
		if err != nil || known[path] != "" {
			return cmp.Or(known[path], path)
		}
		known[path] = path
		if target, err := filepath.EvalSymlinks(path); err == nil {
			if below, err := filepath.Rel(root, target); err == nil && r.has[filepath.Join(r.Root, below)] {
				known[path] = filepath.Join(r.Root, below)
			}
		}
		return known[path]
	}
}

// isForeign is true of a folder that a tool has filled.
func isForeign(dir string) bool {
	name := filepath.Base(dir)
	return strings.HasPrefix(name, ".") && name != ".github" || slices.Contains([]string{"node_modules", "__pycache__", "site-packages", "ansible_collections"}, name) ||
		strings.Contains(name, "env") && source.Exists(filepath.Join(dir, "pyvenv.cfg"))
}

// folders lists the names of the folders between the root and a file.
func (r *Repository) folders(path string) []string {
	return strings.FieldsFunc(strings.TrimPrefix(filepath.Dir(path), r.Root), func(c rune) bool { return c == filepath.Separator })
}

func (r *Repository) isUnder(path string, names ...string) bool {
	return slices.ContainsFunc(r.folders(path), func(folder string) bool { return slices.Contains(names, folder) })
}

// isOwn is false for what is not the project's Ansible content: fixtures, data for hosts, and roles that were installed into it.
func (r *Repository) isOwn(path string) bool {
	if r.isUnder(path, ".github", "molecule", "test", "tests", "files", "templates", "docs", "group_vars", "host_vars") {
		return false
	}
	for dir := filepath.Dir(path); len(dir) > len(r.Root); dir = filepath.Dir(dir) {
		if r.has[filepath.Join(dir, "meta", ".galaxy_install_info")] {
			return false
		}
	}
	return true
}

func (f File) isYAML() bool {
	return strings.HasSuffix(f.Path, ".yml") || strings.HasSuffix(f.Path, ".yaml")
}

func (f File) load() (value.Value, error) {
	return yaml.Load(f.Path, []byte(f.Text), yaml.Options{Duplicates: yaml.IgnoreDuplicates})
}

func mappings(v value.Value) (all []*value.Dict) {
	list, _ := v.(*value.List)
	for _, item := range list.Items() {
		if d, ok := item.(*value.Dict); ok {
			all = append(all, d)
		}
	}
	return all
}
