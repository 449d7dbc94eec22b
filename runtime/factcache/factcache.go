// Package factcache keeps facts between runs, as the fact_caching settings say.
//
// The jsonfile cache has one file for each host, which playc and the reference can both read.
// The memory cache keeps nothing beyond what the run holds anyway, and is the nil *Cache.
// Whatever is read from a cache is data, and never a template.
package factcache

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"playc/builtins/outfile"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/runtime/config"
)

// Cache is a folder of facts. It is safe for concurrent use, also by several processes.
type Cache struct {
	dir, prefix string
	timeout     time.Duration // 0 for none
	plain       bool
	plugin      Plugin // if not nil, it keeps the facts instead
}

// Plugin is a cache that is not built in. Its methods are those of Cache.
type Plugin interface {
	Get(host string) (*value.Dict, error)
	Set(host string, facts *value.Dict) error
	Delete(host string) error
}

// OpenWith is Open, but asks find for a plugin that is not built in. If find gives nil, facts stay in memory.
func OpenWith(cfg *config.Config, find func(name string) (Plugin, error)) (*Cache, error) {
	if name := builtinName(cfg); name == "memory" || name == "" || name == "jsonfile" {
		return Open(cfg)
	}
	plugin, err := find(cfg.String("CACHE_PLUGIN"))
	if plugin == nil || err != nil {
		return nil, err
	}
	return &Cache{plugin: plugin}, nil
}

func builtinName(cfg *config.Config) string {
	return strings.TrimPrefix(strings.TrimPrefix(cfg.String("CACHE_PLUGIN"), "ansible.builtin."), "ansible.legacy.")
}

// Open returns the cache that the configuration asks for, which is nil for `memory`.
func Open(cfg *config.Config) (*Cache, error) {
	plugin := cfg.String("CACHE_PLUGIN")
	switch builtinName(cfg) {
	case "memory", "":
		return nil, nil
	case "jsonfile":
	default:
		return nil, diag.Parsef(diag.Pos{}, "The cache plugin %s is not supported.", plugin).WithHint("Set fact_caching to memory or jsonfile.")
	}
	c := &Cache{dir: cfg.String("jsonfile._uri"), prefix: cfg.String("jsonfile._prefix"), timeout: time.Duration(cfg.Int("jsonfile._timeout")) * time.Second}
	if c.dir == "" {
		return nil, errors.New("the jsonfile cache plugin requires fact_caching_connection to be set to a writable directory")
	}
	// AWX reads and writes the files itself, in the form that they had before ansible-core 2.19.
	if _, c.plain = cfg.Env("AWX_ISOLATED_DATA_DIR"); !c.plain {
		c.prefix += schemaPrefix
	}
	if err := os.MkdirAll(c.dir, 0o777); err != nil {
		return nil, fmt.Errorf("creating the fact cache: %w", err)
	}
	return c, nil
}

// path keeps a host's file inside the folder, whatever the host is called.
func (c *Cache) path(host string) string {
	name := c.prefix + host
	if !filepath.IsLocal(name) || strings.ContainsAny(host, `/\`) || name == "." {
		name = c.prefix + "%" + url.PathEscape(host)
	}
	return filepath.Join(c.dir, name)
}

// Get returns a host's facts, or nil if there are none or they have expired.
func (c *Cache) Get(host string) (*value.Dict, error) {
	if c == nil {
		return nil, nil
	} else if c.plugin != nil {
		return c.plugin.Get(host)
	}
	path := c.path(host)
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && c.timeout != 0 && time.Since(info.ModTime()) > c.timeout {
		return nil, nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("reading the fact cache: %w", err)
	}
	facts, err := decode(string(data))
	if err != nil {
		return nil, diag.Errorf(diag.Pos{}, "The cache file %s does not hold valid facts: %w", path, err).
			WithHint("Run again with --flush-cache, or remove the file.")
	}
	return facts, nil
}

// Set replaces all of a host's facts.
func (c *Cache) Set(host string, facts *value.Dict) error {
	if c == nil {
		return nil
	} else if c.plugin != nil {
		return c.plugin.Set(host, facts)
	}
	text, err := encode(facts, c.plain)
	if err == nil {
		err = outfile.Write(c.path(host), []byte(text), outfile.Options{})
	}
	if err != nil {
		return fmt.Errorf("caching the facts of %s: %w", host, err)
	}
	return nil
}

// Delete forgets a host's facts.
func (c *Cache) Delete(host string) error {
	if c == nil {
		return nil
	} else if c.plugin != nil {
		return c.plugin.Delete(host)
	}
	if err := os.Remove(c.path(host)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("clearing the fact cache: %w", err)
	}
	return nil
}
