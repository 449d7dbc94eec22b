package collection

import (
	"fmt"
	"slices"

	"playc/ir/value"
)

// set keeps distinct values in the order in which they came. Unlike Python's, it takes lists and dicts.
type set struct {
	items      []value.Value
	hashed     value.Dict
	unhashable []value.Value
}

func setOf(items []value.Value) *set {
	s := &set{}
	for _, item := range items {
		s.add(item)
	}
	return s
}

func (s *set) has(v value.Value) bool {
	if value.Hashable(v) != nil {
		return slices.ContainsFunc(s.unhashable, func(member value.Value) bool { return value.Equal(member, v) })
	}
	_, found := s.hashed.Lookup(v)
	return found
}

// add reports whether v is new.
func (s *set) add(v value.Value) bool {
	if s.has(v) {
		return false
	}
	if s.items = append(s.items, v); value.Hashable(v) != nil {
		s.unhashable = append(s.unhashable, v)
	} else {
		s.hashed.Put(v, value.None)
	}
	return true
}

// where returns the members that other has, or those that it lacks.
func (s *set) where(other *set, has bool) []value.Value {
	return slices.DeleteFunc(slices.Clone(s.items), func(v value.Value) bool { return other.has(v) != has })
}

func unique(items []value.Value, caseSensitive, attribute value.Value) ([]value.Value, error) {
	var seen set
	var kept []value.Value
	for _, row := range withKeys(items, parsePath(attribute), value.None, value.Truth(caseSensitive)) {
		if err := value.Hashable(row.key); err != nil {
			if caseSensitive == value.False || value.Truth(attribute) {
				return nil, fmt.Errorf("with case_sensitive=false or attribute, unique cannot fall back on keys that are undefined, lists or dictionaries: %v", err)
			}
			return setOf(items).items, nil
		}
		if seen.add(row.key) {
			kept = append(kept, row.item)
		}
	}
	return kept, nil
}

func union(a, b []value.Value) ([]value.Value, error) {
	return inSetOrder(setOf(slices.Concat(a, b)).items, a, b, (*intSet).union), nil
}

func intersect(a, b []value.Value) ([]value.Value, error) {
	return inSetOrder(setOf(a).where(setOf(b), true), a, b, (*intSet).intersection), nil
}

func difference(a, b []value.Value) ([]value.Value, error) {
	return inSetOrder(setOf(a).where(setOf(b), false), a, b, (*intSet).difference), nil
}

func symmetricDifference(a, b []value.Value) ([]value.Value, error) {
	x, y := setOf(a), setOf(b)
	return inSetOrder(append(x.where(y, false), y.where(x, false)...), a, b, (*intSet).symmetricDifference), nil
}
