package value

import (
	"iter"
	"maps"
	"math"
	"slices"
	"strings"
)

// Dict is Python's dict: it keeps insertion order. A nil *Dict reads as empty.
type Dict struct {
	entries []Entry
	index   map[string]int32 // by hashKey; built once a scan would be slower
	room    *dictRoom        // if set, it holds the index, and the entries unless they are apart
	apart   bool             // the room has its keys, but the entries are its own
	flags   contents
	owner   Ownership
	extent  extent
	sieve   uint64 // has the keyBit of each string key, so that most look-ups of a missing one end at once
}

// Entry is one key with its value.
type Entry struct{ Key, Value Value }

const scanLimit = 12

// NewDict returns an empty dict with room for size entries.
func NewDict(size int) *Dict { return &Dict{entries: make([]Entry, 0, size)} }

// TypeName is "dict".
func (*Dict) TypeName() string { return "dict" }

// Len is the number of entries.
func (d *Dict) Len() int { return len(d.Entries()) }

// Entries returns the entries in order. The caller must not change them.
func (d *Dict) Entries() []Entry {
	if d == nil {
		return nil
	}
	return d.entries
}

// All yields each entry in order, with its key as text.
func (d *Dict) All() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		for _, e := range d.Entries() {
			if !yield(Text(e.Key), e.Value) {
				return
			}
		}
	}
}

// Keys returns the keys in order.
func (d *Dict) Keys() []Value {
	keys := make([]Value, d.Len())
	for i, e := range d.Entries() {
		keys[i] = e.Key
	}
	return keys
}

// Get returns the value under a string key.
func (d *Dict) Get(key string) (Value, bool) {
	if i := d.findText(key); i >= 0 {
		return d.entries[i].Value, true
	}
	return nil, false
}

// Has reports whether d has a string key.
func (d *Dict) Has(key string) bool { return d.findText(key) >= 0 }

// At returns the value under a string key, or None.
func (d *Dict) At(key string) Value {
	if v, ok := d.Get(key); ok {
		return v
	}
	return None
}

// Lookup returns the value under any key.
func (d *Dict) Lookup(key Value) (Value, bool) {
	if i := d.find(key); i >= 0 {
		return d.entries[i].Value, true
	}
	return nil, false
}

// Set stores v under a string key, in a dict that the caller owns, and returns d.
func (d *Dict) Set(key string, v Value) *Dict {
	if i := d.findText(key); i >= 0 {
		d.replace(i, v)
	} else {
		d.add(keyOf(key), v)
	}
	return d
}

// Put stores v under any key, in a dict that the caller owns.
func (d *Dict) Put(key, v Value) {
	if i := d.find(key); i >= 0 {
		d.replace(i, v)
	} else {
		d.add(key, v)
	}
}

// Update stores every entry of other, in a dict that the caller owns, and returns d.
func (d *Dict) Update(other *Dict) *Dict {
	for _, e := range other.Entries() {
		d.Put(e.Key, e.Value)
	}
	return d
}

// Delete removes a string key from a dict that the caller owns.
func (d *Dict) Delete(key string) (Value, bool) { return d.removeAt(d.findText(key)) }

// Remove removes any key from a dict that the caller owns.
func (d *Dict) Remove(key Value) (Value, bool) { return d.removeAt(d.find(key)) }

// Clear empties a dict that the caller owns.
func (d *Dict) Clear() { *d = Dict{flags: d.flags, owner: d.owner} }

// Copy returns a shallow copy that the caller owns.
func (d *Dict) Copy() *Dict {
	if d == nil {
		return &Dict{}
	} else if d.room != nil && !d.apart {
		return &Dict{entries: d.entries, room: d.room, flags: d.flags, extent: d.extent, sieve: d.sieve}
	}
	entries := append(make([]Entry, 0, len(d.entries)+2), d.entries...)
	return &Dict{entries: entries, index: maps.Clone(d.index), room: d.room, apart: d.apart, flags: d.flags, extent: d.extent, sieve: d.sieve}
}

