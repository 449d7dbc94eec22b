package lookups

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"strings"

	"playc/builtins/internal/define"
	"playc/ir/value"
	"playc/parse/kv"
	"playc/vm"
)

// csvFile lets the options inside one term hold for the terms after it, as the reference does.
func csvFile(env vm.Env, terms define.Rest, o define.Options) (found []value.Value, err error) {
	texts, err := define.Strings(terms)
	if len(texts) == 0 {
		texts = []string{""}
	}
	for _, term := range texts {
		given, parseErr := kv.Parse(value.String(term), false)
		if err = cmp.Or(err, parseErr); err != nil {
			return nil, err
		}
		key, ok := given.Delete(kv.RawParams)
		if !ok {
			return nil, errors.New("Search key is required but was not found")
		}
		o = o.With(given)
		cell, err := csvCell(env, value.Text(key), o)
		if err = cmp.Or(o.Err(), err); err != nil {
			return nil, err
		}
		found = appendFound(found, cell)
	}
	return found, nil
}

// appendFound adds a value, the items of a list, or nothing for None.
func appendFound(found []value.Value, v value.Value) []value.Value {
	if items, ok := v.(*value.List); ok {
		return append(found, items.Items()...)
	} else if v == value.None {
		return found
	}
	return append(found, v)
}

func csvCell(env vm.Env, key string, o define.Options) (value.Value, error) {
	text, err := readText(env, o.Text("file"), o.Text("encoding"))
	delimiter := []rune(strings.Replace(o.Text("delimiter"), "TAB", "\t", 1))
	if err != nil || len(delimiter) != 1 {
		return nil, cmp.Or(err, errors.New("the delimiter must be one character, or TAB"))
	}
	reader := csv.NewReader(strings.NewReader(withNewlines(text)))
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes = delimiter[0], -1, true
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return o.Value("default"), nil
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", o.Text("file"), err)
		}
		row := value.Strings(cells)
		cell := value.GetItem(row, value.Int(o.Int("keycol")))
		if s, ok := cell.(value.Str); ok && s.Text != key {
			continue
		} else if ok {
			cell = value.GetItem(row, value.Int(o.Int("col")))
		}
		if line, _ := reader.FieldPos(0); define.Defined(cell) != nil {
			return nil, fmt.Errorf("line %d of %s has only %d columns", line, o.Text("file"), len(cells))
		}
		return cell, nil
	}
}
