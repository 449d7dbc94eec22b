package define

import (
	"slices"

	"playc/ir/value"
	"playc/vm"
)

// Reading marks a builtin that reads only part of its arguments. Before each call that has templates in them,
// open puts that part in its rendered form, so no lookup runs in a member that nothing reads.
// It comes after Sparing, if the row has that.
func Reading(open func(env vm.Env, call vm.Call)) Trait {
	return func(b *vm.Builtin) {
		run, sparing := b.Fn, b.Sparing
		Shallow(b)
		b.Fn = func(env vm.Env, call vm.Call) (value.Value, error) {
			if slices.ContainsFunc(call.Args, value.IsLazy) || slices.ContainsFunc(call.Rest, value.IsLazy) {
				open(env, call)
			}
			for _, args := range [...][]value.Value{call.Args, call.Rest} {
				for i, v := range args {
					if counted, isRange := v.(value.Range); isRange {
						items, err := value.Items(counted)
						if args[i] = value.NewList(items...); err != nil {
							return value.Defer(err), nil
						}
					} else if !sparing && value.FirstUndefined(v) != nil {
						return value.FirstUndefined(v), nil
					}
				}
			}
			return run(env, call)
		}
	}
}

// EachArgument is Reading for a builtin that treats all its positional arguments alike.
func EachArgument(open func(env vm.Env, v value.Value) value.Value) Trait {
	return Reading(func(env vm.Env, call vm.Call) {
		for _, args := range [...][]value.Value{call.Args, call.Rest} {
			for i, v := range args {
				args[i] = open(env, v)
			}
		}
	})
}

// Opens marks a builtin that reads so many levels of members.
func Opens(levels int) Trait {
	return EachArgument(func(env vm.Env, v value.Value) value.Value { return env.Open(v, levels) })
}

// Visits is Opens for a builtin that loops over its arguments, and so reads only the keys of a dict.
func Visits(levels int) Trait {
	return EachArgument(func(env vm.Env, v value.Value) value.Value { return Visit(env, v, levels) })
}

// Visit renders, in each item of a list, what lies along a path and so many levels below its end,
// counting that end as the first.
func Visit(env vm.Env, v value.Value, levels int, path ...value.Value) value.Value {
	if _, isList := v.(*value.List); !isList {
		return v
	} else if len(path) == 0 {
		return env.Open(v, levels)
	}
	return EachMember(env, v, func(item value.Value) value.Value { return env.Open(item, levels-1, path...) })
}

// EachMember renders the members of a list or a dict, and then lets open render more of each.
func EachMember(env vm.Env, v value.Value, open func(value.Value) value.Value) value.Value {
	if v = env.Open(v, 1); !value.IsLazy(v) {
		return v
	}
	if list, isList := v.(*value.List); isList {
		items := make([]value.Value, list.Len())
		for i, item := range list.Items() {
			items[i] = open(item)
		}
		return list.Like(items)
	}
	dict, _ := v.(*value.Dict)
	opened := value.NewDict(dict.Len())
	for _, entry := range dict.Entries() {
		opened.Put(entry.Key, open(entry.Value))
	}
	return opened
}

// MaxPeeled is the depth past which Peel renders everything.
const MaxPeeled = 64

// Peel renders the members of a container that lies so deep within an argument. A member may
// give the very container that holds it, which only rendering everything finds out.
func Peel(env vm.Env, v value.Value, depth int) value.Value {
	if depth > MaxPeeled {
		return env.Open(v, vm.AllLevels)
	}
	return env.Open(v, 1)
}

// OpenLists renders lists within lists to so many levels, and leafLevels of what else it finds in them.
func OpenLists(env vm.Env, v value.Value, levels, leafLevels int) value.Value {
	var open func(v value.Value, depth int) value.Value
	open = func(v value.Value, depth int) value.Value {
		if _, isList := v.(*value.List); !isList || depth == levels {
			return env.Open(v, leafLevels)
		}
		return EachMember(env, Peel(env, v, depth), func(item value.Value) value.Value { return open(item, depth+1) })
	}
	return open(v, 0)
}
