package lookups

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"playc/builtins/internal/define"
	"playc/ir/value"
	"playc/ir/value/pystr"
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

type table struct {
	text      string
	delimiter rune
}

var lastTable lastParsed[table, [][]string]

func csvCell(env vm.Env, key string, o define.Options) (value.Value, error) {
	text, err := readEncoded(env, o, pystr.DecodeStrictly)
	delimiter := []rune(strings.Replace(o.Text("delimiter"), "TAB", "\t", 1))
	if err != nil || len(delimiter) != 1 {
		return nil, cmp.Or(err, errors.New("the delimiter must be one character, or TAB"))
	}
	keyColumn, column := value.Int(o.Int("keycol")), value.Int(o.Int("col"))
	rows, _ := lastTable.of(table{text, delimiter[0]}, func() ([][]string, error) { return csvRows(withNewlines(text), delimiter[0]), nil })
	for i, cells := range rows {
		if 0 <= keyColumn && int(keyColumn) < len(cells) && cells[keyColumn] != key {
			continue
		}
		row := value.Strings(cells)
		cell := value.GetItem(row, keyColumn)
		if s, ok := cell.(value.Str); ok && s.Text != key {
			continue
		} else if ok {
			cell = value.GetItem(row, column)
		}
		if define.Defined(cell) != nil {
			return nil, fmt.Errorf("row %d of %s has only %d columns", i+1, o.Text("file"), len(cells))
		}
		return cell, nil
	}
	return o.Value("default"), nil
}

// csvRows reads Excel's dialect as Python does, and leaves out empty lines. Text may
// follow a closing quote, which encoding/csv takes for a quoted cell that goes on.
func csvRows(text string, delimiter rune) (rows [][]string) {
	var row []string
	for text != "" || row != nil {
		if row == nil && text[0] == '\n' {
			text = text[1:]
			continue
		}
		var quoted []string // the pieces between doubled quotes
		for strings.HasPrefix(text, `"`) {
			piece, rest, _ := strings.Cut(text[1:], `"`)
			quoted, text = append(quoted, piece), rest
		}
		rest := strings.TrimLeftFunc(text, func(r rune) bool { return r != delimiter && r != '\n' })
		row = append(row, strings.Join(quoted, `"`)+text[:len(text)-len(rest)])
		var more bool
		if text, more = strings.CutPrefix(rest, string(delimiter)); !more {
			rows, row = append(rows, row), nil
		}
	}
	return rows
}
