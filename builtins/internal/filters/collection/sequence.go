package collection

import (
	"errors"
	"math"
	"slices"
	"strings"

	"playc/builtins/internal/define"
	"playc/ir/value"
)

func length(v value.Value) (int, error) { return value.Length(v) }

func list(v value.Value) (*value.List, error) {
	// Always a copy: `x | list` is how a template gets a list of its own to append to.
	if l, ok := v.(*value.List); ok && value.IsPlain(l) {
		return l.Copy(), nil
	}
	items, err := define.Items(v)
	return value.NewList(slices.Clone(items)...), err
}

func first(v value.Value) (value.Value, error) {
	items, err := value.Items(v)
	if len(items) == 0 {
		return value.NewUndefined("No first item, sequence was empty."), err
	}
	return items[0], nil
}

func last(v value.Value) (value.Value, error) {
	items, err := value.Items(v)
	if len(items) == 0 {
		return value.NewUndefined("No last item, sequence was empty."), err
	}
	if _, isText := v.(value.Str); isText {
		return value.GetItem(v, value.Int(-1)), nil // which stays safe in HTML
	}
	return items[len(items)-1], nil
}

func reverse(v value.Value) (value.Value, error) {
	if _, ok := v.(value.Str); ok {
		return value.Slice(v, value.None, value.None, value.Int(-1))
	}
	items, err := define.Items(v)
	items = slices.Clone(items)
	slices.Reverse(items)
	return value.NewList(items...), err
}

func join(items []value.Value, separator define.Text, attribute value.Value) (string, error) {
	items, err := parsePath(attribute).ofEach(items, value.None)
	if err != nil {
		return "", err
	}
	var b strings.Builder
	for i, item := range items {
		if undefined := value.FirstUndefined(item); undefined != nil {
			return "", undefined.Err
		}
		if i > 0 {
			b.WriteString(string(separator))
		}
		if b.WriteString(value.Text(item)); b.Len() > value.MaxText {
			return "", value.ErrTooLarge
		}
	}
	return b.String(), nil
}

func sum(items []value.Value, attribute, total value.Value) (value.Value, error) {
	if _, ok := total.(value.Str); ok {
		return nil, errors.New("sum cannot add strings: use join")
	}
	items, err := parsePath(attribute).ofEach(items, value.None)
	if err != nil {
		return nil, err
	}
	lost := 0.0 // what rounding dropped, which Python adds back at the end
	for _, item := range items {
		before, compensated := total.(value.Float)
		if total, err = value.Add(total, item); err != nil {
			return nil, err
		}
		if after, ok := total.(value.Float); ok && compensated {
			large := float64(before)
			small, _ := value.AsFloat(item)
			if math.Abs(large) < math.Abs(small) {
				large, small = small, large
			}
			lost += large - float64(after) + small
		}
	}
	if f, ok := total.(value.Float); ok && lost != 0 && !math.IsNaN(lost) && !math.IsInf(lost, 0) {
		return f + value.Float(lost), nil
	}
	return total, nil
}

func batch(items []value.Value, size int, fill value.Value) ([]value.Value, error) {
	if size > value.MaxItems && fill != value.None {
		return nil, value.ErrTooLarge
	}
	var batches []value.Value
	if size == 0 && len(items) > 0 {
		batches = append(batches, value.NewList()) // Jinja finds the first, empty batch full
	}
	if size < 1 {
		size = max(1, len(items))
	}
	for part := range slices.Chunk(items, size) {
		row := value.NewList(slices.Clone(part)...)
		for fill != value.None && row.Len() < size {
			row.Append(fill)
		}
		batches = append(batches, row)
	}
	return batches, nil
}

func slice(items []value.Value, count int, fill value.Value) ([]value.Value, error) {
	if count == 0 {
		return nil, errors.New("slices must not be 0")
	} else if count > value.MaxItems {
		return nil, value.ErrTooLarge
	}
	var columns []value.Value
	short, longer := len(items)/count, len(items)%count
	for i := range count {
		start, end := i*short+min(i, longer), (i+1)*short+min(i+1, longer)
		column := value.NewList(slices.Clone(items[start:end])...)
		if i >= longer && fill != value.None {
			column.Append(fill)
		}
		columns = append(columns, column)
	}
	return columns, nil
}

func flatten(items []value.Value, levels value.Value, skipNulls bool) ([]value.Value, error) {
	depth := float64(math.MaxInt32)
	if levels != value.None {
		var err error
		if depth, err = define.Float(levels); err != nil {
			return nil, err
		}
	}
	return appendFlat(nil, items, int(depth), skipNulls)
}

func appendFlat(flat, items []value.Value, levels int, skipNulls bool) ([]value.Value, error) {
	err := define.Defined(items...)
	for _, item := range items {
		if err != nil {
			return nil, err
		} else if len(flat) > value.MaxItems {
			return nil, value.ErrTooLarge
		}
		if s, _ := item.(value.Str); skipNulls && (item == value.None || s.Text == "None" || s.Text == "null") {
			continue
		}
		if levels < 1 || !isSequence(item) {
			if flat = append(flat, item); skipNulls {
				err = definedMembers(item) // the reference reads them as it compares the item with None
			}
			continue
		}
		var nested []value.Value
		if nested, err = value.Items(item); err == nil {
			flat, err = appendFlat(flat, nested, levels-1, skipNulls)
		}
	}
	return flat, err
}

func definedMembers(v value.Value) error {
	if dict, ok := v.(*value.Dict); ok && !value.IsPlain(v) {
		for _, entry := range dict.Entries() {
			if err := define.Defined(entry.Value); err != nil {
				return err
			}
		}
	}
	return nil
}

func isSequence(v value.Value) bool {
	switch v.(type) {
	case *value.List, value.Range:
		return true
	}
	return false
}
