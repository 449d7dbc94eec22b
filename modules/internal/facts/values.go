package facts

import (
	"maps"
	"slices"
	"strings"

	"playc/ir/value"
)

// text makes a fact of what the machine says, which need not be UTF-8.
func text(s string) value.Value { return value.String(strings.ToValidUTF8(s, "?")) }

func textOrNone(s string) value.Value {
	if s == "" {
		return value.None
	}
	return text(s)
}

// textDict makes a dict of alternating keys and strings.
func textDict(pairs ...string) *value.Dict {
	dict := value.NewDict(len(pairs) / 2)
	for i := 0; i < len(pairs); i += 2 {
		dict.Set(pairs[i], text(pairs[i+1]))
	}
	return dict
}

func sortedDict[T any](entries map[string]T, convert func(T) value.Value) *value.Dict {
	dict := value.NewDict(len(entries))
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		dict.Set(key, convert(entries[key]))
	}
	return dict
}

func setIfAny(dict *value.Dict, key, s string) {
	if s != "" {
		dict.Set(key, text(s))
	}
}

// appendTo adds an item to the list under key, which it starts if need be.
func appendTo(dict *value.Dict, key string, item value.Value) {
	if list, ok := dict.At(key).(*value.List); ok {
		list.Append(item)
	} else {
		dict.Set(key, value.NewList(item))
	}
}

// labelled returns the rest of the first line of the form "label: rest".
func labelled(report, label string) string {
	for line := range strings.Lines(report) {
		if rest, ok := strings.CutPrefix(line, label); ok {
			if rest, ok = strings.CutPrefix(strings.TrimLeft(rest, " \t"), ":"); ok {
				return strings.TrimSpace(rest)
			}
		}
	}
	return ""
}
