package argspec

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

	"playc/ir/value"
)

func convert(to Type, v value.Value, env Environment) (value.Value, error) {
	switch to {
	case "", Str:
		return ToStr(v), nil
	case Path:
		if env == nil {
			return ToStr(v), nil
		}
		return value.String(env.Expand(ToStr(v).Text)), nil
	case Bool:
		return toBool(v)
	case Int:
		return toInt(v)
	case Float:
		return toFloat(v)
	case List:
		return toList(v)
	case Dict:
		return toDict(v)
	case Raw:
		return v, nil
	case JSON, JSONArg:
		return toJSON(v)
	case Bytes, Bits:
		size, err := ParseSize(value.Text(v), to == Bits)
		if err != nil && to == Bits {
			return nil, cannotConvert(v, "a Bit value")
		} else if err != nil {
			return nil, cannotConvert(v, "a Byte value")
		}
		return value.Int(size), nil
	}
	return nil, fmt.Errorf("there is no type %q", to)
}

func cannotConvert(v value.Value, to string) error {
	return fmt.Errorf("<class '%s'> cannot be converted to %s", v.TypeName(), to)
}

// ToStr is what a parameter of the type str makes of a value.
func ToStr(v value.Value) value.Str {
	switch v := v.(type) {
	case value.Str:
		return v
	case value.NoneType:
		return value.String("")
	case value.Bytes:
		return value.String(string(v))
	}
	return value.String(value.Text(v))
}

func toBool(v value.Value) (value.Value, error) {
	if truth, ok := value.ParseBool(v); ok {
		return value.Bool(truth), nil
	}
	switch v.(type) {
	case value.Str, value.Int, value.Float:
		return nil, fmt.Errorf("The value '%s' is not a valid boolean. Valid booleans include: "+
			"0, 1, 'y', 'yes', 'on', '1', 'true', 't', 'n', 'no', 'off', '0', 'false', 'f'", value.Text(v))
	}
	return nil, cannotConvert(v, "a bool")
}

func toInt(v value.Value) (value.Value, error) {
	switch v := v.(type) {
	case value.Int, value.BigInt:
		return v, nil
	case value.Bool:
		if v {
			return value.Int(1), nil
		}
		return value.Int(0), nil
	case value.Str, value.Float:
		text := strings.ReplaceAll(strings.TrimSpace(value.Text(v)), "_", "")
		// ParseFloat keeps out fractions, other bases and exponents that would take for ever.
		if _, err := strconv.ParseFloat(text, 64); err == nil && !strings.ContainsAny(text, "xX") {
			if n, ok := new(big.Rat).SetString(text); ok && n.IsInt() && n.Num().IsInt64() {
				return value.Int(n.Num().Int64()), nil
			} else if ok && n.IsInt() {
				return value.BigInt{Int: n.Num()}, nil
			}
		}
	}
	return nil, fmt.Errorf(`"%s" cannot be converted to an int`, value.Repr(v))
}

func toFloat(v value.Value) (value.Value, error) {
	text := strings.TrimSpace(value.Text(v))
	if truth, ok := v.(value.Bool); ok {
		if text = "0"; truth {
			text = "1"
		}
	}
	f, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return nil, cannotConvert(v, "a float")
	}
	return value.Float(f), nil
}

func toList(v value.Value) (value.Value, error) {
	switch v := v.(type) {
	case *value.List:
		return v, nil
	case value.Str:
		return value.Strings(strings.Split(v.Text, ",")), nil
	case value.Int, value.BigInt, value.Float, value.Bool:
		return value.NewList(ToStr(v)), nil
	}
	return nil, cannotConvert(v, "a list")
}

func toDict(v value.Value) (value.Value, error) {
	text, isText := v.(value.Str)
	switch _, isDict := v.(*value.Dict); {
	case isDict:
		return v, nil
	case !isText:
		return nil, cannotConvert(v, "a dict")
	case strings.HasPrefix(text.Text, "{"):
		return parseDict(text.Text)
	case strings.Contains(text.Text, "="):
		return parsePairs(strings.TrimSpace(text.Text))
	}
	return nil, errors.New("dictionary requested, could not parse JSON or key=value")
}

// parsePairs reads key=value pairs that commas or spaces separate.
func parsePairs(text string) (value.Value, error) {
	var fields []string
	var field []byte
	var quote byte
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			if i++; i < len(text) {
				field = append(field, text[i])
			}
		case quote == 0 && (c == '\'' || c == '"'):
			quote = c
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && (c == ',' || c == ' '):
			fields, field = append(fields, string(field)), nil
		default:
			field = append(field, c)
		}
	}
	dict := value.NewDict(len(fields) + 1)
	for _, pair := range append(fields, string(field)) {
		if key, member, ok := strings.Cut(pair, "="); ok {
			dict.Set(key, value.String(member))
		} else if pair != "" {
			return nil, errors.New(`unable to evaluate string in the "key=value" format as dictionary`)
		}
	}
	return dict, nil
}

// ParseSize reads a size such as 10, 1.5K, 2 MB or, with bits, 2Mb. The units go by 1024.
func ParseSize(text string, bits bool) (int64, error) {
	bad := fmt.Errorf("human_to_bytes() can't interpret following string: %s", text)
	rest := strings.TrimLeft(text, "0123456789.")
	number, err := strconv.ParseFloat(text[:len(text)-len(rest)], 64)
	if err != nil {
		return 0, bad
	}
	if unit := strings.TrimSpace(rest); unit != "" {
		letter := strings.ToUpper(unit[:1])
		power := strings.Index("BKMGTPE", letter)
		if power < 0 {
			return 0, bad
		}
		short, long := letter+"B", "byte"
		if bits {
			short, long = letter+"b", "bit"
		}
		long = [...]string{"", "kilo", "mega", "giga", "tera", "peta", "exa"}[power] + long
		if len(unit) > 1 && !strings.EqualFold(unit, long) && (unit != short || power == 0) {
			return 0, bad
		}
		number = math.Ldexp(number, 10*power)
	}
	if number >= math.MaxInt64 {
		return 0, bad
	}
	return int64(math.RoundToEven(number)), nil
}
