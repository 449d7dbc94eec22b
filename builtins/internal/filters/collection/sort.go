package collection

import (
	"cmp"
	"errors"
	"slices"

	"playc/builtins/internal/define"
	"playc/builtins/internal/version"
	"playc/ir"
	"playc/ir/value"
	"playc/ir/value/pystr"
	"playc/vm"
)

// keyed is an item with what it is compared by.
type keyed struct{ key, item value.Value }

func foldCase(v value.Value, caseSensitive bool) value.Value {
	if s, ok := v.(value.Str); ok && !caseSensitive {
		return value.String(pystr.Lower(s.Text))
	}
	return v
}

func withKeys(items []value.Value, attribute path, fallback value.Value, caseSensitive bool) []keyed {
	rows := make([]keyed, len(items))
	for i, item := range items {
		rows[i] = keyed{foldCase(attribute.of(item, fallback), caseSensitive), item}
	}
	return rows
}

// sorted orders rows in place, equal ones staying as they were, and returns their items.
func sorted(rows []keyed, descending bool) ([]value.Value, error) {
	var failure error
	for _, row := range rows {
		failure = cmp.Or(failure, define.Defined(row.key))
	}
	slices.SortStableFunc(rows, func(a, b keyed) int {
		if descending {
			a, b = b, a
		}
		order, err := value.Compare(a.key, b.key)
		failure = cmp.Or(failure, err)
		return order
	})
	items := make([]value.Value, len(rows))
	for i, row := range rows {
		items[i] = row.item
	}
	return items, failure
}

func sortItems(items []value.Value, descending, caseSensitive bool, attribute value.Value) ([]value.Value, error) {
	attributes := parsePaths(attribute)
	rows := make([]keyed, len(items))
	for i, item := range items {
		key := value.NewList()
		for _, p := range attributes {
			key.Append(foldCase(p.of(item, value.None), caseSensitive))
		}
		if err := define.Defined(key.Items()...); err != nil {
			return nil, err
		}
		rows[i] = keyed{key, item}
	}
	return sorted(rows, descending)
}

func dictSort(v value.Value, caseSensitive bool, by string, descending bool) ([]value.Value, error) {
	side := slices.Index([]string{"key", "value"}, by)
	if side < 0 {
		return nil, errors.New(`You can only sort by either "key" or "value"`)
	}
	entries, err := pairs(v)
	if err != nil {
		return nil, err
	}
	return sorted(withKeys(entries, path{value.Int(side)}, value.None, caseSensitive), descending)
}

func versionSort(items []value.Value, descending bool) ([]value.Value, error) {
	texts, err := define.Strings(items)
	if err != nil {
		return nil, err
	}
	rows := make([]keyed, len(items))
	for i, text := range texts {
		rows[i] = keyed{version.Loose(text), items[i]}
	}
	return sorted(rows, descending)
}

func groupBy(env vm.Env, items []value.Value, attribute, fallback value.Value, caseSensitive bool) ([]value.Value, error) {
	if !define.InDialect(env, ir.PlainContainers) {
		fallback = value.None // since 2.19 a missing attribute fails before the default is looked at
	}
	p := parsePath(attribute)
	rows := withKeys(items, p, fallback, caseSensitive)
	items, err := sorted(rows, false)
	var groups []value.Value
	for start, end := 0, 1; start < len(rows); end++ {
		if end == len(rows) || !value.Equal(rows[start].key, rows[end].key) {
			groups = append(groups, value.NewGroup(p.of(items[start], fallback), value.NewList(items[start:end:end]...)))
			start = end
		}
	}
	return groups, err
}

// extreme makes max if sign is 1, and min if it is -1.
func extreme(sign int) func([]value.Value, bool, value.Value) (value.Value, error) {
	return func(items []value.Value, caseSensitive bool, attribute value.Value) (value.Value, error) {
		if len(items) == 0 {
			return value.NewUndefined("No aggregated item, sequence was empty."), nil
		}
		rows := withKeys(items, parsePath(attribute), value.None, caseSensitive)
		best := rows[0]
		for _, row := range rows[1:] {
			if order, err := value.Compare(row.key, best.key); err != nil {
				return nil, err
			} else if order == sign {
				best = row
			}
		}
		return best.item, define.Defined(best.key)
	}
}
