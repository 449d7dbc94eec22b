// Package collection builds, resolves, installs and verifies collections.
//
// Whatever a collection comes from, it becomes a Tree: a folder with the list of the files
// that belong to it. A source folder's list is made from galaxy.yml, and a built collection's
// is read from FILES.json. Building, installing and verifying are all walks over that list.
package collection

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"playc/cmd/playc/internal/galaxy/version"
	"playc/ir/value"
	"playc/parse/yaml"
)

const (
	manifestFile = "MANIFEST.json"
	filesFile    = "FILES.json"
	sourceFile   = "galaxy.yml"
)

// Collection is a folder that holds a collection, as source or as built.
type Collection struct {
	Name, Version string
	Dir           string
	info          *value.Dict // galaxy.yml, or collection_info of the manifest
	built         bool
}

func (c *Collection) String() string { return c.Name + ":" + c.Version }

// CheckName returns an error unless name is NAMESPACE.NAME. A valid name is also safe in a path.
func CheckName(name string) error {
	namespace, short, _ := strings.Cut(name, ".")
	for _, part := range []string{namespace, short} {
		if part == "" || part[0] <= '9' || strings.Trim(strings.ToLower(part), "abcdefghijklmnopqrstuvwxyz0123456789_") != "" {
			return fmt.Errorf("invalid collection name '%s': it must be <namespace>.<collection>, made of letters, digits and _", name)
		}
	}
	return nil
}

// Root returns the ansible_collections folder of an entry of the collections path.
func Root(path string) string {
	if filepath.Base(path) == "ansible_collections" {
		return path
	}
	return filepath.Join(path, "ansible_collections")
}

func dirOf(root, name string) string { return filepath.Join(root, strings.Replace(name, ".", "/", 1)) }

func loadDict(path string) (*value.Dict, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	v, err := yaml.Load(path, data, yaml.Options{})
	d, ok := v.(*value.Dict)
	if err == nil && !ok {
		return nil, fmt.Errorf("%s must hold a dictionary", path)
	}
	return d, err
}

func text(d *value.Dict, key string) string {
	if d.At(key) == value.None {
		return ""
	}
	return value.Text(d.At(key))
}

// Open reads a built collection, or else a source folder. A folder that is neither gives fs.ErrNotExist.
func Open(dir string) (*Collection, error) {
	manifest, err := loadDict(filepath.Join(dir, manifestFile))
	if errors.Is(err, fs.ErrNotExist) {
		return OpenSource(dir)
	} else if err != nil {
		return nil, err
	}
	info, _ := manifest.At("collection_info").(*value.Dict)
	return described(dir, info, true)
}

// OpenSource reads a folder with a galaxy.yml.
func OpenSource(dir string) (*Collection, error) {
	info, err := loadDict(filepath.Join(dir, sourceFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the collection at '%s' has no %s: %w", dir, sourceFile, fs.ErrNotExist)
	} else if err != nil {
		return nil, err
	}
	return described(dir, info, false)
}

func described(dir string, info *value.Dict, built bool) (*Collection, error) {
	c := &Collection{
		Name: text(info, "namespace") + "." + text(info, "name"), Version: cmp.Or(text(info, "version"), version.Any),
		Dir: dir, info: info, built: built,
	}
	if err := CheckName(c.Name); err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	} else if strings.ContainsAny(c.Version, `/\`) {
		return nil, fmt.Errorf("%s: invalid version %q", dir, c.Version)
	}
	return c, nil
}

func (c *Collection) dependencies() map[string]string {
	listed, _ := c.info.At("dependencies").(*value.Dict)
	ranges := map[string]string{}
	for name := range listed.All() {
		ranges[name] = text(listed, name)
	}
	return ranges
}

// Installed lists the collections below an entry of the collections path, by name.
// One that does not say its version has version.Any.
func Installed(path string) []*Collection {
	root := Root(path)
	dirs, _ := fs.Glob(os.DirFS(root), "*/*") // the pattern is valid
	var found []*Collection
	for _, relative := range dirs {
		name, dir := strings.Replace(relative, "/", ".", 1), filepath.Join(root, relative)
		if info, err := os.Stat(dir); err != nil || !info.IsDir() || CheckName(name) != nil || strings.HasSuffix(name, "__pycache__") {
			continue
		}
		c, err := Open(dir)
		if err != nil {
			c = &Collection{Version: version.Any, Dir: dir}
		}
		c.Name = name
		found = append(found, c)
	}
	return found
}
