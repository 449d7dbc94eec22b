package inventory

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"playc/ir/value"
	"playc/ir/value/pyjson"
	"playc/ir/value/pyyaml"
)

func asYAML(document *value.Dict) (string, error) { return pyyaml.Dump(document, pyyaml.Options{}) }

func writeJSON(w io.Writer, document *value.Dict, isListing bool) error {
	// In a listing, only variables can be templates when it is read back, so only they are marked.
	holdsVars := func(path []string) bool {
		return isListing && (len(path) >= 4 && path[0] == "_meta" || len(path) >= 3 && path[1] == "vars")
	}
	return pyjson.Write(w, tagged(document, make([]string, 0, 32), holdsVars), pyjson.Options{Indent: "    ", SortKeys: true, Unicode: true})
}

// tagged gives vaulted and untrusted text the forms that say so in JSON. Hosts share most values, so it copies only what differs.
func tagged(v value.Value, path []string, marks func(path []string) bool) value.Value {
	switch v := v.(type) {
	case *value.Vaulted:
		return value.NewDict(1).Set("__ansible_vault", value.String(v.Ciphertext))
	case value.Str:
		if v.Origin == nil && marks(path) {
			return value.NewDict(1).Set("__ansible_unsafe", v)
		}
	case *value.List:
		var items []value.Value // a copy, once one differs
		for i, item := range v.Items() {
			if t := tagged(item, append(path, ""), marks); isNew(t, item) {
				if items == nil {
					items = slices.Clone(v.Items())
				}
				items[i] = t
			}
		}
		if items != nil {
			return value.NewList(items...)
		}
	case *value.Dict:
		var d *value.Dict
		for i, e := range v.Entries() {
			key := value.Text(e.Key)
			switch e.Key {
			case value.True, value.False:
				key = strings.ToLower(key)
			case value.None:
				key = "null"
			}
			t := tagged(e.Value, append(path, key), marks)
			if _, isText := e.Key.(value.Str); d == nil && (!isText || isNew(t, e.Value)) {
				d = value.NewDict(v.Len())
				for _, before := range v.Entries()[:i] {
					d.Put(before.Key, before.Value)
				}
			}
			if d != nil {
				d.Set(key, t)
			}
		}
		if d != nil {
			return d
		}
	}
	return v
}

func isNew(tagged, original value.Value) bool {
	switch tagged.(type) {
	case *value.Dict, *value.List:
		return tagged != original
	}
	return false
}

func asTOML(document *value.Dict) (string, error) {
	native, err := forTOML(document)
	if err != nil {
		return "", fmt.Errorf("the inventory cannot be written as TOML: %w", err)
	}
	text, err := toml.Marshal(native)
	return string(text), err
}

func forTOML(v value.Value) (result any, err error) {
	switch v := v.(type) {
	case value.Str:
		return v.Text, nil
	case value.Bool, value.Int, value.Float:
		return v, nil
	case value.Date:
		return toml.LocalDate{Year: v.Year(), Month: int(v.Month()), Day: v.Day()}, nil
	case value.DateTime:
		return v.Time, nil
	case *value.List:
		items := make([]any, v.Len())
		for i, item := range v.Items() {
			if items[i], err = forTOML(item); err != nil {
				return nil, err
			}
		}
		return items, nil
	case *value.Dict:
		table := make(map[string]any, v.Len())
		for key, member := range v.All() {
			if table[key], err = forTOML(member); err != nil {
				return nil, fmt.Errorf("%s: %w", key, err)
			}
		}
		return table, nil
	}
	return nil, errors.New("TOML has no form for a " + v.TypeName())
}
