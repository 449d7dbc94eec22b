package vm

import (
	"errors"
	"fmt"

	"playc/ir"
	"playc/ir/value"
	"playc/vm/internal/object"
)

func truth(v value.Value) (bool, error) {
	if u, ok := v.(*value.Undefined); ok {
		return false, u.Err
	}
	return value.Truth(v), nil
}

func (a *activation) attr(v, name value.Value) value.Value {
	text := name.(value.Str).Text
	if ns, ok := v.(*object.Namespace); ok && a.lineage != nil && a.lineage.mutates {
		ns.Own(text)
	}
	if member := foreignMember(v, name); member != nil {
		return member
	}
	return a.found(v, name, value.Attr(v, text))
}

func (a *activation) item(v, key value.Value) (value.Value, error) {
	if _, undefined := v.(*value.Undefined); undefined {
		return v, nil
	}
	if u, ok := key.(*value.Undefined); ok {
		return nil, u.Err
	}
	if name, ok := key.(value.Str); ok {
		if _, isObject := v.(value.Object); isObject {
			return a.attr(v, name), nil
		}
	}
	if member := foreignMember(v, key); member != nil {
		return member, nil
	}
	return a.found(v, key, value.GetItem(v, key)), nil
}

// found prepares what attr or item found, giving a missing member its place.
func (a *activation) found(container, key, member value.Value) value.Value {
	if _, ok := container.(value.Blank); ok {
		return value.Defer(at(value.ErrBlank, a.pos()))
	}
	if u, ok := member.(*value.Undefined); ok {
		return a.placed(u)
	}
	forced := a.member(container, key, member)
	if u, ok := forced.(*value.Undefined); ok {
		return &value.Undefined{Err: through(u.Err, a.pos(), "the member", value.Text(key)), Broken: u.Broken}
	}
	return forced
}

// placed returns u with a place, which is the current instruction's unless it has one.
func (a *activation) placed(u *value.Undefined) *value.Undefined {
	if _, ok := u.Err.(*fault); ok { //nolint:errorlint // as in at
		return u
	}
	return &value.Undefined{Err: at(u.Err, a.pos()), Broken: u.Broken}
}

func (e *evaluator) unpack(v value.Value, count int) (value.Value, error) {
	if value.OwnershipOf(v) != value.Shared {
		v = e.expand(v)
	}
	items, err := value.Items(v)
	switch {
	case err != nil:
		return nil, err
	case len(items) < count:
		return nil, fmt.Errorf("not enough values to unpack (expected %d, got %d)", count, len(items))
	case len(items) > count:
		return nil, fmt.Errorf("too many values to unpack (expected %d, got %d)", count, len(items))
	}
	if l, ok := v.(*value.List); ok && l.IsTuple() {
		return l, nil
	}
	return value.NewTuple(items...), nil
}

func newDict(pairs []value.Value) (value.Value, error) {
	d := value.NewDict(len(pairs) / 2)
	for i := 0; i < len(pairs); i += 2 {
		if err := value.Hashable(pairs[i]); err != nil {
			return nil, err
		}
		d.Put(pairs[i], pairs[i+1])
	}
	return d, nil
}

func (e *evaluator) arithmetic(op ir.Op, x, y value.Value) (value.Value, error) {
	switch op {
	case ir.OpAdd:
		if head, ok := x.(value.Str); ok && len(head.Text) >= longText && !head.Markup {
			if tail, ok := y.(value.Str); ok && !tail.Markup {
				return e.joinText([]value.Value{x, y})
			}
		}
		return value.Add(x, y)
	case ir.OpSub:
		return value.Sub(x, y)
	case ir.OpMul:
		return value.Mul(x, y)
	case ir.OpDiv:
		return value.Div(x, y)
	case ir.OpFloorDiv:
		return value.FloorDiv(x, y)
	case ir.OpMod:
		return value.Mod(x, e.formatted(y))
	}
	return value.Pow(x, y)
}

func (e *evaluator) equal(x, y value.Value) (equal bool, err error) {
	if value.IsPlain(x) && value.IsPlain(y) {
		return value.Equal(x, y), nil
	}
	if sameShape(x, y) && x == y {
		return true, nil
	}
	// Python only looks at the members of containers that could be equal.
	_, undefinedX := x.(*value.Undefined)
	_, undefinedY := y.(*value.Undefined)
	if undefinedX || undefinedY || sameShape(x, y) {
		if x, err = e.whole(x); err != nil {
			return false, err
		}
		if y, err = e.whole(y); err != nil {
			return false, err
		}
	}
	return value.Equal(x, y), nil
}

func sameShape(x, y value.Value) bool {
	switch x := x.(type) {
	case *value.List:
		y, ok := y.(*value.List)
		return ok && x.Len() == y.Len()
	case *value.Dict:
		y, ok := y.(value.Mapping)
		return ok && x.Len() == y.Len()
	}
	return false
}

func (e *evaluator) order(op ir.Op, x, y value.Value) (value.Value, error) {
	order, err := value.Compare(e.expand(x), e.expand(y))
	if err != nil {
		if unordered, ok := errors.AsType[*value.UnorderedError](err); ok {
			unordered.Operator = [...]string{"<", "<=", ">", ">="}[op-ir.OpLt]
		}
		return nil, err
	}
	holds := [...]bool{order < 0, order <= 0, order > 0, order >= 0}[op-ir.OpLt]
	return value.Bool(holds && !value.IsNaN(x) && !value.IsNaN(y)), nil
}

// LevelsToCompare is how much of a list must be rendered to look for an item in it.
func LevelsToCompare(item value.Value) int {
	switch item.(type) {
	case *value.List, value.Mapping:
		return AllLevels
	}
	return 1
}

func (e *evaluator) contains(container, item value.Value) (value.Value, error) {
	if _, isList := container.(*value.List); isList {
		container, item = e.Open(container, LevelsToCompare(item)), e.expand(item)
	}
	found, err := value.Contains(container, item)
	return value.Bool(found), err
}
