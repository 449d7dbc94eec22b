// Package tuples sets the items of several lists side by side, for the filters and lookups that do.
package tuples

import (
	"playc/builtins/internal/define"
	"playc/ir/value"
)

// Lists returns the items of each value.
func Lists(values []value.Value) ([][]value.Value, error) {
	lists := make([][]value.Value, len(values))
	for i, v := range values {
		var err error
		if lists[i], err = define.Items(v); err != nil {
			return nil, err
		}
	}
	return lists, nil
}

// Zip returns a tuple for each position of the longest list, with fill where a list has ended.
func Zip(lists [][]value.Value, fill value.Value) []value.Value {
	longest := 0
	for _, list := range lists {
		longest = max(longest, len(list))
	}
	rows := make([]value.Value, longest)
	for i := range rows {
		row := make([]value.Value, len(lists))
		for j, list := range lists {
			if row[j] = fill; i < len(list) {
				row[j] = list[i]
			}
		}
		rows[i] = value.NewTuple(row...)
	}
	return rows
}

// Product returns a tuple for each way to take one item of every list. The last list varies fastest.
func Product(lists [][]value.Value) ([]value.Value, error) {
	count := 1
	for _, list := range lists {
		count = min(count*len(list), value.MaxItems+1)
	}
	if count*len(lists) > value.MaxItems {
		return nil, value.ErrTooLarge
	}
	rows := make([]value.Value, count)
	for i := range rows {
		row := make([]value.Value, len(lists))
		for j, rest := len(lists)-1, i; j >= 0; j-- {
			row[j], rest = lists[j][rest%len(lists[j])], rest/len(lists[j])
		}
		rows[i] = value.NewTuple(row...)
	}
	return rows, nil
}
