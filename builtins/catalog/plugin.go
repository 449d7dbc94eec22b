package catalog

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// PluginFile returns the Python file that has a plugin, or "". kind is "filter", "test", "lookup" or
// "doc_fragments", and configured is its search path. Files are read as text, and none is run.
func (c *Catalog) PluginFile(kind, name string, configured []string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.pluginFile(kind, name, configured, 0)
}

func (c *Catalog) pluginFile(kind, name string, configured []string, redirects int) string {
	collection, short := splitName(name)
	if collection == builtin {
		return c.corePluginFile(kind, short, configured, redirects)
	}
	if collection == "" || collection == legacy {
		subdir := kind + "_plugins"
		if kind == "doc_fragments" {
			subdir = kind
		}
		var dirs []string
		for _, dir := range c.withPlugins {
			dirs = append(dirs, filepath.Join(dir, subdir))
		}
		for _, dir := range append(dirs, configured...) {
			if path := c.pluginIn(dir, kind, short); path != "" {
				return path
			}
		}
		if c.core() != "" {
			return c.corePluginFile(kind, short, configured, redirects)
		}
		// Without ansible-core's table of the short names that have moved, try where most went.
		for _, heir := range [...]string{"community.general.", "ansible.utils.", "ansible.netcommon."} {
			if path := c.pluginFile(kind, heir+short, nil, redirects+1); path != "" && !strings.Contains(short, ".") {
				return path
			}
		}
		return ""
	}
	col := c.collection(collection)
	if col == nil {
		return ""
	}
	runtime, _ := c.runtimeOf(col) // a file that does not load redirects nothing
	if target := routeTarget(member(runtime, "plugin_routing", kind, short)); target != "" && redirects < maxRedirects {
		return c.pluginFile(kind, target, configured, redirects+1)
	}
	below := strings.ReplaceAll(short, ".", "/")
	return c.pluginIn(filepath.Join(col.dir, "plugins", kind, filepath.Dir(below)), kind, filepath.Base(below))
}

// corePluginFile looks in the installed ansible-core. Its own filters and tests are all native.
func (c *Catalog) corePluginFile(kind, short string, configured []string, redirects int) string {
	if c.core() == "" {
		return ""
	}
	if path := c.listing(filepath.Join(c.core(), "plugins", kind))[short]; path != "" && kind != "filter" && kind != "test" {
		return path
	}
	if target := c.coreRoute(kind, short); target != "" && redirects < maxRedirects {
		return c.pluginFile(kind, target, configured, redirects+1)
	}
	return ""
}

// pluginIn finds a plugin by its file's name or, since one file holds many filters or tests, by its name in quotes.
func (c *Catalog) pluginIn(dir, kind, name string) string {
	files := c.listing(dir)
	if kind != "filter" && kind != "test" || files[name] != "" {
		return files[name]
	}
	for _, path := range slices.Sorted(maps.Values(files)) {
		source, _ := os.ReadFile(path) // one that cannot be read has no plugins
		for _, spelling := range [...]string{`"` + name + `"`, "'" + name + "'", "def " + name + "(", " " + name + "="} {
			if bytes.Contains(source, []byte(spelling)) {
				return path
			}
		}
	}
	return ""
}
