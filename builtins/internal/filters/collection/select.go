package collection

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"playc/builtins/internal/define"
	"playc/ir/value"
	"playc/vm"
)

// path is an attribute such as "owner.groups.0", as the keys that lead to it.
type path []value.Value

func parsePath(attribute value.Value) path {
	s, ok := attribute.(value.Str)
	if attribute == value.None {
		return nil
	} else if !ok {
		return path{attribute}
	}
	var keys path
	for name := range strings.SplitSeq(s.Text, ".") {
		if index, err := strconv.ParseUint(name, 10, 63); err == nil {
			keys = append(keys, value.Int(index))
		} else {
			keys = append(keys, value.String(name))
		}
	}
	return keys
}

// of follows the path. Unless fallback is None, it stands in for each step that is undefined.
func (p path) of(item, fallback value.Value) value.Value {
	return p.follow(value.GetItem, item, fallback)
}

func (p path) follow(step func(v, key value.Value) value.Value, item, fallback value.Value) value.Value {
	for _, key := range p {
		item = step(item, key)
		if _, undefined := item.(*value.Undefined); undefined && fallback != value.None {
			item = fallback
		}
	}
	return item
}

// ofEach is of for every item, where one that is undefined is an error.
func (p path) ofEach(items []value.Value, fallback value.Value) ([]value.Value, error) {
	if len(p) == 0 {
		return items, nil
	}
	members := make([]value.Value, len(items))
	for i, item := range items {
		members[i] = p.of(item, fallback)
	}
	return members, define.Defined(members...)
}

func attr(v value.Value, name string) value.Value {
	if member, ok := value.OwnAttr(v, name); ok {
		return member
	}
	return &value.Undefined{Err: &value.UndefinedError{Name: name, Within: v}}
}

func extract(env vm.Env, key, container, more value.Value) (value.Value, error) {
	return keysOf(key, more).follow(env.Member, container, value.None), nil
}

func keysOf(key, more value.Value) path {
	keys := path{key}
	if list, ok := more.(*value.List); ok && !list.IsTuple() {
		keys = append(keys, list.Items()...)
	} else if more != value.None {
		keys = append(keys, more)
	}
	return keys
}

// applier returns a function that calls the builtin that args name, with the rest of args.
func applier(env vm.Env, kind vm.BuiltinKind, args []value.Value, named *value.Dict) (func(value.Value) (value.Value, error), error) {
	name, err := define.String(args[0])
	if err != nil {
		return nil, fmt.Errorf("the name of the filter or test: %w", err)
	}
	args = slices.Clone(args)
	return func(item value.Value) (value.Value, error) {
		args[0] = item
		return env.Apply(kind, name, args, named)
	}, nil
}

func mapItems(env vm.Env, v value.Value, args define.Rest, named define.Keywords) ([]value.Value, error) {
	if !value.Truth(v) {
		return nil, nil
	}
	convert, err := mapper(env, args, named.Dict)
	if err != nil {
		return nil, err
	}
	items, err := value.Items(v)
	mapped := make([]value.Value, len(items))
	for i, item := range items {
		var failure error
		if mapped[i], failure = convert(item); failure != nil {
			mapped[i] = value.Defer(failure)
		}
	}
	return mapped, err
}

func mapper(env vm.Env, args []value.Value, named *value.Dict) (func(value.Value) (value.Value, error), error) {
	if len(args) > 0 {
		return applier(env, vm.Filter, args, named)
	} else if !named.Has("attribute") {
		return nil, errors.New("map requires a filter argument, or attribute=")
	}
	attribute, fallback := parsePath(named.At("attribute")), named.At("default")
	return func(item value.Value) (value.Value, error) { return attribute.follow(env.Member, item, fallback), nil }, only(named, "attribute", "default")
}

// only refuses named arguments other than the given ones.
func only(named *value.Dict, names ...string) error {
	for name := range named.All() {
		if !slices.Contains(names, name) {
			return fmt.Errorf("unexpected keyword argument '%s': it takes %s", name, strings.Join(names, " and "))
		}
	}
	return nil
}

func selecting(keep, byAttribute bool) func(vm.Env, value.Value, define.Rest, define.Keywords) ([]value.Value, error) {
	return func(env vm.Env, v value.Value, args define.Rest, named define.Keywords) ([]value.Value, error) {
		if !value.Truth(v) {
			return nil, nil
		}
		var attribute path
		if byAttribute && len(args) == 0 {
			return nil, errors.New("Missing parameter for attribute name")
		} else if byAttribute {
			attribute, args = parsePath(args[0]), args[1:]
		}
		test := func(item value.Value) (value.Value, error) { return item, nil }
		items, err := value.Items(v)
		if err == nil && len(args) > 0 {
			test, err = applier(env, vm.Test, args, named.Dict)
		}
		if err != nil {
			return nil, err
		}
		return filter(items, func(item value.Value) (bool, error) {
			verdict, err := test(attribute.follow(env.Member, item, value.None))
			if err != nil {
				return false, err
			}
			return value.Truth(verdict) == keep, define.Defined(verdict)
		})
	}
}

func filter(items []value.Value, keep func(value.Value) (bool, error)) (kept []value.Value, err error) {
	for _, item := range items {
		if ok, err := keep(item); err != nil {
			return nil, err
		} else if ok {
			kept = append(kept, item)
		}
	}
	return kept, nil
}
