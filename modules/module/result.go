package module

import (
	"fmt"

	"playc/ir/value"
	"playc/modules/argspec"
)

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

// Value converts nil, a bool, number, string, slice of strings, ints or dicts, an argspec.Opt of those, or a value.Value.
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
	case argspec.Optional:
		return Value(v.Any())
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
