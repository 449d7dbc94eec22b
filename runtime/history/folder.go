package history

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"playc/builtins/outfile"
	"playc/runtime/config"
	"playc/runtime/output/watch"
)

// Folder holds one user's records.
type Folder string

// Part is the ending of one of a run's files.
type Part string

// The parts.
const (
	record    Part = ".run"
	Journal   Part = ".journal" // how far each host got
	Ledger    Part = ".ledger"  // what an undoable run did
	successor Part = ".resumed" // the ID of the run that took it up
)

// most is how many records without other parts are kept, however young they are.
const most = 1000

var private = outfile.Options{Folders: 0o700}

// Locate returns the folder that the settings name.
func Locate(cfg *config.Config) Folder {
	state := cfg.String("playc.state_dir")
	if shared, _ := cfg.Env("XDG_STATE_HOME"); state == "" && filepath.IsAbs(shared) {
		state = filepath.Join(shared, "playc")
	} else if state == "" {
		state = cfg.Path("~/.local/state/playc")
	}
	return Folder(filepath.Join(state, "runs"))
}

func (f Folder) path(id string, part Part) string { return filepath.Join(string(f), id+string(part)) }

// Writer is a record whose run has not ended.
type Writer struct{ file io.WriteCloser }

// Begin starts a record. It does not wait for the disk.
func (f Folder) Begin(start *Start) (*Writer, error) {
	file, err := f.Append(start.ID, record)
	if err != nil {
		return nil, err
	}
	hold(file)
	if _, err := file.Write(lines(start)); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &Writer{file}, nil
}

// Finish completes the record.
func (w *Writer) Finish(end *End, findings *watch.Findings) error {
	_, err := w.file.Write(lines(end, findings))
	return errors.Join(err, w.file.Close())
}

// Append opens a part of a run, to add to it.
func (f Folder) Append(id string, part Part) (io.WriteCloser, error) {
	return outfile.Append(f.path(id, part), private)
}

// Write stores a part of a run whole.
func (f Folder) Write(id string, part Part, content []byte) error {
	return outfile.Write(f.path(id, part), content, private)
}

// Has reports whether a run has a part.
func (f Folder) Has(id string, part Part) bool {
	_, err := os.Stat(f.path(id, part))
	return err == nil
}

// open refuses a file that another user may have written, since a record says what to run.
func (f Folder) open(id string, part Part) (*os.File, error) {
	file, err := os.Open(f.path(id, part))
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() || !isOwn(info) {
		return nil, errors.Join(fmt.Errorf("%s is not a file of this user's alone, so it is not read", file.Name()), file.Close())
	}
	return file, nil
}

// Read returns a part of a run.
func (f Folder) Read(id string, part Part) ([]byte, error) {
	file, err := f.open(id, part)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(file)
}

// ErrEmpty is what Load says of a record with nothing in it.
var ErrEmpty = errors.New("its run has written nothing to it")

// Load reads a record. An end that was not written whole counts as none.
func (f Folder) Load(id string, findings bool) (*Run, error) {
	file, err := f.open(id, record)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	run, values := &Run{abandoned: isFree(file)}, json.NewDecoder(bufio.NewReader(file))
	err = values.Decode(&run.Start)
	switch {
	case errors.Is(err, io.EOF): // its run has only just begun, was killed just then, or met a full disk
		return nil, fmt.Errorf("%s: %w", file.Name(), ErrEmpty)
	case run.Format > Format:
		return nil, fmt.Errorf("%s has format %d, and this playc reads up to %d: use playc %s or later", file.Name(), run.Format, Format, run.Version)
	case err != nil || run.Format < 1 || run.ID != id:
		return nil, fmt.Errorf("%s is damaged, or is no record of a run: remove it", file.Name())
	case values.Decode(&run.End) != nil:
		run.End, run.abandoned = nil, run.abandoned && isFree(file) // it may have begun or ended meanwhile
	case findings && values.Decode(&run.Findings) != nil:
		run.Findings = nil
	}
	return run, nil
}

// IDs lists the runs, newest first.
func (f Folder) IDs() (ids []string, err error) {
	entries, err := os.ReadDir(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range slices.Backward(entries) {
		if id, ok := strings.CutSuffix(entry.Name(), string(record)); ok {
			ids = append(ids, id)
		}
	}
	return ids, err
}

// Find returns the ID that starts or ends with text.
func (f Folder) Find(text string) (string, error) {
	ids, err := f.IDs()
	if err != nil {
		return "", err
	}
	ids = slices.DeleteFunc(ids, func(id string) bool {
		return text == "" || !strings.HasPrefix(id, text) && !strings.HasSuffix(id, text)
	})
	switch len(ids) {
	case 0:
		return "", fmt.Errorf("There is no run %q in %s. `playc runs` lists those that are kept.", text, f)
	case 1:
		return ids[0], nil
	}
	return "", fmt.Errorf("%q may be %d runs, such as %s and %s. Give more of the ID.", text, len(ids), ids[0], ids[1])
}

// Latest returns the newest run that is wanted, without its findings, or nil.
func (f Folder) Latest(wanted func(*Run) bool) (*Run, error) {
	ids, err := f.IDs()
	for _, id := range ids {
		if run, err := f.Load(id, false); err == nil && wanted(run) {
			return run, nil
		}
	}
	return nil, err
}

// UndoOf returns the newest run that has undone another, or nil.
func (f Folder) UndoOf(run *Run) (undo *Run) {
	if run.Undoable {
		undo, _ = f.Latest(func(later *Run) bool { return later.Undoes == run.ID && !later.Invocation.Check })
	}
	return undo
}

// Discard removes a part of a run, if it can. Prune tries again.
func (f Folder) Discard(id string, part Part) { _ = os.Remove(f.path(id, part)) }

// Claim notes that the run `by` takes up another. Of several that try, one succeeds, and the others get fs.ErrExist.
func (f Folder) Claim(id, by string) error {
	return outfile.Write(f.path(id, successor), []byte(by), outfile.Options{Exclusive: true})
}

// Release takes back a Claim under which nothing was run.
func (f Folder) Release(id string) error { return os.Remove(f.path(id, successor)) }

// Successor returns the ID of the run that has taken up another, or "".
func (f Folder) Successor(id string) string {
	by, _ := f.Read(id, successor)
	return string(by)
}

// Prune removes the runs that started before a time, and the oldest of too many that can be neither resumed nor undone.
func (f Folder) Prune(before time.Time) {
	entries, _ := os.ReadDir(string(f))
	parts, plain := map[string]int{}, 0
	for _, entry := range entries {
		parts[strings.TrimSuffix(entry.Name(), filepath.Ext(entry.Name()))]++
	}
	for _, entry := range slices.Backward(entries) {
		name := entry.Name()
		id := strings.TrimSuffix(name, filepath.Ext(name))
		started, err := time.Parse(idTime, id[:min(len(id), len(idTime))])
		if err != nil || !slices.Contains([]Part{record, Journal, Ledger, successor}, Part(filepath.Ext(name))) {
			continue
		}
		if parts[id] == 1 {
			plain++
		}
		if started.Before(before) || parts[id] == 1 && plain > most {
			_ = os.Remove(filepath.Join(string(f), name)) // another run may be pruning too
		}
	}
}
