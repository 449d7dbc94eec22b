// Package scalar holds the filters that choose, convert or compute single values: defaults, numbers, sizes, times and chance.
package scalar

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"playc/builtins/internal/define"
	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/ir/value/pytime"
	"playc/vm"
)

const numeric = ir.KindInt | ir.KindFloat

// Rows lists the filters.
func Rows() []define.Row {
	return []define.Row{
		define.New("abs", "x", define.F1(abs), "Gives the absolute value.", define.Gives(numeric|ir.KindOther)),
		define.New("bool", "value", define.Total2(toBool), "Reads yes, on, true and 1 as true."),
		define.New("community.general.random_mac random_mac", "value, seed=none", define.F2(randomMAC), "Completes a MAC address at random.", define.ReadsController),
		define.New("default d", "value, default_value='', boolean=false", define.F3(orDefault), "Replaces an undefined value, or with boolean a false one.", define.TakesUndefined, define.Shallow),
		define.New("filesizeformat", "value, binary=false", define.F2(fileSize), "Writes a number of bytes as 4.1 MB."),
		define.New("float", "value, default=0.0", define.F2(toFloat), "Converts to a float, or gives the default."),
		define.New("human_readable", "size, isbits=false, unit=none", define.F3(humanReadable), "Writes a number of bytes as 4.00 MB.", define.Complains("human_readable() failed on bad input")),
		define.New("human_to_bytes", "size, default_unit=none, isbits=false", define.F3(humanToBytes), "Reads a size such as 4M.", define.Gives(ir.KindInt)),
		define.New("int", "value, default=0, base=10", define.F3(toInt), "Converts to an integer, or gives the default."),
		define.New("log", "x, base=2.718281828459045", define.F2(logarithm), "Gives the logarithm.", define.Complains("log() can only be used on numbers")),
		define.New("mandatory", "a, msg=none", define.F2(mandatory), "Fails if the value is undefined.", define.TakesUndefined, define.Shallow),
		define.New("pow", "x, y", define.F2(power), "Raises to a power.", define.Complains("pow() can only be used on numbers")),
		define.New("random", "end, start=none, step=none, seed=none", define.F4(pick), "Picks an item, or an integer below end.", define.ReadsController, define.Shallow),
		define.New("root", "x, base=2", define.F2(root), "Gives the square root, or another.", define.Complains("root() can only be used on numbers")),
		define.New("round", "value, precision=0, method='common'", define.F3(round), "Rounds by the method common, ceil or floor.", define.Gives(numeric)),
		define.New("shuffle", "mylist, seed=none", define.F2(shuffle), "Puts items in a random order.", define.ReadsController, define.Sparing, define.Visits(1)),
		define.New("strftime", "string_format, second=none, utc=false", define.F3(strftime), "Formats a time given in seconds, or the present.", define.ReadsController),
		define.New("ternary", "value, true_val, false_val, none_val=none", define.F4(ternary), "Chooses by the input's truth.", define.TakesUndefined, define.Shallow),
		define.New("to_datetime", "string, format='%Y-%m-%d %H:%M:%S'", define.F2(toDateTime), "Reads a date and time.", define.Gives(ir.KindOther)),
		define.New("type_debug", "obj", define.Total1(typeName), "Names the value's type.", define.TakesUndefined, define.Shallow),
	}
}

func orDefault(v, fallback, ifFalse value.Value) (value.Value, error) {
	if _, ok := ifFalse.(value.Bool); !ok {
		return nil, fmt.Errorf("boolean: %w", define.Mismatch("true or false", ifFalse))
	}
	undefined, isUndefined := v.(*value.Undefined)
	if isUndefined && !undefined.Broken || !isUndefined && ifFalse == value.True && !value.Truth(v) {
		v = fallback
	}
	return listed(v)
}

// listed makes a list of a range, which no filter hands on.
func listed(v value.Value) (value.Value, error) {
	if _, ok := v.(value.Range); ok {
		items, err := value.Items(v)
		return value.NewList(items...), err
	}
	return v, nil
}

func ternary(v, ifTrue, ifFalse, ifNone value.Value) (value.Value, error) {
	switch {
	case define.Defined(v) != nil:
		return v, nil
	case v == value.None && ifNone != value.None:
		return listed(ifNone)
	case value.Truth(v):
		return listed(ifTrue)
	}
	return listed(ifFalse)
}

func mandatory(v, message value.Value) (value.Value, error) {
	undefined, ok := v.(*value.Undefined)
	if !ok || undefined.Broken {
		return listed(v)
	} else if message != value.None {
		return nil, errors.New(value.Text(message))
	}
	if missing, ok := errors.AsType[*value.UndefinedError](undefined.Err); ok && missing.Name != "" {
		return nil, fmt.Errorf("Mandatory variable '%s' not defined.", missing.Name)
	}
	return nil, errors.New("Mandatory variable not defined.")
}

func typeName(v value.Value) string {
	if undefined, ok := v.(*value.Undefined); ok && undefined.Broken {
		return "CapturedExceptionMarker"
	} else if s, ok := v.(value.Str); ok && s.Markup {
		return "Markup"
	}
	return v.TypeName()
}

func toBool(env vm.Env, v value.Value) bool {
	switch v := v.(type) {
	case value.Bool:
		return bool(v)
	case value.Str, value.Int:
		switch strings.ToLower(value.Text(v)) {
		case "yes", "on", "true", "1":
			return true
		case "no", "off", "false", "0":
			return false
		}
	}
	truth := value.Equal(v, value.Int(1))
	define.Warn(env, diag.Deprecation, "The `bool` filter coerced an invalid value of type %s to %s.", v.TypeName(), value.Repr(value.Bool(truth)))
	return truth
}

func toDateTime(text, format string) (value.Value, error) { return pytime.Strptime(text, format) }

func strftime(format string, second value.Value, utc bool) (string, error) {
	t := time.Now().Truncate(time.Second)
	if second != value.None {
		seconds, ok := parseFloat(second)
		if !ok || math.IsNaN(seconds) || math.Abs(seconds) > 1<<55 {
			return "", fmt.Errorf("Invalid value for epoch value (%s)", value.Text(second))
		}
		t = time.Unix(int64(math.Floor(seconds)), 0)
	}
	if utc {
		t = t.In(time.FixedZone("GMT", 0))
	}
	// Only datetime knows %f, and the C library leaves it as it is.
	return value.Strftime(value.DateTime{Time: t, Aware: true}, strings.NewReplacer("%%", "%%", "%f", "%%f").Replace(format)), nil
}
