package platform

import (
	"os"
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
	info  os.FileInfo
	value T
}

// Get returns what load gives for the file, calling it only if the file is new or has changed.
func (m *Memo[T]) Get(file string, load func() (T, error)) (T, error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	info, err := os.Stat(file)
	if err != nil {
		return load()
	}
	if old, ok := m.entries[file]; ok && os.SameFile(old.info, info) &&
		old.info.Size() == info.Size() && old.info.ModTime().Equal(info.ModTime()) {
		return old.value, nil
	}
	age := time.Since(info.ModTime())
	loaded, err := load()
	if err == nil && age > settled(info.ModTime()) {
		if m.entries == nil {
			m.entries = map[string]memoEntry[T]{}
		}
		m.entries[file] = memoEntry[T]{info, loaded}
	}
	return loaded, err
}
