package catalog

import (
	"path/filepath"
	"slices"
	"strings"

	"playc/ir/value"
	"playc/parse/source"
)

type collection struct {
	name, dir string
	runtime   *value.Dict // meta/runtime.yml
	loaded    bool
}

// splitName splits namespace.collection.rest. A short name has no collection.
func splitName(name string) (collection, rest string) {
	parts := strings.SplitN(name, ".", 3)
	if len(parts) < 3 || slices.Contains(parts, "") || strings.ContainsAny(name, "/\\ ") {
		return "", name
	}
	return parts[0] + "." + parts[1], parts[2]
}

// collection returns an installed collection, or nil.
func (c *Catalog) collection(name string) *collection {
	if found := c.collections[name]; found != nil {
		return found
	}
	var roots []string
	for _, dir := range c.playbookDirs {
		roots = append(roots, filepath.Join(dir, "collections"))
	}
	found := findCollection(name, append(roots, c.options.CollectionPaths...))
	if found == nil && c.options.ImportPath != nil {
		found = findCollection(name, c.options.ImportPath())
	}
	c.collections[name] = found
	return found
}

func findCollection(name string, roots []string) *collection {
	for _, root := range roots {
		if filepath.Base(root) != "ansible_collections" {
			root = filepath.Join(root, "ansible_collections")
		}
		if dir := filepath.Join(root, strings.Replace(name, ".", "/", 1)); source.IsDir(dir) {
			return &collection{name: name, dir: dir}
		}
	}
	return nil
}

func (c *Catalog) runtimeOf(col *collection) (*value.Dict, error) {
	path := filepath.Join(col.dir, "meta", "runtime.yml")
	if col.loaded || !source.Exists(path) {
		return col.runtime, nil
	}
	data, err := c.options.Load(path)
	col.runtime, _ = data.(*value.Dict)
	col.loaded = err == nil
	return col.runtime, err
}

func member(d *value.Dict, path ...string) *value.Dict {
	for _, key := range path {
		d, _ = d.At(key).(*value.Dict)
	}
	return d
}

// Role finds a role in a collection: the one in its name, or else those of search. It returns "" if there is none.
func (c *Catalog) Role(name string, search []string) (dir, collection, short string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if collection, name = splitName(name); collection != "" {
		search = []string{collection}
	}
	for _, collection := range search {
		if col := c.collection(collection); col != nil {
			if dir := filepath.Join(col.dir, "roles", strings.ReplaceAll(name, ".", "/")); source.IsDir(dir) {
				return dir, collection, filepath.Base(dir)
			}
		}
	}
	return "", "", ""
}

// Playbook finds a playbook by its full name. It returns "" if there is none.
func (c *Catalog) Playbook(name string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	collection, rest := splitName(name)
	if collection == "" || c.collection(collection) == nil {
		return ""
	}
	rest = strings.TrimSuffix(strings.TrimSuffix(rest, ".yml"), ".yaml")
	base := filepath.Join(c.collection(collection).dir, "playbooks", strings.ReplaceAll(rest, ".", "/"))
	for _, ext := range []string{".yml", ".yaml", ""} {
		if info := source.Info(base + ext); info != nil && !info.IsDir() {
			return base + ext
		}
	}
	return ""
}

// CollectionOf returns the installed collection that holds path, or "".
func (c *Catalog) CollectionOf(path string) string {
	parts := strings.Split(filepath.ToSlash(path), "/")
	i := slices.Index(parts, "ansible_collections")
	if i < 0 || i+3 >= len(parts) {
		return ""
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	col := c.collection(parts[i+1] + "." + parts[i+2])
	if col == nil || !strings.HasPrefix(path, col.dir+string(filepath.Separator)) {
		return ""
	}
	return col.name
}
