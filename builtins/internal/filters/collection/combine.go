package collection

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"playc/builtins/internal/define"
	"playc/ir/value"
	"playc/vm"
)

type merger struct {
	recursive bool
	lists     string
	env       vm.Env
	depth     int
}

func combine(env vm.Env, args define.Rest, named define.Keywords) (value.Value, error) {
	terms, err := appendFlat(nil, args, 1, true)
	switch err = cmp.Or(only(named.Dict, "recursive", "list_merge"), err); {
	case err != nil:
		return nil, err
	case len(terms) == 0:
		return value.NewDict(0), nil
	case len(terms) == 1:
		return terms[0], nil
	}
	m := merger{env: env, recursive: value.Truth(named.At("recursive")), lists: "replace"}
	if given, ok := named.Get("list_merge"); ok {
		m.lists = value.Text(given)
	}
	if modes := []string{"replace", "keep", "append", "prepend", "append_rp", "prepend_rp"}; !slices.Contains(modes, m.lists) {
		return nil, fmt.Errorf("'list_merge' must be one of %s", strings.Join(modes, ", "))
	}
	// The order matters for lists, and the reference merges from the right.
	merged := value.NewDict(0)
	for i, term := range slices.Backward(terms) {
		dict, err := define.Dict(term)
		if err != nil {
			return nil, fmt.Errorf("failed to combine variables, expected dicts: %w", err)
		} else if i == len(terms)-1 && value.IsPlain(dict) { // the next one copies it
			merged = dict
		} else {
			merged = m.dicts(dict, merged)
		}
	}
	return merged, nil
}

func (m merger) dicts(under, over *value.Dict) *value.Dict {
	if m.same(under, over) {
		return over.Copy()
	}
	merged := under.Extensible()
	for _, entry := range over.Entries() {
		if old, ok := merged.Lookup(entry.Key); ok {
			entry.Value = m.members(old, entry.Value)
		}
		merged.Put(entry.Key, entry.Value)
	}
	return merged
}

func (m merger) peel(v value.Mapping) *value.Dict {
	dict, _ := define.Dict(define.Peel(m.env, v, m.depth))
	return dict
}

// same is value.Equal, which renders nothing past the first difference.
func (m merger) same(a, b value.Value) bool {
	if !value.IsLazy(a) && !value.IsLazy(b) {
		return value.Equal(a, b)
	}
	m.depth++
	b = define.Peel(m.env, b, m.depth)
	switch x := define.Peel(m.env, a, m.depth).(type) {
	case *value.List:
		y, ok := b.(*value.List)
		return ok && x.IsTuple() == y.IsTuple() && slices.EqualFunc(x.Items(), y.Items(), m.same)
	case value.Mapping:
		y, ok := b.(value.Mapping)
		return ok && x.Len() == y.Len() && !slices.ContainsFunc(value.AsDict(x).Entries(), func(entry value.Entry) bool {
			other, found := y.Lookup(entry.Key)
			return !found || !m.same(entry.Value, other)
		})
	}
	return false
}

func (m merger) members(under, over value.Value) value.Value {
	switch x := under.(type) {
	case value.Mapping:
		if y, ok := over.(value.Mapping); ok && m.recursive {
			m.depth++
			return m.dicts(m.peel(x), m.peel(y))
		}
	case *value.List:
		if y, ok := over.(*value.List); ok && !x.IsTuple() && !y.IsTuple() && m.lists != "replace" {
			return m.joined(x, y)
		}
	}
	return over
}

func (m merger) joined(under, over *value.List) *value.List {
	side, dropPresent := strings.CutSuffix(m.lists, "_rp")
	old := under.Items()
	if dropPresent {
		old, _ = value.Items(m.env.Open(under, vm.AllLevels))
		present, _ := value.Items(m.env.Open(over, vm.AllLevels))
		old, over = slices.DeleteFunc(slices.Clone(old), setOf(present).has), value.NewList(present...)
	}
	switch side {
	case "append":
		if sum, err := value.Add(under, over); err == nil && !dropPresent && value.IsPlain(sum) { // shares its room with under
			return sum.(*value.List)
		}
		return value.NewList(slices.Concat(old, over.Items())...)
	case "prepend":
		return value.NewList(slices.Concat(over.Items(), old)...)
	}
	return under
}
