package yaml

import (
	"bytes"
	"errors"

	"playc/ir/diag"
	"playc/ir/value"
	"playc/ir/value/pyjson"
)

// LoadJSON reads JSON alone, with Ansible's __ansible_unsafe and __ansible_vault objects.
func LoadJSON(name string, data []byte, opts Options) (v value.Value, err error) {
	if opts.Trusted {
		v, err = pyjson.DecodeAuthored(string(data), name)
	} else {
		v, err = pyjson.Decode(string(data))
	}
	if cause, ok := errors.AsType[*pyjson.SyntaxError](err); ok {
		return nil, diag.Parsef(diag.Pos{File: name, Line: int32(cause.Line), Col: int32(cause.Col)}, "JSON parsing failed: %s.", cause.Msg)
	}
	if err == nil && (opts.Secret || bytes.Contains(data, []byte("__ansible_")) || bytes.Contains(data, []byte(`\u00`))) {
		v = opts.applyTags(v)
	}
	return v, err
}

// applyTags finishes a value that has just been decoded.
func (o *Options) applyTags(v value.Value) value.Value {
	switch v := v.(type) {
	case value.Str:
		return o.str(v.Text, v.Pos())
	case *value.List:
		list := value.NewList()
		for _, item := range v.Items() {
			list.Append(o.applyTags(item))
		}
		return list
	case *value.Dict:
		if s, ok := v.At("__ansible_unsafe").(value.Str); ok {
			return value.String(s.Text)
		}
		if s, ok := v.At("__ansible_vault").(value.Str); ok {
			return &value.Vaulted{Ciphertext: s.Text, Pos: s.Pos()}
		}
		d := value.NewDict(v.Len())
		for _, e := range v.Entries() {
			d.Put(o.applyTags(e.Key), o.applyTags(e.Value))
		}
		return d
	}
	return v
}
