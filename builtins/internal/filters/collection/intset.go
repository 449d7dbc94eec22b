package collection

import (
	"cmp"
	"iter"
	"slices"

	"playc/ir/value"
)

// intSet lays integers out as CPython's hash table does. The reference returns sets in the
// table's order. For strings that changes from run to run, but for integers it is fixed, and
// a list of ports written to a file would change if playc ordered it otherwise.
type intSet struct {
	slots          []slot
	used, occupied int // occupied also counts removed members
}

type slot struct {
	n     int64
	state uint8
}

const (
	vacant uint8 = iota
	live
	removed
)

// inSetOrder returns the result of an operation in Python's order if it holds only integers, and otherwise as it is.
func inSetOrder(result, a, b []value.Value, operation func(a, b *intSet) *intSet) []value.Value {
	if slices.ContainsFunc(result, func(v value.Value) bool { _, ok := v.(value.Int); return !ok }) {
		return result
	}
	sets := [...]*intSet{newIntSet(), newIntSet()}
	for i, items := range [...][]value.Value{a, b} {
		for _, item := range items {
			switch item := item.(type) {
			case value.Int:
				sets[i].add(int64(item))
			case value.Str, value.NoneType: // it is not in the result, and equals no integer
			default:
				return result
			}
		}
	}
	result = result[:0]
	for n := range operation(sets[0], sets[1]).all() {
		result = append(result, value.Int(n))
	}
	return result
}

func newIntSet() *intSet { return &intSet{slots: make([]slot, 8)} }

func (s *intSet) all() iter.Seq[int64] {
	return func(yield func(int64) bool) {
		for _, slot := range s.slots {
			if slot.state == live && !yield(slot.n) {
				return
			}
		}
	}
}

// find returns n's slot, or the one that it would get.
func (s *intSet) find(n int64) *slot {
	const neighbours = 9
	hash := n % (1<<61 - 1)
	if hash == -1 {
		hash = -2
	}
	var reusable *slot
	mask := uint64(len(s.slots) - 1)
	for i, rest := uint64(hash)&mask, uint64(hash)>>5; ; i, rest = (5*i+1+rest)&mask, rest>>5 {
		last := i
		if i+neighbours <= mask {
			last += neighbours
		}
		for j := i; j <= last; j++ {
			at := &s.slots[j]
			if at.state == removed {
				reusable = at
			} else if at.state == vacant {
				return cmp.Or(reusable, at)
			} else if at.n == n {
				return at
			}
		}
	}
}

func (s *intSet) has(n int64) bool { return s.find(n).state == live }

func (s *intSet) add(n int64) {
	at := s.find(n)
	switch at.state {
	case live:
		return
	case vacant:
		s.occupied++
	}
	*at = slot{n, live}
	if s.used++; s.crowded(0) {
		s.resize(4 * s.used)
	}
}

func (s *intSet) remove(n int64) {
	if at := s.find(n); at.state == live {
		at.state = removed
		s.used--
	}
}

func (s *intSet) crowded(more int) bool { return 5*(s.occupied+more) >= 3*(len(s.slots)-1) }

func (s *intSet) resize(above int) {
	size := 8
	for size <= above {
		size *= 2
	}
	members := slices.Collect(s.all())
	s.slots, s.occupied = make([]slot, size), s.used
	for _, n := range members {
		*s.find(n) = slot{n, live}
	}
}

func (s *intSet) merge(other *intSet) *intSet {
	if other.used > 0 && s.crowded(other.used) {
		s.resize(2 * (s.used + other.used))
	}
	if s.occupied == 0 && len(s.slots) == len(other.slots) {
		return &intSet{slices.Clone(other.slots), other.used, other.occupied}
	}
	for n := range other.all() {
		s.add(n)
	}
	return s
}

func (s *intSet) where(other *intSet, has bool) *intSet {
	result := newIntSet()
	for n := range s.all() {
		if other.has(n) == has {
			result.add(n)
		}
	}
	return result
}

func (s *intSet) union(other *intSet) *intSet { return newIntSet().merge(s).merge(other) }

func (s *intSet) intersection(other *intSet) *intSet {
	if other.used > s.used {
		return s.where(other, true)
	}
	return other.where(s, true)
}

func (s *intSet) difference(other *intSet) *intSet {
	if s.used/4 <= other.used {
		return s.where(other, false)
	}
	result := newIntSet().merge(s)
	for n := range other.all() {
		result.remove(n)
	}
	return result
}

func (s *intSet) symmetricDifference(other *intSet) *intSet {
	result := newIntSet().merge(other)
	for n := range s.all() {
		if result.has(n) {
			result.remove(n)
		} else {
			result.add(n)
		}
	}
	return result
}
