package value

import (
	"errors"
	"math"
	"math/big"
)

// maxIntBits bounds the result of a multiplication or a power.
const maxIntBits = 1 << 20

var (
	errZeroDivision = errors.New("division by zero")
	errIntTooLarge  = errors.New("the integer would have more than a million bits")
	errFloatRange   = errors.New("numerical result out of range")
)

// IsNumber reports whether v is an int, a float or a bool.
func IsNumber(v Value) bool {
	switch v.(type) {
	case Int, Bool, Float, BigInt:
		return true
	}
	return false
}

// AsInt returns an Int or a Bool as an integer.
func AsInt(v Value) (int64, bool) {
	switch v := v.(type) {
	case Int:
		return int64(v), true
	case Bool:
		if v {
			return 1, true
		}
		return 0, true
	}
	return 0, false
}

// AsBig returns any integer or a Bool as a big integer, which the caller must not change.
func AsBig(v Value) (*big.Int, bool) {
	if n, ok := v.(BigInt); ok {
		return n.Int, true
	}
	if n, ok := AsInt(v); ok {
		return big.NewInt(n), true
	}
	return nil, false
}

// AsFloat returns any number as the nearest float.
func AsFloat(v Value) (float64, bool) {
	switch v := v.(type) {
	case Float:
		return float64(v), true
	case BigInt:
		f, _ := v.Float64()
		return f, true
	}
	n, ok := AsInt(v)
	return float64(n), ok
}

// FromBig returns n as an Int if it fits, and otherwise as a BigInt that owns n.
func FromBig(n *big.Int) Value {
	if n.IsInt64() {
		return Int(n.Int64())
	}
	return BigInt{n}
}

// operator is an arithmetic operator, as Python spells it.
type operator string

// arithmetic applies op to two numbers.
func arithmetic(op operator, a, b Value) (Value, error) {
	if x, ok := AsInt(a); ok {
		if y, ok := AsInt(b); ok {
			if result, ok := smallArithmetic(op, x, y); ok {
				return result, nil
			}
		}
	}
	if x, ok := AsBig(a); ok {
		if y, ok := AsBig(b); ok && (op != "**" || y.Sign() >= 0) {
			return bigArithmetic(op, x, y)
		}
	}
	x, errX := finiteFloat(a)
	y, errY := finiteFloat(b)
	if err := errors.Join(errX, errY); err != nil {
		return nil, err
	}
	return floatArithmetic(op, x, y)
}

func finiteFloat(v Value) (float64, error) {
	f, _ := AsFloat(v)
	if _, isBig := v.(BigInt); isBig && math.IsInf(f, 0) {
		return 0, errors.New("int too large to convert to float")
	}
	return f, nil
}

// smallArithmetic gives up where the result might not fit, or would be an error.
func smallArithmetic(op operator, x, y int64) (Value, bool) {
	within := func(bits uint) bool { return -1<<bits < x && x < 1<<bits && -1<<bits < y && y < 1<<bits }
	switch {
	case op == "+" && within(62):
		return Int(x + y), true
	case op == "-" && within(62):
		return Int(x - y), true
	case op == "*" && within(31):
		return Int(x * y), true
	case op == "/" && y != 0 && within(53):
		return Float(float64(x) / float64(y)), true
	case op == "//" && y > 0 && x >= 0:
		return Int(x / y), true
	case op == "%" && y > 0 && x >= 0:
		return Int(x % y), true
	}
	return nil, false
}

func bigArithmetic(op operator, x, y *big.Int) (Value, error) {
	z := new(big.Int)
	switch op {
	case "+":
		return FromBig(z.Add(x, y)), nil
	case "-":
		return FromBig(z.Sub(x, y)), nil
	case "*":
		if x.BitLen()+y.BitLen() > maxIntBits {
			return nil, errIntTooLarge
		}
		return FromBig(z.Mul(x, y)), nil
	case "**":
		if x.BitLen() > 1 && (!y.IsInt64() || y.Int64() > maxIntBits/int64(x.BitLen()-1)) {
			return nil, errIntTooLarge
		}
		return FromBig(z.Exp(x, y, nil)), nil
	}
	if y.Sign() == 0 {
		return nil, errZeroDivision
	}
	if op == "/" {
		f, _ := new(big.Rat).SetFrac(x, y).Float64()
		if math.IsInf(f, 0) {
			return nil, errors.New("integer division result too large for a float")
		}
		if x.Sign() == 0 && y.Sign() < 0 {
			f = math.Copysign(0, -1)
		}
		return Float(f), nil
	}
	quotient, remainder := z.QuoRem(x, y, new(big.Int))
	if remainder.Sign() != 0 && remainder.Sign() != y.Sign() {
		quotient.Sub(quotient, big.NewInt(1))
		remainder.Add(remainder, y)
	}
	if op == "%" {
		return FromBig(remainder), nil
	}
	return FromBig(quotient), nil
}

func floatArithmetic(op operator, x, y float64) (Value, error) {
	switch op {
	case "+":
		return Float(x + y), nil
	case "-":
		return Float(x - y), nil
	case "*":
		return Float(x * y), nil
	case "**":
		return floatPower(x, y)
	}
	if y == 0 {
		return nil, errZeroDivision
	}
	if op == "/" {
		return Float(x / y), nil
	}
	remainder := math.Mod(x, y)
	quotient := math.Round((x - remainder) / y)
	if remainder == 0 {
		remainder = math.Copysign(0, y)
	} else if (remainder < 0) != (y < 0) {
		remainder, quotient = remainder+y, quotient-1
	}
	if op == "%" {
		return Float(remainder), nil
	}
	if quotient == 0 {
		quotient = math.Copysign(0, x/y)
	}
	return Float(quotient), nil
}

func floatPower(x, y float64) (Value, error) {
	finite := !math.IsInf(x, 0) && !math.IsInf(y, 0) && !math.IsNaN(x) && !math.IsNaN(y)
	switch {
	case !finite:
		return Float(math.Pow(x, y)), nil
	case x == 0 && y < 0:
		return nil, errors.New("zero to a negative power")
	case x < 0 && y != math.Trunc(y):
		return nil, errors.New("a negative number to a fractional power is complex, and complex numbers are not supported")
	}
	z := roundedPower(x, y)
	if math.IsInf(z, 0) {
		return nil, errFloatRange
	}
	return Float(z), nil
}

// roundedPower is x**y correctly rounded, as C's pow all but always is. math.Pow is
// often off in the last digit, which shows once the float is printed.
func roundedPower(x, y float64) float64 {
	estimate := math.Pow(x, y)
	if x == 0 || y == 0 || estimate == 0 || math.IsInf(estimate, 0) || math.Abs(y) > 1<<30 {
		return estimate
	}
	const precision = 192
	whole, fraction := math.Modf(math.Abs(y))
	result := new(big.Float).SetPrec(precision).SetInt64(1)
	square := new(big.Float).SetPrec(precision).SetFloat64(x)
	root := new(big.Float).Copy(square)
	for n := int64(whole); n > 0; n >>= 1 {
		if n&1 == 1 {
			result.Mul(result, square)
		}
		square.Mul(square, square)
	}
	// Each binary digit of the fraction stands for one more square root.
	for i := 0; fraction != 0 && i < precision; i++ {
		root.Sqrt(root)
		if fraction *= 2; fraction >= 1 {
			result.Mul(result, root)
			fraction--
		}
	}
	if y < 0 {
		result.Quo(big.NewFloat(1), result)
	}
	f, _ := result.Float64()
	return f
}
