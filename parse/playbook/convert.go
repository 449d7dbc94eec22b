package playbook

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"playc/ir/value"
)

// Convert gives a keyword's rendered value the keyword's type. None and omit stay as they are.
func (k *Keyword) Convert(v value.Value) (value.Value, error) {
	if v == value.None || v == value.Omit {
		return v, nil
	}
	switch k.Type {
	case Bool:
		if b, ok := value.ParseBool(v); ok {
			return value.Bool(b), nil
		}
		return nil, k.mismatch(v, "bool")
	case Int:
		if f, ok := number(v); ok && f == math.Trunc(f) && math.Abs(f) < math.MaxInt64 {
			return value.Int(f), nil
		}
		return nil, k.mismatch(v, "int")
	case Float:
		if s, ok := v.(value.Str); ok && k.Name == "max_fail_percentage" {
			v = value.String(strings.ReplaceAll(s.Text, "%", ""))
		}
		if f, ok := number(v); ok {
			return value.Float(f), nil
		}
		return nil, k.mismatch(v, "float")
	case Text:
		if _, ok := v.(value.Str); !ok {
			return value.String(value.Text(v)), nil
		}
	}
	return v, nil
}

func (k *Keyword) mismatch(v value.Value, want string) error {
	return fmt.Errorf("Error processing keyword '%s': The value %s could not be converted to '%s'.", k.Name, value.Repr(v), want)
}

func number(v value.Value) (float64, bool) {
	switch v := v.(type) {
	case value.Int:
		return float64(v), true
	case value.Float:
		return float64(v), true
	case value.Bool:
		if v {
			return 1, true
		}
		return 0, true
	case value.Str:
		f, err := strconv.ParseFloat(strings.TrimSpace(v.Text), 64)
		return f, err == nil
	}
	return 0, false
}

// Listed returns the items of a keyword that takes one value or a list of them.
func Listed(v value.Value) []value.Value {
	switch v := v.(type) {
	case nil, value.NoneType, value.OmitType:
		return nil
	case *value.List:
		return v.Items()
	}
	return []value.Value{v}
}

// ValidName reports whether a variable may have this name.
func ValidName(name string) bool {
	for i, c := range []byte(name) {
		letter := c == '_' || c|0x20 >= 'a' && c|0x20 <= 'z'
		if !letter && (i == 0 || c < '0' || c > '9') {
			return false
		}
	}
	switch name {
	case "", "true", "false", "none", "True", "False", "None", "not":
		return false
	}
	return true
}
