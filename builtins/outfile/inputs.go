package outfile

import (
	"io/fs"
	"maps"
	"os"
	"slices"
	"sync"
)

// Inputs is the set of files that a command reads. It is safe for concurrent use, and a nil *Inputs stays empty.
type Inputs struct {
	mu    sync.Mutex
	files map[string]fs.FileInfo // nil until an output is compared with it, since most runs write none
}

// Add notes files by their paths. One that names nothing does no harm.
func (in *Inputs) Add(paths ...string) {
	if in == nil {
		return
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.files == nil {
		in.files = map[string]fs.FileInfo{}
	}
	for _, path := range paths {
		in.files[path] = nil
	}
}

// Paths lists the files, in no order. What names none may be any text of the command line, and is left out.
func (in *Inputs) Paths() []string {
	if in == nil {
		return nil
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	return slices.DeleteFunc(slices.Collect(maps.Keys(in.files)), func(path string) bool {
		info, err := os.Stat(path)
		return err != nil || !info.Mode().IsRegular()
	})
}

// holds reports whether file is one of the inputs, under any name.
func (in *Inputs) holds(file fs.FileInfo) bool {
	if in == nil {
		return false
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	for path, info := range in.files {
		// A match is looked at again: an input that a task removed may have left its number to another file.
		if info != nil && !os.SameFile(info, file) {
			continue
		}
		if now, err := os.Stat(path); err != nil {
			delete(in.files, path)
		} else if in.files[path] = now; os.SameFile(now, file) {
			return true
		}
	}
	return false
}
