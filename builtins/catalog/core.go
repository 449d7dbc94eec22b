package catalog

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"playc/ir/value"
)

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
		c.coreRouting, _ = os.ReadFile(filepath.Join(c.core(), "config", "ansible_builtin_runtime.yml")) // without it nothing has moved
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
			inEntry = string(text) == short+":"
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
	if found.Source != "" {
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
func (c *Catalog) Interpreted(name string) (*Action, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer func(was bool) { c.options.PreferPython = was }(c.options.PreferPython)
	c.options.PreferPython = true
	return c.resolve(name, nil)
}

// yields reports whether a native action gives way to Python. Those that steer the run itself never do.
func (c *Catalog) yields(native *Action) bool {
	return c.options.PreferPython && (native.Native == nil || !native.Native.Local) &&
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

// PluginDirs returns the folders called subdir beside playbooks and in roles, and then the configured ones, as far as they exist.
func (c *Catalog) PluginDirs(subdir string, configured []string) []string {
	_, plugins := c.Dirs()
	var dirs []string
	for _, dir := range plugins {
		dirs = append(dirs, filepath.Join(dir, subdir))
	}
	return slices.DeleteFunc(append(dirs, configured...), func(dir string) bool { return !isDir(dir) })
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

// SelfEnabledCallbacks names the callback plugins in dirs that do not say that they need enabling or replace the transcript.
func (c *Catalog) SelfEnabledCallbacks(dirs []string) map[string]bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	names := map[string]bool{}
	for _, dir := range dirs {
		for name, path := range c.listing(dir) {
			source, _ := os.ReadFile(path) // one that cannot be read has no plugin
			text := strings.NewReplacer(" ", "", "'", `"`).Replace(string(source))
			if strings.Contains(text, "CallbackModule") && !slices.ContainsFunc([]string{"NEEDS_ENABLED=True", "NEEDS_WHITELIST=True", `CALLBACK_TYPE="stdout"`},
				func(mark string) bool { return strings.Contains(text, mark) }) {
				names[name] = true
			}
		}
	}
	return names
}

// MayShadow reports whether the user's own plugins may have a lookup, filter or test with a short name that
// playc has too. It is sure if the name is a key in the table that their class returns.
func (c *Catalog) MayShadow(kind, name string, configured []string) (may, sure bool) {
	dirs := c.PluginDirs(kind+"_plugins", configured)
	c.mu.Lock()
	defer c.mu.Unlock()
	isKey := func(text []byte) bool {
		return bytes.Contains(text, []byte(`"`+name+`":`)) || bytes.Contains(text, []byte("'"+name+"':"))
	}
	for _, dir := range dirs {
		for file, path := range c.listing(dir) {
			if kind == "lookup" {
				may, sure = may || file == name, sure || file == name
				continue
			}
			source, _ := os.ReadFile(path) // one that cannot be read has no plugins
			_, table, _ := bytes.Cut(source, []byte("def "+kind+"s("))
			may, sure = may || isKey(source), sure || isKey(table)
		}
	}
	return may, sure
}

func routeTarget(route *value.Dict) string {
	target, _ := route.At("redirect").(value.Str)
	return target.Text
}
