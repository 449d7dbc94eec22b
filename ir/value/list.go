package value

import "slices"

// List is Python's list, or its tuple.
type List struct {
	items  []Value
	flags  contents
	tuple  bool
	owner  Ownership
	extent extent
	fields *[]string // the names of a named tuple's items
	room   *listRoom // if set, other lists share the items
}

// NewList returns a list that owns items.
func NewList(items ...Value) *List {
	l := &List{}
	l.SetItems(items)
	return l
}

// NewTuple returns a tuple that owns items.
func NewTuple(items ...Value) *List {
	l := NewList(items...)
	l.tuple = true
	return l
}

// NewNamedTuple returns a tuple whose items are also attributes, with one name for each.
func NewNamedTuple(fields []string, items ...Value) *List {
	l := NewTuple(items...)
	l.fields = &fields
	return l
}

// NewGroup returns one of the tuples that the groupby filter makes.
func NewGroup(grouper Value, members *List) *List {
	return NewNamedTuple([]string{"grouper", "list"}, grouper, members)
}

// FieldIndex is the place of a named tuple's field, or None.
func (l *List) FieldIndex(name string) Value {
	if l.fields == nil || !slices.Contains(*l.fields, name) {
		return None
	}
	return Int(slices.Index(*l.fields, name))
}

// Like returns a list or a tuple of the same kind as l, which owns as many items.
func (l *List) Like(items []Value) *List {
	like := l.sibling(items)
	like.fields = l.fields
	return like
}

// sibling returns a list or a tuple, as l is, that owns items.
func (l *List) sibling(items []Value) *List {
	sibling := NewList(items...)
	sibling.tuple = l.tuple
	return sibling
}

// Strings returns a list of data strings.
func Strings(texts []string) *List {
	items := make([]Value, len(texts))
	for i, text := range texts {
		items[i] = String(text)
	}
	return NewList(items...)
}

// TypeName is "list" or "tuple".
func (l *List) TypeName() string {
	if l.tuple {
		return "tuple"
	}
	return "list"
}

// IsTuple reports whether l is a tuple.
func (l *List) IsTuple() bool { return l.tuple }

// Len is the number of items. A nil list has none.
func (l *List) Len() int { return len(l.Items()) }

// Items returns the items, which the caller must not change.
func (l *List) Items() []Value {
	if l == nil {
		return nil
	}
	return l.items
}

// Append adds items to a list that the caller owns.
func (l *List) Append(items ...Value) {
	for _, item := range items {
		l.flags |= flagsOf(item)
		l.extent.add(item)
	}
	if len(items) > 0 {
		l.items, l.room = append(l.items, items...), nil
	}
}

// SetAt replaces one item of a list that the caller owns.
func (l *List) SetAt(i int, item Value) {
	if l.room != nil {
		l.items, l.room = slices.Clone(l.items), nil
	}
	l.extent.remove(l.items[i])
	l.extent.add(item)
	l.items[i] = item
	l.flags |= flagsOf(item)
}

// SetItems replaces the items of a list that the caller owns.
func (l *List) SetItems(items []Value) {
	l.items, l.room, l.flags, l.extent = items, nil, l.owner.flags(), extent{}
	for _, item := range items {
		l.flags |= flagsOf(item)
		l.extent.add(item)
	}
}
