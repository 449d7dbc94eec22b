package object

import (
	"errors"
	"fmt"
	"slices"

	"playc/ir/value"
)

// Loop is a running for loop, and its `loop` variable.
type Loop struct {
	Recursion *Recursion // nil unless the loop is recursive

	list    *value.List // read anew at each step, since the body may append to it
	counter value.Range // what is visited if there is no list
	visited int
	dict    *value.Dict // whose keys the list holds, if any

	sifted  bool // only kept items count
	kept    []value.Value
	changed []value.Value // the last arguments of loop.changed
}

// Recursion lets a loop be called.
type Recursion struct {
	Body  value.Value // runs the loop one level deeper
	Depth int
}

// NewLoop starts a loop over v. A loop over a sifted one visits the items that were kept.
func NewLoop(v value.Value, sifted bool, recursion *Recursion) (value.Value, error) {
	l := &Loop{Recursion: recursion, sifted: sifted}
	switch v := v.(type) {
	case *value.List:
		l.list = v
	case value.Range:
		if l.counter = v; v.Len() > value.MaxItems {
			return nil, value.ErrTooLarge
		}
	case *Loop:
		if !v.sifted {
			return nil, errors.New("a loop cannot run over another loop")
		}
		l.list, l.Recursion = value.NewList(v.kept...), v.Recursion
	default:
		items, err := value.Items(v)
		if err != nil {
			return nil, err
		}
		l.list = value.NewList(items...)
		l.dict, _ = v.(*value.Dict)
	}
	return l, nil
}

// TypeName is Jinja's name for it.
func (*Loop) TypeName() string { return "LoopContext" }

func (l *Loop) String() string { return fmt.Sprintf("<LoopContext %d/%d>", l.index(), l.Len()) }

// Len is the number of items.
func (l *Loop) Len() int {
	if l.list == nil {
		return l.counter.Len()
	}
	return l.list.Len()
}

func (l *Loop) at(i int) value.Value {
	if l.list == nil {
		return l.counter.At(i)
	}
	return l.list.Items()[i]
}

// Next moves on to the next item.
func (l *Loop) Next() (item value.Value, ok bool) {
	if l.visited >= l.Len() {
		return nil, false
	}
	l.visited++
	return l.at(l.visited - 1), true
}

// Outdated reports whether the loop is over a dict that has gained or lost keys since it began.
func (l *Loop) Outdated() bool { return l.dict != nil && l.dict.Len() != l.list.Len() }

// Place returns the list that holds the current item, or None, and the item's index there.
func (l *Loop) Place() (list value.Value, index int) {
	if l.list == nil {
		return value.None, 0
	}
	return l.list, l.visited - 1
}

// Keep counts the current item.
func (l *Loop) Keep() {
	if l.visited <= l.Len() {
		l.kept = append(l.kept, l.at(l.visited-1))
	}
}

func (l *Loop) index() int {
	if l.sifted {
		return len(l.kept)
	}
	return l.visited
}

// Attr implements value.Object.
func (l *Loop) Attr(name string) (value.Value, bool) {
	switch index, left := l.index(), l.Len()-l.visited; name {
	case "index":
		return value.Int(index), true
	case "index0":
		return value.Int(index - 1), true
	case "first":
		return value.Bool(index == 1), true
	case "last":
		return value.Bool(left <= 0), true
	case "length":
		return value.Int(l.Len()), true
	case "revindex":
		return value.Int(left + 1), true
	case "revindex0":
		return value.Int(left), true
	case "depth":
		return value.Int(l.depth() + 1), true
	case "depth0":
		return value.Int(l.depth()), true
	case "previtem":
		return l.previous(), true
	case "nextitem":
		if left <= 0 {
			return value.NewUndefined("there is no next item"), true
		}
		return l.at(l.visited), true
	case "cycle":
		return &Function{name, l.cycle}, true
	case "changed":
		return &Function{name, l.hasChanged}, true
	}
	return nil, false
}

func (l *Loop) depth() int {
	if l.Recursion == nil {
		return 0
	}
	return l.Recursion.Depth
}

func (l *Loop) previous() value.Value {
	switch index := l.index(); {
	case index >= 2 && l.sifted:
		return l.kept[index-2]
	case index >= 2 && index-2 < l.Len():
		return l.at(index - 2)
	}
	return value.NewUndefined("there is no previous item")
}

func (l *Loop) cycle(args []value.Value) (value.Value, error) {
	if len(args) == 0 {
		return nil, errors.New("no items for cycling given")
	}
	return args[max(l.index()-1, 0)%len(args)], nil
}

func (l *Loop) hasChanged(args []value.Value) (value.Value, error) {
	same := l.changed != nil && slices.EqualFunc(l.changed, args, value.Equal)
	l.changed = append([]value.Value{}, args...)
	return value.Bool(!same), nil
}
