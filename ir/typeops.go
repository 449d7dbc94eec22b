package ir

import (
	"strings"

	"playc/ir/value"
)

const allKinds = KindUndefined<<1 - 1

// Possible is the set of kinds that t allows: all of them, if t knows nothing.
func (t Type) Possible() Kinds {
	if t.Kinds == 0 {
		return allKinds
	}
	return t.Kinds
}

// MayBe reports whether a value of type t can have one of the kinds.
func (t Type) MayBe(kinds Kinds) bool { return t.Possible()&kinds != 0 }

// Is reports whether every value of type t has one of the kinds.
func (t Type) Is(kinds Kinds) bool { return t.Possible()&^kinds == 0 }

// With returns t widened to allow the kinds too.
func (t Type) With(kinds Kinds) Type {
	t.Kinds = t.Possible() | kinds
	return t
}

// Without returns t narrowed to rule out the kinds, unless nothing would be left.
func (t Type) Without(kinds Kinds) Type {
	if left := t.Possible() &^ kinds; left != 0 {
		t.Kinds = left
	}
	return t
}

// Union is the type of a value that has either type.
func (t Type) Union(u Type) Type {
	const containers = KindList | KindDict
	out := Type{Kinds: t.Possible() | u.Possible()}
	switch {
	case !u.MayBe(containers):
		out.Elem, out.Record = t.Elem, t.Record
	case !t.MayBe(containers):
		out.Elem, out.Record = u.Elem, u.Record
	default:
		if t.Elem == u.Elem {
			out.Elem = t.Elem
		}
		if t.Record == u.Record {
			out.Record = t.Record
		}
	}
	return out
}

// Includes reports whether every kind that u allows is allowed by t.
func (t Type) Includes(u Type) bool { return u.Is(t.Possible()) }

// Field returns the record's field of that name, or nil.
func (r *Record) Field(name string) *Field {
	if r == nil {
		return nil
	}
	for i := range r.Fields {
		if r.Fields[i].Name == name {
			return &r.Fields[i]
		}
	}
	return nil
}

// TypeOf is the type of a value as it stands. A template may render to anything.
func TypeOf(v value.Value) Type {
	switch v := v.(type) {
	case value.NoneType:
		return Type{Kinds: KindNone}
	case value.Bool:
		return Bool
	case value.Int, value.BigInt:
		return Int
	case value.Float:
		return Float
	case value.Str:
		if v.IsTemplate() {
			return Any
		}
		return Str
	case *value.Vaulted:
		return Str
	case *value.List:
		return List
	case value.Mapping:
		return Dict
	case *value.Undefined:
		return Type{Kinds: KindUndefined}
	}
	return Type{Kinds: KindOther}
}

var kindNames = [...]string{"none", "bool", "int", "float", "str", "list", "dict", "other"}

// String spells t as dumps do: "str", "list[str]", "int|float", a record's name, "any".
// A final "?" says that the value may be undefined; "any" always may.
func (t Type) String() string {
	switch t.Possible() {
	case allKinds:
		return "any"
	case allKinds &^ KindUndefined:
		return "defined"
	case KindUndefined:
		return "undefined"
	}
	var names []string
	for i, name := range kindNames {
		switch kind := Kinds(1) << i; {
		case t.Kinds&kind == 0:
			continue
		case kind == KindDict && t.Record != nil && t.Record.Name != "":
			name = t.Record.Name
		case kind&(KindList|KindDict) != 0 && t.Elem != nil:
			name += "[" + t.Elem.String() + "]"
		}
		names = append(names, name)
	}
	if t.Kinds&KindUndefined != 0 {
		return strings.Join(names, "|") + "?"
	}
	return strings.Join(names, "|")
}

var effectNames = [...]string{"reads variables", "reads other hosts", "reads the controller", "reads the host", "may change something"}

// Names lists the effects in words.
func (e Effects) Names() []string {
	var names []string
	for i, name := range effectNames {
		if e&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return names
}

func (e Effects) String() string {
	if e == Pure {
		return "pure"
	}
	return strings.Join(e.Names(), ", ")
}
