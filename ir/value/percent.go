package value

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"strings"
	"unicode/utf8"
)

// Percent is Python's format % args, where args is a tuple, a mapping or one value.
func Percent(format string, args Value) (string, error) { return percent(format, args, false) }

func percent(format string, args Value, escapes bool) (string, error) {
	p := percentFormatter{escapes: escapes, rest: format, args: []Value{args}}
	l, isList := args.(*List)
	if isList && l.tuple {
		p.args = l.items
	}
	p.mapping, _ = args.(Mapping)
	var out strings.Builder
	for {
		literal, rest, found := strings.Cut(p.rest, "%")
		out.WriteString(literal)
		if !found {
			break
		}
		p.rest = rest
		text, err := p.directive()
		if err != nil {
			return "", err
		}
		if out.WriteString(text); out.Len() > MaxText {
			return "", ErrTooLarge
		}
	}
	// Python takes anything subscriptable for a mapping, whose members need not be used.
	if subscriptable := p.mapping != nil || isList && !l.tuple; len(p.args) > 0 && !subscriptable {
		if err := usable(args); err != nil {
			return "", err
		}
		return "", errors.New("not all arguments converted during string formatting")
	}
	return out.String(), nil
}

type percentFormatter struct {
	rest    string
	args    []Value
	mapping Mapping
	escapes bool // the format is safe in HTML, and is to stay so
}

func (p *percentFormatter) take(prefix string) (found bool) {
	p.rest, found = strings.CutPrefix(p.rest, prefix)
	return found
}

func (p *percentFormatter) next() (Value, error) {
	if len(p.args) == 0 {
		return nil, errors.New("not enough arguments for format string")
	}
	v := lookedUp(p.args[0])
	p.args = p.args[1:]
	if u := FirstUndefined(v); u != nil {
		return nil, u.Err
	}
	return v, nil
}

// lookedUp turns a computed mapping into a dict, in which an undefined member can be seen.
func lookedUp(v Value) Value {
	if m, ok := v.(Mapping); ok {
		return AsDict(m)
	}
	return v
}

func (p *percentFormatter) number() (n int, err error) {
	if !p.take("*") {
		n, p.rest, err = cutWidth(p.rest)
		return max(n, 0), err
	}
	v, err := p.next()
	if err != nil {
		return 0, err
	}
	if n, ok := AsInt(v); ok && -MaxText < n && n < MaxText {
		return int(n), nil
	}
	return 0, errors.New("* wants a small int")
}

func (p *percentFormatter) selectKey() error {
	key, rest, ok := strings.Cut(p.rest, ")")
	if p.mapping == nil {
		return errors.New("format requires a mapping")
	} else if !ok {
		return errors.New("incomplete format key")
	}
	v, ok := p.mapping.Lookup(String(key))
	if !ok {
		return fmt.Errorf("the format names the missing key '%s'", key)
	}
	p.rest, p.args = rest, []Value{v}
	return nil
}

func (p *percentFormatter) spec() (s formatSpec, err error) {
	s = formatSpec{fill: " ", align: '>', precision: -1}
	flags := p.rest[:len(p.rest)-len(strings.TrimLeft(p.rest, "-+ #0"))]
	p.rest = p.rest[len(flags):]
	if s.width, err = p.number(); err != nil {
		return s, err
	}
	if p.take(".") {
		if s.precision, err = p.number(); err != nil {
			return s, err
		}
		s.precision = max(s.precision, 0)
	}
	_ = p.take("l") || p.take("h") || p.take("L")
	if p.rest == "" {
		return s, errors.New("incomplete format")
	}
	s.verb, p.rest = p.rest[0], p.rest[1:]
	s.alternate = strings.Contains(flags, "#")
	if strings.Contains(flags, "+") {
		s.sign = '+'
	} else if strings.Contains(flags, " ") {
		s.sign = ' '
	}
	if strings.Contains(flags, "-") || s.width < 0 {
		s.align, s.width = '<', max(s.width, -s.width)
	} else if strings.Contains(flags, "0") && !strings.ContainsRune("srac", rune(s.verb)) {
		s.fill, s.align = "0", '='
	}
	return s, nil
}

func (p *percentFormatter) directive() (string, error) {
	if p.take("%") {
		return "%", nil
	}
	if p.take("(") {
		if err := p.selectKey(); err != nil {
			return "", err
		}
	}
	s, err := p.spec()
	if err != nil {
		return "", err
	}
	v, err := p.next()
	if err != nil {
		return "", err
	}
	switch s.verb {
	case 's', 'r', 'a':
		if p.escapes && s.verb == 's' {
			return s.text(Escaped(v)), nil
		} else if p.escapes {
			return s.text(Escaped(String(convert(v, s.verb)))), nil
		}
		return s.text(convert(v, s.verb)), nil
	case 'c':
		if p.escapes {
			return "", errors.New("%c cannot be used in text that is safe in HTML")
		}
		if c, ok := v.(Str); ok && utf8.RuneCountInString(c.Text) == 1 {
			return s.pad("", c.Text), nil
		} else if n, ok := AsInt(v); ok && 0 <= n && n <= utf8.MaxRune {
			return s.pad("", string(rune(n))), nil
		}
		return "", errors.New("%c requires an int or a unicode character")
	case 'd', 'i', 'u', 'o', 'x', 'X':
		n, ok := AsBig(v)
		if f, isFloat := v.(Float); isFloat && strings.ContainsRune("diu", rune(s.verb)) && !IsNaN(v) && !math.IsInf(float64(f), 0) {
			n, _ = big.NewFloat(float64(f)).Int(nil)
		} else if !ok {
			return "", fmt.Errorf("%%%c format: an integer is required, not %s", s.verb, v.TypeName())
		}
		return s.integer(n), nil
	case 'e', 'E', 'f', 'F', 'g', 'G':
		if f, ok := AsFloat(v); ok {
			return s.float(f), nil
		}
		return "", fmt.Errorf("must be real number, not %s", v.TypeName())
	}
	return "", fmt.Errorf("unsupported format character %q", s.verb)
}

// convert applies str, repr or ascii, by its initial.
func convert(v Value, conversion byte) string {
	switch conversion {
	case 's':
		return Text(v)
	case 'r':
		return Repr(v)
	}
	var b []byte
	for _, r := range Repr(v) {
		switch {
		case r < utf8.RuneSelf:
			b = append(b, byte(r))
		case r <= 0xff:
			b = fmt.Appendf(b, `\x%02x`, r)
		case r <= 0xffff:
			b = fmt.Appendf(b, `\u%04x`, r)
		default:
			b = fmt.Appendf(b, `\U%08x`, r)
		}
	}
	return string(b)
}
