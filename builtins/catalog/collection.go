package catalog

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"playc/ir/value"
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
	roots = append(roots, c.options.CollectionPaths...)
	for i, root := range append(roots, "") {
		if i == len(roots) {
			if root = filepath.Dir(c.core()); c.core() == "" {
				break
			}
		}
		if filepath.Base(root) != "ansible_collections" {
			root = filepath.Join(root, "ansible_collections")
		}
		if dir := filepath.Join(root, strings.Replace(name, ".", "/", 1)); isDir(dir) {
			c.collections[name] = &collection{name: name, dir: dir}
			return c.collections[name]
		}
	}
	return nil
}

func (c *Catalog) runtimeOf(col *collection) (*value.Dict, error) {
	path := filepath.Join(col.dir, "meta", "runtime.yml")
	if _, err := os.Stat(path); col.loaded || err != nil {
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
			if dir := filepath.Join(col.dir, "roles", strings.ReplaceAll(name, ".", "/")); isDir(dir) {
				return dir, collection, name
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
		if info, err := os.Stat(base + ext); err == nil && !info.IsDir() {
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

// Group returns the full names of the actions in an action group of module_defaults.
func (c *Catalog) Group(name string) ([]string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	members, ok := c.group(name, map[string]bool{})
	if !ok {
		return nil, fmt.Errorf("could not resolve the module_defaults group %s", name)
	}
	return members, nil
}

func (c *Catalog) group(name string, seen map[string]bool) (members []string, ok bool) {
	collection, short := splitName(name)
	if collection == "" || seen[name] || c.collection(collection) == nil {
		return nil, false
	}
	seen[name] = true
	runtime, _ := c.runtimeOf(c.collection(collection)) // a file that does not load has no such group
	groups := member(runtime, "action_groups")
	list, ok := groups.At(name).(*value.List)
	if !ok {
		list, ok = groups.At(short).(*value.List)
	}
	qualified := func(v value.Value) string {
		if other, _ := splitName(value.Text(v)); other != "" {
			return value.Text(v)
		}
		return collection + "." + value.Text(v)
	}
	for _, item := range list.Items() {
		d, isMetadata := item.(*value.Dict)
		if !isMetadata {
			if a, err := c.resolve(qualified(item), nil); err == nil {
				members = append(members, a.Name)
			}
			continue
		}
		extends := member(d, "metadata").At("extend_group")
		others, isList := extends.(*value.List)
		if !isList && extends != value.None {
			others = value.NewList(extends)
		}
		for _, other := range others.Items() {
			more, _ := c.group(qualified(other), seen)
			members = append(members, more...)
		}
	}
	return members, ok
}
