package jmespath

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"playc/ir/value"
	"playc/ir/value/pyjson"
	"playc/ir/value/pystr"
)

type arguments = []value.Value

// function has the types of its parameters, parted by spaces. "numbers" and "strings" are
// arrays of one type, and a final "..." repeats the last parameter.
type function struct {
	params string
	run    func(arguments) value.Value
}

var functions = sync.OnceValue(func() map[string]function {
	const sortable = "numbers|strings"
	return map[string]function{
		"abs":         {"number", absolute},
		"avg":         {"numbers", average},
		"ceil":        {"number", rounding(math.Ceil)},
		"contains":    {"array|string any", contains},
		"ends_with":   {"string string", affix(strings.HasSuffix)},
		"floor":       {"number", rounding(math.Floor)},
		"join":        {"string strings", join},
		"keys":        {"object", func(a arguments) value.Value { return value.NewList(slices.Clone(items(a[0]))...) }},
		"length":      {"string|array|object", func(a arguments) value.Value { n, _ := value.Length(a[0]); return value.Int(n) }},
		"map":         {"expref array", func(a arguments) value.Value { return mapItems(a[1].(*value.List), a[0].(*reference).node, true) }},
		"max":         {sortable, extreme(-1)},
		"max_by":      {"array expref", extreme(-1)},
		"merge":       {"object ...", merge},
		"min":         {sortable, extreme(1)},
		"min_by":      {"array expref", extreme(1)},
		"not_null":    {"any ...", notNull},
		"reverse":     {"array|string", func(a arguments) value.Value { return settle(value.Slice(a[0], value.None, value.None, value.Int(-1))) }},
		"sort":        {sortable, func(a arguments) value.Value { return sorted(a, 1) }},
		"sort_by":     {"array expref", func(a arguments) value.Value { return sorted(a, 1) }},
		"starts_with": {"string string", affix(strings.HasPrefix)},
		"sum":         {"numbers", sum},
		"to_array":    {"any", toArray},
		"to_number":   {"any", toNumber},
		"to_string":   {"any", toString},
		"type":        {"any", func(a arguments) value.Value { return value.String(typeOf(a[0])) }},
		"values":      {"object", func(a arguments) value.Value { return objectValues(a[0]) }},
	}
})

func call(name string, args []node) node {
	f, known := functions()[name]
	text, variadic := strings.CutSuffix(f.params, " ...")
	params := strings.Fields(text)
	if !known {
		return constant(value.Defer(fmt.Errorf("Unknown function: %s()", name)))
	} else if len(args) < len(params) || len(args) > len(params) && !variadic {
		return constant(value.Defer(fmt.Errorf("%s() takes %d arguments, not %d", name, len(params), len(args))))
	}
	return chain(gather(args), func(list value.Value) value.Value {
		for i, arg := range items(list) {
			if want := params[min(i, len(params)-1)]; !hasType(arg, want) {
				return value.Defer(fmt.Errorf("%s() expected %s as argument %d, got %s", name, want, i+1, typeOf(arg)))
			}
		}
		return f.run(items(list))
	})
}

func hasType(v value.Value, choices string) bool {
	for want := range strings.SplitSeq(choices, "|") {
		itemType, ofItems := strings.CutSuffix(want, "s")
		other := func(item value.Value) bool { return typeOf(item) != itemType }
		if want == "any" || want == typeOf(v) || ofItems && typeOf(v) == "array" && !slices.ContainsFunc(items(v), other) {
			return true
		}
	}
	return false
}

// items takes an array or an object, for which value.Items cannot fail.
func items(v value.Value) []value.Value {
	members, _ := value.Items(v)
	return members
}

func absolute(a arguments) value.Value {
	if f, _ := value.AsFloat(a[0]); math.Signbit(f) {
		return settle(value.Neg(a[0]))
	}
	return a[0]
}

func sum(a arguments) value.Value {
	total := value.Value(value.Int(0))
	for _, item := range items(a[0]) {
		total = settle(value.Add(total, item))
	}
	return total
}

func average(a arguments) value.Value {
	if count := len(items(a[0])); count > 0 {
		return settle(value.Div(sum(a), value.Int(count)))
	}
	return value.None
}

func rounding(direction func(float64) float64) func(arguments) value.Value {
	return func(a arguments) value.Value {
		if f, ok := a[0].(value.Float); ok && math.Abs(float64(f)) < math.MaxInt64 {
			return value.Int(direction(float64(f)))
		}
		return a[0]
	}
}

func contains(a arguments) value.Value {
	found, err := value.Contains(a[0], a[1])
	return settle(value.Bool(found), err)
}

func affix(has func(s, affix string) bool) func(arguments) value.Value {
	return func(a arguments) value.Value { return value.Bool(has(value.Text(a[0]), value.Text(a[1]))) }
}

func join(a arguments) value.Value {
	var texts []string
	for _, item := range items(a[1]) {
		texts = append(texts, value.Text(item))
	}
	return value.String(strings.Join(texts, value.Text(a[0])))
}

func merge(a arguments) value.Value {
	merged := value.NewDict(0)
	for _, object := range a {
		merged.Update(value.AsDict(object.(value.Mapping)))
	}
	return merged
}

func notNull(a arguments) value.Value {
	return a[max(0, slices.IndexFunc(a, func(v value.Value) bool { return v != value.None }))]
}

// sorted orders an array by its items or by a reference, downwards if sign is -1. Equal items keep their order.
func sorted(a arguments, sign int) value.Value {
	keyList := a[0]
	if len(a) > 1 {
		keyList = mapItems(a[0].(*value.List), a[1].(*reference).node, true)
	}
	if failed(keyList) {
		return keyList
	} else if !hasType(keyList, "numbers|strings") {
		return value.Defer(fmt.Errorf("the keys to sort by must be all numbers or all strings"))
	}
	rows := make([]value.Entry, len(items(keyList)))
	for i, key := range items(keyList) {
		rows[i] = value.Entry{Key: key, Value: items(a[0])[i]}
	}
	slices.SortStableFunc(rows, func(x, y value.Entry) int {
		order, _ := value.Compare(x.Key, y.Key)
		return sign * order
	})
	result := value.NewList()
	for _, row := range rows {
		result.Append(row.Value)
	}
	return result
}

func extreme(sign int) func(arguments) value.Value {
	return func(a arguments) value.Value { return chain(identity, index(value.Int(0)))(sorted(a, sign)) }
}

func toArray(a arguments) value.Value {
	if typeOf(a[0]) == "array" {
		return a[0]
	}
	return value.NewList(a[0])
}

func toNumber(a arguments) value.Value {
	s, isText := a[0].(value.Str)
	if !isText && typeOf(a[0]) == "number" {
		return a[0]
	} else if n, ok := pystr.ParseInt(s.Text, 10); ok {
		return n
	} else if f, ok := pystr.ParseFloat(s.Text); ok {
		return value.Float(f)
	}
	return value.None
}

func toString(a arguments) value.Value {
	if typeOf(a[0]) == "string" {
		return a[0]
	}
	text, err := pyjson.Encode(a[0], pyjson.Options{ItemSeparator: ",", KeySeparator: ":"})
	return settle(value.String(text), err)
}
