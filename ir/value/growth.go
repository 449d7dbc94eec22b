package value

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"
)

// Playbooks build a list or a dict by adding to it in a loop, and each item's result keeps its own version.
// So a long one leaves room behind its last member, which the first version to add to it takes. All the versions
// then lie in one array, and each sees as much of it as it had.

// roomyFrom is the length from which that is worth it.
const roomyFrom = 64

type listRoom struct {
	all  []Value
	used atomic.Int64

	mu       sync.Mutex
	distinct map[string]int // the places of the first items, as far as they are strings that differ in lower case too
}

// extended returns a list of l's items and then more.
func (l *List) extended(more *List) *List {
	had, size := len(l.items), len(l.items)+len(more.items)
	if size < roomyFrom || l.tuple || l.owner != Shared {
		return l.sibling(slices.Concat(l.items, more.items))
	}
	room := l.room
	if room == nil || size > len(room.all) || !room.used.CompareAndSwap(int64(had), int64(size)) {
		room = &listRoom{all: make([]Value, size+had/4)}
		room.used.Store(int64(size))
		copy(room.all, l.items)
	}
	longer := &List{items: room.all[:had:size], flags: l.flags, extent: l.extent}
	longer.Append(more.items...)
	longer.room = room
	return longer
}

// Distinct reports whether l is a long list of strings that differ, in lower case too. If so, has looks for a value in it.
// For a list that has grown, only the new items are looked at, so fold, which gives lower case, must always be the same.
func (l *List) Distinct(fold func(string) string) (has func(Value) bool, distinct bool) {
	if len(l.items) < roomyFrom || !IsPlain(l) {
		return nil, false
	}
	r := l.room
	if r == nil {
		r = &listRoom{}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for at := len(r.distinct); at < len(l.items); at++ {
		s, isText := l.items[at].(Str)
		lower := fold(s.Text)
		if _, repeated := r.distinct[lower]; repeated || !isText {
			return nil, false
		} else if r.distinct == nil {
			r.distinct = make(map[string]int, max(len(r.all), len(l.items)))
		}
		r.distinct[lower] = at
	}
	return func(v Value) bool {
		s, _ := v.(Str)
		r.mu.Lock()
		defer r.mu.Unlock()
		at, found := r.distinct[fold(s.Text)]
		return found && at < len(l.items) && Equal(l.items[at], v)
	}, true
}

// Copy returns a list with l's items, which the caller owns. It takes constant time for plain data that has grown.
func (l *List) Copy() *List {
	if l.room == nil || l.flags != 0 {
		return NewList(slices.Clone(l.items)...)
	}
	return &List{items: l.items, extent: l.extent, room: l.room}
}

type dictRoom struct {
	mu    sync.RWMutex
	all   []Entry
	index map[string]int32
}

// Extensible is Copy for a caller that mostly adds new keys. Doing that again to the result takes constant time.
func (d *Dict) Extensible() *Dict {
	c := d.Copy()
	if c.room == nil && len(c.entries) >= roomyFrom {
		c.room = &dictRoom{all: c.entries, index: c.index}
		c.entries, c.index = slices.Clip(c.entries), nil
	}
	return c
}

// find returns the place of a key among the first n entries, or -1.
func (r *dictRoom) find(hash string, n int) int {
	r.mu.RLock()
	defer r.mu.RUnlock()
	if i, ok := r.index[hash]; ok && int(i) < n {
		return int(i)
	}
	return -1
}

// addInRoom adds an entry, unless another version has taken the place.
func (d *Dict) addInRoom(e Entry) bool {
	r := d.room
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.all) != len(d.entries) {
		return false
	}
	r.index[hashKey(e.Key)] = int32(len(r.all))
	if r.all = append(r.all, e); d.apart {
		d.entries = append(d.entries, e)
	} else {
		d.entries = slices.Clip(r.all)
	}
	return true
}

// leaveRoom gives d entries of its own, which it may then change.
func (d *Dict) leaveRoom() {
	r := d.room
	if r == nil {
		return
	}
	r.mu.RLock()
	defer r.mu.RUnlock()
	d.entries, d.index, d.room, d.apart = slices.Clone(d.entries), maps.Clone(r.index), nil, false
	for _, later := range r.all[len(d.entries):] {
		delete(d.index, hashKey(later.Key))
	}
}
