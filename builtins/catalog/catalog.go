// Package catalog finds what a name in a playbook refers to: a native action or
// module, a user's own module or plugin, or a role or playbook in a collection.
// It follows the reference's search order, reads files and starts no program.
package catalog

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"playc/ir/value"
)

// Options say where to look.
type Options struct {
	// Load reads a YAML file.
	Load            func(path string) (value.Value, error)
	CollectionPaths []string
	ModulePaths     []string
	ActionPaths     []string
	// Site, if not nil, gives the folder that ansible-core and its collections are installed in, or "".
	// It is only asked for what is found nowhere else.
	Site func() string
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
	listings     map[string]map[string]string
	collections  map[string]*collection
	actions      map[string]*Action
}

// New returns a catalog that knows no playbook yet.
func New(options Options) *Catalog {
	return &Catalog{
		options:     options,
		listings:    map[string]map[string]string{},
		collections: map[string]*collection{},
		actions:     map[string]*Action{},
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
	entries, _ := os.ReadDir(dir) // a folder that cannot be listed has no plugins
	if slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		name := entry.Name()
		return strings.HasSuffix(name, "_plugins") || name == "library" || name == "module_utils" || name == "doc_fragments"
	}) {
		c.withPlugins = append(c.withPlugins, dir)
		c.generation.Add(1)
		clear(c.actions) // one of them may shadow what was found before
	}
}

// legacyFile finds a plugin that is in no collection.
func (c *Catalog) legacyFile(subdir string, configured []string, name string) string {
	for _, dir := range c.withPlugins {
		if path := c.listing(filepath.Join(dir, subdir))[name]; path != "" {
			return path
		}
	}
	for _, dir := range configured {
		if path := c.listing(dir)[name]; path != "" {
			return path
		}
	}
	return ""
}

// listing maps the name of each plugin in dir, or one folder below it, to its file.
func (c *Catalog) listing(dir string) map[string]string {
	files, ok := c.listings[dir]
	if !ok {
		files = map[string]string{}
		listPlugins(files, dir, true)
		c.listings[dir] = files
	}
	return files
}

func listPlugins(files map[string]string, dir string, descend bool) {
	entries, _ := os.ReadDir(dir) // a folder that is missing has no plugins
	for _, entry := range entries {
		ext := filepath.Ext(entry.Name())
		if entry.IsDir() || strings.HasSuffix(ext, "~") ||
			slices.Contains([]string{".pyc", ".pyo", ".swp", ".bak", ".rpm", ".md", ".txt", ".rst", ".yaml", ".yml", ".ini"}, ext) {
			continue
		}
		if name := strings.TrimSuffix(entry.Name(), ext); files[name] == "" || ext == ".py" {
			files[name] = filepath.Join(dir, entry.Name())
		}
	}
	for _, entry := range entries {
		if descend && entry.IsDir() && entry.Name() != "__pycache__" {
			below := map[string]string{}
			listPlugins(below, filepath.Join(dir, entry.Name()), false)
			for name, path := range below {
				if files[name] == "" {
					files[name] = path
				}
			}
		}
	}
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
