package lookups

import "sync"

// lastParsed spares a loop of lookups from parsing one file for each item. The file is still read each time: its text is in the key.
type lastParsed[K comparable, V any] struct {
	mu     sync.Mutex
	key    *K
	parsed V
}

func (l *lastParsed[K, V]) of(key K, parse func() (V, error)) (V, error) {
	l.mu.Lock()
	known, parsed := l.key, l.parsed
	l.mu.Unlock()
	if known != nil && *known == key {
		return parsed, nil
	}
	parsed, err := parse()
	if err == nil {
		l.mu.Lock()
		l.key, l.parsed = &key, parsed
		l.mu.Unlock()
	}
	return parsed, err
}
