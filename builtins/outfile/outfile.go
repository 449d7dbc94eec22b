// Package outfile writes the controller's output files. Every one goes through it.
//
// A file gets all of its new content or none, and stays what it was: links are followed, and it
// keeps its owner, mode, ACL and other names. A device, a pipe or one of the process's own
// streams is written to and never replaced. A new file is private unless the caller says otherwise.
package outfile

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"playc/modules/module"
)

const private fs.FileMode = 0o600

var errDivisible = errors.New("it is mounted or another user's, and so cannot be replaced in one step")

// Options say how a file is written. The zero Options give a private file in a folder that exists.
type Options struct {
	// Inputs are the files that must not be written over. It may be nil.
	Inputs *Inputs
	// Mode is that of a new file, less the umask. 0 stands for 0600.
	Mode fs.FileMode
	// Folders, if not 0, is the mode with which missing folders are made.
	Folders fs.FileMode
	// Fresh keeps nothing of a file that exists, so that nobody who could read that can read this.
	Fresh bool
	// Exclusive fails with fs.ErrExist if the file exists, even if another process has just made it.
	Exclusive bool
	// Unsynced does not wait for the disk, for what is of no use after a crash.
	Unsynced bool
	// Indivisible never writes into a file that exists, where a kill could leave half of each content. The file's
	// other names keep the old content, and one that cannot be replaced is an error.
	Indivisible bool
}

// Write gives the file at path this content.
func Write(path string, data []byte, options Options) error {
	draft, err := Create(path, options)
	if err != nil {
		return err
	}
	defer draft.Discard()
	if _, err := draft.Write(data); err != nil {
		return err
	}
	return draft.Commit()
}

// Check returns the error that Write would, as far as that is known beforehand. It leaves no file.
func Check(path string, options Options) error {
	draft, err := Create(path, options)
	if err == nil {
		draft.Discard()
	}
	return err
}

// Append opens a file to add to it, as a log does.
func Append(path string, options Options) (io.WriteCloser, error) {
	to, err := locate(path, options)
	if err != nil {
		return nil, named(path, err)
	} else if to.stream {
		return to.openStream()
	}
	return os.OpenFile(to.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, cmp.Or(options.Mode, private))
}

// Draft is new content on its way to a file. Only its user can read it. It must be discarded, also after Commit.
type Draft struct {
	// Options may be changed until Commit.
	Options
	name   string // as the caller gave it
	to     *target
	file   *os.File
	beside bool // file is in the target's folder
}

// Create starts a draft for the file at path.
func Create(path string, options Options) (*Draft, error) {
	to, err := locate(path, options)
	if err != nil {
		return nil, named(path, err)
	}
	d := &Draft{Options: options, name: path, to: to}
	if !to.stream {
		d.file, err = createIn(filepath.Dir(to.path), private)
		d.beside = err == nil
	}
	// A file may be writable in a folder that is not.
	if !d.beside && to.old != nil && (to.stream || !options.Indivisible) {
		d.file, err = createIn(os.TempDir(), private)
	}
	if err != nil {
		return nil, named(path, err)
	}
	return d, nil
}

const draftPrefix, draftLetters = ".playc-", 12

// IsDraft reports whether a file has the name of a draft, which a killed process leaves behind.
func IsDraft(name string) bool {
	letters, ok := strings.CutPrefix(name, draftPrefix)
	return ok && len(letters) == draftLetters && strings.Trim(letters, "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567") == ""
}

func createIn(dir string, mode fs.FileMode) (*os.File, error) {
	return os.OpenFile(filepath.Join(dir, draftPrefix+rand.Text()[:draftLetters]), os.O_RDWR|os.O_CREATE|os.O_EXCL, mode)
}

// named puts the caller's name for the file in the place of a draft's.
func named(path string, err error) error {
	if err == nil {
		return nil
	} else if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	} else if inner, ok := errors.AsType[*os.LinkError](err); ok {
		err = inner.Err
	}
	return &fs.PathError{Op: "write", Path: path, Err: err}
}

