package lookups

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"playc/builtins/internal/define"
	"playc/builtins/internal/random"
	"playc/builtins/internal/tuples"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/vm"
)

func list(terms define.Rest) ([]value.Value, error) { return slices.Clone(terms), nil }

func flattenOnce(terms []value.Value) (flat []value.Value, err error) {
	for _, term := range terms {
		if nested, ok := term.(*value.List); ok {
			flat = append(flat, nested.Items()...)
		} else {
			flat = append(flat, term)
		}
	}
	return flat, define.Defined(flat...)
}

func flattened(terms define.Rest) (flat []value.Value, err error) {
	for _, term := range terms {
		for l, ok := term.(*value.List); ok && l.Len() == 1 && !l.IsTuple(); l, ok = term.(*value.List) {
			term = l.Items()[0]
		}
		switch term := term.(type) {
		case value.Str:
			if term.Text == "None" || term.Text == "null" {
				return flat, nil // the reference takes these words for the end of the list
			}
			flat = append(flat, value.String(strings.TrimSpace(term.Text)))
		case *value.List:
			if term.IsTuple() {
				flat = append(flat, term)
				continue
			}
			items, err := flattened(term.Items())
			if err != nil {
				return nil, err
			}
			flat = append(flat, items...)
		default:
			flat = append(flat, term)
		}
	}
	return flat, define.Defined(flat...)
}

func indexedItems(terms define.Rest) ([]value.Value, error) {
	items, err := flattenOnce(terms)
	for i, item := range items {
		items[i] = value.NewTuple(value.Int(i), item)
	}
	return items, err
}

func dictItems(terms define.Rest) (items []value.Value, err error) {
	for _, term := range terms {
		dict, err := define.Dict(term)
		if err != nil {
			return nil, diag.Formerly(fmt.Errorf("the 'dict' lookup plugin expects a dictionary: %w", err), "with_dict expects a dict")
		}
		keys, _ := value.Items(dict) // as data, whatever they look like
		for i, entry := range dict.Entries() {
			if err := define.Defined(entry.Value); err != nil {
				return nil, err
			}
			items = append(items, value.NewDict(2).Set("key", keys[i]).Set("value", entry.Value))
		}
	}
	return items, nil
}

func termLists(lookup string, terms define.Rest) ([][]value.Value, error) {
	if len(terms) == 0 {
		return nil, fmt.Errorf("with_%s requires at least one element in each list", lookup)
	}
	return tuples.Lists(terms)
}

func together(terms define.Rest) ([]value.Value, error) {
	lists, err := termLists("together", terms)
	if err != nil {
		return nil, err
	}
	return flattenRows(tuples.Zip(lists, value.None), 1)
}

// nested opens lists inside the terms' items once for each step in which the reference combines them.
func nested(terms define.Rest) ([]value.Value, error) {
	lists, err := termLists("nested", terms)
	if err != nil {
		return nil, err
	} else if len(lists) == 1 {
		return flattenRows(slices.Clone(lists[0]), 1)
	}
	rows, err := tuples.Product(lists)
	if err != nil {
		return nil, err
	}
	return flattenRows(rows, 2)
}

func flattenRows(rows []value.Value, times int) ([]value.Value, error) {
	for i, row := range rows {
		items, err := define.Items(row)
		for n := 0; n < times && err == nil; n++ {
			items, err = flattenOnce(items)
		}
		if err != nil {
			return nil, err
		}
		rows[i] = value.NewList(items...)
	}
	return rows, nil
}

func randomChoice(terms define.Rest) ([]value.Value, error) {
	source, err := random.New(value.None)
	if len(terms) == 0 || err != nil {
		return nil, err
	}
	return []value.Value{terms[source.Below(len(terms))]}, nil
}

func wasSkipped(result *value.Dict) bool {
	skipped, ok := result.Get("skipped")
	return ok && skipped != value.False
}

func subelements(terms define.Rest) (pairs []value.Value, err error) {
	const usage = "subelements lookup expects a list of two or three items, first a dict or a list, second a string pointing to the subkey; " +
		"the optional third item must be a dict such as {'skip_missing': true}"
	if len(terms) != 2 && len(terms) != 3 {
		return nil, errors.New(usage)
	}
	keys, isText := terms[1].(value.Str)
	flags, _ := define.Dict(terms[len(terms)-1])
	skipMissing, _ := value.ParseBool(flags.At("skip_missing"))
	items, isList := terms[0].(*value.List)
	if dict, err := define.Dict(terms[0]); err == nil && wasSkipped(dict) {
		return nil, nil
	} else if err == nil {
		items, isList = value.NewList(), true
		for _, entry := range dict.Entries() {
			items.Append(entry.Value)
		}
	}
	if !isList || !isText || len(terms) == 3 && flags == nil {
		return nil, diag.Formerly(errors.New(usage), "subelements lookup expects a dictionary or a list: %s", usage)
	}
	for _, item := range items.Items() {
		parent, err := define.Dict(item)
		if err != nil {
			return nil, fmt.Errorf("subelements lookup expects a dictionary: %w", err)
		} else if wasSkipped(parent) {
			continue
		}
		parent, children, err := detach(parent, strings.Split(keys.Text, "."), skipMissing)
		if err != nil {
			return nil, err
		}
		for _, child := range children {
			pairs = append(pairs, value.NewTuple(parent, child))
		}
	}
	return pairs, nil
}

// detach returns the list that keys lead to, and a copy of parent without it.
func detach(parent *value.Dict, keys []string, skipMissing bool) (*value.Dict, []value.Value, error) {
	rest := parent.Copy()
	member, found := rest.Get(keys[0])
	inner, isDict := member.(*value.Dict)
	children, isList := member.(*value.List)
	switch last := len(keys) == 1; {
	case last && isList:
		rest.Delete(keys[0])
		return rest, children.Items(), nil
	case !last && isDict:
		inner, items, err := detach(inner, keys[1:], skipMissing)
		return rest.Set(keys[0], inner), items, err
	case found && last:
		return rest, nil, fmt.Errorf("the key %s should point to a list: %w", keys[0], define.Mismatch("a list", member))
	case skipMissing:
		return rest, nil, nil
	case found:
		return rest, nil, fmt.Errorf("the key %s should point to a dictionary: %w", keys[0], define.Mismatch("a dictionary", member))
	}
	return rest, nil, fmt.Errorf("could not find '%s' key in iterated item", keys[0])
}

func readsLists(env vm.Env, term value.Value) value.Value {
	return define.OpenLists(env, term, vm.AllLevels, 0)
}

func readsSubelements(env vm.Env, call vm.Call) {
	terms := call.Rest
	for i := 1; i < len(terms); i++ {
		terms[i] = env.Open(terms[i], vm.AllLevels)
	}
	if len(terms) > 1 {
		keys := value.Strings(strings.Split(value.Text(terms[1]), ".")).Items()
		terms[0] = define.EachMember(env, terms[0], func(item value.Value) value.Value {
			return env.Open(env.Open(item, 0, value.String("skipped")), 1, keys...)
		})
	}
}
