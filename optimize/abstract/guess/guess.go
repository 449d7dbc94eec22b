// Package guess is the model of a value before the run.
//
// What is known exactly is an ordinary value.Value. What is not is an *Unknown,
// which is a Value too, so it can stand in a list, a dict or a layer of variables.
// Something undefined is an Unknown with a Gap, which does no harm until it is used.
package guess

import (
	"slices"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/vm"
)

// Unknown is a value that only a run will give. It never changes once it is made.
type Unknown struct {
	Type   ir.Type
	Texts  []string    // what it may spell, with Hole for any text; nil if nothing is known
	Gaps   []*Gap      // why it is, or may be, undefined
	Secret bool        // it is made from something in a vault
	Omits  bool        // it may be omit
	Truth  value.Value // True or False, if that much is known; otherwise nil
	// Skippable is the task whose result this is, if that task may have been skipped.
	Skippable *ir.Task
}

// TypeName makes an Unknown a value.Value.
func (*Unknown) TypeName() string { return "unknown" }

// Unknown marks it for the play machine.
func (*Unknown) Unknown() {}

// GapKind says what is missing.
type GapKind uint8

// The kinds of gap.
const (
	Variable     GapKind = iota
	Key                  // of a dict whose keys are known
	Field                // of a module's result
	Skipped              // of the result of a task that was skipped
	MaybeSkipped         // of the result of a task that may have been

	// An operation that must fail leaves these, and their Owner says why. Like the others they do
	// no harm until they are used, since a run puts a filter's failure aside too.
	Broken
	BrokenByNull // for a null or empty operand, which often only holds the place of a value
)

// Gap is one place that reads something that is not there.
type Gap struct {
	Kind   GapKind
	Name   string // a variable, or a path such as result.stdout
	Pos    diag.Pos
	Owner  string   // what lacks the field, in words
	Others []string // the fields that it has
}

// Of returns an Unknown of a type.
func Of(t ir.Type) *Unknown { return &Unknown{Type: t} }

// Missing returns what reading a gap gives.
func Missing(gap *Gap) *Unknown {
	return &Unknown{Type: ir.Type{Kinds: ir.KindUndefined}, Gaps: []*Gap{gap}}
}

// IsUnknown reports whether v itself is an Unknown. A container may hold some all the same.
func IsUnknown(v value.Value) bool {
	_, unknown := v.(*Unknown)
	return unknown
}

// IsMissing reports whether v is certainly undefined.
func IsMissing(v value.Value) bool {
	u, ok := v.(*Unknown)
	return ok && u.Type.Kinds == ir.KindUndefined
}

// IsKnown reports whether all of v is known, and has no template left in it.
func IsKnown(v value.Value) bool {
	switch v := v.(type) {
	case *value.List:
		return value.IsPlain(v) || !slices.ContainsFunc(v.Items(), func(item value.Value) bool { return !IsKnown(item) })
	case *value.Dict:
		return value.IsPlain(v) || !slices.ContainsFunc(v.Entries(), func(e value.Entry) bool { return !IsKnown(e.Value) })
	case value.OmitType, value.Blank:
		return true
	}
	return value.IsPlain(v)
}

// Text returns v's text if v is a known string.
func Text(v value.Value) (string, bool) {
	s, ok := v.(value.Str)
	return s.Text, ok && !s.IsTemplate()
}

// TypeOf is what is known of v's type.
func TypeOf(v value.Value) ir.Type {
	if u, ok := v.(*Unknown); ok {
		return u.Type
	}
	return ir.TypeOf(v)
}

// Truth returns whether v is true, if that is known.
func Truth(v value.Value) (truth, known bool) {
	if u, unknown := v.(*Unknown); unknown {
		return u.Truth == value.True, u.Truth != nil
	}
	return value.Truth(v), true
}

// Each visits the Unknowns in v, or v itself if it is one.
func Each(v value.Value, visit func(*Unknown)) {
	if value.IsPlain(v) {
		return
	}
	switch v := v.(type) {
	case *Unknown:
		visit(v)
	case *value.List:
		for _, item := range v.Items() {
			Each(item, visit)
		}
	case *value.Dict:
		for _, e := range v.Entries() {
			Each(e.Value, visit)
		}
	}
}

