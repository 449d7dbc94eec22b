package survey

import (
	"cmp"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"playc/cmd/playc/internal/bounds"
	"playc/cmd/playc/internal/cli"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/ir/value/pyjson"
	"playc/parse/source"
	"playc/runtime/factcache"
)

// Facts are those that hosts are taken to have. They are safe for concurrent use, and a nil *Facts has none.
type Facts struct {
	dir, prefix string
	named       bool // by --facts, so that it may hold plain files too
	cache       *factcache.Cache

	mu    sync.Mutex
	hosts map[string]*value.Dict
	err   error
}

// AddFacts adds --facts.
func AddFacts(cmd *cobra.Command, dir *string) {
	cmd.Flags().StringVar(dir, "facts", "", "take facts from this `folder`, which has a JSON file for each host (default the jsonfile fact cache)")
}

// Facts opens the folder that --facts names, or else the fact cache. It writes nothing.
func (f *Flags) Facts(app *cli.App, named string) (*Facts, error) {
	return openFacts(app, f.bounds, named)
}

// UseFactCache gives later worlds the facts in the cache, and reports whether it has any for a host.
func (s *Survey) UseFactCache(host string) (cached bool, err error) {
	if s.facts, err = openFacts(s.app, s.bounds, ""); err != nil {
		return false, err
	}
	return s.facts.Of(host) != nil, s.facts.Err()
}

func openFacts(app *cli.App, within *bounds.Bounds, named string) (*Facts, error) {
	cfg := app.Config
	if named != "" {
		cfg = cfg.With("CACHE_PLUGIN", value.String("jsonfile")).With("jsonfile._uri", value.String(cfg.Path(named))).With("jsonfile._timeout", value.Int(0))
	}
	dir := cfg.String("jsonfile._uri")
	if _, origin, _ := cfg.Value("jsonfile._uri"); origin != cfg.File() {
		within.Grant(dir) // the user has named it
	}
	entries, _ := source.List(dir) // one that cannot be listed has no facts
	switch {
	case named != "" && !source.IsDir(dir):
		return nil, diag.Errorf(diag.Pos{}, "--facts: %s is not a folder", named).WithHint("`playc adhoc all -m setup --tree DIR` makes one")
	case !strings.HasSuffix(cfg.String("CACHE_PLUGIN"), "jsonfile") || dir == "" || !source.IsDir(dir):
		return nil, nil
	case !within.Holds(dir) || slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return !within.Holds(filepath.Join(dir, e.Name())) }):
		app.Display.Report(diag.Warnf(diag.Pos{}, "The fact cache lies outside the project, and was not read.").WithHint("if you trust it, name it with --allow-read"))
		return nil, nil
	}
	cache, err := factcache.Open(cfg)
	return &Facts{dir: dir, prefix: cfg.String("jsonfile._prefix"), named: named != "", cache: cache, hosts: map[string]*value.Dict{}}, err
}

// Of returns a host's facts, or nil.
func (f *Facts) Of(host string) *value.Dict {
	if f == nil {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	facts, known := f.hosts[host]
	if !known {
		var err error
		facts, err = f.read(host)
		if f.err = cmp.Or(f.err, err); facts.Len() == 0 {
			facts = nil
		}
		f.hosts[host] = facts
	}
	return facts
}

// read takes the cache's own file, or else a plain one as `--tree` and older caches have it.
// Only a folder that the user has named has those: a project's settings could make any JSON file pass for one.
func (f *Facts) read(host string) (*value.Dict, error) {
	if facts, err := f.cache.Get(host); facts != nil || err != nil || !f.named {
		return facts, err
	}
	for _, name := range [...]string{f.prefix + host, host + ".json"} {
		path := filepath.Join(f.dir, name)
		if filepath.Base(name) != name || !source.Exists(path) {
			continue
		}
		data, err := source.Read(path)
		if err != nil {
			return nil, err
		}
		decoded, err := pyjson.Decode(strings.TrimPrefix(string(data), "\ufeff"))
		facts, isDict := decoded.(*value.Dict)
		if err != nil || !isDict {
			return nil, fmt.Errorf("%s does not hold the facts of %s as a JSON object", path, host)
		} else if inner, wrapped := facts.At("ansible_facts").(*value.Dict); wrapped {
			return inner, nil
		} else if facts.Has("unreachable") || facts.Has("failed") {
			return nil, nil
		}
		return facts, nil
	}
	return nil, nil
}

// Err is the first failure to read a host's facts.
func (f *Facts) Err() error {
	if f == nil {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.err
}
