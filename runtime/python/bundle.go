package python

import (
	"archive/tar"
	"bytes"
	_ "embed"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"playc/builtins/catalog"
)

//go:embed mask.py
var maskSource []byte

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

var coreImport = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^\s*(?:from|import) +ansible\.module_utils\.([\w.]+)`)
})

// bundle returns a tar archive of all the module_utils that a module can reach: ansible-core's,
// the user's own, and those of each collection that it names. Most modules share one.
func (b *Bridge) bundle(found *install, name string, m *moduleFile) (blob, error) {
	names := b.run.Catalog
	m.once.Do(func() {
		m.collections = slices.Compact(slices.Sorted(slices.Values(append(importedCollections([]byte(name)), importedCollections(m.source.content)...))))
		for _, match := range coreImport().FindAllSubmatch(m.source.content, -1) {
			top, _, _ := strings.Cut(string(match[1]), ".")
			if there, _ := filepath.Glob(filepath.Join(found.site, "ansible", "module_utils", top+"*")); there == nil {
				m.outside = append(m.outside, string(match[1]))
			}
		}
	})
	build, _ := b.bundles.LoadOrStore(fmt.Sprint(names.Generation(), m.collections, m.outside), sync.OnceValues(func() (blob, error) {
		utils := &bundler{catalog: names, collections: slices.Clone(m.collections), files: map[string][]byte{
			"ansible/__init__.py":         fmt.Appendf(nil, "__version__ = %q\n__author__ = \"Ansible, Inc.\"\n", found.version),
			"ansible/modules/__init__.py": nil,
		}}
		if err := utils.addAll(filepath.Join(found.site, "ansible", "module_utils"), m.outside); err != nil {
			return blob{}, fmt.Errorf("reading module_utils: %w", err)
		}
		if found.age() == newer {
			const basic = "ansible/module_utils/basic.py"
			utils.files["ansible/module_utils/_playc_mask.py"] = maskSource
			utils.files[basic] = append(utils.files[basic], "\n__import__('importlib').import_module('ansible.module_utils._playc_mask').install(AnsibleModule)\n"...)
		}
		return pack(utils.files)
	}))
	return build.(func() (blob, error))()
}

// bundler gathers module_utils.
type bundler struct {
	catalog     *catalog.Catalog
	files       map[string][]byte // by their paths in the bundle
	collections []string          // that are imported from, so far
}

// addAll adds everything. outside names what the module imports from ansible.module_utils although ansible-core lacks it.
func (b *bundler) addAll(core string, outside []string) error {
	for _, dir := range append(b.catalog.OwnDirs("module_utils"), core) {
		if err := b.addDir(dir, "ansible/module_utils"); err != nil {
			return err
		}
	}
	for _, name := range outside {
		b.addMoved("ansible/module_utils", name, b.catalog.MovedCoreUtil(name))
	}
	for i := 0; i < len(b.collections); i++ { // it grows as imports are found
		name := b.collections[i]
		as := "ansible_collections/" + strings.Replace(name, ".", "/", 1) + "/plugins"
		if slices.Index(b.collections, name) < i {
			continue
		} else if name == "ansible.builtin" {
			b.addFile(as+"/module_utils.py", alias("ansible.module_utils"))
		} else if dir := b.catalog.CollectionDir(name); dir == "" {
			continue
		} else if err := b.addDir(filepath.Join(dir, "plugins", "module_utils"), as+"/module_utils"); err != nil {
			return err
		}
		moved := b.catalog.MovedUtils(name)
		for _, util := range slices.Sorted(maps.Keys(moved)) {
			b.addMoved(as+"/module_utils", util, moved[util])
		}
		// Real packages, so that a copy of the collection on the target cannot get in their way.
		for ; as != "."; as = path.Dir(as) {
			b.addFile(as+"/__init__.py", nil)
		}
	}
	return nil
}

// addFile keeps what is there already, which shadows it.
func (b *bundler) addFile(name string, source []byte) {
	if _, shadowed := b.files[name]; !shadowed {
		b.files[name], b.collections = source, append(b.collections, importedCollections(source)...)
	}
}

func (b *bundler) addDir(dir, as string) error {
	entries, _ := os.ReadDir(dir) // a collection need not have module_utils
	for _, entry := range entries {
		name, file := path.Join(as, entry.Name()), filepath.Join(dir, entry.Name())
		switch {
		case path.Ext(name) == ".py":
			source, err := os.ReadFile(file)
			if err != nil {
				return err
			}
			b.addFile(name, source)
		case !entry.Type().IsRegular() && entry.Name() != "__pycache__" && strings.Count(name, "/") < maxDepth:
			if err := b.addDir(file, name); err != nil {
				return err
			}
		}
	}
	return nil
}

// maxDepth ends a circle of symbolic links.
const maxDepth = 12

// addMoved has the name in a package lead to target, which is a full name or "".
func (b *bundler) addMoved(pkg, name, target string) {
	parts := strings.SplitN(target, ".", 3)
	if len(parts) < 3 {
		return
	}
	if parts[0] != "ansible_collections" {
		target = "ansible_collections." + parts[0] + "." + parts[1] + ".plugins.module_utils." + parts[2]
	}
	if name = pkg + "/" + strings.ReplaceAll(name, ".", "/"); b.files[name+".py"] == nil {
		b.addFile(name+"/__init__.py", alias(target))
	}
}

// alias is the source of a module that is another one.
func alias(target string) []byte {
	return fmt.Appendf(nil, "import importlib, sys\nsys.modules[__name__] = importlib.import_module(%q)\n", target)
}

func pack(files map[string][]byte) (blob, error) {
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
