package jmespath

import (
	"strings"

	"playc/ir/value"
)

// reference is an &expression, which only a function can use.
type reference struct{ node }

func (*reference) TypeName() string { return "expref" }

func failed(v value.Value) bool {
	_, undefined := v.(*value.Undefined)
	return undefined
}

// typeOf gives JMESPath's name for a value's type.
func typeOf(v value.Value) string {
	switch v := v.(type) {
	case value.NoneType:
		return "null"
	case value.Bool:
		return "boolean"
	case value.Int, value.BigInt, value.Float:
		return "number"
	case value.Str:
		return "string"
	case *value.List:
		if !v.IsTuple() { // which the reference takes for none of JSON's types
			return "array"
		}
	case value.Mapping:
		return "object"
	}
	return v.TypeName()
}

func isTrue(v value.Value) bool { return value.Truth(v) || typeOf(v) == "number" }

func trueOrNull(v value.Value) value.Value {
	if isTrue(v) {
		return value.True
	}
	return value.None
}

func identity(v value.Value) value.Value { return v }

func constant(v value.Value) node { return func(value.Value) value.Value { return v } }

func chain(first, second node) node {
	return func(v value.Value) value.Value {
		if v = first(v); failed(v) {
			return v
		}
		return second(v)
	}
}

func unlessNull(n node) node {
	return func(v value.Value) value.Value {
		if v == value.None {
			return v
		}
		return n(v)
	}
}

func field(name value.Value) node {
	return func(v value.Value) value.Value {
		if m, ok := v.(value.Mapping); ok {
			if member, ok := m.Lookup(name); ok {
				return member
			}
		}
		return value.None
	}
}

// onArray gives null for anything but an array.
func onArray(apply func(*value.List) value.Value) node {
	return func(v value.Value) value.Value {
		if list, ok := v.(*value.List); ok && !list.IsTuple() {
			return apply(list)
		}
		return value.None
	}
}

func index(at value.Value) node {
	return onArray(func(list *value.List) value.Value {
		if n, ok := at.(value.Int); !ok || int(n) >= list.Len() || int(n) < -list.Len() {
			return value.None
		}
		return value.GetItem(list, at)
	})
}

func slice(bounds [3]value.Value) node {
	return onArray(func(list *value.List) value.Value {
		return settle(value.Slice(list, bounds[0], bounds[1], bounds[2]))
	})
}

func settle(v value.Value, err error) value.Value {
	if err != nil {
		return value.Defer(err)
	}
	return v
}

func flattened(v value.Value) value.Value {
	return onArray(func(list *value.List) value.Value {
		flat := value.NewList()
		for _, item := range list.Items() {
			if nested, ok := item.(*value.List); ok && !nested.IsTuple() {
				flat.Append(nested.Items()...)
			} else {
				flat.Append(item)
			}
		}
		return flat
	})(v)
}

func objectValues(v value.Value) value.Value {
	m, ok := v.(value.Mapping)
	if !ok {
		return value.None
	}
	values := value.NewList()
	for _, entry := range value.AsDict(m).Entries() {
		values.Append(entry.Value)
	}
	return values
}

// project applies each to the items of what source gives, and drops the nulls.
func project(source, each node) node {
	return chain(source, onArray(func(list *value.List) value.Value { return mapItems(list, each, false) }))
}

func mapItems(list *value.List, each node, keepNulls bool) value.Value {
	results, each := value.NewList(), chain(identity, each)
	for _, item := range list.Items() {
		if result := each(item); failed(result) {
			return result
		} else if keepNulls || result != value.None {
			results.Append(result)
		}
	}
	return results
}

// gather lists what each node gives.
func gather(nodes []node) node {
	return func(v value.Value) value.Value {
		results := make([]value.Value, len(nodes))
		for i, n := range nodes {
			if results[i] = n(v); failed(results[i]) {
				return results[i]
			}
		}
		return value.NewList(results...)
	}
}

// logical goes on to the right if the left's truth is goOn.
func logical(left, right node, goOn bool) node {
	return func(v value.Value) value.Value {
		if result := left(v); failed(result) || isTrue(result) != goOn {
			return result
		}
		return right(v)
	}
}

func comparison(operator string, left, right node) node {
	ordered := func(v value.Value) bool { return typeOf(v) == "number" || typeOf(v) == "string" }
	return chain(gather([]node{left, right}), func(operands value.Value) value.Value {
		a, b := operands.(*value.List).Items()[0], operands.(*value.List).Items()[1]
		if operator == "==" || operator == "!=" {
			return value.Bool((typeOf(a) == typeOf(b) && value.Equal(a, b)) == (operator == "=="))
		} else if !ordered(a) || !ordered(b) {
			return value.None
		}
		order, err := value.Compare(a, b)
		return settle(value.Bool(strings.IndexByte(operator, "<=>"[order+1]) >= 0), err)
	})
}
