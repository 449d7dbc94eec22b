package python

import (
	"context"
	"path/filepath"
	"sync"

	"playc/builtins/catalog"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/modules/module"
	"playc/runtime/factcache"
	"playc/runtime/python/internal/sidecar"
)

// Inventory runs an inventory plugin on a source, and answers as a script does to --list.
func (b *Bridge) Inventory(ctx context.Context, plugin, source string, known *value.Dict) (*value.Dict, error) {
	r, err := b.start()
	if err != nil {
		return nil, err
	}
	w, err := r.Fork(ctx, sidecar.OutsideTasks)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	_, refreshing := b.sources.LoadOrStore([2]string{plugin, source}, true)
	args := module.Fields("name", plugin, "source", source, "known", known, "cache", !refreshing && !b.options.FlushCache, "extra_vars", b.options.ExtraVars.Copy())
	listing, err := w.Call(ctx, sidecar.Call{Function: "sources.inventory", Args: args, Trusting: true})
	d, _ := listing.(*value.Dict)
	return d, err
}

// sharedWorker runs plugins that keep state for the whole run, one call at a time.
type sharedWorker struct {
	mu     sync.Mutex
	worker *sidecar.Worker
}

func (s *sharedWorker) call(b *Bridge, call sidecar.Call) (d *value.Dict, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.worker.Alive() {
		if s.worker, err = b.hold(); err != nil {
			return nil, err
		}
	}
	result, err := s.worker.Call(context.Background(), call)
	d, _ = result.(*value.Dict)
	return d, err
}

// VarsDirs returns the vars_plugins folders of the playbooks and roles.
func (b *Bridge) VarsDirs() []string {
	var dirs []string
	for _, dir := range b.pluginDirs() {
		dirs = append(dirs, filepath.Join(dir, "vars_plugins"))
	}
	return dirs
}

// Own returns the file of the user's own inventory or vars plugin with a short name, or "". It runs nothing.
func (b *Bridge) Own(kind, name string) string { return b.early().OwnFile(kind, name) }

// newEarlyCatalog knows the plugins that are there before any playbook is compiled.
func (b *Bridge) newEarlyCatalog() *catalog.Catalog {
	names := catalog.New(catalog.Options{PluginPaths: b.options.Config.PluginPaths})
	for _, dir := range b.namedDirs() {
		names.AddPluginDir(dir)
	}
	return names
}

// Vars returns what the vars plugins of a stage have in dir for a host or a group: those before host_group_vars, and those after it.
func (b *Bridge) Vars(stage, dir, name string, isHost bool) (before, after *value.Dict, err error) {
	args := module.Fields("stage", stage, "path", dir, "name", name, "is_host", isHost, "dirs", value.Strings(append(b.VarsDirs(), filepath.Join(dir, "vars_plugins"))))
	found, err := b.vars.call(b, sidecar.Call{Function: "sources.variables", Args: args, Trusting: true})
	before, _ = found.At("before").(*value.Dict)
	after, _ = found.At("after").(*value.Dict)
	return before, after, err
}

// FactCache returns the cache plugin with that name. For one that does not load it warns and returns nil, as the reference does.
func (b *Bridge) FactCache(name string) (factcache.Plugin, error) {
	if err := b.Missing(); err != nil {
		return nil, diag.Parsef(diag.Pos{}, "The cache plugin %s needs ansible-core, but %w.", name, err).WithHint("Built in are memory and jsonfile.")
	}
	cache := &factCache{bridge: b, name: name}
	if _, err := cache.ask("open"); err != nil {
		b.options.Warn(diag.Warnf(diag.Pos{}, "%v Facts are kept in memory only.", err))
		return nil, nil
	}
	return cache, nil
}

type factCache struct {
	sharedWorker
	bridge *Bridge
	name   string
}

func (c *factCache) ask(verb string, pairs ...any) (*value.Dict, error) {
	return c.call(c.bridge, sidecar.Call{Function: "sources.cache_" + verb, Args: module.Add(module.Fields(pairs...), "name", c.name)})
}

func (c *factCache) Get(host string) (*value.Dict, error) { return c.ask("get", "host", host) }

func (c *factCache) Set(host string, facts *value.Dict) error {
	_, err := c.ask("set", "host", host, "facts", facts)
	return err
}

func (c *factCache) Delete(host string) error {
	_, err := c.ask("delete", "host", host)
	return err
}
