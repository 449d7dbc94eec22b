package value

import "fmt"

// Finish returns v as data that can be stored or sent: tuples and Mappings become lists
// and dicts, and omitted members are dropped. Anything undefined is an error, as is an
// object that only lives inside a template. Omit itself is returned as it is.
// Finish renders no template.
func Finish(v Value) (Value, error) { return finish(v, true) }

// FinishForText is Finish for a value that is about to be written into text, where any object may stand.
func FinishForText(v Value) (Value, error) { return finish(v, false) }

func finish(v Value, stored bool) (Value, error) {
	if flagsOf(v)&holdsUnfinished == 0 {
		return v, nil
	}
	switch v := v.(type) {
	case *Undefined:
		return nil, v.Err
	case OmitType:
		return v, nil
	case *List:
		if v.fields != nil && !stored { // the reference leaves named tuples as they are
			if u := FirstUndefined(v); u != nil {
				return nil, u.Err
			}
			return v, nil
		}
		return finishItems(v.items, stored)
	case *Dict:
		return finishEntries(v.entries, stored)
	case Mapping:
		return finishEntries(entriesOf(v), stored)
	}
	if !stored {
		return v, nil
	}
	return nil, fmt.Errorf("type '%s' is unsupported for variable storage", v.TypeName())
}

func finishItems(items []Value, stored bool) (Value, error) {
	finished := make([]Value, 0, len(items))
	for _, item := range items {
		item, err := finish(item, stored)
		if err != nil {
			return nil, err
		}
		if item != Omit {
			finished = append(finished, item)
		}
	}
	return NewList(finished...), nil
}

func finishEntries(entries []Entry, stored bool) (Value, error) {
	finished := NewDict(len(entries))
	for _, e := range entries {
		member, err := finish(e.Value, stored)
		if err != nil {
			return nil, err
		}
		if member != Omit {
			finished.add(e.Key, member)
		}
	}
	return finished, nil
}

func entriesOf(m Mapping) []Entry {
	if d, ok := m.(*Dict); ok {
		return d.Entries()
	}
	keys := m.Keys()
	entries := make([]Entry, 0, len(keys))
	for _, key := range keys {
		if member, ok := m.Lookup(key); ok {
			entries = append(entries, Entry{key, member})
		}
	}
	return entries
}

// AsDict returns a Mapping as a dict, which is m itself if it is one.
func AsDict(m Mapping) *Dict {
	if d, ok := m.(*Dict); ok {
		return d
	}
	entries := entriesOf(m)
	d := NewDict(len(entries))
	for _, e := range entries {
		d.add(e.Key, e.Value)
	}
	return d
}
