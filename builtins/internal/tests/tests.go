// Package tests holds what may follow `is`. Each gives a boolean.
package tests

import (
	"cmp"
	"slices"

	"playc/builtins/internal/define"
	"playc/ir/value"
	"playc/ir/value/pystr"
	"playc/vm"
)

// Rows lists the tests. The tests `filter` and `test` ask exists.
func Rows(exists func(kind vm.BuiltinKind, name string) bool) []define.Row {
	named := func(kind vm.BuiltinKind) define.Impl {
		return define.Total1(func(name define.Text) bool { return exists(kind, string(name)) })
	}
	return slices.Concat(typeRows(), resultRows(), textRows(), fileRows(), []define.Row{
		define.New("all", "iterable", quantifier(false), "Every item is true.", define.Shallow),
		define.New("any", "iterable", quantifier(true), "Some item is true.", define.Shallow),
		define.New("contains", "seq, value", define.F2(value.Contains), "It holds the value.", define.Sparing, searches(0, 1)),
		define.New("divisibleby", "value, num", define.F2(func(n, by value.Value) (bool, error) { return leaves(n, by, 0) }), "It divides without a remainder."),
		define.New("eq == equalto", "a, b", define.Total2(value.Equal), "It equals the other.", define.Reading(readsBoth)),
		define.New("even", "value", define.F1(func(n value.Value) (bool, error) { return leaves(n, value.Int(2), 0) }), "It is even."),
		define.New("falsy", "value, convert_bool=false", define.Total2(func(v value.Value, convert bool) bool { return !truthy(v, convert) }), "It is false, empty or 0.", define.Shallow),
		define.New("filter", "value", named(vm.Filter), "It names a filter."),
		define.New("ge >=", "a, b", ordering(0, 1), "It is at least the other."),
		define.New("gt > greaterthan", "a, b", ordering(1, 1), "It is above the other."),
		define.New("in", "value, seq", define.F2(func(v, container value.Value) (bool, error) { return value.Contains(container, v) }), "It is in the container.", define.Sparing, searches(1, 0)),
		define.New("le <=", "a, b", ordering(-1, 0), "It is at most the other."),
		define.New("lower", "value", define.Total1(func(s define.Text) bool { return pystr.IsLower(string(s)) }), "Its letters are all small."),
		define.New("lt < lessthan", "a, b", ordering(-1, -1), "It is below the other."),
		define.New("nan isnan", "x", define.Total1(value.IsNaN), "It is not a number."),
		define.New("ne !=", "a, b", define.Total2(func(a, b value.Value) bool { return !value.Equal(a, b) }), "It differs from the other.", define.Reading(readsBoth)),
		define.New("odd", "value", define.F1(func(n value.Value) (bool, error) { return leaves(n, value.Int(2), 1) }), "It is odd."),
		define.New("sameas", "value, other", define.Total2(sameAs), "It is the same object as the other.", define.Shallow),
		define.New("subset issubset", "a, b", define.F2(subset), "All its items are in the other.", define.Visits(vm.AllLevels)),
		define.New("superset issuperset", "a, b", define.F2(func(a, b []value.Value) (bool, error) { return subset(b, a) }), "It has all the other's items.", define.Visits(vm.AllLevels)),
		define.New("test", "value", named(vm.Test), "It names a test."),
		define.New("truthy", "value, convert_bool=false", define.Total2(truthy), "It is not false, empty or 0.", define.Shallow),
		define.New("upper", "value", define.Total1(func(s define.Text) bool { return pystr.IsUpper(string(s)) }), "Its letters are all capitals."),
	})
}

// quantifier stops at the first item whose truth is decisive, and gives that truth.
func quantifier(decisive bool) define.Impl {
	return define.F2(func(env vm.Env, v value.Value) (bool, error) {
		items, err := value.Items(v)
		for _, item := range items {
			item = env.Open(item, 0)
			if err := define.Defined(item); err != nil || value.Truth(item) == decisive {
				return decisive, err
			}
		}
		return !decisive, err
	})
}

// searches is for a test that looks for one argument in the other.
func searches(container, item int) define.Trait {
	return define.Reading(func(env vm.Env, call vm.Call) {
		call.Args[item] = env.Open(call.Args[item], vm.AllLevels)
		call.Args[container] = define.Visit(env, call.Args[container], vm.LevelsToCompare(call.Args[item]))
	})
}

// readsBoth looks deep into a container only if there is another to compare it with.
func readsBoth(env vm.Env, call vm.Call) {
	a, b := call.Args[0], call.Args[1]
	call.Args[0], call.Args[1] = env.Open(a, vm.LevelsToCompare(b)), env.Open(b, vm.LevelsToCompare(a))
}

func truthy(v value.Value, convert bool) bool {
	if truth, ok := value.ParseBool(v); ok && convert {
		return truth
	}
	return value.Truth(v)
}

func leaves(n, divisor value.Value, remainder int) (bool, error) {
	left, err := value.Mod(n, divisor)
	return err == nil && value.Equal(left, value.Int(remainder)), err
}

// ordering holds when value.Compare gives from low to high.
func ordering(low, high int) define.Impl {
	return define.F2(func(a, b value.Value) (bool, error) {
		order, err := value.Compare(a, b)
		return low <= order && order <= high && !value.IsNaN(a) && !value.IsNaN(b), err
	})
}

func sameAs(a, b value.Value) bool {
	switch a.(type) {
	case *value.List, *value.Dict:
		return a == b
	}
	return a.TypeName() == b.TypeName() && value.Equal(a, b)
}

func subset(part, whole []value.Value) (bool, error) {
	members := value.NewDict(len(whole))
	var err error
	for _, item := range whole {
		err = cmp.Or(err, value.Hashable(item))
		members.Put(item, value.None)
	}
	within := true
	for _, item := range part {
		_, found := members.Lookup(item)
		within, err = within && found, cmp.Or(err, value.Hashable(item))
	}
	return within, err
}
