package vault

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"playc/builtins/outfile"
)

// stdio is the file name that stands for stdin or stdout.
const stdio = "-"

// manner says how a file takes the place of an old one.
type manner uint8

const (
	private manner = iota // only its owner can read it
	wipeOld               // the same, and the old content is overwritten
	onlyNew               // the same, and there must be no old one
	likeOld               // it keeps the old one's mode, owner, ACL and other names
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
	options := outfile.Options{Inputs: c.app.Config.Inputs(), Fresh: how != likeOld, Exclusive: how == onlyNew}
	var old *os.File
	if info, err := os.Stat(name); err == nil && how == wipeOld && info.Mode().IsRegular() {
		if outfile.HasOtherNames(info) { // a new file would leave the plain text under them
			options.Fresh = false
		} else if old, err = os.OpenFile(name, os.O_WRONLY, 0); err == nil {
			defer old.Close()
		}
	}
	if err := outfile.Write(name, data, options); err != nil {
		return fmt.Errorf("unable to %w", err)
	} else if how == wipeOld && !options.Fresh {
		return os.Chmod(name, 0o600)
	} else if old == nil {
		return nil
	}
	// The old file is overwritten through its handle only after the vault is safely in its place.
	before, err1 := old.Stat()
	now, err2 := os.Stat(name)
	if err := errors.Join(err1, err2); err != nil || os.SameFile(before, now) {
		return err
	}
	return overwrite(old)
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