func (d *Dict) replace(i int, v Value) {
	if d.room != nil && !d.apart {
		d.entries, d.apart = slices.Clone(d.entries), true
	}
	d.extent.remove(d.entries[i].Value)
	d.extent.add(v)
	d.entries[i].Value = v
	d.flags |= flagsOf(v)
}

func (d *Dict) add(key, v Value) {
	if s, ok := key.(Str); ok {
		d.sieve |= keyBit(s.Text)
	}
	d.extent.add(v)
	d.flags |= flagsOf(v)
	if d.room != nil && d.addInRoom(Entry{key, v}) {
		return
	}
	d.leaveRoom()
	if d.entries = append(d.entries, Entry{key, v}); d.index != nil {
		d.index[hashKey(key)] = int32(len(d.entries) - 1)
	} else {
		d.reindex()
	}
}

func (d *Dict) removeAt(i int) (Value, bool) {
	if i < 0 {
		return nil, false
	}
	d.leaveRoom()
	v := d.entries[i].Value
	d.extent.remove(v)
	d.entries = slices.Delete(d.entries, i, i+1)
	d.reindex()
	return v, true
}

func (d *Dict) reindex() {
	d.index = nil
	if len(d.entries) > scanLimit {
		d.index = make(map[string]int32, cap(d.entries))
		for i, e := range d.entries {
			d.index[hashKey(e.Key)] = int32(i)
		}
	}
}

func keyBit(key string) uint64 {
	if key == "" {
		return 1
	}
	return 1 << ((uint(len(key))*5 + uint(key[0])*3 + uint(key[len(key)-1])) % 64)
}

func (d *Dict) findText(key string) int {
	if d == nil || d.sieve&keyBit(key) == 0 {
		return -1
	}
	if d.index != nil || d.room != nil {
		return d.findHashed(hashText(key))
	}
	for i := range d.entries {
		if s, ok := d.entries[i].Key.(Str); ok && s.Text == key {
			return i
		}
	}
	return -1
}

func (d *Dict) find(key Value) int {
	if s, ok := key.(Str); ok || d == nil {
		return d.findText(s.Text)
	}
	hash := hashKey(key)
	if d.index != nil || d.room != nil {
		return d.findHashed(hash)
	}
	return slices.IndexFunc(d.entries, func(e Entry) bool { return hashKey(e.Key) == hash })
}

func (d *Dict) findHashed(hash string) int {
	if d.room != nil {
		return d.room.find(hash, len(d.entries))
	} else if i, ok := d.index[hash]; ok {
		return int(i)
	}
	return -1
}

// hashKey gives equal keys the same text, as Python does for 1, 1.0 and True.
// A leading NUL keeps other types apart from strings.
func hashKey(key Value) string {
	switch k := key.(type) {
	case Str:
		return hashText(k.Text)
	case Bool:
		if key = Int(0); k {
			key = Int(1)
		}
	case Float:
		if f := float64(k); f == math.Trunc(f) && math.Abs(f) < math.MaxInt64 {
			key = Int(f)
		}
	}
	return "\x00" + Repr(key)
}

func hashText(text string) string {
	if strings.HasPrefix(text, "\x00") {
		return "\x00" + text
	}
	return text
}

// keyOf spares each result and host a copy of the keys that they all have: a constant takes no allocation.
func keyOf(key string) Value {
	switch key {
	case "changed":
		return Str{Text: "changed"}
	case "failed":
		return Str{Text: "failed"}
	case "skipped":
		return Str{Text: "skipped"}
	case "msg":
		return Str{Text: "msg"}
	case "item":
		return Str{Text: "item"}
	case "results":
		return Str{Text: "results"}
	case "ansible_facts":
		return Str{Text: "ansible_facts"}
	case "ansible_loop_var":
		return Str{Text: "ansible_loop_var"}
	case "skip_reason":
		return Str{Text: "skip_reason"}
	case "false_condition":
		return Str{Text: "false_condition"}
	case "inventory_hostname":
		return Str{Text: "inventory_hostname"}
	case "inventory_hostname_short":
		return Str{Text: "inventory_hostname_short"}
	case "group_names":
		return Str{Text: "group_names"}
	}
	return String(key)
}
