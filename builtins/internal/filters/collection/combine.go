package collection

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"playc/builtins/internal/define"
	"playc/ir/value"
)

type merger struct {
	recursive bool
	lists     string
}

func combine(args define.Rest, named define.Keywords) (value.Value, error) {
	terms, err := appendFlat(nil, args, 1, true)
	switch err = cmp.Or(only(named.Dict, "recursive", "list_merge"), err); {
	case err != nil:
		return nil, err
	case len(terms) == 0:
		return value.NewDict(0), nil
	case len(terms) == 1:
		return terms[0], nil
	}
	m := merger{recursive: value.Truth(named.At("recursive")), lists: "replace"}
	if given, ok := named.Get("list_merge"); ok {
		m.lists = value.Text(given)
	}
	if modes := []string{"replace", "keep", "append", "prepend", "append_rp", "prepend_rp"}; !slices.Contains(modes, m.lists) {
		return nil, fmt.Errorf("'list_merge' must be one of %s", strings.Join(modes, ", "))
	}
	// The order matters for lists, and the reference merges from the right.
	merged := value.NewDict(0)
	for _, term := range slices.Backward(terms) {
		dict, err := define.Dict(term)
		if err != nil {
			return nil, fmt.Errorf("failed to combine variables, expected dicts: %w", err)
		}
		merged = m.dicts(dict, merged)
	}
	return merged, nil
}

func (m merger) dicts(under, over *value.Dict) *value.Dict {
	if value.Equal(under, over) {
		return over.Copy()
	}
	merged := under.Copy()
	for _, entry := range over.Entries() {
		if old, ok := merged.Lookup(entry.Key); ok {
			entry.Value = m.members(old, entry.Value)
		}
		merged.Put(entry.Key, entry.Value)
	}
	return merged
}

func (m merger) members(under, over value.Value) value.Value {
	switch x := under.(type) {
	case value.Mapping:
		if y, ok := over.(value.Mapping); ok && m.recursive {
			return m.dicts(value.AsDict(x), value.AsDict(y))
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
		old = slices.DeleteFunc(slices.Clone(old), setOf(over.Items()).has)
	}
	switch side {
	case "append":
		return value.NewList(slices.Concat(old, over.Items())...)
	case "prepend":
		return value.NewList(slices.Concat(over.Items(), old)...)
	}
	return under
}
