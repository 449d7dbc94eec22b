package container

import (
	"slices"
	"strings"

	"playc/ir/value"
	"playc/modules/internal/extended/docker/engine"
	"playc/modules/module"
)

// shape says how an option's values are compared.
type shape uint8

const (
	scalar  shape = iota
	list          // order counts
	set           // a list or the keys of a dict, in any order
	dict          // names and values
	records       // dicts in any order, of which only the members that are asked for count
)

// strictness is how closely a container must match an option.
type strictness string

const (
	strict    strictness = "strict"
	ignore    strictness = "ignore"
	allowMore strictness = "allow_more_present"
)

// readComparisons returns the strictness of each option.
func (t *task) readComparisons() map[string]strictness {
	chosen := make(map[string]strictness, len(options))
	all, hasAll := t.Comparisons.Get("*")
	if hasAll && !slices.Contains([]strictness{strict, ignore}, strictness(value.Text(all))) {
		t.e.Failf("The wildcard can only be used with comparison modes 'strict' and 'ignore'!")
	}
	shapes := make(map[string]shape, len(options))
	for i := range options {
		o := &options[i]
		switch shapes[o.name] = o.shape; {
		case hasAll && (o.name != "networks" || t.Networks != nil):
			chosen[o.name] = strictness(value.Text(all))
		case o.name == "stop_timeout":
			chosen[o.name] = ignore
		case o.shape == scalar || o.shape == list:
			chosen[o.name] = strict
		default:
			chosen[o.name] = allowMore
		}
	}
	spelt := map[string]string{}
	for key, v := range t.Comparisons.All() {
		name, how := key, strictness(value.Text(v))
		if main, isAlias := aliases[key]; isAlias {
			name = main
		}
		switch shape, known := shapes[name]; {
		case key == "*":
			continue
		case !known || name == "volume_binds":
			t.e.Failf("Unknown module option '%s' in comparisons dict!", key)
		case spelt[name] != "":
			t.e.Failf("Both '%s' and '%s' (aliases of %s) are specified in comparisons dict!", key, spelt[name], name)
		case how == allowMore && shape == scalar:
			t.e.Failf("Option '%s' is a value and not a set/list/dict, so its comparison cannot be %s", key, how)
		case how != allowMore && how != strict && how != ignore:
			t.e.Failf("Unknown comparison mode '%s'!", how)
		}
		chosen[name], spelt[name] = how, key
	}
	chosen["volume_binds"] = chosen["volumes"]
	return chosen
}

var aliases = map[string]string{"ports": "published_ports", "exposed": "exposed_ports", "expose": "exposed_ports", "log_opt": "log_options"}

// differences lists where the container departs from the task: in the options that are live, or in the others.
func (t *task) differences(live bool) (found engine.Differences) {
	for i := range options {
		o, want := &options[i], t.asked[i]
		if o.live != live {
			continue
		}
		if o.expect != nil {
			want = module.Value(o.expect(t, want, t.model))
		}
		if want == value.None || t.strictness[o.name] == ignore {
			continue
		}
		have := engine.At(t.container, strings.Split(o.place, ".")...)
		if o.find != nil {
			have = module.Value(o.find(t, have))
		}
		if !o.shape.matches(want, have, t.strictness[o.name] == strict) && (o.agree == nil || !o.agree(t, want, have)) {
			found.Add(o.name, o.shape.sorted(want), o.shape.sorted(have))
		}
	}
	return found
}

func (s shape) matches(want, have value.Value, exactly bool) bool {
	switch {
	case s != scalar && have == value.None:
		return !value.Truth(want)
	case s == scalar, exactly && (s == list || s == dict):
		return value.Equal(want, have)
	case s == dict:
		return within(want, have)
	case s == list:
		return inOrder(members(want), members(have))
	}
	wanted, had := members(want), members(have)
	if s == set { // a range of ports makes these long
		asked, found := distinct(engine.Texts(value.NewList(wanted...))), distinct(engine.Texts(value.NewList(had...)))
		return inOrder(value.Strings(asked).Items(), value.Strings(found).Items()) && (!exactly || len(asked) == len(found))
	}
	return covered(wanted, had, within) && (!exactly || covered(had, wanted, func(a, b value.Value) bool { return within(b, a) }))
}

// members are a list's items, or a dict's keys.
func members(v value.Value) []value.Value {
	if d, isDict := v.(*value.Dict); isDict {
		return d.Keys()
	}
	return engine.Items(v)
}

// within reports whether one dict has all that another has.
func within(part, whole value.Value) bool {
	var missing engine.Differences
	missing.CompareMembers("", engine.Dict(part), engine.Dict(whole))
	return missing == nil
}

func covered(some, others []value.Value, same func(one, other value.Value) bool) bool {
	return !slices.ContainsFunc(some, func(one value.Value) bool {
		return !slices.ContainsFunc(others, func(other value.Value) bool { return same(one, other) })
	})
}

func inOrder(some, others []value.Value) bool {
	for _, other := range others {
		if len(some) > 0 && value.Equal(some[0], other) {
			some = some[1:]
		}
	}
	return len(some) == 0
}

// sorted puts what has no order into one, so that a diff shows only what differs.
func (s shape) sorted(v value.Value) value.Value {
	if s != set && s != records || v == value.None {
		return v
	}
	key := func(item value.Value) []string {
		if s == set {
			return []string{value.Text(item)}
		}
		return slices.Sorted(slices.Values(engine.Texts(engine.Joined(engine.Dict(item), "\x00"))))
	}
	return value.NewList(slices.SortedStableFunc(slices.Values(members(v)), func(a, b value.Value) int { return slices.Compare(key(a), key(b)) })...)
}

func distinct(texts []string) []string { return slices.Compact(slices.Sorted(slices.Values(texts))) }
