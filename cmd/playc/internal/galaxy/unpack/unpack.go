// Package unpack puts fetched content on the disk, safely.
//
// Content is first laid out in a staging folder that it cannot write outside of. Only when
// it is complete and checked does it take the place of what was installed before.
package unpack

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/ulikunitz/xz"
)

// maxSize bounds what one archive unpacks to.
const maxSize = 4 << 30

// Tar unpacks a tar file, which may be compressed with gzip, bzip2 or xz, into a new folder.
func Tar(archive, dir string) error {
	f, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer f.Close()
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	content, err := decompress(bufio.NewReader(f))
	if err != nil {
		return fmt.Errorf("not a valid tar archive: %w", err)
	}
	members, room := tar.NewReader(content), int64(maxSize)
	for {
		header, err := members.Next()
		if errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, io.LimitReader(content, room)) // reaches the compression's checksum
			return err
		} else if err != nil {
			return fmt.Errorf("not a valid tar archive: %w", err)
		}
		if room -= header.Size; room < 0 {
			return fmt.Errorf("the archive unpacks to more than %d GiB", maxSize>>30)
		}
		if err := Place(root, header, members); err != nil {
			return fmt.Errorf("cannot unpack %q: %w", header.Name, err)
		}
	}
}

func decompress(in *bufio.Reader) (io.Reader, error) {
	switch magic, _ := in.Peek(3); {
	case bytes.HasPrefix(magic, []byte{0x1f, 0x8b}):
		return gzip.NewReader(in)
	case string(magic) == "BZh":
		return bzip2.NewReader(in), nil
	case string(magic) == "\xfd7z":
		return xz.NewReader(in)
	case string(magic) == "\x28\xb5\x2f":
		return nil, errors.New("playc does not read zstd; compress it with gzip, bzip2 or xz")
	}
	return in, nil
}

// Place writes one member of an archive below root.
func Place(root *os.Root, header *tar.Header, content io.Reader) error {
	name := filepath.Clean(strings.TrimLeft(header.Name, "/"))
	if !filepath.IsLocal(name) {
		return errors.New("it would lie outside the folder")
	}
	if err := root.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	switch header.Typeflag {
	case tar.TypeDir:
		return makeFolder(root, name, header.FileInfo().Mode())
	case tar.TypeSymlink:
		return root.Symlink(header.Linkname, name)
	case tar.TypeLink:
		return root.Link(header.Linkname, name)
	case tar.TypeReg:
		return writeFile(root, name, content, header.FileInfo().Mode())
	}
	return nil // devices, pipes and git's comment on the archive
}

// Mode is what is installed of a file's mode: its owner can read and write it, nobody else
// can write it, and nobody can read it who could not before.
func Mode(mode fs.FileMode) fs.FileMode {
	if mode&0o100 != 0 || mode.IsDir() {
		return mode&0o755 | 0o700
	}
	return mode&0o644 | 0o600
}

// makeFolder also narrows a folder that an earlier member has made.
func makeFolder(root *os.Root, name string, mode fs.FileMode) error {
	if err := root.MkdirAll(name, 0o777); err != nil || name == "." {
		return err
	}
	info, err := root.Stat(name)
	if closed := 0o055 &^ mode; err == nil && closed != 0 {
		return root.Chmod(name, info.Mode()&^closed)
	}
	return err
}

func writeFile(root *os.Root, name string, content io.Reader, mode fs.FileMode) error {
	f, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, Mode(mode))
	if err != nil {
		return err
	}
	_, err = io.Copy(f, content)
	return errors.Join(err, f.Close())
}

// CheckLinks returns an error if a symbolic link below dir leads out of it.
func CheckLinks(dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type()&fs.ModeSymlink == 0 {
			return err
		}
		target, err := root.Readlink(name)
		if err != nil {
			return err
		}
		_, err = root.Stat(name)
		if err != nil && !errors.Is(err, fs.ErrNotExist) || filepath.IsAbs(target) || !filepath.IsLocal(filepath.Join(filepath.Dir(name), target)) {
			return fmt.Errorf("the link %q leads outside the folder, to %q", name, target)
		}
		return nil
	})
}

// Install lets fill lay out content in a new folder beside dest, and puts the folder that it
// returns in dest's place. If anything fails, dest stays as it was.
func Install(dest string, fill func(stage string) (string, error)) (err error) {
	if err := os.MkdirAll(filepath.Dir(dest), 0o777); err != nil {
		return err
	}
	work, err := os.MkdirTemp(filepath.Dir(dest), ".playc-")
	if err != nil {
		return err
	}
	stage, old := filepath.Join(work, "new"), filepath.Join(work, "old")
	var ready string
	if err = os.Mkdir(stage, 0o777); err == nil {
		ready, err = fill(stage)
	}
	if err == nil {
		err = CheckLinks(ready)
	}
	if err == nil {
		if err = os.Rename(dest, old); errors.Is(err, fs.ErrNotExist) {
			err = os.Rename(ready, dest)
		} else if err == nil {
			if err = os.Rename(ready, dest); err != nil && os.Rename(old, dest) != nil {
				return fmt.Errorf("%w; the old version is in %s", err, old)
			}
		}
	}
	return errors.Join(err, os.RemoveAll(work))
}
