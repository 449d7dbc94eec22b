package survey

import (
	"os"
	"path/filepath"
	"slices"

	"playc/parse/playbook"
	"playc/parse/source"
	"playc/runtime/factcache"
)

// UseFactCache gives later worlds the facts in the jsonfile cache, and reports whether it has any for a host. Nothing is written to it.
func (s *Survey) UseFactCache(host string) (cached bool, err error) {
	cfg := s.app.Config
	dir := cfg.String("jsonfile._uri")
	if playbook.ShortName(cfg.String("CACHE_PLUGIN")) != "jsonfile" || !source.IsDir(dir) {
		return false, nil
	}
	if _, named := cfg.Env("ANSIBLE_CACHE_PLUGIN_CONNECTION"); named {
		s.bounds.Grant(dir)
	}
	entries, err := os.ReadDir(dir)
	if err != nil || !s.bounds.Holds(dir) || slices.ContainsFunc(entries, func(e os.DirEntry) bool { return !s.bounds.Holds(filepath.Join(dir, e.Name())) }) {
		s.unread.addOutside(dir)
		return false, nil
	}
	if s.facts, err = factcache.Open(cfg); err != nil {
		return false, err
	}
	facts, err := s.facts.Get(host)
	return facts.Len() > 0, err
}
