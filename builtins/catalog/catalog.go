// Package catalog finds what a name in a playbook refers to: a native action or
// module, a user's own module or plugin, or a role or playbook in a collection.
// It follows the reference's search order, reads files and starts no program.
package catalog

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"playc/ir/diag"
	"playc/ir/value"
	"playc/parse/source"
)

// Options say where to look.
type Options struct {
	// Load reads a YAML file.
	Load            func(path string) (value.Value, error)
	CollectionPaths []string
	// PluginPaths, if not nil, gives the configured folders for a kind of plugin, such as "modules" or "filter".
	PluginPaths func(kind string) []string
	// IgnoredEndings are those of files that are no modules.
	IgnoredEndings []string
	// Site, if not nil, gives the folder that ansible-core and its collections are installed in, or "".
	// It is only asked for what is found nowhere else.
	Site func() string
	// ImportPath, if not nil, gives further folders that may hold collections. They are searched last.
	ImportPath func() []string
	// Warn, if not nil, is told of action groups whose metadata is wrong.
	Warn diag.Sink
	// PreferPython has a native module give way to the one that it stands in for, where that is installed.
	PreferPython bool
}

// Catalog is safe for concurrent use.
type Catalog struct {
	options Options

	mu           sync.RWMutex
	playbookDirs []string // may hold collections/
	pluginDirs   []string // of playbooks and roles: may hold library/ and *_plugins/
	withPlugins  []string // those of them that do
	generation   atomic.Int32
	coreRouting  []byte
	configured   map[string][]string // PluginPaths, with the folders below them
	listings     map[string]map[string]string
	tablesIn     map[string][]table
	collections  map[string]*collection
	actions      map[string]*Action
	ownFiles     map[[2]string]string // by kind and name
}

// New returns a catalog that knows no playbook yet.
func New(options Options) *Catalog {
	return &Catalog{
		options:     options,
		configured:  map[string][]string{},
		listings:    map[string]map[string]string{},
		tablesIn:    map[string][]table{},
		collections: map[string]*collection{},
		actions:     map[string]*Action{},
		ownFiles:    map[[2]string]string{},
	}
}

// AddPlaybookDir makes the collections and plugins beside a playbook known.
func (c *Catalog) AddPlaybookDir(dir string) {
	c.AddPluginDir(dir)
	c.mu.Lock()
	defer c.mu.Unlock()
	if !slices.Contains(c.playbookDirs, dir) {
		c.playbookDirs = append(c.playbookDirs, dir)
	}
}

// AddPluginDir makes the modules and plugins in a role known.
func (c *Catalog) AddPluginDir(dir string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if slices.Contains(c.pluginDirs, dir) {
		return
	}
	c.pluginDirs = append(c.pluginDirs, dir)
	if hasPlugins(dir) {
		c.withPlugins = append(c.withPlugins, dir)
		c.generation.Add(1)
		clear(c.actions) // one of them may shadow what was found before
		clear(c.ownFiles)
	}
}

// WouldAddPlugins reports whether AddPluginDir would change what names refer to.
func (c *Catalog) WouldAddPlugins(dir string) bool {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return !slices.Contains(c.pluginDirs, dir) && hasPlugins(dir)
}

func hasPlugins(dir string) bool {
	entries, _ := source.List(dir) // a folder that cannot be listed has none
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		name := entry.Name()
		return strings.HasSuffix(name, "_plugins") || name == "library" || name == "module_utils" || name == "doc_fragments"
	})
}

// ownDirs returns the folders that may hold the user's own plugins of a kind, in the order in which they are searched.
func (c *Catalog) ownDirs(kind string) []string {
	subdir := kind + "_plugins"
	switch kind {
	case "modules":
		subdir = "library"
	case "module_utils", "doc_fragments":
		subdir = kind
	}
	var dirs []string
	for _, dir := range c.withPlugins {
		dirs = append(dirs, filepath.Join(dir, subdir))
	}
	configured, known := c.configured[kind]
	if !known && c.options.PluginPaths != nil {
		for _, dir := range c.options.PluginPaths(kind) {
			if !source.IsDir(dir) {
				continue
			}
			if kind != "module_utils" { // the reference also searches two levels below a configured folder, and those first
				below := subdirs(dir)
				configured = append(configured, below...)
				for _, dir := range below {
					configured = append(configured, subdirs(dir)...)
				}
			}
			configured = append(configured, dir)
		}
		c.configured[kind] = configured
	}
	return append(dirs, configured...)
}

func subdirs(dir string) []string {
	var dirs []string
	entries, _ := source.List(dir) // a folder that cannot be listed has no plugins
	for _, entry := range entries {
		if path := filepath.Join(dir, entry.Name()); entry.Name()[0] != '.' && !entry.Type().IsRegular() && source.IsDir(path) {
			dirs = append(dirs, path)
		}
	}
	return dirs
}

// OwnFile returns the file of a plugin that is in no collection and not in ansible-core, or "".
func (c *Catalog) OwnFile(kind, name string) string {
	c.mu.RLock()
	path, known := c.ownFiles[[2]string{kind, name}]
	c.mu.RUnlock()
	if known {
		return path
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	path = c.ownFile(kind, name)
	c.ownFiles[[2]string{kind, name}] = path
	return path
}

// HasOwn reports whether the user has any plugin of a kind.
func (c *Catalog) HasOwn(kind string) bool { return c.OwnFile(kind, anyName) != "" }

const anyName = "*"

func (c *Catalog) ownFile(kind, name string) string {
	for _, dir := range c.ownDirs(kind) {
		if name == anyName && len(c.listing(dir)) > 0 {
			return dir
		} else if path := c.pluginIn(dir, kind, name); path != "" {
			return path
		}
	}
	return ""
}

// listing maps the name of each file in dir, without its extension, to its path.
func (c *Catalog) listing(dir string) map[string]string {
	files, ok := c.listings[dir]
	if ok {
		return files
	}
	files = map[string]string{}
	entries, _ := source.List(dir) // a folder that is missing has no plugins
	for _, entry := range entries {
		path, ext := filepath.Join(dir, entry.Name()), filepath.Ext(entry.Name())
		ignored := slices.ContainsFunc(c.options.IgnoredEndings, func(ending string) bool { return strings.HasSuffix(path, ending) })
		if name := strings.TrimSuffix(entry.Name(), ext); !ignored && (files[name] == "" || ext == ".py") && (entry.Type().IsRegular() || !source.IsDir(path)) {
			files[name] = path
		}
	}
	c.listings[dir] = files
	return files
}
