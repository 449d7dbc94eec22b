package sidecar

import (
	"encoding/base64"
	"errors"
	"math"
	"time"

	"playc/ir/diag"
	"playc/ir/value"
	"playc/vm"
)

// codec turns values into what travels on a line, and back. What JSON lacks travels as {"$": kind, "v": content}.
type codec struct {
	decrypt func([]byte) ([]byte, error)

	mappings  []value.Mapping // sent by reference, and fetched from on demand
	forgotten int             // how many were sent before those
}

// Forget makes the mappings that have been sent unreadable, since they may have changed by the next call.
func (c *codec) Forget() {
	c.forgotten += len(c.mappings)
	c.mappings = nil
}

func tagged(kind string, content value.Value) value.Value {
	return value.NewDict(2).Set("$", value.String(kind)).Set("v", content)
}

func (c *codec) encode(v value.Value) value.Value {
	switch v := v.(type) {
	case value.Str:
		if v.Origin != nil && v.Origin.Vault == nil {
			return tagged("trusted", v)
		}
	case value.Bytes:
		return tagged("bytes", value.String(base64.StdEncoding.EncodeToString([]byte(v))))
	case value.Date:
		return tagged("date", value.String(value.Text(v)))
	case value.DateTime:
		return tagged("datetime", value.String(v.ISO("T")))
	case value.TimeDelta:
		return tagged("timedelta", value.Float(v.Seconds()))
	case *object:
		return tagged("object", value.String(v.pickled))
	case member:
		return tagged("member", value.Int(v))
	case value.OmitType:
		return tagged("omit", value.None)
	case *value.Undefined:
		return tagged("undefined", value.String(v.Err.Error()))
	case *value.Vaulted:
		plain, err := c.decrypt([]byte(v.Ciphertext))
		if err != nil {
			return tagged("undefined", value.String(err.Error()))
		}
		return value.String(string(plain))
	case *value.List:
		items := make([]value.Value, v.Len())
		for i, item := range v.Items() {
			items[i] = c.encode(item)
		}
		if v.IsTuple() {
			return tagged("tuple", value.NewList(items...))
		}
		return value.NewList(items...)
	case *value.Dict:
		return c.encodeDict(v)
	case value.Mapping:
		c.mappings = append(c.mappings, v)
		return tagged("mapping", value.Int(c.forgotten+len(c.mappings)-1))
	case value.NoneType, value.Bool, value.Int, value.BigInt, value.Float:
	default:
		if items, err := value.Items(v); err == nil {
			return c.encode(value.NewList(items...))
		}
		return value.String(value.Text(v))
	}
	return v
}

func (c *codec) encodeDict(d *value.Dict) value.Value {
	object, pairs := value.NewDict(d.Len()), value.NewList()
	for _, e := range d.Entries() {
		member := c.encode(e.Value)
		if key, ok := e.Key.(value.Str); ok && key.Text != "$" {
			object.Put(key, member)
		}
		pairs.Append(value.NewList(c.encode(e.Key), member))
	}
	if object.Len() == d.Len() {
		return object
	}
	return tagged("dict", pairs)
}

// decoder reads what a sidecar sent.
type decoder struct {
	trusting  bool // keep the trust that Python gives to strings; otherwise all are data
	attribute func(pickled, name string) (value.Value, bool)
	members   *Members
}

// object is one of Python's that playc has no type for.
type object struct {
	kind, text, pickled string
	attribute           func(pickled, name string) (value.Value, bool)
}

func (o *object) TypeName() string                     { return o.kind }
func (o *object) String() string                       { return o.text }
func (o *object) Attr(name string) (value.Value, bool) { return o.attribute(o.pickled, name) }

func (c decoder) decode(v value.Value) value.Value {
	switch v := v.(type) {
	case *value.List:
		items := make([]value.Value, v.Len())
		for i, item := range v.Items() {
			items[i] = c.decode(item)
		}
		return value.NewList(items...)
	case *value.Dict:
		if kind, ok := v.Get("$"); ok {
			return c.decodeTagged(value.Text(kind), v.At("v"))
		}
		d := value.NewDict(v.Len())
		for _, e := range v.Entries() {
			d.Put(e.Key, c.decode(e.Value))
		}
		return d
	}
	return v
}

func (c decoder) decodeTagged(kind string, content value.Value) value.Value {
	text := value.Text(content)
	list, _ := content.(*value.List)
	switch kind {
	case "trusted":
		if c.trusting {
			return value.Authored(text, diag.Pos{})
		}
	case "bytes":
		data, _ := base64.StdEncoding.DecodeString(text) // the sidecar has just encoded it
		return value.Bytes(data)
	case "date", "datetime":
		if t, err := time.Parse(time.DateOnly, text); err == nil {
			return value.Date{Time: t}
		} else if t, err := time.Parse(time.RFC3339, text); err == nil {
			return value.DateTime{Time: t, Aware: true}
		} else if t, err := time.Parse("2006-01-02T15:04:05", text); err == nil {
			return value.DateTime{Time: t}
		}
	case "timedelta":
		seconds, _ := value.AsFloat(content)
		return value.NewTimeDelta(time.Duration(math.Round(seconds*1e6)) * time.Microsecond)
	case "object":
		if parts := list.Items(); len(parts) == 3 && c.attribute != nil {
			return &object{value.Text(parts[0]), value.Text(parts[1]), value.Text(parts[2]), c.attribute}
		}
	case "member":
		return c.members.template(content)
	case "omit":
		return value.Omit
	case "undefined":
		return value.NewUndefined("%s", text)
	case "tuple":
		return value.NewTuple(c.decode(value.NewList(list.Items()...)).(*value.List).Items()...)
	case "dict":
		d := value.NewDict(list.Len())
		for _, pair := range list.Items() {
			if pair, ok := pair.(*value.List); ok && pair.Len() == 2 {
				d.Put(c.decode(pair.Items()[0]), c.decode(pair.Items()[1]))
			}
		}
		return d
	}
	return content
}

// read answers a question about a mapping that was sent by reference. A member comes in a list, which is empty if there is none.
func (c *codec) read(question string, args *value.Dict) (value.Value, error) {
	index, _ := value.AsInt(args.At("mapping"))
	if index -= int64(c.forgotten); index < 0 || int(index) >= len(c.mappings) {
		return nil, errors.New("the variables of an earlier call are gone")
	}
	if question == "keys" {
		return value.NewList(c.mappings[index].Keys()...), nil
	}
	if member, ok := c.mappings[index].Lookup(args.At("key")); ok {
		return value.NewList(member), nil
	}
	return value.NewList(), nil
}

// Variables returns a task's variables as a value. A plugin gets them as they were written, as in Ansible.
func Variables(v vm.Variables) value.Value { return variables{v} }

type variables struct{ vm.Variables }

func (variables) TypeName() string      { return "dict" }
func (v variables) Len() int            { return len(v.Names()) }
func (v variables) Keys() []value.Value { return value.Strings(v.Names()).Items() }

func (v variables) Lookup(key value.Value) (value.Value, bool) {
	return v.Variables.Lookup(value.Text(key))
}
