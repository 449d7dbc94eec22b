package catalog

import (
	"io/fs"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"playc/parse/source"
)

// PluginFile returns the Python file that has a plugin, or "". kind is "filter", "callback",
// "doc_fragments" or the like. Files are read as text, and none is run.
func (c *Catalog) PluginFile(kind, name string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.pluginFile(kind, name, 0)
}

func (c *Catalog) pluginFile(kind, name string, redirects int) string {
	collection, short := splitName(name)
	if redirects > maxRedirects {
		return ""
	} else if collection == builtin {
		return c.corePluginFile(kind, short, redirects)
	}
	if collection == "" || collection == legacy {
		if path := c.ownFile(kind, short); path != "" {
			return path
		} else if c.core() != "" {
			return c.corePluginFile(kind, short, redirects)
		}
		// Without ansible-core's table of the short names that have moved, try where most went.
		for _, heir := range [...]string{"community.general.", "ansible.utils.", "ansible.netcommon."} {
			if path := c.pluginFile(kind, heir+short, redirects+1); path != "" && !strings.Contains(short, ".") {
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
	route := member(runtime, "plugin_routing", kind, short)
	if target := routeTarget(route); target != "" && holdsMany(kind) && strings.HasPrefix(target, builtin+".") || route.Has("tombstone") {
		return filepath.Join(col.dir, "meta", "runtime.yml") // the sidecar follows it, or says what has become of the name
	} else if target != "" {
		return c.pluginFile(kind, target, redirects+1)
	}
	return c.inFolders(col, kind, short)
}

// inFolders finds a plugin in a collection's own files. Dots in its name stand for folders.
func (c *Catalog) inFolders(col *collection, kind, name string) string {
	below := strings.ReplaceAll(name, ".", "/")
	return c.pluginIn(filepath.Join(col.dir, "plugins", kind, filepath.Dir(below)), kind, filepath.Base(below))
}

// corePluginFile looks in the installed ansible-core. Its own filters and tests are all native.
func (c *Catalog) corePluginFile(kind, short string, redirects int) string {
	if c.core() == "" {
		return ""
	}
	if path := c.listing(filepath.Join(c.core(), "plugins", kind))[short]; path != "" && !holdsMany(kind) {
		return path
	}
	if target := c.coreRoute(kind, short); target != "" {
		return c.pluginFile(kind, target, redirects+1)
	}
	return ""
}

// holdsMany reports whether a file has a table of such plugins, and not one that is named after it.
func holdsMany(kind string) bool { return kind == "filter" || kind == "test" }

// pluginIn finds a plugin by its file's name or, for a filter or test, the file that is likeliest to have it.
func (c *Catalog) pluginIn(dir, kind, name string) string {
	files := c.listing(dir)
	switch path := files[name]; {
	case kind == "modules" && path == "":
		return files["_"+name] // the old way to deprecate a module
	case kind == "modules" || filepath.Ext(path) == ".py":
		return path
	case !holdsMany(kind):
		return ""
	}
	tables := c.tables(dir, kind)
	for _, may := range []func(table) bool{
		func(t table) bool { return t.mentions(name) },
		func(t table) bool { return t.computed && documented(dir, name) },
	} {
		if i := slices.IndexFunc(tables, may); i >= 0 {
			return tables[i].path
		}
	}
	return ""
}

// documented reports whether dir has a page for a filter or test, if it has pages at all, as those of large collections do.
func documented(dir, name string) bool {
	entries, _ := source.List(dir) // it has been listed before
	pages := slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return filepath.Ext(entry.Name()) != ".yml" })
	return len(pages) == 0 || slices.ContainsFunc(pages, func(page fs.DirEntry) bool { return page.Name() == name+".yml" })
}

// table is a file of filters or tests.
type table struct {
	path, source string
	method       string // the source from the method that lists them on
	computed     bool   // that method does not just return a dict that is written out, so it may give any name
}

func (c *Catalog) tables(dir, kind string) []table {
	tables, known := c.tablesIn[dir]
	if known {
		return tables
	}
	for _, path := range slices.Sorted(maps.Values(c.listing(dir))) {
		if filepath.Ext(path) != ".py" || filepath.Base(path) == "__init__.py" {
			continue
		}
		code, _ := source.Read(path) // one that cannot be read has no plugins
		t := table{path: path, source: string(code)}
		_, t.method, _ = strings.Cut(t.source, "def "+kind+"s(")
		_, returned, _ := strings.Cut(t.method, "return ")
		returned = firstStatement(pythonComment().ReplaceAllString(returned, ""))
		written := (strings.HasPrefix(returned, "{") || strings.HasPrefix(returned, "dict(")) && !strings.Contains(returned, "**") && !strings.Contains(returned, " for ") && keysAreText(returned)
		t.computed = !written && strings.Contains(strings.ToLower(t.source), kind+"module")
		tables = append(tables, t)
	}
	c.tablesIn[dir] = tables
	return tables
}

var pythonComment = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)(^|\s)#.*`) })

