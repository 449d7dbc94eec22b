package doc

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"playc/cmd/playc/internal/cli"
	"playc/ir/value"
	"playc/modules/module"
	"playc/runtime/config"
	"playc/runtime/python"
)

// entry is something that has a page.
type entry struct {
	name    string // in full
	aliases []string
	file    string // "" if it is built in
	load    func() (*value.Dict, error)
}

func shortName(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }

func (e *entry) shortName() string { return shortName(e.name) }
func (e *entry) origin() string    { return cmp.Or(e.file, "built into playc") }

func (e *entry) collection() string {
	if strings.Count(e.name, ".") < 2 {
		return ""
	}
	return strings.Join(strings.SplitN(e.name, ".", 3)[:2], ".")
}

// find returns the first entry that a playbook would reach by name.
func find(entries []*entry, name string) *entry {
	for _, e := range entries {
		if e.name == name || e.name == "ansible.legacy."+name || e.file == "" && module.Answers(name, e.name, e.aliases) {
			return e
		}
	}
	return nil
}

// catalog knows where entries of one kind are kept.
type catalog struct {
	options
	cfg         *config.Config
	collections []string // the folders called ansible_collections
	own         int      // how many of them come before Python's, which hold thousands of plugins
	names       []string // of the entries, collections or namespaces that are asked for
}

// newCatalog looks into every collection, but for those that came with Python if names are given and none is of them.
func newCatalog(ctx context.Context, app *cli.App, opts options, names ...string) *catalog {
	cfg := app.Config
	c := &catalog{options: opts, cfg: cfg, names: names}
	c.playbookDir = cmp.Or(opts.playbookDir, cfg.String("PLAYBOOK_DIR"))
	for _, dir := range c.searchPath(nil, "collections", "COLLECTIONS_PATHS") {
		if filepath.Base(dir) != "ansible_collections" {
			dir = filepath.Join(dir, "ansible_collections")
		}
		c.collections = append(c.collections, dir)
	}
	c.own = len(c.collections)
	for _, dir := range python.CollectionPaths(ctx, cfg, app.Display.Report) {
		c.collections = append(c.collections, filepath.Join(dir, "ansible_collections"))
	}
	return c
}

// searchPath lists the folder beside the playbook, those from flags, and those from a setting.
func (c *catalog) searchPath(flags []string, beside string, setting config.Name) (dirs []string) {
	if c.playbookDir != "" {
		dirs = append(dirs, c.cfg.Path(filepath.Join(c.playbookDir, beside)))
	}
	for _, list := range flags {
		for _, dir := range filepath.SplitList(list) {
			dirs = append(dirs, c.cfg.Path(dir))
		}
	}
	return append(dirs, c.cfg.List(setting)...)
}

// entries lists everything of the catalog's kind, with what shadows before what it shadows.
func (c *catalog) entries() []*entry {
	switch c.kind {
	case "keyword":
		return keywordEntries()
	case "role":
		return c.roles()
	}
	folder, own := c.kind, c.searchPath(nil, c.kind+"_plugins", config.Name("DEFAULT_"+strings.ToUpper(c.kind)+"_PLUGIN_PATH"))
	switch c.kind {
	case "module":
		folder, own = "modules", c.searchPath(c.modulePaths, "library", "DEFAULT_MODULE_PATH")
	case "become":
		own = c.searchPath(nil, "become_plugins", "BECOME_PLUGIN_PATH")
	}
	var all []*entry
	for _, dir := range own {
		all = append(all, c.pluginsIn(dir, "ansible.legacy")...)
	}
	all = append(all, nativeEntries(c.kind)...)
	c.eachCollection(func(name, dir string) {
		all = append(all, c.pluginsIn(filepath.Join(dir, "plugins", folder), name)...)
	})
	return all
}

func (c *catalog) eachCollection(visit func(name, dir string)) {
	var seen []string
	for i, root := range c.collections {
		for _, namespace := range namesIn(root) {
			for _, short := range namesIn(filepath.Join(root, namespace)) {
				if name := namespace + "." + short; !slices.Contains(seen, name) && (i < c.own || c.asksFor(name)) {
					seen = append(seen, name)
					visit(name, filepath.Join(root, namespace, short))
				}
			}
		}
	}
}

func (c *catalog) asksFor(collection string) bool {
	return len(c.names) == 0 || slices.ContainsFunc(c.names, func(name string) bool {
		return strings.HasPrefix(name+".", collection+".") || strings.HasPrefix(collection, name+".")
	})
}

// namesIn lists a folder, less what is hidden. A search path may name folders that do not exist.
func namesIn(dir string) (names []string) {
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		if name := file.Name(); name[0] != '.' && !strings.HasPrefix(name, "__") {
			names = append(names, name)
		}
	}
	return names
}

// pluginsIn lists a folder's plugins. A YAML file beside a plugin holds its documentation.
func (c *catalog) pluginsIn(dir, prefix string) (found []*entry) {
	byName := map[string]*entry{}
	for _, file := range namesIn(dir) {
		path, extension := filepath.Join(dir, file), filepath.Ext(file)
		if info, err := os.Lstat(path); err == nil && info.IsDir() {
			found = append(found, c.pluginsIn(path, prefix+"."+file)...)
		} else if extension == ".py" || extension == ".yml" || extension == ".yaml" {
			name := prefix + "." + strings.TrimSuffix(file, extension)
			e := byName[name]
			if e == nil {
				e = &entry{name: name}
				e.load = func() (*value.Dict, error) { return c.pluginPage(e) }
				byName[name], found = e, append(found, e)
			}
			e.file = path // .py sorts first
		}
	}
	return found
}

func (c *catalog) roles() (found []*entry) {
	add := func(prefix, dir string) {
		for _, role := range namesIn(dir) {
			if e := (&entry{name: prefix + role, file: filepath.Join(dir, role)}); len(namesIn(e.file)) > 0 {
				e.load = func() (*value.Dict, error) { return c.rolePage(e) }
				found = append(found, e)
			}
		}
	}
	for _, dir := range c.searchPath(c.rolePaths, "roles", "DEFAULT_ROLES_PATH") {
		add("", dir)
	}
	c.eachCollection(func(name, dir string) { add(name+".", filepath.Join(dir, "roles")) })
	return found
}
