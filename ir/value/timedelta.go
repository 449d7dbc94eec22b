package value

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"strings"
	"time"
)

// TimeDelta is Python's timedelta: the difference between two dates.
type TimeDelta struct {
	days   int64
	micros int64 // from 0 to just under a day
}

const microsPerDay = 86400 * 1000000

var errDateRange = errors.New("date value out of range")

// NewTimeDelta returns d to the microsecond.
func NewTimeDelta(d time.Duration) TimeDelta { return normalDelta(0, d.Microseconds()) }

func normalDelta(days, micros int64) TimeDelta {
	days, micros = days+micros/microsPerDay, micros%microsPerDay
	if micros < 0 {
		days, micros = days-1, micros+microsPerDay
	}
	return TimeDelta{days, micros}
}

func deltaFromMicros(micros *big.Int) (Value, error) {
	days, rest := new(big.Int).DivMod(micros, big.NewInt(microsPerDay), new(big.Int))
	if days.CmpAbs(big.NewInt(999999999)) > 0 {
		return nil, errDateRange
	}
	return TimeDelta{days.Int64(), rest.Int64()}, nil
}

// TypeName is "timedelta".
func (TimeDelta) TypeName() string { return "timedelta" }

// Seconds is Python's total_seconds.
func (d TimeDelta) Seconds() float64 {
	f, _ := new(big.Rat).SetFrac(d.totalMicros(), big.NewInt(1000000)).Float64()
	return f
}

func (d TimeDelta) totalMicros() *big.Int {
	total := new(big.Int).Mul(big.NewInt(d.days), big.NewInt(microsPerDay))
	return total.Add(total, big.NewInt(d.micros))
}

// String is Python's repr.
func (d TimeDelta) String() string {
	var fields []string
	for i, n := range [3]int64{d.days, d.micros / 1000000, d.micros % 1000000} {
		if n != 0 {
			fields = append(fields, fmt.Sprintf("%s=%d", [3]string{"days", "seconds", "microseconds"}[i], n))
		}
	}
	if fields == nil {
		return "datetime.timedelta(0)"
	}
	return "datetime.timedelta(" + strings.Join(fields, ", ") + ")"
}

func (d TimeDelta) text() string {
	seconds := d.micros / 1000000
	text := fmt.Sprintf("%d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
	if micros := d.micros % 1000000; micros != 0 {
		text += fmt.Sprintf(".%06d", micros)
	}
	switch d.days {
	case 0:
		return text
	case 1, -1:
		return fmt.Sprintf("%d day, %s", d.days, text)
	}
	return fmt.Sprintf("%d days, %s", d.days, text)
}

// timeArithmetic returns nil and no error if op does not apply to the operands.
func timeArithmetic(op operator, a, b Value) (Value, error) {
	if _, ok := b.(TimeDelta); !ok && op == "+" || IsNumber(a) && op == "*" {
		a, b = b, a
	}
	delta, byDelta := b.(TimeDelta)
	if byDelta && op == "-" {
		delta = TimeDelta{-delta.days, -delta.micros}
	}
	shifts := byDelta && (op == "+" || op == "-")
	switch x := a.(type) {
	case Date:
		if y, ok := b.(Date); ok && op == "-" {
			return normalDelta(0, x.UnixMicro()-y.UnixMicro()), nil
		} else if shifts {
			t := x.AddDate(0, 0, int(delta.days))
			return inCalendar(Date{t}, t)
		}
	case DateTime:
		if y, ok := b.(DateTime); ok && op == "-" && x.Aware != y.Aware {
			return nil, errors.New("can't subtract offset-naive and offset-aware datetimes")
		} else if ok && op == "-" {
			return normalDelta(0, x.UnixMicro()-y.UnixMicro()), nil
		} else if shifts {
			t := x.AddDate(0, 0, int(delta.days)).Add(time.Duration(delta.micros) * time.Microsecond)
			return inCalendar(DateTime{t, x.Aware}, t)
		}
	case TimeDelta:
		if byDelta {
			return betweenDeltas(op, x, b.(TimeDelta))
		} else if IsNumber(b) {
			return scaleDelta(op, x, b)
		}
	}
	return nil, nil
}

func inCalendar(v Value, t time.Time) (Value, error) {
	if t.Year() < 1 || t.Year() > 9999 {
		return nil, errDateRange
	}
	return v, nil
}

func betweenDeltas(op operator, x, y TimeDelta) (Value, error) {
	if op == "*" || op == "**" {
		return nil, nil
	}
	result, err := bigArithmetic(op, x.totalMicros(), y.totalMicros())
	if err != nil || op == "/" || op == "//" {
		return result, err
	}
	micros, _ := AsBig(result)
	return deltaFromMicros(micros)
}

func scaleDelta(op operator, d TimeDelta, by Value) (Value, error) {
	factor := new(big.Rat)
	n, whole := AsBig(by)
	if f, _ := AsFloat(by); whole {
		factor.SetInt(n)
	} else if math.IsInf(f, 0) || math.IsNaN(f) {
		return nil, errDateRange
	} else {
		factor.SetFloat64(f)
	}
	switch divides := op == "/" || op == "//" && whole; {
	case divides && factor.Sign() == 0:
		return nil, errZeroDivision
	case divides:
		factor.Inv(factor)
	case op != "*":
		return nil, nil
	}
	exact := factor.Mul(factor, new(big.Rat).SetInt(d.totalMicros()))
	micros, rest := new(big.Int).DivMod(exact.Num(), exact.Denom(), new(big.Int))
	// Round half to even, except in floor division.
	if half := rest.Lsh(rest, 1).Cmp(exact.Denom()); op != "//" && (half > 0 || half == 0 && micros.Bit(0) == 1) {
		micros.Add(micros, big.NewInt(1))
	}
	return deltaFromMicros(micros)
}