// firstStatement cuts Python source at the first line break outside brackets.
func firstStatement(source string) string {
	depth := 0
	for i, c := range source {
		switch c {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			depth--
		case '\n':
			if depth == 0 {
				return source[:i]
			}
		}
	}
	return source
}

// keysAreText reports whether a dict that is written out has no key that is a name or an expression, and nothing is done with it.
func keysAreText(source string) bool {
	for i := range len(source) {
		if source[i] == ':' && (i == 0 || source[i-1] != '"' && source[i-1] != '\'') {
			return false
		}
	}
	source = strings.TrimSpace(source)
	return !strings.ContainsAny(source, "|+%") && strings.HasSuffix(source, map[bool]string{true: "}", false: ")"}[source[0] == '{']) &&
		(source[0] == '{' || strings.Contains(source, "="))
}

func (t table) mentions(name string) bool {
	return slices.ContainsFunc([]string{`"` + name + `"`, "'" + name + "'", "def " + name + "(", " " + name + "=", "(" + name + "="},
		func(spelling string) bool { return strings.Contains(t.source, spelling) })
}

func hasKey(source, name string) bool {
	return strings.Contains(source, `"`+name+`":`) || strings.Contains(source, "'"+name+"':")
}

// MayShadow reports whether the user's own plugins may have a lookup, filter or test with a short name that
// playc has too. It is sure if the name is a key in the table that their class returns.
func (c *Catalog) MayShadow(kind, name string) (may, sure bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !holdsMany(kind) {
		sure = c.ownFile(kind, name) != ""
		return sure, sure
	}
	for _, dir := range c.ownDirs(kind) {
		for _, t := range c.tables(dir, kind) {
			sure = sure || !t.computed && hasKey(t.method, name)
			may = may || sure || t.computed || table{source: t.method}.mentions(name) || strings.Contains(t.method, name+" =")
		}
	}
	return may, sure
}

// Mentions returns a file of the user's own filters or tests that has the name as text, or "".
func (c *Catalog) Mentions(kind, name string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, dir := range c.ownDirs(kind) {
		for _, t := range c.tables(dir, kind) {
			if slices.ContainsFunc([]string{`"` + name + `"`, "'" + name + "'"}, func(text string) bool { return strings.Contains(t.source, text) }) || strings.Contains(t.method, name+"=") {
				return t.path
			}
		}
	}
	return ""
}

// InCore reports whether a file is one of the installed ansible-core.
func (c *Catalog) InCore(path string) bool {
	return c.core() != "" && strings.HasPrefix(path, c.core()+string(filepath.Separator))
}

// SelfEnabledCallbacks names the user's callback plugins that do not say that they need enabling or replace the transcript.
func (c *Catalog) SelfEnabledCallbacks() map[string]bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	names := map[string]bool{}
	for _, dir := range c.ownDirs("callback") {
		for name, path := range c.listing(dir) {
			code, _ := source.Read(path) // one that cannot be read has no plugin
			text := strings.NewReplacer(" ", "", "'", `"`).Replace(string(code))
			if filepath.Ext(path) == ".py" && strings.Contains(text, "CallbackModule") &&
				!slices.ContainsFunc([]string{"NEEDS_ENABLED=True", "NEEDS_WHITELIST=True", `CALLBACK_TYPE="stdout"`}, func(mark string) bool { return strings.Contains(text, mark) }) {
				names[name] = true
			}
		}
	}
	return names
}
