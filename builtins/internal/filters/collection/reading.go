package collection

import (
	"strings"

	"playc/builtins/internal/define"
	"playc/ir/value"
	"playc/vm"
)

// These say what each filter reads of its arguments, which is what the reference renders. See define.Reading.

// readsAttribute is for a filter that looks at one attribute of each item, given at a position, or else at the item.
func readsAttribute(position, levels int) define.Trait {
	return define.Reading(func(env vm.Env, call vm.Call) {
		for i := 1; i < len(call.Args); i++ {
			call.Args[i] = env.Open(call.Args[i], vm.AllLevels)
		}
		attribute := call.Args[position]
		for _, p := range append(parsePaths(attribute), parsePath(attribute)) {
			call.Args[0] = define.Visit(env, call.Args[0], levels, p...)
		}
	})
}

// parsePaths reads attributes with commas between them, as sort takes them.
func parsePaths(attribute value.Value) (paths []path) {
	s, ok := attribute.(value.Str)
	if !ok {
		return []path{parsePath(attribute)}
	}
	for name := range strings.SplitSeq(s.Text, ",") {
		paths = append(paths, parsePath(value.String(name)))
	}
	return paths
}

// The filter or test that these three apply reads the rest for itself.

func readsItems(env vm.Env, call vm.Call) { call.Args[0] = define.Visit(env, call.Args[0], 1) }

func readsTested(env vm.Env, call vm.Call) {
	if len(call.Rest) > 0 {
		call.Args[0] = define.Visit(env, call.Args[0], 1, parsePath(call.Rest[0])...)
	}
}

func readsMapped(env vm.Env, call vm.Call) {
	var attribute path
	if len(call.Rest) == 0 {
		attribute = parsePath(call.Keywords.At("attribute"))
	}
	call.Args[0] = define.Visit(env, call.Args[0], 1, attribute...)
}

func readsPairs(env vm.Env, call vm.Call) {
	call.Args[0] = env.Open(define.Visit(env, call.Args[0], 2), 1)
}

func readsEntries(env vm.Env, call vm.Call) {
	levels := 1
	if value.Text(call.Args[2]) == "value" {
		levels = vm.AllLevels
	}
	call.Args[0] = env.Open(call.Args[0], levels)
}

func readsKeys(env vm.Env, call vm.Call) {
	key, more := env.Open(call.Args[0], vm.AllLevels), env.Open(call.Args[2], vm.AllLevels)
	call.Args[0], call.Args[1], call.Args[2] = key, env.Open(call.Args[1], 0, keysOf(key, more)...), more
}

// readsLists also renders the members of each item where the reference does, as it compares the item with None.
func readsLists(env vm.Env, call vm.Call) {
	levels, leafLevels := vm.AllLevels, 0
	if limit, ok := value.AsFloat(call.Args[1]); ok {
		levels = 1 + int(min(max(limit, 0), value.MaxItems))
	}
	if value.Truth(call.Args[2]) {
		leafLevels = 1
	}
	if _, isList := call.Args[0].(*value.List); isList {
		call.Args[0] = define.OpenLists(env, call.Args[0], levels, leafLevels)
	}
}

func readsTerms(env vm.Env, call vm.Call) {
	for i, term := range call.Rest {
		call.Rest[i] = define.OpenLists(env, term, 1, 1)
	}
}

func readsKeyAndValue(env vm.Env, call vm.Call) {
	call.Args[0] = define.Visit(env, define.Visit(env, call.Args[0], vm.AllLevels, call.Args[1]), 1, call.Args[2])
}

func readsKeyOfEach(env vm.Env, call vm.Call) {
	call.Args[0] = define.EachMember(env, call.Args[0], func(item value.Value) value.Value { return env.Open(item, vm.AllLevels, call.Args[1]) })
}

func readsListOfEach(env vm.Env, call vm.Call) {
	call.Args[1] = env.Open(call.Args[1], vm.AllLevels)
	keys, _ := subelementKeys(call.Args[1])
	call.Args[0] = define.EachMember(env, call.Args[0], func(item value.Value) value.Value { return env.Open(item, 1, keys...) })
}
