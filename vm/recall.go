package vm

import (
	"slices"

	"playc/ir/value"
)

// Each host of a fleet often runs the same filter over the list of all hosts, as in
// `groups.web | map('extract', hostvars, 'port')`, which makes a task quadratic. So an instruction
// remembers its last such call. The guard is at run time: the very same list, equal
// arguments, and no builtin with effects called anywhere while the result was computed.

// longList is the length from which a list is worth the comparison.
const longList = 64

// Stamped is a value that reads changing state, such as hostvars.
type Stamped interface {
	// Stamp returns something comparable, which is equal for two values only if they read the same.
	Stamp() any
}

// recalled is one call of a filter, with its result.
type recalled struct {
	key    []any
	result value.Value
}

// callKey returns what identifies a call's arguments, or nil if the call is not one to remember.
func callKey(args arguments) []any {
	if list, ok := args.positional[0].(*value.List); !ok || list.Len() < longList {
		return nil
	}
	given := slices.Clone(args.positional)
	for _, entry := range args.named.Entries() {
		given = append(given, entry.Key, entry.Value)
	}
	key := append(make([]any, 0, len(given)+3), len(args.positional))
	for _, v := range given {
		if stamped, ok := v.(Stamped); ok {
			key = append(key, stamped.Stamp())
		} else if list, ok := v.(*value.List); ok && value.IsPlain(v) {
			key = append(key, list, list.Len()) // a loop's results grow in place
		} else if isAtom(v) {
			key = append(key, v)
		} else {
			return nil
		}
	}
	return key
}

// isAtom reports whether v can never change, and equals only what behaves like it. 0.0 equals -0.0.
func isAtom(v value.Value) bool {
	switch v.(type) {
	case value.Str, value.Int, value.Bool:
		return value.IsPlain(v)
	}
	return v == value.None
}

// holdsOnlyAtoms looks through the lists in a key. Of one that has grown from a list of the last call, it looks at the new items.
func holdsOnlyAtoms(key []any, last *recalled) bool {
	for i, part := range key {
		list, _ := part.(*value.List)
		items := list.Items()
		if last != nil && i < len(last.key) {
			before, _ := last.key[i].(*value.List)
			if n := before.Len(); 0 < n && n <= len(items) && &before.Items()[0] == &items[0] {
				items = items[n:]
			}
		}
		if slices.ContainsFunc(items, func(item value.Value) bool { return !isAtom(item) }) {
			return false
		}
	}
	return true
}

// filter calls the filter of the current instruction, unless its last result still holds.
func (a *activation) filter(b *Builtin, args arguments) (value.Value, error) {
	var key []any
	if a.machine.Recall && a.sites != nil && len(args.positional) > 0 {
		key = callKey(args)
	}
	if key == nil {
		return a.callBuiltin(Filter, b, b.Name, args, false)
	}
	place := &a.sites[a.pc-1]
	known := place.Load() // finding the builtin has stored one
	if known.last != nil && slices.Equal(known.last.key, key) {
		return known.last.result, nil
	}
	before := a.machine.impureCalls.Load()
	v, err := a.callBuiltin(Filter, b, b.Name, args, false)
	list, isList := v.(*value.List)
	if isList && list == args.positional[0] { // default, for one, has done no work that is worth keeping
		return v, err
	}
	if err == nil && a.halt == nil && a.machine.impureCalls.Load() == before && (isAtom(v) || isList && value.IsPlain(v)) && holdsOnlyAtoms(key, known.last) {
		place.Store(&site{builtin: b, last: &recalled{key, v}, region: known.region})
	}
	return v, err
}
