package collection

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"playc/builtins/outfile"
	"playc/cmd/playc/internal/galaxy/unpack"
	"playc/ir/diag"
)

// each hands over the manifests and every listed member, after checking it against its checksum.
func (t *tree) each(visit func(*tar.Header, []byte) error) error {
	now := time.Now()
	for _, e := range append([]entry{{Name: manifestFile}, {Name: filesFile}}, t.entries...) {
		header := &tar.Header{Name: e.Name, Typeflag: tar.TypeReg, Mode: 0o644, ModTime: now}
		var data []byte
		switch link := t.innerLink(e.Name); {
		case e.Name == manifestFile:
			data = t.manifest
		case e.Name == filesFile:
			data = t.files
		case link != "":
			header.Typeflag, header.Linkname = tar.TypeSymlink, link
		case e.Kind == "dir":
			header.Typeflag, header.Name, header.Mode = tar.TypeDir, e.Name+"/", 0o755
			if info, err := os.Stat(filepath.Join(t.Dir, e.Name)); err == nil {
				header.Mode = int64(unpack.Mode(info.Mode()))
			}
		default:
			info, err := os.Stat(filepath.Join(t.Dir, e.Name))
			if err == nil {
				data, err = t.checked(e)
			}
			if err != nil {
				return err
			}
			header.Mode, header.ModTime = int64(unpack.Mode(info.Mode())), info.ModTime()
			if header.Mode&0o100 != 0 { // as in the reference, whoever can read a program can run it
				header.Mode |= header.Mode & 0o044 >> 2
			}
		}
		header.Size = int64(len(data))
		if err := visit(header, data); err != nil {
			return err
		}
	}
	return nil
}

func (t *tree) checked(e entry) ([]byte, error) {
	data, err := os.ReadFile(filepath.Join(t.Dir, e.Name))
	if err == nil && checksum(data) != e.SHA256 {
		return nil, fmt.Errorf("checksum mismatch for '%s' inside %s", e.Name, t)
	}
	return data, err
}

func (c *Collection) archiveName() string {
	return strings.Replace(c.Name, ".", "-", 1) + "-" + c.Version + ".tar.gz"
}

// Build writes the collection's archive into dir, and returns its path.
func (c *Collection) Build(dir string, force bool, warn diag.Sink) (string, error) {
	t, err := c.tree(warn)
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, c.archiveName())
	if _, err := os.Lstat(path); err == nil && !force {
		return "", fmt.Errorf("the file '%s' already exists; use --force to re-create the collection artifact", path)
	}
	var archive bytes.Buffer
	compressed := gzip.NewWriter(&archive)
	members := tar.NewWriter(compressed)
	readers := fs.FileMode(0o644) // of the archive: those who can read every member
	err = t.each(func(header *tar.Header, data []byte) error {
		readers &= header.FileInfo().Mode()
		if err := members.WriteHeader(header); err != nil {
			return err
		}
		_, err := members.Write(data)
		return err
	})
	if err := errors.Join(err, members.Close(), compressed.Close()); err != nil {
		return "", err
	}
	return path, outfile.Write(path, archive.Bytes(), outfile.Options{Mode: readers, Folders: 0o777, Fresh: true})
}

// install puts the collection below an ansible_collections folder.
func (c *Collection) install(root string, warn diag.Sink) error {
	t, err := c.tree(warn)
	if err != nil {
		return err
	}
	err = unpack.Install(dirOf(root, c.Name), func(stage string) (string, error) {
		into, err := os.OpenRoot(stage)
		if err != nil {
			return "", err
		}
		defer into.Close()
		return stage, t.each(func(header *tar.Header, data []byte) error { return unpack.Place(into, header, bytes.NewReader(data)) })
	})
	if err != nil {
		return err
	}
	// The reference keeps a record of where it got the old version, which is no longer true.
	records, _ := fs.Glob(os.DirFS(root), c.Name+"-*.info")
	for _, record := range records {
		err = errors.Join(err, os.RemoveAll(filepath.Join(root, record)))
	}
	return err
}

// Modified lists the files of an installed collection that differ from its manifest, or are not in it.
func (c *Collection) Modified() ([]string, error) {
	if !c.built {
		return nil, fmt.Errorf("%s has no %s to verify it against", c, manifestFile)
	}
	t, err := c.listedTree()
	if err != nil {
		return nil, err
	}
	var modified []string
	listed := map[string]bool{".": true, manifestFile: true, filesFile: true}
	for _, e := range t.entries {
		if listed[e.Name] = true; e.Kind == "file" {
			if _, err := t.checked(e); err != nil {
				modified = append(modified, e.Name)
			}
		}
	}
	err = fs.WalkDir(os.DirFS(c.Dir), ".", func(name string, _ fs.DirEntry, err error) error {
		if !listed[name] && !strings.HasSuffix(name, ".pyc") && !strings.HasSuffix(name, "__pycache__") {
			modified = append(modified, name)
		}
		return err
	})
	slices.Sort(modified)
	return modified, err
}
