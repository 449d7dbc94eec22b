package value

import (
	"strings"
	"time"
	"unicode/utf8"
)

// Object is a value with attributes of its own, such as a loop or a namespace.
type Object interface {
	Value
	Attr(name string) (Value, bool)
}

// Method is a method of a built-in type, bound to a value. The VM calls it.
type Method struct {
	Receiver Value
	Name     string
}

// TypeName is Python's name for it.
func (*Method) TypeName() string { return "builtin_function_or_method" }

func (m *Method) String() string {
	return "<built-in method " + m.Name + " of " + m.Receiver.TypeName() + " object>"
}

// Attr is Jinja's v.name: the attribute, or else the item. What is missing is an *Undefined.
func Attr(v Value, name string) Value {
	if member, ok := OwnAttr(v, name); ok {
		return member
	}
	switch v := v.(type) {
	case *Dict:
		if member, ok := v.Get(name); ok {
			return member
		}
	case Mapping:
		if member, ok := v.Lookup(String(name)); ok {
			return member
		}
	case *Undefined:
		return v
	}
	return missingMember(v, String(name))
}

// GetItem is Jinja's v[key]: the item, or else the attribute. What is missing is an *Undefined.
func GetItem(v, key Value) Value {
	if u, ok := v.(*Undefined); ok {
		return u
	}
	if member, ok := item(v, key); ok {
		return member
	}
	if name, ok := key.(Str); ok {
		if member, ok := OwnAttr(v, name.Text); ok {
			return member
		}
	}
	if u, ok := key.(*Undefined); ok {
		return u
	}
	return missingMember(v, key)
}

func item(v, key Value) (Value, bool) {
	if m, ok := v.(Mapping); ok {
		if Hashable(key) != nil {
			return nil, false
		}
		return m.Lookup(key)
	}
	n, ok := AsInt(key)
	if !ok {
		return nil, false
	}
	within := func(length int) bool {
		if n < 0 {
			n += int64(length)
		}
		return 0 <= n && n < int64(length)
	}
	switch v := v.(type) {
	case *List:
		if within(len(v.items)) {
			return v.items[n], true
		}
	case Str:
		if length := utf8.RuneCountInString(v.Text); !within(length) {
			return nil, false
		} else if length == len(v.Text) {
			return v.Like(v.Text[n : n+1]), true
		}
		return v.Like(strings.Split(v.Text, "")[n]), true
	case Bytes:
		if within(len(v)) {
			return Int(v[n]), true
		}
	case Range:
		if within(v.Len()) {
			return v.At(int(n)), true
		}
	}
	return nil, false
}

// OwnAttr is Python's getattr: it finds fields and methods, and never items.
func OwnAttr(v Value, name string) (Value, bool) {
	if HasMethod(v, name) {
		return &Method{v, name}, true
	}
	switch v := v.(type) {
	case Object:
		return v.Attr(name)
	case *List:
		if i, named := v.FieldIndex(name).(Int); named {
			return v.items[i], true
		}
	case Date:
		return dateField(v.Time, name)
	case DateTime:
		return v.field(name)
	case TimeDelta:
		return fieldOf(name, "days", "seconds", "microseconds")(v.days, v.micros/1000000, v.micros%1000000)
	case Range:
		return fieldOf(name, "start", "stop", "step")(v.Start, v.Stop, v.Step)
	case Int:
		return fieldOf(name, "real", "imag", "numerator", "denominator")(int64(v), 0, int64(v), 1)
	case Float:
		if name == "imag" {
			return Float(0), true
		}
		return v, name == "real"
	}
	return nil, false
}

// fieldOf returns a function that picks, from the fields' values, the one for name.
func fieldOf(name string, names ...string) func(...int64) (Value, bool) {
	return func(fields ...int64) (Value, bool) {
		for i := range names {
			if names[i] == name {
				return Int(fields[i]), true
			}
		}
		return nil, false
	}
}

func dateField(t time.Time, name string) (Value, bool) {
	return fieldOf(name, "year", "month", "day")(int64(t.Year()), int64(t.Month()), int64(t.Day()))
}

func (t DateTime) field(name string) (Value, bool) {
	if v, ok := dateField(t.Time, name); ok {
		return v, true
	}
	if name == "tzinfo" {
		if _, offset := t.Zone(); t.Aware {
			return TimeZone{offset}, true
		}
		return None, true
	}
	return fieldOf(name, "hour", "minute", "second", "microsecond", "fold")(
		int64(t.Hour()), int64(t.Minute()), int64(t.Second()), int64(t.Nanosecond()/1000), 0)
}

// TimeZone is Python's timezone.
type TimeZone struct {
	Offset int // seconds east of UTC
}

// TypeName is "timezone".
func (TimeZone) TypeName() string { return "timezone" }

func (z TimeZone) String() string {
	if z.Offset == 0 {
		return "UTC"
	}
	return time.Unix(0, 0).In(time.FixedZone("", z.Offset)).Format("UTC-07:00")
}

// HasMethod reports whether v's built-in type has the method.
func HasMethod(v Value, name string) bool {
	switch v := v.(type) {
	case *Dict:
		switch name {
		case "get", "items", "keys", "values", "copy", "fromkeys", "update", "pop", "popitem", "setdefault", "clear":
			return true
		}
	case Str:
		switch name {
		case "casefold", "encode", "format", "format_map", "isdecimal", "isidentifier", "isnumeric", "isprintable", "maketrans", "translate":
			return true
		}
		return isTextMethod(name)
	case Bytes:
		return name == "decode" || name == "hex" || isTextMethod(name)
	case *List:
		switch name {
		case "append", "clear", "copy", "extend", "insert", "pop", "remove", "reverse", "sort":
			return !v.tuple
		}
		return name == "count" || name == "index"
	case Range:
		return name == "count" || name == "index"
	case Mapping:
		return name == "get" || name == "items" || name == "keys" || name == "values"
	case Int, BigInt, Bool:
		switch name {
		case "bit_length", "bit_count", "to_bytes", "is_integer", "as_integer_ratio", "conjugate", "__and__", "__or__", "__xor__", "__lshift__", "__rshift__":
			return true
		}
	case Float:
		return name == "is_integer" || name == "as_integer_ratio" || name == "conjugate"
	case Date:
		return isDateMethod(name)
	case DateTime:
		switch name {
		case "astimezone", "date", "time", "timestamp", "tzname", "utcoffset", "utcfromtimestamp", "strptime":
			return true
		}
		return isDateMethod(name)
	case TimeDelta:
		return name == "total_seconds"
	}
	return false
}

// isTextMethod reports whether both str and bytes have the method.
func isTextMethod(name string) bool {
	switch name {
	case "capitalize", "center", "count", "endswith", "expandtabs", "find", "index", "isalnum", "isalpha", "isascii",
		"isdigit", "islower", "isspace", "istitle", "isupper", "join", "ljust", "lower", "lstrip", "partition",
		"removeprefix", "removesuffix", "replace", "rfind", "rindex", "rjust", "rpartition", "rsplit", "rstrip",
		"split", "splitlines", "startswith", "strip", "swapcase", "title", "upper", "zfill":
		return true
	}
	return false
}

func isDateMethod(name string) bool {
	switch name {
	case "ctime", "fromisoformat", "fromordinal", "fromtimestamp", "isocalendar", "isoformat", "isoweekday", "replace",
		"strftime", "timetuple", "toordinal", "weekday":
		return true
	}
	return false
}
