package repository

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"playc/ir/value"
)

// Expected is what a project needs and keeps out of its repository.
type Expected struct {
	Collections []string // that it requires
	required    []string // roles and collections
	anyName     bool     // it requires a collection by an address, which does not tell its name
	submodules  []string
	own         []string // the folders of its own collections
	isRole      bool
	manuals     []string
	has         map[string]bool
	ignored     []string // patterns
}

// Expected reads the project's requirements, its submodules and what git ignores.
func (r *Repository) Expected() *Expected {
	e := &Expected{has: r.has, isRole: r.has[filepath.Join(r.Root, "tasks")] && r.isRole(r.Root)}
	for _, f := range r.Files {
		switch name := filepath.Base(f.Path); {
		case name == ".gitmodules":
			for line := range strings.Lines(f.Text) {
				if key, dir, _ := strings.Cut(line, "="); strings.TrimSpace(key) == "path" {
					e.submodules = append(e.submodules, strings.TrimSpace(dir))
				}
			}
		case name == ".gitignore":
			for line := range strings.Lines(f.Text) {
				if pattern := path.Base(strings.TrimSuffix(strings.TrimSpace(line), "/*")); strings.Trim(pattern, "*./") != "" && !strings.ContainsAny(line[:1], "#!") {
					e.ignored = append(e.ignored, pattern)
				}
			}
		case f.isYAML() && (strings.Contains(name, "requirements") || strings.Contains(name, "galaxy") || name == "collections.yml" || strings.HasSuffix(name, "roles.yml") ||
			filepath.Base(filepath.Dir(f.Path)) == "requirements"):
			data, _ := f.load() // one that does not load requires nothing
			e.require(data)
			if strings.HasPrefix(name, "galaxy.") { // its playbooks may name its roles in short
				e.own = append(e.own, filepath.Dir(f.Path))
			}
		case strings.HasSuffix(name, ".md") || strings.HasSuffix(name, ".rst"):
			e.manuals = append(e.manuals, f.Text)
		}
	}
	return e
}

func (e *Expected) require(data value.Value) {
	entries := value.Listed(data)
	if d, ok := data.(*value.Dict); ok {
		needs, _ := d.At("dependencies").(*value.Dict)
		entries = slices.Concat(needs.Copy().Keys(), value.Listed(d.At("roles")), value.Listed(d.At("collections")))
		entries = append(entries, value.String(value.Text(d.At("namespace"))+"."+value.Text(d.At("name")))) // a collection needs itself installed
		for _, entry := range append(needs.Copy().Keys(), value.Listed(d.At("collections"))...) {
			e.Collections = append(e.Collections, requiredName(entry))
		}
		e.anyName = e.anyName || slices.ContainsFunc(value.Listed(d.At("collections")), func(entry value.Value) bool {
			return strings.Contains(value.Repr(entry), "git") || !strings.Contains(requiredName(entry), ".")
		})
	}
	for _, entry := range entries {
		e.required = append(e.required, requiredName(entry))
	}
}

// Source returns the requirement, submodule or ignored file that a missing role, collection or file comes with, or "".
func (e *Expected) Source(name string, isFile bool) string {
	name = filepath.ToSlash(name)
	for _, dir := range e.submodules {
		if strings.HasSuffix("/"+dir, "/"+name) || strings.Contains("/"+name, "/"+path.Base(dir)+"/") {
			return dir
		}
	}
	parts := strings.Split(name, "/")
	if !isFile {
		if slices.Contains(e.required, parts[0]) || slices.Contains(e.required, path.Base(name)) || e.anyName && strings.Count(name, ".") == 1 {
			return name
		} else if slices.ContainsFunc(e.own, func(dir string) bool { return e.has[filepath.Join(dir, "roles", name)] }) {
			return "the project itself, as a collection"
		} else if e.isRole && slices.ContainsFunc(e.manuals, func(text string) bool { return strings.Contains(text, name[strings.LastIndexByte(name, '.')+1:]) }) {
			return "the project itself, as the role " + name
		}
		return ""
	} else if slices.ContainsFunc(e.manuals, func(text string) bool { return strings.Contains(text, "files/"+name) }) { // which tells how to make it
		return name
	} else if path.IsAbs(name) {
		parts = parts[len(parts)-1:]
	}
	for _, pattern := range e.ignored {
		if slices.ContainsFunc(parts, func(part string) bool { matches, _ := path.Match(pattern, part); return matches }) {
			return path.Join(parts...)
		}
	}
	return ""
}

// requiredName is the name under which an entry is installed.
func requiredName(entry value.Value) string {
	if d, ok := entry.(*value.Dict); ok {
		for _, key := range [...]string{"src", "role", "name"} {
			if d.Has(key) {
				entry = d.At(key)
			}
		}
	}
	source, _, _ := strings.Cut(value.Text(entry), ",")
	if strings.Contains(source, "/") {
		return strings.TrimSuffix(path.Base(source), ".git")
	}
	return source
}