// Map returns v with each member that is no container replaced. It leaves finished data alone.
func Map(v value.Value, replace func(value.Value) value.Value) value.Value {
	if value.IsPlain(v) {
		return v
	}
	return MapAll(v, func(member value.Value) value.Value { return Map(member, replace) }, replace)
}

// MapAll rebuilds a container with member applied to each of its members, and gives anything else to leaf.
func MapAll(v value.Value, member, leaf func(value.Value) value.Value) value.Value {
	switch v := v.(type) {
	case *value.List:
		items := make([]value.Value, v.Len())
		for i, item := range v.Items() {
			items[i] = member(item)
		}
		return value.NewList(items...)
	case *value.Dict:
		d := value.NewDict(v.Len())
		for _, e := range v.Entries() {
			d.Put(e.Key, member(e.Value))
		}
		return d
	}
	return leaf(v)
}

// IsSecret reports whether any of v comes from a vault. A secret is never known, so it cannot be printed.
func IsSecret(v value.Value) bool {
	found := false
	Each(v, func(u *Unknown) { found = found || u.Secret })
	return found
}

// Blur forgets v's value, and keeps what is known about it.
func Blur(v value.Value) *Unknown {
	if u, ok := v.(*Unknown); ok {
		copied := *u
		return &copied
	}
	if vm.IsOmitText(v) {
		v = value.Omit
	}
	u := &Unknown{Type: ir.TypeOf(v), Secret: IsSecret(v), Omits: v == value.Omit}
	if !u.Secret {
		u.Texts = Texts(v)
	}
	return u
}

// Hidden is v as a secret.
func Hidden(v value.Value) *Unknown {
	u := Blur(v)
	u.Secret, u.Texts = true, nil
	return u
}

// Settled is v once its gaps have been reported: they are not to be reported again.
func Settled(v value.Value) value.Value {
	return Map(v, func(member value.Value) value.Value {
		u, ok := member.(*Unknown)
		if !ok || u.Gaps == nil {
			return member
		}
		settled := Blur(u)
		if settled.Gaps = nil; IsMissing(u) {
			settled.Type = ir.Any
		}
		return settled
	})
}

// Join is a value that may be either.
func Join(a, b value.Value) value.Value {
	if a == b || IsKnown(a) && IsKnown(b) && a.TypeName() == b.TypeName() && value.Equal(a, b) {
		return a
	}
	u, other := Blur(a), Blur(b)
	if IsMissing(a) {
		u.Texts = other.Texts
	} else if !IsMissing(b) {
		u.Texts = union(orHole(u.Texts), orHole(other.Texts))
	}
	u.Type, u.Secret, u.Omits, u.Skippable = u.Type.Union(other.Type), u.Secret || other.Secret, u.Omits || other.Omits, nil
	u.Gaps, u.Truth = AddGaps(u.Gaps, other.Gaps), nil
	first, firstKnown := Truth(a)
	if second, known := Truth(b); known && firstKnown && first == second {
		u.Truth = value.Bool(first)
	}
	return u
}

// AddGaps returns both lists as one, and changes neither.
func AddGaps(gaps, more []*Gap) []*Gap {
	for _, gap := range more {
		if !slices.ContainsFunc(gaps, func(g *Gap) bool { return g.Pos == gap.Pos && g.Name == gap.Name }) {
			gaps = append(slices.Clip(gaps), gap)
		}
	}
	return gaps
}

// Derive is the result, of type t, of an operation that needs all of its operands.
func Derive(t ir.Type, operands ...value.Value) *Unknown {
	result := Of(t)
	for _, operand := range operands {
		if u, ok := operand.(*Unknown); ok {
			result.Gaps = AddGaps(result.Gaps, u.Gaps)
		}
		if IsMissing(operand) {
			result.Type = ir.Type{Kinds: ir.KindUndefined}
		}
		result.Secret = result.Secret || !t.Is(revealsLittle) && IsSecret(operand)
	}
	return result
}

const revealsLittle = ir.KindBool | ir.KindInt | ir.KindUndefined

// Element is what is known of any one item of v.
func Element(v value.Value) *Unknown {
	element := &Unknown{Secret: IsSecret(v)}
	if t := TypeOf(v); t.Elem != nil && !t.MayBe(ir.KindDict) {
		element.Type = *t.Elem
	}
	return element
}
