package value

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"
)

// The most that one operation may build. They stop a mistake before it takes the machine's memory.
const (
	MaxItems = 1 << 24 // in a list
	MaxText  = 1 << 28 // bytes in a string
)

// ErrTooLarge is the error for a result beyond MaxItems or MaxText.
var ErrTooLarge error = tooLargeError{}

type tooLargeError struct{}

func (tooLargeError) Error() string {
	return fmt.Sprintf("the result would be too large: the limits are %d items in a list, %d MiB of text and %d levels of nesting",
		MaxItems, MaxText>>20, maxNested)
}

// Add is Python's a + b.
func Add(a, b Value) (Value, error) {
	switch x := a.(type) {
	case Str:
		if y, ok := b.(Str); ok {
			if len(x.Text)+len(y.Text) > MaxText {
				return nil, ErrTooLarge
			}
			if x.Markup || y.Markup {
				return Str{Text: Escaped(x) + Escaped(y), Markup: true}, nil
			}
			return String(x.Text + y.Text), nil
		}
	case Bytes:
		if y, ok := b.(Bytes); ok {
			if len(x)+len(y) > MaxText {
				return nil, ErrTooLarge
			}
			return x + y, nil
		}
	case *List:
		if y, ok := b.(*List); ok && x.tuple == y.tuple {
			if len(x.items)+len(y.items) > MaxItems {
				return nil, ErrTooLarge
			}
			return x.extended(y), nil
		}
	default:
		return binary("+", a, b)
	}
	if err := usable(b); err != nil {
		return nil, err
	}
	return nil, fmt.Errorf("can only concatenate %s (not %q) to %[1]s", a.TypeName(), b.TypeName())
}

// Sub is Python's a - b.
func Sub(a, b Value) (Value, error) { return binary("-", a, b) }

// Mul is Python's a * b.
func Mul(a, b Value) (Value, error) {
	for _, pair := range [2][2]Value{{a, b}, {b, a}} {
		switch pair[0].(type) {
		case Str, Bytes, *List:
			return repeat(pair[0], pair[1])
		}
	}
	return binary("*", a, b)
}

// Div is Python's a / b.
func Div(a, b Value) (Value, error) { return binary("/", a, b) }

// FloorDiv is Python's a // b.
func FloorDiv(a, b Value) (Value, error) { return binary("//", a, b) }

// Mod is Python's a % b, which formats if a is a string.
func Mod(a, b Value) (Value, error) {
	if format, ok := a.(Str); ok {
		text, err := percent(format.Text, b, format.Markup)
		if err != nil {
			return nil, err
		}
		return format.Like(text), nil
	}
	return binary("%", a, b)
}

// Pow is Python's a ** b.
func Pow(a, b Value) (Value, error) { return binary("**", a, b) }

// Neg is Python's -v.
func Neg(v Value) (Value, error) {
	switch v := v.(type) {
	case Float:
		return -v, nil
	case TimeDelta:
		return deltaFromMicros(new(big.Int).Neg(v.totalMicros()))
	}
	if n, ok := AsInt(v); ok && n != math.MinInt64 {
		return Int(-n), nil
	}
	if n, ok := AsBig(v); ok {
		return FromBig(new(big.Int).Neg(n)), nil
	}
	return nil, unaryError("-", v)
}

// Plus is Python's +v.
func Plus(v Value) (Value, error) {
	switch v.(type) {
	case Int, BigInt, Float, TimeDelta:
		return v, nil
	case Bool:
		n, _ := AsInt(v)
		return Int(n), nil
	}
	return nil, unaryError("+", v)
}

func unaryError(op operator, v Value) error {
	if err := usable(v); err != nil {
		return err
	}
	return fmt.Errorf("bad operand type for unary %s: '%s'", op, v.TypeName())
}

func binary(op operator, a, b Value) (Value, error) {
	if IsNumber(a) && IsNumber(b) {
		return arithmetic(op, a, b)
	}
	if err := usable(a, b); err != nil {
		return nil, err
	}
	if result, err := timeArithmetic(op, a, b); result != nil || err != nil {
		return result, err
	}
	return nil, fmt.Errorf("unsupported operand type(s) for %s: '%s' and '%s'", op, a.TypeName(), b.TypeName())
}

func repeat(sequence, times Value) (Value, error) {
	n, ok := AsInt(times)
	if _, huge := times.(BigInt); huge {
		return nil, ErrTooLarge
	} else if err := usable(times); err != nil {
		return nil, err
	} else if !ok {
		return nil, fmt.Errorf("can't multiply sequence by non-int of type '%s'", times.TypeName())
	}
	n = max(n, 0)
	if l, ok := sequence.(*List); ok {
		if len(l.items) == 0 {
			n = 0
		} else if n > MaxItems/int64(len(l.items)) {
			return nil, ErrTooLarge
		}
		return l.sibling(slices.Repeat(l.items, int(n))), nil
	}
	raw, isBytes := sequence.(Bytes)
	text := string(raw)
	if !isBytes {
		text = sequence.(Str).Text
	}
	if text != "" && n > MaxText/int64(len(text)) {
		return nil, ErrTooLarge
	}
	if text = strings.Repeat(text, int(min(n, MaxText))); isBytes {
		return Bytes(text), nil
	}
	return sequence.(Str).Like(text), nil
}
