package value

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf8"
)

// formatSpec is a directive of `%` or of str.format.
type formatSpec struct {
	fill             string
	align, sign      byte
	alternate        bool
	positiveZero     bool
	width, precision int // a precision of -1 is none
	group, verb      byte
}

// formatValue is Python's format(v, spec).
func formatValue(v Value, spec string) (string, error) {
	if spec == "" {
		return Text(v), nil
	}
	switch v := v.(type) {
	case Date:
		return Strftime(DateTime{Time: v.Time}, spec), nil
	case DateTime:
		return Strftime(v, spec), nil
	}
	s, ok := parseSpec(spec, IsNumber(v))
	verb := rune(s.verb)
	n, isInt := AsBig(v)
	f, isNumber := AsFloat(v)
	text, isText := v.(Str)
	switch {
	case !ok:
	case isText && (verb == 0 || verb == 's') && s.sign == 0 && s.group == 0 && s.align != '=' && !s.alternate:
		return s.text(text.Text), nil
	case isInt && verb == 'c' && n.IsInt64() && 0 <= n.Int64() && n.Int64() <= utf8.MaxRune:
		return s.pad("", string(rune(n.Int64()))), nil
	case isInt && s.precision < 0 && (verb == 0 || verb == 'd' || s.group != ',' && strings.ContainsRune("nboxX", verb)):
		return s.integer(n), nil
	case isNumber && (strings.ContainsRune("eEfFgG%", verb) || !isInt && (verb == 0 || verb == 'n')):
		return s.float(f), nil
	}
	return "", fmt.Errorf("invalid format specifier '%s' for object of type '%s'", spec, v.TypeName())
}

func parseSpec(spec string, numeric bool) (s formatSpec, ok bool) {
	take := func(choices string) byte {
		if spec == "" || strings.IndexByte(choices, spec[0]) < 0 {
			return 0
		}
		c := spec[0]
		spec = spec[1:]
		return c
	}
	if _, size := utf8.DecodeRuneInString(spec); len(spec) > size && strings.IndexByte("<>=^", spec[size]) >= 0 {
		s.fill, spec = spec[:size], spec[size:]
	}
	s.align, s.sign, s.positiveZero, s.alternate = take("<>=^"), take("+- "), take("z") != 0, take("#") != 0
	if s.fill == "" && take("0") != 0 {
		if s.fill = "0"; s.align == 0 && numeric {
			s.align = '='
		}
	} else if s.fill == "" {
		s.fill = " "
	}
	if s.align == 0 && numeric {
		s.align = '>'
	}
	var err error
	if s.width, spec, err = cutWidth(spec); err != nil {
		return s, false
	}
	s.group, s.precision = take(",_"), -1
	if take(".") != 0 {
		if s.precision, spec, err = cutWidth(spec); err != nil || s.precision < 0 {
			return s, false
		}
	}
	s.verb = take("bcdeEfFgGnosxX%")
	return s, spec == ""
}

// cutWidth reads leading digits, giving -1 if there are none.
func cutWidth(text string) (n int, rest string, err error) {
	rest = strings.TrimLeft(text, "0123456789")
	if len(rest) == len(text) {
		return -1, rest, nil
	}
	if n, err = strconv.Atoi(text[:len(text)-len(rest)]); err != nil || n > MaxItems {
		return 0, "", ErrTooLarge
	}
	return n, rest, nil
}

func (s formatSpec) pad(prefix, body string) string {
	missing := max(s.width-len(prefix)-utf8.RuneCountInString(body), 0)
	switch s.align {
	case '>':
		return strings.Repeat(s.fill, missing) + prefix + body
	case '=':
		return prefix + strings.Repeat(s.fill, missing) + body
	case '^':
		return strings.Repeat(s.fill, missing/2) + prefix + body + strings.Repeat(s.fill, missing-missing/2)
	}
	return prefix + body + strings.Repeat(s.fill, missing)
}

func (s formatSpec) text(text string) string {
	count := 0
	for i := range text {
		if count == s.precision {
			return s.pad("", text[:i])
		}
		count++
	}
	return s.pad("", text)
}

// number joins a number's parts, grouping its digits by size.
func (s formatSpec) number(negative bool, prefix, digits, suffix string, size int) string {
	if negative {
		prefix = "-" + prefix
	} else if s.sign == '+' || s.sign == ' ' {
		prefix = string(s.sign) + prefix
	}
	if s.group != 0 && digits != "" {
		count := len(digits)
		for s.fill == "0" && s.align == '=' && len(prefix)+count+(count-1)/size+len(suffix) < s.width {
			count++
		}
		var grouped []byte
		for i, digit := range []byte(strings.Repeat("0", count-len(digits)) + digits) {
			if i > 0 && (count-i)%size == 0 {
				grouped = append(grouped, s.group)
			}
			grouped = append(grouped, digit)
		}
		digits = string(grouped)
	}
	return s.pad(prefix, digits+suffix)
}

func (s formatSpec) integer(n *big.Int) string {
	base, size, prefix := 10, 3, ""
	if i := strings.IndexByte("boxX", s.verb); i >= 0 {
		if base, size = [4]int{2, 8, 16, 16}[i], 4; s.alternate {
			prefix = "0" + string(s.verb)
		}
	}
	digits := strings.TrimPrefix(n.Text(base), "-")
	if s.verb == 'X' {
		digits = strings.ToUpper(digits)
	}
	digits = strings.Repeat("0", max(s.precision-len(digits), 0)) + digits
	return s.number(n.Sign() < 0, prefix, digits, "", size)
}

func (s formatSpec) float(f float64) string {
	suffix := ""
	if s.verb == '%' {
		f, suffix = f*100, "%"
	}
	text := s.floatDigits(math.Abs(f))
	if 'A' <= s.verb && s.verb <= 'Z' {
		text = strings.ToUpper(text)
	}
	negative := math.Signbit(f) && !math.IsNaN(f) && (!s.positiveZero || strings.Trim(text, "0.e+") != "")
	rest := strings.TrimLeft(text, "0123456789")
	digits := text[:len(text)-len(rest)]
	if s.alternate && digits != "" && !strings.HasPrefix(rest, ".") {
		rest = "." + rest
	}
	return s.number(negative, "", digits, rest+suffix, 3)
}

func (s formatSpec) floatDigits(f float64) string {
	precision := s.precision
	if math.IsInf(f, 0) || math.IsNaN(f) || s.verb == 0 && precision < 0 {
		return FormatFloat(f)
	} else if precision < 0 {
		precision = 6
	}
	switch s.verb {
	case 'f', 'F', '%':
		return strconv.FormatFloat(f, 'f', precision, 64)
	case 'e', 'E':
		return strconv.FormatFloat(f, 'e', precision, 64)
	}
	precision = max(precision, 1)
	mantissa, power, _ := strings.Cut(strconv.FormatFloat(f, 'e', precision-1, 64), "e")
	exponent, _ := strconv.Atoi(power)
	limit := precision
	if s.verb == 0 {
		limit-- // room for the ".0"
	}
	if power = "e" + power; -4 <= exponent && exponent < limit {
		mantissa, power = strconv.FormatFloat(f, 'f', precision-1-exponent, 64), ""
	}
	if !s.alternate && strings.Contains(mantissa, ".") {
		mantissa = strings.TrimSuffix(strings.TrimRight(mantissa, "0"), ".")
	}
	if s.verb == 0 && power == "" && !strings.Contains(mantissa, ".") {
		mantissa += ".0"
	}
	return mantissa + power
}
