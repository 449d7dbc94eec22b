package value

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

// Range is Python's range. Its Step is not 0.
type Range struct{ Start, Stop, Step int64 }

// TypeName is "range".
func (Range) TypeName() string { return "range" }

// Len is the number of integers.
func (r Range) Len() int {
	low, high, step := r.Start, r.Stop, uint64(r.Step)
	if r.Step < 0 {
		low, high, step = high, low, -step
	}
	if low >= high {
		return 0
	}
	return int(min((uint64(high-low)-1)/step+1, math.MaxInt))
}

// At returns the i-th integer.
func (r Range) At(i int) Int { return Int(r.Start + int64(i)*r.Step) }

func (r Range) String() string {
	if r.Step == 1 {
		return fmt.Sprintf("range(%d, %d)", r.Start, r.Stop)
	}
	return fmt.Sprintf("range(%d, %d, %d)", r.Start, r.Stop, r.Step)
}

// Items returns what a for loop over v visits, which the caller must not change.
func Items(v Value) ([]Value, error) {
	switch v := v.(type) {
	case *List:
		return v.Items(), nil
	case Mapping:
		keys := v.Keys()
		if slices.ContainsFunc(keys, IsLazy) {
			// A key is never rendered, whatever it looks like.
			keys = slices.Clone(keys)
			for i, key := range keys {
				if s, ok := key.(Str); ok {
					keys[i] = String(s.Text)
				}
			}
		}
		return keys, nil
	case Str:
		return Strings(strings.Split(v.Text, "")).items, nil
	case Bytes:
		items := make([]Value, len(v))
		for i := range items {
			items[i] = Int(v[i])
		}
		return items, nil
	case Range:
		if v.Len() > MaxItems {
			return nil, ErrTooLarge
		}
		items := make([]Value, v.Len())
		for i := range items {
			items[i] = v.At(i)
		}
		return items, nil
	case Blank:
		return nil, nil
	case *Undefined:
		return nil, v.Err
	}
	return nil, fmt.Errorf("'%s' object is not iterable", v.TypeName())
}

// Length is Python's len(v).
func Length(v Value) (int, error) {
	switch v := v.(type) {
	case Str:
		return utf8.RuneCountInString(v.Text), nil
	case Bytes:
		return len(v), nil
	case interface{ Len() int }:
		return v.Len(), nil
	case *Undefined:
		return 0, v.Err
	}
	return 0, fmt.Errorf("object of type '%s' has no len()", v.TypeName())
}

// Contains is Python's `item in container`.
func Contains(container, item Value) (bool, error) {
	undefined, _ := item.(*Undefined)
	switch c := container.(type) {
	case *List:
		for _, member := range c.items {
			if undefined != nil {
				return false, undefined.Err
			} else if u, ok := member.(*Undefined); ok {
				return false, u.Err
			} else if Equal(member, item) {
				return true, nil
			}
		}
		return false, nil
	case Str:
		if s, ok := item.(Str); ok {
			return strings.Contains(c.Text, s.Text), nil
		}
		return false, fmt.Errorf("'in <string>' requires string as left operand, not %s", item.TypeName())
	case Mapping:
		if err := Hashable(item); err != nil {
			return false, err
		}
		_, ok := c.Lookup(item)
		return ok, nil
	case Bytes:
		if part, ok := item.(Bytes); ok {
			return strings.Contains(string(c), string(part)), nil
		} else if n, ok := AsInt(item); ok && 0 <= n && n < 256 {
			return strings.IndexByte(string(c), byte(n)) >= 0, nil
		}
		return false, fmt.Errorf("a bytes-like object is required, not '%s'", item.TypeName())
	case Range:
		if undefined != nil && c.Len() > 0 {
			return false, undefined.Err
		}
		return c.contains(item), nil
	case Blank:
		return false, nil
	case *Undefined:
		return false, c.Err
	}
	return false, fmt.Errorf("argument of type '%s' is not a container or iterable", container.TypeName())
}

func (r Range) contains(item Value) bool {
	n, ok := AsInt(item)
	if f, isFloat := item.(Float); isFloat {
		n, ok = int64(f), Float(int64(f)) == f
	}
	within := r.Step > 0 && r.Start <= n && n < r.Stop || r.Step < 0 && r.Stop < n && n <= r.Start
	return ok && within && (n-r.Start)%r.Step == 0
}

// Hashable returns an error unless v can be a dict's key.
func Hashable(v Value) error {
	switch v := v.(type) {
	case *Undefined:
		return v.Err
	case *List:
		if v.tuple {
			for _, item := range v.items {
				if err := Hashable(item); err != nil {
					return err
				}
			}
			return nil
		}
	case Mapping:
	default:
		return nil
	}
	return fmt.Errorf("unhashable type: '%s'", v.TypeName())
}

// Slice is Python's v[start:stop:step], where None stands for a bound that was left out.
func Slice(v, start, stop, step Value) (Value, error) {
	switch v.(type) {
	case *Undefined:
		return v, nil
	case Str, Bytes, *List, Range:
	default:
		return nil, fmt.Errorf("'%s' object cannot be sliced", v.TypeName())
	}
	length, _ := Length(v)
	r, err := sliceIndexes(length, start, stop, step)
	if err != nil {
		return nil, err
	}
	switch v := v.(type) {
	case Str:
		if length == len(v.Text) && r.Step == 1 {
			return v.Like(v.Text[r.Start:max(r.Start, r.Stop)]), nil
		}
		return v.Like(strings.Join(pick(strings.Split(v.Text, ""), r), "")), nil
	case Bytes:
		return Bytes(pick([]byte(v), r)), nil
	case Range:
		return Range{int64(v.At(int(r.Start))), int64(v.At(int(r.Stop))), v.Step * r.Step}, nil
	}
	l := v.(*List)
	return l.sibling(pick(l.items, r)), nil
}

func pick[T any](items []T, indexes Range) []T {
	picked := make([]T, indexes.Len())
	for i := range picked {
		picked[i] = items[indexes.At(i)]
	}
	return picked
}

func sliceIndexes(length int, start, stop, step Value) (Range, error) {
	var bounds [3]int64
	for i, v := range [3]Value{start, stop, step} {
		n, ok := AsInt(v)
		if huge, isBig := v.(BigInt); isBig {
			n = int64(huge.Sign()) * math.MaxInt32
		} else if !ok && v != None {
			return Range{}, fmt.Errorf("slice indices must be integers or None, not %s", v.TypeName())
		}
		bounds[i] = n
	}
	if step == None {
		bounds[2] = 1
	} else if bounds[2] == 0 {
		return Range{}, fmt.Errorf("slice step cannot be zero")
	}
	low, high := int64(0), int64(length)
	r := Range{low, high, bounds[2]}
	if r.Step < 0 {
		low, high = -1, high-1
		r.Start, r.Stop = high, low
	}
	clamp := func(n int64) int64 {
		if n < 0 {
			n += int64(length)
		}
		return min(max(n, low), high)
	}
	if start != None {
		r.Start = clamp(bounds[0])
	}
	if stop != None {
		r.Stop = clamp(bounds[1])
	}
	return r, nil
}
