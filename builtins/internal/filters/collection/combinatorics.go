package collection

import (
	"cmp"
	"errors"
	"slices"

	"playc/builtins/internal/define"
	"playc/builtins/internal/tuples"
	"playc/ir/value"
)

func zip(args define.Rest, named define.Keywords) ([]value.Value, error) {
	lists, err := tuples.Lists(args)
	if err = cmp.Or(err, only(named.Dict, "strict")); err != nil {
		return nil, err
	}
	rows := tuples.Zip(lists, value.None)
	for _, list := range lists {
		if len(list) != len(rows) && value.Truth(named.At("strict")) {
			return nil, errors.New("the lists differ in length")
		}
		rows = rows[:min(len(rows), len(list))]
	}
	return rows, nil
}

func zipLongest(args define.Rest, named define.Keywords) ([]value.Value, error) {
	lists, err := tuples.Lists(args)
	return tuples.Zip(lists, named.At("fillvalue")), cmp.Or(err, only(named.Dict, "fillvalue"))
}

func product(args define.Rest, named define.Keywords) ([]value.Value, error) {
	lists, listErr := tuples.Lists(args)
	times, timesErr := define.IntOr(named.At("repeat"), 1)
	if err := cmp.Or(listErr, timesErr, only(named.Dict, "repeat"), validCount(times)); err != nil {
		return nil, err
	}
	return tuples.Product(slices.Repeat(lists, times))
}

func validCount(n int) error {
	if n < 0 {
		return errors.New("the count must not be negative")
	} else if n > value.MaxItems {
		return value.ErrTooLarge
	}
	return nil
}

func permutations(items []value.Value, size value.Value) ([]value.Value, error) {
	r, err := define.IntOr(size, len(items))
	if err != nil {
		return nil, err
	}
	return choose(items, r, true)
}

func combinations(items []value.Value, size int) ([]value.Value, error) {
	return choose(items, size, false)
}

// choose lists the ways to pick size items, with or without regard to their order.
func choose(items []value.Value, size int, ordered bool) (rows []value.Value, err error) {
	if err := validCount(size); err != nil || size > len(items) {
		return nil, err
	}
	cells := float64(size)
	for i := range size {
		if cells *= float64(len(items) - i); !ordered {
			cells /= float64(i + 1)
		}
	}
	if cells > value.MaxItems {
		return nil, value.ErrTooLarge
	}
	var extend func(row, left []value.Value)
	extend = func(row, left []value.Value) {
		if len(row) == size {
			rows = append(rows, value.NewTuple(slices.Clone(row)...))
			return
		}
		for i, item := range left {
			if ordered {
				extend(append(row, item), slices.Concat(left[:i], left[i+1:]))
			} else if len(row)+len(left)-i >= size {
				extend(append(row, item), left[i+1:])
			}
		}
	}
	extend(nil, items)
	return rows, nil
}
