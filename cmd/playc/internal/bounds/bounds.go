// Package bounds says which files a static command may read: those of the project, and those that the user has named.
//
// Whoever wrote the project may be a stranger, so nothing in it widens the bounds: no setting of its ansible.cfg,
// no path in a playbook and no symbolic link. A nil *Bounds holds everything.
package bounds

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"playc/ir/diag"
)

// Bounds is not changed once the project is being read.
type Bounds struct {
	cwd      string
	projects []string // as they are spelt
	own      []string // the same without links
	granted  []string // further files and folders, without links
	private  map[string]privacy
	folders  sync.Map
}

// New finds the projects of the playbooks. A project is the outermost repository around a playbook. Without one it is the
// working folder if the playbook lies in that, and otherwise the playbook's own folder. A working folder with an ansible.cfg is one too.
func New(cwd, home string, playbooks []string) *Bounds {
	b := &Bounds{cwd: cwd, private: map[string]privacy{}}
	tooWide := func(dir string) bool { return dir == filepath.Dir(dir) || dir == filepath.Clean(home) }
	if len(playbooks) == 0 || exists(filepath.Join(cwd, "ansible.cfg")) {
		playbooks = append([]string{cwd}, playbooks...)
	}
	for _, path := range playbooks {
		path = filepath.Clean(b.absolute(path))
		root := path
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			root = filepath.Dir(path)
		}
		if within(cwd, root) && (!tooWide(cwd) || exists(filepath.Join(cwd, "ansible.cfg"))) {
			root = cwd
		}
		for dir := root; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if !tooWide(dir) && exists(filepath.Join(dir, ".git")) {
				root = dir
			}
		}
		if info, err := os.Stat(path); err == nil && info.Mode()&os.ModeNamedPipe != 0 && !within(cwd, path) {
			b.granted = append(b.granted, path) // as in <(command)
		} else if !b.spells(root) {
			b.projects, b.own = append(b.projects, root), append(b.own, b.resolved(root))
		}
	}
	return b
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func within(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}

// absolute does not clean the path, since .. after a link does not lead back.
func (b *Bounds) absolute(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return b.cwd + string(filepath.Separator) + path
}

// resolved follows the links in a path, whose end need not exist. It gives "" for a link that leads to no file by a name.
func (b *Bounds) resolved(path string) string {
	path = b.absolute(path)
	if dir, name := filepath.Split(path); name != "" && name != "." && name != ".." && b.realFolder(dir) != "" {
		if info, err := os.Lstat(path); err != nil || info.Mode()&(os.ModeSymlink|os.ModeIrregular) == 0 {
			return filepath.Join(b.realFolder(dir), name)
		}
	}
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return real
	}
	dir, name := filepath.Split(path)
	if dir = strings.TrimRight(dir, string(filepath.Separator)); exists(path) {
		return ""
	} else if dir == filepath.VolumeName(path) {
		return path
	} else if dir = b.resolved(dir); dir == "" {
		return ""
	}
	return filepath.Join(dir, name)
}

// realFolder follows the links in the path of a folder, once: that was a tenth of the time of a large check. It gives "" if there is none.
func (b *Bounds) realFolder(dir string) string {
	if real, ok := b.folders.Load(dir); ok {
		return real.(string)
	}
	real, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return ""
	}
	b.folders.Store(dir, real)
	return real
}

// spells reports whether a path is written as one in a project, wherever it leads.
func (b *Bounds) spells(path string) bool {
	return slices.ContainsFunc(slices.Concat(b.projects, b.own), func(root string) bool { return within(root, b.absolute(path)) })
}

// Grant adds files and folders that the user has named. One in the project adds nothing, since it may be a link.
func (b *Bounds) Grant(paths ...string) {
	for _, path := range paths {
		if b == nil || path == "" || b.spells(path) {
			continue
		}
		if real := b.resolved(path); real != "" {
			path = real
		}
		b.granted = append(b.granted, path)
	}
}

// InProject reports whether a path is the project's: by its spelling, or by where it leads.
func (b *Bounds) InProject(path string) bool {
	return b != nil && (b.spells(path) || b.spells(b.resolved(path)))
}

// Holds reports whether a file may be read. A repository's own folder is left out, since CI systems keep tokens there.
func (b *Bounds) Holds(path string) bool {
	if b == nil {
		return true
	}
	real := b.resolved(path)
	if real == "" {
		return slices.Contains(b.granted, path)
	}
	return b.privacyOf(real) == public && slices.ContainsFunc(slices.Concat(b.own, b.granted), func(root string) bool {
		return within(root, real) && !strings.Contains("/"+strings.ToLower(filepath.ToSlash(strings.TrimPrefix(real, root)))+"/", "/.git/")
	})
}

// Refusal says that a file is not read. Of one behind a link it names the link, since the rest of its path may come from outside too.
func (b *Bounds) Refusal(path string) *diag.Diagnostic {
	if why := b.privacyOf(b.resolved(path)); why == key {
		return diag.Errorf(diag.Pos{}, "%s %s, and was not read", path, why)
	} else if why != public {
		return diag.Errorf(diag.Pos{}, "%s %s, and was not read", path, why).WithHint("if it may be shown, name it with --allow-read")
	}
	for dir := filepath.Dir(path); b.spells(dir) && !b.Holds(dir); dir = filepath.Dir(dir) {
		path = dir
	}
	return diag.Errorf(diag.Pos{}, "%s lies outside the project, and was not read", path).WithHint("if you trust it, name its folder with --allow-read")
}
