package factcache

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"playc/ir/value"
	"playc/ir/value/pyjson"
)

// Since ansible-core 2.19 a file's name carries the version of its form, and the file wraps
// a second JSON text, in which objects with a type key stand for what JSON lacks.
const (
	schemaPrefix = "s1_"
	payloadKey   = "__payload__"
	typeKey      = "__ansible_type"
)

// transform rebuilds v from the leaves up.
func transform(v value.Value, change func(value.Value) (value.Value, error)) (value.Value, error) {
	switch container := v.(type) {
	case *value.List:
		list := value.NewList()
		for _, item := range container.Items() {
			item, err := transform(item, change)
			if err != nil {
				return nil, err
			}
			list.Append(item)
		}
		v = list
	case *value.Dict:
		d := value.NewDict(container.Len())
		for _, e := range container.Entries() {
			member, err := transform(e.Value, change)
			if err != nil {
				return nil, err
			}
			d.Put(e.Key, member)
		}
		v = d
	}
	return change(v)
}

func encode(facts *value.Dict, plain bool) (string, error) {
	if plain {
		return pyjson.Encode(facts, pyjson.Options{Indent: "    ", SortKeys: true})
	}
	typed, err := transform(facts, wrap)
	if err != nil {
		return "", err
	}
	payload, err := pyjson.Encode(typed, pyjson.Options{})
	if err != nil {
		return "", err
	}
	return pyjson.Encode(value.NewDict(1).Set(payloadKey, value.String(payload)), pyjson.Options{})
}

func wrap(v value.Value) (value.Value, error) {
	switch v := v.(type) {
	case value.Date:
		return value.NewDict(2).Set("iso8601", value.String(value.Text(v))).Set(typeKey, value.String("AnsibleSerializableDate")), nil
	case value.DateTime:
		return value.NewDict(3).Set("iso8601", value.String(v.ISO("T"))).Set("fold", value.Int(0)).
			Set(typeKey, value.String("AnsibleSerializableDateTime")), nil
	case *value.Dict:
		// The reference would read such an object back as a trusted template, if a host asked for that.
		if v.Has(typeKey) {
			return nil, errors.New("a fact has the reserved key " + typeKey)
		}
	}
	return v, nil
}

func decode(text string) (*value.Dict, error) {
	v, err := pyjson.Decode(text)
	facts, _ := v.(*value.Dict)
	if payload, wrapped := facts.At(payloadKey).(value.Str); wrapped && facts.Len() == 1 {
		if v, err = pyjson.Decode(payload.Text); err == nil && strings.Contains(payload.Text, typeKey) {
			v, err = transform(v, unwrap)
		}
		facts, _ = v.(*value.Dict)
	}
	if err == nil && facts == nil {
		return nil, fmt.Errorf("it holds a %s", v.TypeName())
	}
	return facts, err
}

func unwrap(v value.Value) (value.Value, error) {
	object, _ := v.(*value.Dict)
	kind, _ := object.At(typeKey).(value.Str)
	iso := value.Text(object.At("iso8601"))
	switch {
	case strings.HasPrefix(kind.Text, "_AnsibleTagged"):
		return object.At("value"), nil
	case kind.Text == "AnsibleSerializableTime":
		return value.String(iso), nil
	case kind.Text == "AnsibleSerializableDate":
		t, err := time.Parse(time.DateOnly, iso)
		return value.Date{Time: t}, err
	case kind.Text == "AnsibleSerializableDateTime":
		if t, err := time.Parse(time.RFC3339, iso); err == nil {
			return value.DateTime{Time: t, Aware: true}, nil
		}
		t, err := time.Parse("2006-01-02T15:04:05", iso)
		return value.DateTime{Time: t}, err
	}
	return v, nil
}
