package python

import (
	"archive/tar"
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

var collectionImport = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`ansible_collections\.(\w+\.\w+)`)
})

func importedCollections(source []byte) []string {
	var names []string
	if bytes.Contains(source, []byte("ansible_collections.")) {
		for _, match := range collectionImport().FindAllSubmatch(source, -1) {
			names = append(names, string(match[1]))
		}
	}
	return names
}

// bundle returns a tar archive of all the module_utils that a module can reach: ansible-core's,
// the user's own, and those of each collection that it names. Most modules share one.
func (b *Bridge) bundle(found *install, name string, source []byte) (blob, error) {
	own := b.catalog.PluginDirs("module_utils", b.options.Config.List("DEFAULT_MODULE_UTILS_PATH"))
	collections := slices.Compact(slices.Sorted(slices.Values(append(importedCollections([]byte(name)), importedCollections(source)...))))
	build, _ := b.bundles.LoadOrStore(fmt.Sprintf("%q %q", own, collections), sync.OnceValues(func() (blob, error) {
		return b.buildBundle(found, own, collections)
	}))
	return build.(func() (blob, error))()
}

func (b *Bridge) buildBundle(found *install, own, collections []string) (blob, error) {
	files := map[string][]byte{
		"ansible/__init__.py":         fmt.Appendf(nil, "__version__ = %q\n__author__ = \"Ansible, Inc.\"\n", found.version),
		"ansible/modules/__init__.py": nil,
	}
	add := func(dir, as string) error {
		return fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() && entry.Name() == "__pycache__" {
				return fs.SkipDir // a collection need not have module_utils
			}
			if _, shadowed := files[path.Join(as, name)]; path.Ext(name) != ".py" || shadowed {
				return nil
			}
			source, err := os.ReadFile(filepath.Join(dir, name))
			files[path.Join(as, name)], collections = source, append(collections, importedCollections(source)...)
			return err
		})
	}
	for _, dir := range append(own, filepath.Join(found.site, "ansible", "module_utils")) {
		if err := add(dir, "ansible/module_utils"); err != nil {
			return blob{}, err
		}
	}
	for i := 0; i < len(collections); i++ { // it grows as imports are found
		name := collections[i]
		dir := b.catalog.CollectionDir(name)
		if dir == "" || slices.Index(collections, name) < i {
			continue
		}
		as := "ansible_collections/" + strings.Replace(name, ".", "/", 1) + "/plugins"
		if err := add(filepath.Join(dir, "plugins", "module_utils"), as+"/module_utils"); err != nil {
			return blob{}, err
		}
		// Real packages, so that a copy of the collection on the target cannot get in their way.
		for ; as != "."; as = path.Dir(as) {
			files[as+"/__init__.py"] = nil
		}
	}
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err := w.WriteHeader(&tar.Header{Name: name, Mode: 0o600, Size: int64(len(files[name]))}); err != nil {
			return blob{}, err
		}
		if _, err := w.Write(files[name]); err != nil {
			return blob{}, err
		}
	}
	err := w.Close()
	return newBlob(archive.Bytes()), err
}
