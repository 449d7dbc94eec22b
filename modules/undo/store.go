package undo

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"playc/ir/nss"
	"playc/ir/value/wire"
	"playc/modules/module"
)

// format is that of a step's file. readStep must go on reading each earlier one.
const format = 1

const (
	stepEnding = ".step"
	doneName   = "undone" // an undo has come to its end here, handlers and all
)

// isOwn reports whether a folder is this user's, and nobody else can write to it.
func isOwn(h *module.Handle, dir string) bool {
	info, err := h.Lstat(dir)
	return err == nil && info.IsDir() && info.UID == os.Geteuid() && info.Perm()&0o022 == 0
}

// shelves lists the folders in which this user's stores may lie, the best first.
func shelves(h *module.Handle) (dirs []string) {
	homes := []string{os.Getenv("HOME")}
	if user := nss.UserWithID(os.Geteuid()); user != nil {
		homes = append(homes, user.HomeDir)
	}
	for _, home := range slices.Compact(homes) {
		if info, err := h.Stat(home); err == nil && path.IsAbs(home) && info.UID == os.Geteuid() { // sudo may leave the login's
			dirs = append(dirs, path.Join(h.RealPath(home), ".local/state/playc/undo"))
		}
	}
	return append(dirs, fmt.Sprintf("/var/tmp/playc-undo-%d", os.Geteuid()))
}

// findStore returns the folder of a store, or "".
func findStore(h *module.Handle, name string) string {
	for _, shelf := range shelves(h) {
		if dir := path.Join(shelf, path.Base(name)); isOwn(h, shelf) && isOwn(h, dir) {
			return dir
		}
	}
	return ""
}

// store is one that this process adds to.
type store struct {
	dir         string
	steps, used atomic.Int64
}

var opened struct {
	sync.Mutex
	stores map[string]*store
}

func openStore(h *module.Handle, keep module.Keeping) (*store, error) {
	opened.Lock()
	defer opened.Unlock()
	if s := opened.stores[keep.Store]; s != nil && isOwn(h, s.dir) {
		return s, os.Chmod(path.Dir(s.dir), 0o700) // a task may have opened up the whole home
	}
	s := &store{dir: findStore(h, keep.Store)}
	if s.dir == "" {
		var err error
		if s.dir, err = makeStore(h, keep); err != nil {
			return nil, err
		}
	}
	entries, err := os.ReadDir(s.dir)
	for _, entry := range entries {
		if info, err := entry.Info(); strings.HasSuffix(entry.Name(), stepEnding) {
			s.steps.Add(1)
		} else if err == nil {
			s.used.Add(info.Size())
		}
	}
	if opened.stores == nil {
		opened.stores = map[string]*store{}
	}
	opened.stores[keep.Store] = s
	return s, err
}

func makeStore(h *module.Handle, keep module.Keeping) (dir string, err error) {
	for _, shelf := range shelves(h) {
		dir = path.Join(shelf, path.Base(keep.Store))
		if err = os.MkdirAll(shelf, 0o700); err == nil && !isOwn(h, shelf) {
			err = fmt.Errorf("%s is not a folder of this user's alone", shelf)
		}
		if err == nil {
			if h.Module() != specName { // which is reading an old store
				sweep(shelf, keep.Days)
			}
			err = errors.Join(os.Chmod(shelf, 0o700), os.MkdirAll(dir, 0o700), syncFolder(shelf))
		}
		if err == nil {
			break
		}
	}
	return dir, err
}

// sweep removes the stores that nothing has been added to for so many days.
func sweep(shelf string, days int) {
	entries, _ := os.ReadDir(shelf)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && info.ModTime().Before(time.Now().AddDate(0, 0, -days)) {
			_ = os.RemoveAll(path.Join(shelf, entry.Name())) // the next run tries again
		}
	}
}

func syncFolder(dir string) error {
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	_ = folder.Sync() // not every file system can
	return folder.Close()
}

// newStep makes the next file. Steps are in the order of their names, whatever the clock does.
func (s *store) newStep() (*os.File, error) {
	for {
		file, err := os.OpenFile(fmt.Sprintf("%s/%08d%s", s.dir, s.steps.Add(1), stepEnding), os.O_WRONLY|os.O_CREATE|os.O_EXCL|os.O_APPEND, 0o600)
		if !errors.Is(err, fs.ErrExist) {
			return file, err
		}
	}
}

// noteKind says what a note tells.
type noteKind int64

// The kinds are stored: add to the end.
const (
	opening noteKind = iota // of the step itself
	pathBefore
	pathAfter
	serviceBefore
	serviceAfter
)

// note is one record of a step.
type note struct {
	kind   noteKind
	name   string // of a path or a service
	state  state
	number int  // of an opening: the controller's
	flag   bool // the step is under no_log, or the service runs
}

func (n note) encode() []byte {
	var e, framed wire.Encoder
	e.Uint(format)
	e.Int(int64(n.kind))
	e.Text(n.name)
	e.Int(int64(n.number))
	e.Bool(n.flag)
	n.state.encode(&e)
	data, _ := e.Finish() // only values can fail
	framed.Bytes(data)
	data, _ = framed.Finish()
	return data
}

// readStep returns the notes of a step. One that was not written whole is about a change that was never made.
func readStep(file string) (notes []note, err error) {
	data, err := os.ReadFile(file)
	for len(data) > 0 {
		size, head := binary.Uvarint(data)
		if head <= 0 || size == 0 || size > uint64(len(data)-head) {
			break
		}
		d := wire.NewDecoder(data[head : head+int(size)])
		if version := d.Uint(); version > format {
			return nil, fmt.Errorf("%s has format %d, and this playc reads up to %d", file, version, format)
		}
		n := note{kind: noteKind(d.Int()), name: d.Text(), number: int(d.Int()), flag: d.Bool(), state: decodeState(d)}
		if err := d.Finish(); err != nil {
			return nil, fmt.Errorf("%s is damaged: %w", file, err)
		}
		notes, data = append(notes, n), data[head+int(size):]
	}
	return notes, err
}
