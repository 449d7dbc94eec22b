package collection

import (
	"fmt"
	"hash/maphash"
	"slices"

	"playc/builtins/internal/define"
	"playc/ir/value"
	"playc/ir/value/pystr"
	"playc/vm"
)

// set keeps distinct values in the order in which they came. Unlike Python's, it takes lists and dicts.
type set struct {
	items  []value.Value
	texts  map[string]bool
	hashed value.Dict // the rest of what Python can hash

	seed       maphash.Seed
	byDigest   map[uint64][]value.Value
	unhashable []value.Value
	undigested []value.Value // those of them that are not in byDigest
}

func newSet(size int) *set {
	return &set{items: make([]value.Value, 0, size), texts: make(map[string]bool, size), seed: maphash.MakeSeed(), byDigest: map[uint64][]value.Value{}}
}

func setOf(items []value.Value) *set {
	s := newSet(len(items))
	for _, item := range items {
		s.add(item)
	}
	return s
}

func (s *set) has(v value.Value) bool {
	if text, ok := v.(value.Str); ok {
		return s.texts[text.Text]
	} else if value.Hashable(v) == nil {
		_, found := s.hashed.Lookup(v)
		return found
	}
	equal := func(member value.Value) bool { return value.Equal(member, v) }
	if sum, ok := value.Digest(s.seed, v); ok {
		return slices.ContainsFunc(s.byDigest[sum], equal) || slices.ContainsFunc(s.undigested, equal)
	}
	return slices.ContainsFunc(s.unhashable, equal)
}

// add reports whether v is new.
func (s *set) add(v value.Value) bool {
	if s.has(v) {
		return false
	}
	s.items = append(s.items, v)
	if text, ok := v.(value.Str); ok {
		s.texts[text.Text] = true
		return true
	} else if value.Hashable(v) == nil {
		s.hashed.Put(v, value.None)
		return true
	}
	s.unhashable = append(s.unhashable, v)
	if sum, ok := value.Digest(s.seed, v); ok {
		s.byDigest[sum] = append(s.byDigest[sum], v)
	} else {
		s.undigested = append(s.undigested, v)
	}
	return true
}

// where returns the members that other has, or those that it lacks.
func (s *set) where(other *set, has bool) []value.Value {
	return slices.DeleteFunc(slices.Clone(s.items), func(v value.Value) bool { return other.has(v) != has })
}

func unique(items []value.Value, caseSensitive, attribute value.Value) ([]value.Value, error) {
	seen, kept := newSet(len(items)), make([]value.Value, 0, len(items))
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

// whenDistinct gives a filter a shorter way for a list that is known to have no repeats, as one is that a loop
// has built with that filter. shorter returns nil to leave the call to the filter.
func whenDistinct(shorter func(list *value.List, has func(value.Value) bool, rest []value.Value) value.Value) define.Trait {
	return func(b *vm.Builtin) {
		run := b.Fn
		b.Fn = func(env vm.Env, call vm.Call) (value.Value, error) {
			if list, ok := call.Args[0].(*value.List); ok {
				if has, distinct := list.Distinct(pystr.Lower); distinct {
					if v := shorter(list, has, call.Args[1:]); v != nil {
						return v, nil
					}
				}
			}
			return run(env, call)
		}
	}
}

func alreadyUnique(list *value.List, _ func(value.Value) bool, rest []value.Value) value.Value {
	if attribute := rest[1]; attribute != value.None || !value.IsPlain(rest[0]) {
		return nil
	}
	return list.Copy()
}

func unionAtEnd(list *value.List, has func(value.Value) bool, rest []value.Value) value.Value {
	more, ok := rest[0].(*value.List)
	if !ok || !value.IsPlain(more) {
		return nil
	}
	sum, _ := value.Add(list, value.NewList(slices.DeleteFunc(setOf(more.Items()).items, has)...)) // nil if it is too large
	return sum
}
