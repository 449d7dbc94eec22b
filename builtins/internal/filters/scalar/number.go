package scalar

import (
	"errors"
	"math"
	"math/big"

	"playc/builtins/internal/define"
	"playc/ir/value"
	"playc/ir/value/pystr"
)

var errDomain = errors.New("math domain error")

func abs(v value.Value) (value.Value, error) {
	switch v := v.(type) {
	case value.Float:
		return value.Float(math.Abs(float64(v))), nil
	case value.TimeDelta:
		if v.Seconds() < 0 {
			return value.Neg(v)
		}
		return v, nil
	}
	if n, ok := value.AsBig(v); ok {
		return value.FromBig(new(big.Int).Abs(n)), nil
	}
	return nil, define.Mismatch("a number", v)
}

// parseFloat is Python's float().
func parseFloat(v value.Value) (float64, bool) {
	switch v := v.(type) {
	case value.Str:
		return pystr.ParseFloat(v.Text)
	case value.Bytes:
		return pystr.ParseFloat(string(v))
	}
	return value.AsFloat(v)
}

func toFloat(v, fallback value.Value) (value.Value, error) {
	if f, ok := parseFloat(v); ok {
		return value.Float(f), nil
	} else if _, blank := v.(value.Blank); blank {
		return nil, value.ErrBlank
	}
	return fallback, nil
}

func toInt(v, fallback, base value.Value) (value.Value, error) {
	switch given := v.(type) {
	case value.Int, value.BigInt:
		return v, nil
	case value.Blank:
		return nil, value.ErrBlank
	case value.Str:
		if radix, ok := value.AsInt(base); ok {
			if n, ok := pystr.ParseInt(given.Text, int(radix)); ok {
				return n, nil
			}
		}
	}
	if f, ok := parseFloat(v); ok {
		if n, err := whole(f); err == nil || math.IsInf(f, 0) && value.IsNumber(v) {
			return n, err
		}
	}
	return fallback, nil
}

// whole drops a float's fraction.
func whole(f float64) (value.Value, error) {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return nil, errors.New("cannot convert " + value.FormatFloat(f) + " to an integer")
	}
	n, _ := big.NewFloat(f).Int(nil)
	return value.FromBig(n), nil
}

func round(v, precision value.Value, method string) (value.Value, error) {
	f, err := define.Float(v)
	if err != nil {
		return nil, err
	}
	if precision == value.None && method == "common" {
		return whole(math.RoundToEven(f))
	}
	digits, err := define.Int(precision)
	switch {
	case err != nil:
		return nil, err
	case method == "common":
		return roundToEven(v, max(-400, min(digits, 400))), nil
	case method == "ceil":
		return roundWith(math.Ceil, v, digits)
	case method == "floor":
		return roundWith(math.Floor, v, digits)
	}
	return nil, errors.New("method must be common, ceil or floor")
}

// roundToEven rounds the number's exact value, so 2.675, which is a little less, gives 2.67.
func roundToEven(v value.Value, digits int) value.Value {
	exact := new(big.Rat)
	f, isFloat := v.(value.Float)
	if n, ok := value.AsBig(v); ok {
		exact.SetInt(n)
	} else if exact.SetFloat64(float64(f)) == nil {
		return v
	}
	scale := new(big.Rat).SetInt(new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(max(digits, -digits))), nil))
	if digits < 0 {
		scale.Inv(scale)
	}
	exact.Add(exact.Mul(exact, scale), big.NewRat(1, 2))
	n := new(big.Int).Div(exact.Num(), exact.Denom())
	if exact.IsInt() {
		n.SetBit(n, 0, 0)
	}
	exact.Quo(exact.SetInt(n), scale)
	if !isFloat {
		return value.FromBig(exact.Num())
	}
	rounded, _ := exact.Float64()
	return value.Float(math.Copysign(rounded, float64(f)))
}

func roundWith(direction func(float64) float64, v value.Value, digits int) (value.Value, error) {
	scale, err := value.Pow(value.Int(10), value.Int(digits))
	if err == nil {
		v, err = value.Mul(v, scale)
	}
	if f, ok := v.(value.Float); ok && err == nil {
		v, err = whole(direction(float64(f)))
	}
	if err != nil {
		return nil, err
	}
	return value.Div(v, scale)
}

func power(x, y float64) (float64, error) {
	v, err := value.Pow(value.Float(x), value.Float(y))
	if err != nil {
		return 0, err
	}
	return define.Float(v)
}

func root(x float64, base value.Value) (float64, error) {
	degree, ok := parseFloat(base)
	switch {
	case !ok:
		return 0, define.Mismatch("a number for base", base)
	case degree == 0 || degree == 2 && x < 0:
		return 0, errDomain
	case degree == 2:
		return math.Sqrt(x), nil
	}
	return power(x, 1/degree)
}

func logarithm(x, base float64) (float64, error) {
	switch {
	case x <= 0 || base <= 0 || base == 1:
		return 0, errDomain
	case math.IsInf(x+base, 0) || math.IsNaN(x+base):
		return math.Log(x) / math.Log(base), nil
	}
	numerator, denominator := preciseLog(x), preciseLog(base)
	if base != 10 { // Python has log10, and for other bases divides two rounded logarithms
		numerator.SetPrec(53)
		denominator.SetPrec(53)
	}
	quotient, _ := new(big.Float).Quo(numerator, denominator).Float64()
	return quotient, nil
}

// preciseLog is exact enough to round correctly, as the C library does and math.Log does not always.
func preciseLog(x float64) *big.Float {
	const precision = 160
	number := func(f float64) *big.Float { return big.NewFloat(f).SetPrec(precision) }
	// ln(m) = 2 * atanh((m-1) / (m+1)), whose series gains three bits a term for m from 1 to 2.
	series := func(m float64) *big.Float {
		term, sum := number(m-1), number(0)
		term.Quo(term, number(m).Add(number(m), number(1)))
		square := number(0).Mul(term, term)
		for k := 0.5; k < precision/3; k++ {
			sum.Add(sum, number(0).Quo(term, number(k)))
			term.Mul(term, square)
		}
		return sum
	}
	fraction, exponent := math.Frexp(x)
	doublings := number(float64(exponent - 1))
	return doublings.Add(doublings.Mul(doublings, series(2)), series(2*fraction))
}
