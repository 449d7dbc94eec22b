package value

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"slices"
	"strings"
)

// Equal is Python's a == b. An Undefined equals only itself.
func Equal(a, b Value) bool {
	switch a := a.(type) {
	case Str:
		b, ok := b.(Str)
		return ok && a.Text == b.Text
	case Int, Bool, Float, BigInt:
		order, ok := compareNumbers(a, b)
		return ok && order == 0 && !IsNaN(a) && !IsNaN(b)
	case *List:
		b, ok := b.(*List)
		return ok && a.tuple == b.tuple && (a == b || slices.EqualFunc(a.items, b.items, Equal))
	case Mapping:
		b, ok := b.(Mapping)
		return ok && equalMappings(a, b)
	case Date:
		b, ok := b.(Date)
		return ok && a.Equal(b.Time)
	case DateTime:
		b, ok := b.(DateTime)
		return ok && a.Aware == b.Aware && a.Equal(b.Time)
	}
	return reflect.TypeOf(a).Comparable() && a == b
}

func equalMappings(a, b Mapping) bool {
	if a.Len() != b.Len() {
		return false
	}
	for _, e := range entriesOf(a) {
		if other, ok := b.Lookup(e.Key); !ok || !Equal(e.Value, other) {
			return false
		}
	}
	return true
}

// IsNaN reports whether v is the float that no comparison holds for.
func IsNaN(v Value) bool {
	f, ok := v.(Float)
	return ok && math.IsNaN(float64(f))
}

// Compare orders a and b as Python's < does, giving -1, 0 or 1. NaN compares as 0 with any number.
func Compare(a, b Value) (int, error) {
	switch x := a.(type) {
	case Str:
		if y, ok := b.(Str); ok {
			return strings.Compare(x.Text, y.Text), nil
		}
	case Int, Bool, Float, BigInt:
		if order, ok := compareNumbers(a, b); ok {
			return order, nil
		}
	case Bytes:
		if y, ok := b.(Bytes); ok {
			return cmp.Compare(x, y), nil
		}
	case *List:
		if y, ok := b.(*List); ok && x.tuple == y.tuple {
			return compareItems(x.items, y.items)
		}
	case Date:
		if y, ok := b.(Date); ok {
			return x.Compare(y.Time), nil
		}
	case DateTime:
		if y, ok := b.(DateTime); ok && x.Aware != y.Aware {
			return 0, fmt.Errorf("can't compare offset-naive and offset-aware datetimes")
		} else if ok {
			return x.Compare(y.Time), nil
		}
	case TimeDelta:
		if y, ok := b.(TimeDelta); ok {
			return cmp.Or(cmp.Compare(x.days, y.days), cmp.Compare(x.micros, y.micros)), nil
		}
	}
	if err := usable(a, b); err != nil {
		return 0, err
	}
	return 0, &UnorderedError{"<", a.TypeName(), b.TypeName()}
}

// UnorderedError says that two types have no order between them.
type UnorderedError struct{ Operator, Left, Right string }

func (e *UnorderedError) Error() string {
	return fmt.Sprintf("'%s' not supported between instances of '%s' and '%s'", e.Operator, e.Left, e.Right)
}

func compareItems(a, b []Value) (int, error) {
	for i := range min(len(a), len(b)) {
		if !Equal(a[i], b[i]) {
			return Compare(a[i], b[i])
		}
	}
	return cmp.Compare(len(a), len(b)), nil
}

// compareNumbers is exact, even between an integer and a float.
func compareNumbers(a, b Value) (order int, ok bool) {
	if x, ok := AsInt(a); ok {
		if y, ok := AsInt(b); ok {
			return cmp.Compare(x, y), true
		}
	}
	if !IsNumber(b) {
		return 0, false
	}
	if IsNaN(a) || IsNaN(b) {
		return 0, true
	}
	if x, ok := exactFloat(a); ok {
		if y, ok := exactFloat(b); ok {
			return cmp.Compare(x, y), true
		}
	}
	return bigFloat(a).Cmp(bigFloat(b)), true
}

func exactFloat(v Value) (float64, bool) {
	if f, ok := v.(Float); ok {
		return float64(f), true
	}
	n, ok := AsInt(v)
	return float64(n), ok && -1<<53 <= n && n <= 1<<53
}

func bigFloat(v Value) *big.Float {
	if n, ok := AsBig(v); ok {
		return new(big.Float).SetInt(n)
	}
	f, _ := AsFloat(v)
	return big.NewFloat(f)
}
