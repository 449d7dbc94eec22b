package vault

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"playc/runtime/files"
)

// stdio is the file name that stands for stdin or stdout.
const stdio = "-"

// manner says how a file takes the place of an old one.
type manner uint8

const (
	private manner = iota // only its owner can read it
	wipeOld               // the same, and the old content is overwritten
	likeOld               // it keeps the old one's mode and owner
)

func (c *command) read(name string) (data []byte, err error) {
	if name == stdio {
		data, err = io.ReadAll(c.app.Stdin)
	} else {
		data, err = os.ReadFile(name)
	}
	if err != nil {
		return nil, fmt.Errorf("unable to read source file (%s): %w", name, err)
	}
	return data, nil
}

func (c *command) write(name string, data []byte, how manner) error {
	if name == stdio {
		_, err := c.app.Display.Write(data)
		return err
	}
	if err := replace(name, data, how); err != nil {
		return fmt.Errorf("unable to write %s: %w", name, err)
	}
	return nil
}

func replace(path string, data []byte, how manner) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return files.Replace(path, data, 0o600, nil)
	case err != nil:
		return err
	case !info.Mode().IsRegular(): // a pipe or a device cannot be renamed over
		return os.WriteFile(path, data, 0o600)
	}
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return err
	}
	if how == likeOld {
		return files.Replace(path, data, info.Mode().Perm(), func(f *os.File) error { return keepOwner(f, info) })
	}
	if how == wipeOld && !hasOtherNames(info) {
		// The old file is overwritten through this handle only after the vault is safely in its place.
		if old, err := os.OpenFile(path, os.O_WRONLY, 0); err == nil {
			defer old.Close()
			if err := files.Replace(path, data, 0o600, nil); err != nil {
				return err
			}
			return overwrite(old)
		}
	}
	return files.Replace(path, data, 0o600, nil)
}

func overwrite(f *os.File) error {
	info, err := f.Stat()
	if err != nil {
		return err
	}
	_, err = f.WriteAt(make([]byte, info.Size()), 0)
	return errors.Join(err, f.Sync())
}

// wipeDir overwrites every file in a folder, the editor's backups too, and removes the folder.
func wipeDir(dir string) error {
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		f, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return errors.Join(overwrite(f), f.Close())
	})
	return errors.Join(err, os.RemoveAll(dir))
}
