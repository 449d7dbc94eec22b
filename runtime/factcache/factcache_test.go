package factcache_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"playc/ir/value"
	"playc/runtime/config"
	"playc/runtime/factcache"
)

func open(t *testing.T, environ ...string) (*factcache.Cache, string) {
	dir := t.TempDir()
	cfg, err := config.Load(append(environ, "ANSIBLE_CACHE_PLUGIN=jsonfile", "ANSIBLE_CACHE_PLUGIN_CONNECTION=cache"), dir, nil)
	if err != nil {
		t.Fatal(err)
	}
	cache, err := factcache.Open(cfg)
	if err != nil {
		t.Fatal(err)
	}
	return cache, filepath.Join(dir, "cache")
}

func TestRoundTrip(t *testing.T) {
	cache, dir := open(t)
	moment := time.Date(2001, 1, 2, 3, 4, 5, 6000, time.UTC)
	facts := value.NewDict(2).Set("text", value.String("{{ x }}")).Set("when", value.NewList(value.DateTime{Time: moment}))
	for _, host := range []string{"web1", "/../../outside"} {
		if err := cache.Set(host, facts); err != nil {
			t.Fatal(err)
		}
		if got, err := cache.Get(host); err != nil || value.Repr(got) != value.Repr(facts) || value.IsLazy(got) {
			t.Errorf("Get(%s) = %s, %v", host, value.Repr(got), err)
		}
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 2 || entries[1].Name() != "s1_web1" {
		t.Errorf("the folder holds %v", entries)
	}
	if err := cache.Delete("web1"); err != nil {
		t.Fatal(err)
	}
	if got, err := cache.Get("web1"); got != nil || err != nil {
		t.Errorf("after Delete: %v, %v", got, err)
	}
}

func TestAHostCannotForgeATrustedValue(t *testing.T) {
	cache, _ := open(t)
	forged := value.NewDict(1).Set("fact", value.NewDict(1).Set("__ansible_type", value.String("_AnsibleTaggedStr")))
	if cache.Set("web1", forged) == nil {
		t.Error("the reserved key was written")
	}
}

func TestPlainFormUnderAWX(t *testing.T) {
	cache, dir := open(t, "AWX_ISOLATED_DATA_DIR=/runner")
	if err := cache.Set("web1", value.NewDict(1).Set("a", value.Int(1))); err != nil {
		t.Fatal(err)
	}
	if data, err := os.ReadFile(filepath.Join(dir, "web1")); string(data) != "{\n    \"a\": 1\n}" {
		t.Errorf("the file holds %q, %v", data, err)
	}
}
