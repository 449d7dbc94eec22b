package value

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Format is Python's format.format(*args, **named).
func Format(format Str, args []Value, named Mapping) (string, error) {
	f := braceFormatter{args: args, named: named, escapes: format.Markup}
	return f.expand(format.Text, 0)
}

type braceFormatter struct {
	args    []Value
	named   Mapping
	next    int  // the argument for the next {}
	manual  bool // a field has given its own number
	escapes bool // the format is safe in HTML, and is to stay so
}

func (f *braceFormatter) expand(format string, depth int) (string, error) {
	if depth > 2 {
		return "", errors.New("max string recursion exceeded")
	}
	var out strings.Builder
	for {
		i := strings.IndexAny(format, "{}")
		if i < 0 {
			return out.String() + format, nil
		}
		out.WriteString(format[:i])
		brace, rest := format[i], format[i+1:]
		if rest != "" && rest[0] == brace {
			out.WriteByte(brace)
			format = rest[1:]
			continue
		}
		end := closingBrace(rest)
		if brace == '}' || end < 0 {
			return "", fmt.Errorf("single '%c' encountered in format string", brace)
		}
		text, err := f.field(rest[:end], depth)
		if err != nil {
			return "", err
		}
		if out.WriteString(text); out.Len() > MaxText {
			return "", ErrTooLarge
		}
		format = rest[end+1:]
	}
}

func closingBrace(text string) int {
	depth := 0
	for i := range len(text) {
		switch text[i] {
		case '{':
			depth++
		case '}':
			if depth--; depth < 0 {
				return i
			}
		}
	}
	return -1
}

// field formats one name!conversion:spec.
func (f *braceFormatter) field(field string, depth int) (string, error) {
	end := 0
	for inKey := false; end < len(field) && (inKey || field[end] != '!' && field[end] != ':'); end++ {
		inKey = field[end] == '[' || inKey && field[end] != ']'
	}
	v, err := f.resolve(field[:end])
	if err != nil {
		return "", err
	}
	v = lookedUp(v)
	if u := FirstUndefined(v); u != nil {
		return "", u.Err
	}
	conversion, spec, _ := strings.Cut(field[end:], ":")
	switch conversion {
	case "":
	case "!s", "!r", "!a":
		v = String(convert(v, conversion[1]))
	default:
		return "", fmt.Errorf("unknown conversion specifier %s", conversion[1:])
	}
	if spec, err = f.expand(spec, depth+1); err != nil {
		return "", err
	}
	text, err := formatValue(v, spec)
	if s, _ := v.(Str); f.escapes && !s.Markup {
		text = Escaped(String(text))
	}
	return text, err
}

func (f *braceFormatter) resolve(path string) (Value, error) {
	cut := func() string {
		end := strings.IndexAny(path+".", ".[")
		name := path[:end]
		path = path[end:]
		return name
	}
	v, err := f.argument(cut())
	for err == nil && path != "" {
		opener := path[0]
		if path = path[1:]; opener == '.' {
			v, err = formatMember(v, String(cut()), true)
			continue
		}
		key, rest, closed := strings.Cut(path, "]")
		if opener != '[' || !closed {
			return nil, errors.New("only '.' or a closed '[' may follow a name in a format field")
		}
		path = rest
		if n, notNumber := strconv.ParseUint(key, 10, 63); notNumber == nil {
			v, err = formatMember(v, Int(n), false)
		} else {
			v, err = formatMember(v, String(key), false)
		}
	}
	return v, err
}

// formatMember follows Python's rules and not Jinja's: an attribute is never an item.
func formatMember(v, key Value, isAttr bool) (Value, error) {
	member, ok := item(v, key)
	if isAttr {
		member, ok = OwnAttr(v, Text(key))
	}
	if !ok {
		return nil, fmt.Errorf("the format names %s, which the %s does not have", Repr(key), v.TypeName())
	}
	return member, nil
}

func (f *braceFormatter) argument(name string) (Value, error) {
	index, err := strconv.ParseUint(name, 10, 31)
	switch {
	case name == "":
		index = uint64(f.next)
		f.next++
	case err == nil:
		f.manual = true
	default:
		if f.named != nil {
			if v, ok := f.named.Lookup(String(name)); ok {
				return v, nil
			}
		}
		return nil, fmt.Errorf("the format names the missing argument '%s'", name)
	}
	if f.manual && f.next > 0 {
		return nil, errors.New("cannot switch between automatic field numbering and manual field specification")
	}
	if index >= uint64(len(f.args)) {
		return nil, fmt.Errorf("replacement index %d out of range for positional args", index)
	}
	return f.args[index], nil
}
