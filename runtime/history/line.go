package history

import (
	"encoding/json"
	"reflect"
	"strconv"
	"strings"
	"time"
)

// appendJSON appends one of a record's values as encoding/json would, which reads it back. That package spends 0.25 ms on
// learning the types, and a run that has nothing to do takes 4 ms in all.
func appendJSON(line []byte, v reflect.Value) []byte {
	switch kind := v.Kind(); {
	case kind == reflect.String:
		return appendText(line, v.String())
	case kind == reflect.Bool:
		return strconv.AppendBool(line, v.Bool())
	case kind == reflect.Int:
		return strconv.AppendInt(line, v.Int(), 10)
	case v.Type() == reflect.TypeFor[time.Time]():
		return appendText(line, v.Interface().(time.Time).UTC().Format(time.RFC3339Nano))
	case kind == reflect.Struct:
		return appendStruct(line, v)
	case kind == reflect.Pointer && !v.IsNil():
		return appendJSON(line, v.Elem())
	case kind == reflect.Slice && !v.IsNil():
		line = append(line, '[')
		for i := range v.Len() {
			if i > 0 {
				line = append(line, ',')
			}
			line = appendJSON(line, v.Index(i))
		}
		return append(line, ']')
	}
	other, _ := json.Marshal(v.Interface()) // a record has nothing that JSON lacks
	return append(line, other...)
}

func appendStruct(line []byte, v reflect.Value) []byte {
	line = append(line, '{')
	for i := range v.NumField() {
		name, options, _ := strings.Cut(v.Type().Field(i).Tag.Get("json"), ",")
		field := v.Field(i)
		if empty := field.IsZero() || (field.Kind() == reflect.Map || field.Kind() == reflect.Slice) && field.Len() == 0; empty && options == "omitempty" {
			continue
		} else if line[len(line)-1] != '{' {
			line = append(line, ',')
		}
		line = appendJSON(append(appendText(line, name), ':'), field)
	}
	return append(line, '}')
}

func appendText(line []byte, text string) []byte {
	if strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }) {
		quoted, _ := json.Marshal(text) // any text can be
		return append(line, quoted...)
	}
	return append(append(append(line, '"'), text...), '"')
}

// lines returns each value as a line of JSON.
func lines(values ...any) []byte {
	text := make([]byte, 0, 1024)
	for _, v := range values {
		text = append(appendJSON(text, reflect.ValueOf(v)), '\n')
	}
	return text
}
