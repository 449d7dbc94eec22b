package platform

import (
	"os"
	"slices"
	"sync"
	"time"
)

// settled is how old a file must be before its time can show the next change:
// file systems stamp with a coarse clock.
func settled(stamp time.Time) time.Duration {
	if stamp.Nanosecond() == 0 { // some keep only seconds
		return 2 * time.Second
	}
	return 20 * time.Millisecond
}

// Memo keeps what was worked out from files until they change. The zero Memo is ready for use.
// It holds nothing that belongs to one run, so every request to an agent may share it.
type Memo[T any] struct {
	mutex   sync.Mutex
	entries map[string]memoEntry[T]
}

type memoEntry[T any] struct {
	stamps []os.FileInfo
	value  T
}

// Get returns what load gives for a file, calling it only if that is new, or it or one of the others has changed, come or gone.
func (m *Memo[T]) Get(file string, load func() (T, error), others ...string) (T, error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	stamps, lasting := stampsOf(append([]string{file}, others...))
	if old, ok := m.entries[file]; ok && slices.EqualFunc(old.stamps, stamps, sameStamp) {
		return old.value, nil
	}
	loaded, err := load()
	if err == nil && lasting && stamps[0] != nil {
		if m.entries == nil {
			m.entries = map[string]memoEntry[T]{}
		}
		m.entries[file] = memoEntry[T]{stamps, loaded}
	}
	return loaded, err
}

// stampsOf has nil for a missing file. It reports whether the next change to any of them will show.
func stampsOf(files []string) (stamps []os.FileInfo, lasting bool) {
	lasting = true
	for _, file := range files {
		info, err := os.Stat(file)
		stamps, lasting = append(stamps, info), lasting && (err != nil || time.Since(info.ModTime()) > settled(info.ModTime()))
	}
	return stamps, lasting
}

func sameStamp(a, b os.FileInfo) bool {
	if a == nil || b == nil {
		return a == b
	}
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}