func (d *Draft) Write(data []byte) (int, error) {
	n, err := d.file.Write(data)
	return n, named(d.name, err)
}

// Discard removes what has not been put in place.
func (d *Draft) Discard() {
	_ = d.file.Close()
	_ = os.Remove(d.file.Name())
}

// Commit puts the content in place.
func (d *Draft) Commit() error { return named(d.name, d.commit()) }

func (d *Draft) commit() error {
	old := d.to.old
	inherits := old != nil && !d.Fresh
	switch {
	case d.to.stream:
		return d.pour()
	case !d.beside || inherits && HasOtherNames(old) && !d.Indivisible:
		return d.overwrite()
	case inherits:
		err := module.Inherit(d.file.Name(), d.to.path)
		if now, _ := d.file.Stat(); err != nil || now == nil || !sameOwner(now, old) {
			return d.overwrite()
		}
	case d.Mode != 0:
		if err := d.widen(); err != nil {
			return err
		}
	}
	if !d.Unsynced {
		if err := d.file.Sync(); err != nil {
			return err
		}
	}
	if err := d.file.Close(); err != nil {
		return err
	}
	if d.Exclusive {
		// Where the file system has no hard links, renaming has to do.
		if err := os.Link(d.file.Name(), d.to.path); err == nil || errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	err := os.Rename(d.file.Name(), d.to.path)
	if err != nil && old != nil { // a file that is mounted cannot be renamed over
		return d.overwrite()
	} else if err == nil && d.Indivisible {
		syncFolder(filepath.Dir(d.to.path))
	}
	return err
}

// syncFolder makes a rename outlast a crash, on the systems that can.
func syncFolder(path string) {
	if dir, err := os.Open(path); err == nil {
		_ = errors.Join(dir.Sync(), dir.Close())
	}
}

// widen gives the draft its Mode. An empty file shows what the umask or the folder's ACL leaves of that.
func (d *Draft) widen() error {
	sample, err := createIn(filepath.Dir(d.to.path), d.Mode)
	if err != nil {
		return err
	}
	info, err := sample.Stat()
	if err = errors.Join(err, sample.Close(), os.Remove(sample.Name())); err != nil {
		return err
	}
	if now, err := d.file.Stat(); err != nil || now.Mode() == info.Mode() { // some file systems have one mode, and no chmod
		return err
	}
	return d.file.Chmod(info.Mode().Perm())
}

func (d *Draft) pour() error {
	stream, err := d.to.openStream()
	if err != nil {
		return err
	}
	if _, err = d.file.Seek(0, io.SeekStart); err == nil {
		_, err = io.Copy(stream, d.file)
	}
	return errors.Join(err, stream.Close())
}

// overwrite copies the draft into the file that exists. The part that needs
// more room goes first, so that a full disk leaves the old content whole.
func (d *Draft) overwrite() (err error) {
	if d.Indivisible {
		return errDivisible
	}
	draft, err := os.Open(d.file.Name())
	if err != nil {
		return err
	}
	defer draft.Close()
	file, err := os.OpenFile(d.to.path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	size, err := draft.Seek(0, io.SeekEnd)
	if err == nil && d.Fresh {
		err = file.Chmod(cmp.Or(d.Mode, private) & d.to.old.Mode())
	}
	if err != nil {
		return err
	}
	transfer := func(from, to int64) error {
		_, err := io.Copy(io.NewOffsetWriter(file, from), io.NewSectionReader(draft, from, to-from))
		return err
	}
	shared := min(size, d.to.old.Size())
	if err := transfer(shared, size); err != nil {
		return errors.Join(err, file.Truncate(shared))
	}
	if err := transfer(0, shared); err != nil {
		return err
	}
	return errors.Join(file.Truncate(size), file.Sync())
}
