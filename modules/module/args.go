package module

import (
	"fmt"

	"playc/ir/value"
)

// Args are validated arguments: every parameter is there under its own name, converted
// to its type or None. None reads as the zero value. Asking for a name that the Spec lacks is a bug.
type Args struct{ dict *value.Dict }

// Values returns the arguments as a dict.
func (a Args) Values() *value.Dict { return a.dict }

// Arg returns an argument as it is.
func (a Args) Arg(name string) value.Value {
	v, ok := a.dict.Get(name)
	if !ok && a.dict != nil {
		panic("the spec has no parameter " + name)
	} else if !ok {
		return value.None
	}
	return v
}

// Given reports whether an argument has a value, its own or the default.
func (a Args) Given(name string) bool { return a.Arg(name) != value.None }

// Str returns an argument as text.
func (a Args) Str(name string) string {
	if v := a.Arg(name); v != value.None {
		return value.Text(v)
	}
	return ""
}

// Bool returns an argument's truth.
func (a Args) Bool(name string) bool { return value.Truth(a.Arg(name)) }

// Int returns an Int, Bytes or Bits argument.
func (a Args) Int(name string) int {
	n, _ := a.Arg(name).(value.Int)
	return int(n)
}

// Float returns a Float argument.
func (a Args) Float(name string) float64 {
	f, _ := a.Arg(name).(value.Float)
	return float64(f)
}

// List returns the items of a List argument.
func (a Args) List(name string) []value.Value {
	list, _ := a.Arg(name).(*value.List)
	return list.Items()
}

// Strs returns the items of a List argument as text.
func (a Args) Strs(name string) []string {
	var texts []string
	for _, item := range a.List(name) {
		texts = append(texts, value.Text(item))
	}
	return texts
}

// Dict returns a Dict argument.
func (a Args) Dict(name string) *value.Dict {
	dict, _ := a.Arg(name).(*value.Dict)
	return dict
}

// Sub returns the members of a Dict argument that has Options.
func (a Args) Sub(name string) Args { return Args{a.Dict(name)} }

// Subs returns the members of each item of a List argument that has Options.
func (a Args) Subs(name string) []Args {
	var subs []Args
	for _, item := range a.List(name) {
		if dict, ok := item.(*value.Dict); ok {
			subs = append(subs, Args{dict})
		}
	}
	return subs
}

// Fields builds a dict from alternating keys and values, which are whatever Value accepts.
func Fields(pairs ...any) *value.Dict { return Add(value.NewDict(len(pairs)/2+4), pairs...) }

// Add stores alternating keys and values in dict, and returns it.
func Add(dict *value.Dict, pairs ...any) *value.Dict {
	for i := 0; i < len(pairs); i += 2 {
		key, ok := pairs[i].(string)
		if !ok || i+1 == len(pairs) {
			panic(fmt.Sprintf("a result's field %v is not a key with a value", pairs[i]))
		}
		dict.Set(key, Value(pairs[i+1]))
	}
	return dict
}

// Value converts nil, a bool, number, string, slice of strings, ints or dicts, or a value.Value.
func Value(v any) value.Value {
	switch v := v.(type) {
	case nil:
		return value.None
	case *value.Dict:
		if v == nil {
			return value.None
		}
		return v
	case value.Value:
		return v
	case string:
		return value.String(v)
	case bool:
		return value.Bool(v)
	case int:
		return value.Int(v)
	case int64:
		return value.Int(v)
	case uint32:
		return value.Int(v)
	case uint64:
		return value.Int(v)
	case float64:
		return value.Float(v)
	case []string:
		return value.Strings(v)
	case []int:
		list := value.NewList()
		for _, n := range v {
			list.Append(value.Int(n))
		}
		return list
	case []value.Value:
		return value.NewList(v...)
	case []*value.Dict:
		list := value.NewList()
		for _, item := range v {
			list.Append(item)
		}
		return list
	}
	panic(fmt.Sprintf("a result cannot hold a %T", v))
}

// TextDiff is the diff of a file's content, in the form that --diff prints.
func TextDiff(header, before, after string) *value.Dict {
	return Fields("before", before, "after", after, "before_header", header, "after_header", header)
}
