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
// One that is made ahead of need is checked against the files when it is first needed.
func (b *Bridge) bundle(found *install, name string, m *moduleFile, ahead bool) (*packed, error) {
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
	key := fmt.Sprint(names.Generation(), m.collections, m.outside)
	build := func() (*packed, error) { return newBundle(names, found, m) }
	if early, ok := b.earlyBundles.Load(key); ok {
		build = func() (*packed, error) {
			if p, err := early.(func() (*packed, error))(); err == nil && p.isCurrent(names) {
				return p, nil
			}
			return newBundle(names, found, m)
		}
	}
	kept := &b.bundles
	if _, used := kept.Load(key); ahead && !used {
		kept = &b.earlyBundles
	}
	once, _ := kept.LoadOrStore(key, sync.OnceValues(build))
	return once.(func() (*packed, error))()
}

// packed is a bundle, with how the files and folders that it came from stood.
type packed struct {
	blob
	origins
}

type origins struct {
	read  map[string]stamp
	own   []string          // the user's folders of module_utils
	found map[string]string // the folder of each collection, or ""
}

type stamp struct{ size, time int64 }

func stampOf(path string) stamp {
	info, err := os.Stat(path)
	if err != nil {
		return stamp{}
	}
	return stamp{info.Size(), info.ModTime().UnixNano()}
}

// isCurrent reports whether no task has changed the files since they were read.
func (p *packed) isCurrent(names *catalog.Catalog) bool {
	for name, dir := range p.found {
		if names.CollectionDir(name) != dir {
			return false
		}
	}
	for path, then := range p.read {
		if stampOf(path) != then {
			return false
		}
	}
	return slices.Equal(p.own, names.OwnDirs("module_utils"))
}

func newBundle(names *catalog.Catalog, found *install, m *moduleFile) (*packed, error) {
	utils := &bundler{catalog: names, collections: slices.Clone(m.collections), files: map[string][]byte{
		"ansible/__init__.py":         fmt.Appendf(nil, "__version__ = %q\n__author__ = \"Ansible, Inc.\"\n", found.version),
		"ansible/modules/__init__.py": nil,
	}}
	utils.read, utils.found, utils.own = map[string]stamp{}, map[string]string{}, names.OwnDirs("module_utils")
	if err := utils.addAll(filepath.Join(found.site, "ansible", "module_utils"), m.outside); err != nil {
		return nil, fmt.Errorf("reading module_utils: %w", err)
	}
	if found.age() == newer {
		const basic = "ansible/module_utils/basic.py"
		utils.files["ansible/module_utils/_playc_mask.py"] = maskSource
		utils.files[basic] = append(utils.files[basic], "\n__import__('importlib').import_module('ansible.module_utils._playc_mask').install(AnsibleModule)\n"...)
	}
	archive, err := pack(utils.files)
	return &packed{archive, utils.origins}, err
}

// bundler gathers module_utils.
type bundler struct {
	origins
	catalog     *catalog.Catalog
	files       map[string][]byte // by their paths in the bundle
	collections []string          // that are imported from, so far
}

// addAll adds everything. outside names what the module imports from ansible.module_utils although ansible-core lacks it.
func (b *bundler) addAll(core string, outside []string) error {
	for _, dir := range b.own {
		if err := b.addDir(dir, "ansible/module_utils"); err != nil {
			return err
		}
	}
	if err := b.addCore(core); err != nil {
		return err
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
		} else if b.found[name] = b.catalog.CollectionDir(name); b.found[name] == "" {
			continue
		} else if err := b.addDir(filepath.Join(b.found[name], "plugins", "module_utils"), as+"/module_utils"); err != nil {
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

// addCore adds ansible-core's module_utils, and lists them as those that a fork server may keep loaded.
// The list is empty if the user's own hide any, which the others may import.
func (b *bundler) addCore(dir string) error {
	own := maps.Clone(b.files)
	if err := b.addDir(dir, "ansible/module_utils"); err != nil {
		return err
	}
	var names []string
	for file := range b.files {
		inner, isUtil := strings.CutPrefix(file, "ansible/module_utils/")
		if _, isOwn := own[file]; !isOwn {
			names = append(names, strings.ReplaceAll(strings.TrimSuffix(strings.TrimSuffix(file, ".py"), "/__init__"), "/", "."))
		} else if _, hides := b.read[filepath.Join(dir, inner)]; isUtil && hides {
			names = nil
			break
		}
	}
	slices.Sort(names)
	b.files["core.txt"] = []byte(strings.Join(names, "\n"))
	return nil
}

// addFile keeps what is there already, which shadows it.
func (b *bundler) addFile(name string, source []byte) {
	if _, shadowed := b.files[name]; !shadowed {
		b.files[name], b.collections = source, append(b.collections, importedCollections(source)...)
	}
}

func (b *bundler) addDir(dir, as string) error {
	b.read[dir] = stampOf(dir)
	entries, _ := os.ReadDir(dir) // a collection need not have module_utils
	for _, entry := range entries {
		name, file := path.Join(as, entry.Name()), filepath.Join(dir, entry.Name())
		switch {
		case path.Ext(name) == ".py":
			b.read[file] = stampOf(file)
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
	size := 0
	for _, content := range files {
		size += len(content) + 1024 // a header and the padding
	}
	archive.Grow(size + 1024)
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
