package catalog

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"

	"playc/ir/value"
	"playc/parse/source"
)

// coreRuntime is ansible-core's counterpart of a collection's meta/runtime.yml.
const coreRuntime = "ansible_builtin_runtime.yml"

// core returns the folder of the installed ansible package, or "".
func (c *Catalog) core() string {
	if c.options.Site == nil || c.options.Site() == "" {
		return ""
	}
	return filepath.Join(c.options.Site(), "ansible")
}

// coreRoute returns what ansible-core's own table says of a short name that has moved to a collection.
// The table has 10,000 lines and is laid out regularly, so only the one entry is read.
func (c *Catalog) coreRoute(kind, short string) (redirect string) {
	if c.coreRouting == nil && c.core() != "" {
		c.coreRouting, _ = source.Read(filepath.Join(c.core(), "config", coreRuntime)) // without it nothing has moved
	}
	_, section, _ := bytes.Cut(c.coreRouting, []byte("\n  "+kind+":\n"))
	inEntry := false
	for line := range bytes.Lines(section) {
		text := bytes.TrimSpace(line)
		switch depth := len(line) - len(bytes.TrimLeft(line, " ")); {
		case len(text) == 0 || text[0] == '#':
		case depth < 4:
			return ""
		case depth == 4:
			inEntry = strings.Trim(string(text), "':") == short
		case inEntry && bytes.HasPrefix(text, []byte("redirect: ")):
			return string(text[len("redirect: "):])
		}
	}
	return ""
}

// inInstalledCore finds an action or module in the installed ansible-core, or in the collection that it has moved to.
func (c *Catalog) inInstalledCore(short string, redirects int) (*Action, error) {
	if c.core() == "" {
		return nil, nil
	}
	found := &Action{
		Name:   builtin + "." + short,
		Plugin: c.listing(filepath.Join(c.core(), "plugins", "action"))[short],
		Source: c.listing(filepath.Join(c.core(), "modules"))[short],
	}
	if found.Source != "" || found.Plugin != "" {
		return found, nil
	}
	for _, kind := range []string{"modules", "action"} {
		if target := c.coreRoute(kind, short); target != "" {
			return c.redirected(short, target, redirects)
		}
	}
	return nil, nil
}

// Interpreted returns the module in Python that a native one stands in for, or else what Action does.
func (c *Catalog) Interpreted(name string, search []string) (*Action, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer func(was bool) { c.options.PreferPython = was }(c.options.PreferPython)
	c.options.PreferPython = true
	return c.resolve(name, search)
}

// yields reports whether a native action gives way to Python. Those that steer the run itself never do.
func (c *Catalog) yields(native *Action) bool {
	return (c.options.PreferPython || c.hasOtherRelease(native)) && (native.Native == nil || !native.Native.Local || native.Module != nil) &&
		!slices.Contains([]string{"async_status", "raw", "reboot", "wait_for_connection"}, strings.TrimPrefix(native.Name, builtin+"."))
}

// Dirs returns the folders of the playbooks so far, and all those that may hold plugins.
func (c *Catalog) Dirs() (playbooks, plugins []string) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return slices.Clip(c.playbookDirs), slices.Clip(c.withPlugins)
}

// Generation rises when a folder with plugins is added, which may change what names refer to.
func (c *Catalog) Generation() int32 { return c.generation.Load() }

// OwnDirs returns the folders that hold the user's own plugins of a kind, in the order in which they are searched.
func (c *Catalog) OwnDirs(kind string) []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.DeleteFunc(c.ownDirs(kind), func(dir string) bool { return !source.IsDir(dir) })
}

// MovedUtils returns where a collection's module_utils have moved, by their names below plugins.module_utils.
// A place is a full name, such as community.general.ldap.
func (c *Catalog) MovedUtils(collection string) map[string]string {
	c.mu.Lock()
	defer c.mu.Unlock()
	moved := map[string]string{}
	if col := c.collection(collection); col != nil {
		runtime, _ := c.runtimeOf(col) // a file that does not load redirects nothing
		routes := member(runtime, "plugin_routing", "module_utils")
		for name := range routes.All() {
			if target := routeTarget(member(routes, name)); target != "" {
				moved[name] = target
			}
		}
	}
	return moved
}

// MovedCoreUtil returns the full name of what was once in ansible-core's module_utils, or "".
func (c *Catalog) MovedCoreUtil(name string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.coreRoute("module_utils", name)
}

// CollectionDir returns the folder of an installed collection, or "".
func (c *Catalog) CollectionDir(name string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if col := c.collection(name); col != nil {
		return col.dir
	}
	return ""
}

func routeTarget(route *value.Dict) string {
	target, _ := route.At("redirect").(value.Str)
	return target.Text
}
