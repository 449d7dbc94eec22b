package collection

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"playc/ir/diag"
	"playc/ir/value"
	"playc/ir/value/pyjson"
	"playc/ir/value/pypath"
	"playc/modules/module"
)

// entry is one row of FILES.json.
type entry struct {
	Name   string `json:"name"`
	Kind   string `json:"ftype"`
	SHA256 string `json:"chksum_sha256"`
}

// tree is a collection with its two manifests and the files that they list.
type tree struct {
	*Collection
	manifest, files []byte
	entries         []entry
}

func checksum(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

func (c *Collection) tree(warn diag.Sink) (*tree, error) {
	if c.built {
		return c.listedTree()
	}
	return c.sourceTree(warn)
}

func (c *Collection) listedTree() (t *tree, err error) {
	t = &tree{Collection: c}
	if t.manifest, err = os.ReadFile(filepath.Join(c.Dir, manifestFile)); err != nil {
		return nil, err
	}
	if t.files, err = os.ReadFile(filepath.Join(c.Dir, filesFile)); err != nil {
		return nil, err
	}
	var manifest struct {
		Files entry `json:"file_manifest_file"`
	}
	var listing struct{ Files []entry }
	if err := errors.Join(json.Unmarshal(t.manifest, &manifest), json.Unmarshal(t.files, &listing)); err != nil {
		return nil, fmt.Errorf("the manifests of %s are damaged: %w", c, err)
	} else if manifest.Files.SHA256 != checksum(t.files) {
		return nil, fmt.Errorf("checksum mismatch for '%s' in %s", filesFile, c)
	}
	for _, e := range listing.Files {
		if !filepath.IsLocal(e.Name) {
			return nil, fmt.Errorf("%s lists '%s', which lies outside the collection", c, e.Name)
		} else if e.Name != "." {
			t.entries = append(t.entries, e)
		}
	}
	return t, nil
}

func asList(v value.Value) *value.List {
	if list, ok := v.(*value.List); ok {
		return list
	} else if v == value.None {
		return value.NewList()
	}
	return value.NewList(v)
}

func (c *Collection) sourceTree(warn diag.Sink) (*tree, error) {
	missing := slices.DeleteFunc([]string{"authors", "name", "namespace", "readme", "version"}, c.info.Has)
	if len(missing) > 0 {
		return nil, fmt.Errorf("the %s in '%s' is missing the following mandatory keys: %s", sourceFile, c.Dir, strings.Join(missing, ", "))
	} else if c.info.Has("manifest") {
		return nil, fmt.Errorf("playc does not support the `manifest` key of %s in '%s'; use `build_ignore`", sourceFile, c.Dir)
	}
	patterns := []string{manifestFile, filesFile, sourceFile, "galaxy.yaml", ".git", "*.pyc", "*.retry", "tests/output", strings.Replace(c.Name, ".", "-", 1) + "-*.tar.gz"}
	for _, pattern := range asList(c.info.At("build_ignore")).Items() {
		patterns = append(patterns, value.Text(pattern))
	}
	t := &tree{Collection: c}
	if err := t.walk("", patterns, warn); err != nil {
		return nil, err
	}
	return t, t.describe()
}

func (t *tree) walk(dir string, ignored []string, warn diag.Sink) error {
	children, err := os.ReadDir(filepath.Join(t.Dir, dir))
	if err != nil {
		return err
	}
	for _, child := range children {
		name := path.Join(dir, child.Name())
		if slices.ContainsFunc(ignored, func(pattern string) bool { return pypath.Match(pattern, name) }) {
			continue
		}
		info, err := os.Stat(filepath.Join(t.Dir, name))
		switch {
		case err != nil:
		case info.Mode().IsRegular():
			var data []byte
			data, err = os.ReadFile(filepath.Join(t.Dir, name))
			t.entries = append(t.entries, entry{name, "file", checksum(data)})
		case !info.IsDir() || slices.Contains([]string{"CVS", ".bzr", ".hg", ".git", ".svn", "__pycache__", ".tox"}, child.Name()):
		case child.IsDir():
			t.entries = append(t.entries, entry{Name: name, Kind: "dir"})
			err = t.walk(name, ignored, warn)
		case t.innerLink(name) != "":
			t.entries = append(t.entries, entry{Name: name, Kind: "dir"})
		default:
			warn(diag.Warnf(diag.Pos{}, "Skipping '%s' as it is a symbolic link to a directory outside the collection", filepath.Join(t.Dir, name)))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// innerLink returns the relative target of a link that stays inside the collection, or "".
func (t *tree) innerLink(name string) string {
	if _, err := os.Readlink(filepath.Join(t.Dir, name)); err != nil {
		return ""
	}
	root, _ := filepath.EvalSymlinks(t.Dir)
	target, _ := filepath.EvalSymlinks(filepath.Join(t.Dir, name))
	if inside, err := filepath.Rel(root, target); err != nil || !filepath.IsLocal(inside) {
		return ""
	}
	relative, _ := filepath.Rel(filepath.Dir(filepath.Join(root, name)), target)
	return filepath.ToSlash(relative)
}

func (e entry) row() *value.Dict {
	row := module.Fields("name", e.Name, "ftype", e.Kind, "chksum_type", value.None, "chksum_sha256", value.None, "format", 1)
	if e.SHA256 != "" {
		module.Add(row, "chksum_type", "sha256", "chksum_sha256", e.SHA256)
	}
	return row
}

// describe writes the two manifests.
func (t *tree) describe() error {
	rows := value.NewList(entry{Name: ".", Kind: "dir"}.row())
	for _, e := range t.entries {
		rows.Append(e.row())
	}
	layout := pyjson.Options{Indent: " "}
	files, err := pyjson.Append(nil, module.Fields("files", rows, "format", 1), layout)
	if err != nil {
		return err
	}
	info := value.NewDict(0)
	for key := range strings.FieldsSeq("namespace name version authors readme tags description license license_file dependencies repository documentation homepage issues") {
		switch v := t.info.At(key); {
		case key == "authors" || key == "tags" || key == "license":
			info.Set(key, asList(v))
		case key == "version":
			info.Set(key, value.String(t.Version))
		case key == "dependencies" && v == value.None:
			info.Set(key, value.NewDict(0))
		case key == "license_file" && !value.Truth(v):
			info.Set(key, value.None)
		default:
			info.Set(key, v)
		}
	}
	t.files = files
	t.manifest, err = pyjson.Append(nil, module.Fields("collection_info", info, "file_manifest_file", entry{filesFile, "file", checksum(files)}.row(), "format", 1), layout)
	return err
}
