package value

import "slices"

// Ownership says whether a running template may change a list or a dict in place.
//
// An owned container never outlives its template. It always counts as lazy and
// unfinished, as does whatever holds it, since its members may yet change.
type Ownership uint8

// The kinds of ownership.
const (
	Shared  Ownership = iota
	Literal           // written in the template; the reference copies it when it is passed on
	Adopted           // a variable's value or a call's result; it keeps its identity when passed on
)

func (o Ownership) flags() contents {
	if o == Shared {
		return 0
	}
	return holdsLazy | holdsUnfinished
}

// OwnershipOf returns Shared for anything but an owned list or dict.
func OwnershipOf(v Value) Ownership {
	switch v := v.(type) {
	case *List:
		return v.owner
	case *Dict:
		return v.owner
	}
	return Shared
}

// Own returns a shallow copy of a list or a dict whose ownership is less than owner, and otherwise v.
func Own(v Value, owner Ownership) Value {
	switch v := v.(type) {
	case *List:
		if v.owner < owner && !v.tuple {
			return &List{items: slices.Clone(v.items), flags: owner.flags(), owner: owner, extent: v.extent}
		}
	case *Dict:
		if v.owner < owner {
			d := v.Copy()
			d.flags, d.owner = owner.flags(), owner
			return d
		}
	}
	return v
}

// Mutates reports whether a list's or a dict's method of this name changes it.
func Mutates(method string) bool {
	switch method {
	case "append", "extend", "insert", "pop", "remove", "reverse", "sort", "clear", "update", "popitem", "setdefault":
		return true
	}
	return false
}
