package value

// List is Python's list, or its tuple.
type List struct {
	items []Value
	flags contents
	tuple bool
	group bool // a tuple whose two items also go by the names grouper and list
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

// NewGroup returns one of the tuples that the groupby filter makes.
func NewGroup(grouper Value, members *List) *List {
	l := NewTuple(grouper, members)
	l.group = true
	return l
}

// Strings returns a list of data strings.
func Strings(texts []string) *List {
	items := make([]Value, len(texts))
	for i, text := range texts {
		items[i] = String(text)
	}
	return &List{items: items}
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
	}
	l.items = append(l.items, items...)
}

// SetItems replaces the items of a list that the caller owns.
func (l *List) SetItems(items []Value) {
	l.items, l.flags = items, 0
	for _, item := range items {
		l.flags |= flagsOf(item)
	}
}
