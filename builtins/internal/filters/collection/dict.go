package collection

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"playc/builtins/internal/define"
	"playc/ir/diag"
	"playc/ir/value"
)

func pairs(v value.Value) ([]value.Value, error) {
	dict, err := define.Dict(v)
	if _, blank := v.(value.Blank); err != nil && !blank {
		return nil, err
	}
	keys, _ := value.Items(dict) // they are data, whatever they look like
	entries := make([]value.Value, len(keys))
	for i, entry := range dict.Entries() {
		if err := define.Defined(entry.Value); err != nil {
			return nil, err
		}
		entries[i] = value.NewTuple(keys[i], entry.Value)
	}
	return entries, nil
}

// put stores an entry whose key came from the user.
func put(dict *value.Dict, key, v value.Value) error {
	err := cmp.Or(value.Hashable(key), define.Defined(v))
	if err == nil {
		dict.Put(key, v)
	}
	return err
}

func dictKV(v, key value.Value) (*value.Dict, error) {
	dict := value.NewDict(1)
	return dict, put(dict, key, v)
}

func fromPairs(v value.Value) (*value.Dict, error) {
	if dict, err := define.Dict(v); err == nil {
		return dict.Copy(), nil
	}
	items, err := define.Items(v)
	dict := value.NewDict(len(items))
	for i, item := range items {
		pair, err := define.Items(item)
		if err != nil || len(pair) != 2 {
			return nil, cmp.Or(err, fmt.Errorf("item %d has length %d, and is not a pair", i, len(pair)))
		}
		if err := put(dict, pair[0], pair[1]); err != nil {
			return nil, err
		}
	}
	return dict, err
}

func dictToItems(dict *value.Dict, keyName, valueName value.Value) ([]value.Value, error) {
	entries, err := pairs(dict)
	for i, entry := range entries {
		pair, item := entry.(*value.List).Items(), value.NewDict(2)
		entries[i], err = item, cmp.Or(err, put(item, keyName, pair[0]), put(item, valueName, pair[1]))
	}
	return entries, err
}

// member is Python's container[key], for which a missing key is a mistake rather than an undefined value.
func member(container, key value.Value) (value.Value, error) {
	m, isMapping := container.(value.Mapping)
	if _, isIndex := key.(value.Int); !isMapping && isIndex {
		if item := value.GetItem(container, key); define.Defined(item) == nil {
			return item, nil
		}
	}
	if !isMapping {
		return nil, define.Mismatch("a dictionary with the key "+value.Repr(key), container)
	}
	if found, ok := m.Lookup(key); ok {
		return found, define.Defined(found)
	}
	return nil, missingKeyError{key}
}

type missingKeyError struct{ key value.Value }

func (e missingKeyError) Error() string {
	return "could not find " + value.Repr(e.key) + " key in iterated item"
}

func isMissingKey(err error) bool {
	_, missing := errors.AsType[missingKeyError](err)
	return missing
}

func itemsToDict(v, keyName, valueName value.Value) (*value.Dict, error) {
	items, err := define.Items(v)
	if !isSequence(v) {
		return nil, define.Mismatch("a list", v)
	}
	dict := value.NewDict(len(items))
	for _, item := range items {
		key, keyErr := member(item, keyName)
		found, valueErr := member(item, valueName)
		if err := cmp.Or(keyErr, valueErr); isMissingKey(err) {
			return nil, fmt.Errorf("items2dict requires each dictionary in the list to contain the keys %s and %s", value.Repr(keyName), value.Repr(valueName))
		} else if err != nil {
			return nil, err
		}
		err = cmp.Or(err, put(dict, key, found))
	}
	return dict, err
}

// records returns a list's items or a dictionary's values.
func records(v value.Value) ([]value.Value, error) {
	dict, err := define.Dict(v)
	if isSequence(v) {
		return define.Items(v)
	} else if err != nil {
		return nil, define.Mismatch("a list or a dictionary of dictionaries", v)
	}
	values := make([]value.Value, dict.Len())
	for i, entry := range dict.Entries() {
		values[i] = entry.Value
	}
	return values, nil
}

func rekey(data, keyName value.Value, duplicates string) (*value.Dict, error) {
	if duplicates != "error" && duplicates != "overwrite" {
		return nil, fmt.Errorf("duplicates parameter to rekey_on_member has unknown value '%s': use error or overwrite", duplicates)
	}
	items, err := records(data)
	if err != nil {
		return nil, fmt.Errorf("Type is not a valid list, set, or dict: %w", err)
	}
	dict := value.NewDict(len(items))
	for _, item := range items {
		if _, ok := item.(value.Mapping); !ok {
			return nil, fmt.Errorf("List item is not a valid dict: %w", define.Mismatch("a dictionary", item))
		}
		key, keyErr := member(item, keyName)
		if isMissingKey(keyErr) {
			return nil, fmt.Errorf("Key %s was not found in an item", value.Repr(keyName))
		} else if keyErr != nil {
			return nil, keyErr
		}
		if _, taken := dict.Lookup(key); taken && duplicates == "error" {
			return nil, diag.Formerly(fmt.Errorf("Key %s is not unique, cannot convert to dict.", value.Repr(key)),
				"Key %s is not unique, cannot correctly turn into dict", value.Text(key))
		}
		err = cmp.Or(err, put(dict, key, item))
	}
	return dict, err
}

func subelementKeys(where value.Value) ([]value.Value, error) {
	switch where := where.(type) {
	case *value.List:
		return where.Items(), nil
	case value.Str:
		return value.Strings(strings.Split(where.Text, ".")).Items(), nil
	}
	return nil, errors.New("subelements must be a list or a string")
}

func subelements(data, where value.Value, skipMissing bool) (found []value.Value, err error) {
	keys, err := subelementKeys(where)
	if err != nil {
		return nil, err
	}
	items, err := records(data)
	for _, item := range items {
		children, err := listAt(item, keys)
		if err != nil && (!isMissingKey(err) || !skipMissing) {
			return nil, err
		}
		for _, child := range children {
			found = append(found, value.NewTuple(item, child))
		}
	}
	return found, err
}

func listAt(v value.Value, keys []value.Value) (items []value.Value, err error) {
	for _, key := range keys {
		if v, err = member(v, key); isMissingKey(err) {
			return nil, err
		} else if err != nil {
			return nil, fmt.Errorf("the key before %s should point to a dictionary: %w", value.Repr(key), err)
		}
	}
	if !isSequence(v) {
		return nil, fmt.Errorf("the keys %s should point to a list: %w", value.Repr(value.NewList(keys...)), define.Mismatch("a list", v))
	}
	return define.Items(v)
}
