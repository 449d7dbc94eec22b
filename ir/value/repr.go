package value

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Text is Python's str(v).
func Text(v Value) string {
	switch v := v.(type) {
	case Str:
		return v.Text
	case Int:
		return strconv.FormatInt(int64(v), 10)
	case Date:
		return v.Format("2006-01-02")
	case DateTime:
		return v.ISO(" ")
	case TimeDelta:
		return v.text()
	case Blank:
		return ""
	}
	return Repr(v)
}

// Repr is Python's repr(v).
func Repr(v Value) string { return string(appendRepr(nil, v)) }

func appendRepr(b []byte, v Value) []byte {
	switch v := v.(type) {
	case NoneType:
		return append(b, "None"...)
	case Bool:
		if v {
			return append(b, "True"...)
		}
		return append(b, "False"...)
	case OmitType:
		return append(b, "<<Omit>>"...)
	case Int:
		return strconv.AppendInt(b, int64(v), 10)
	case BigInt:
		return v.Append(b, 10)
	case Float:
		return append(b, FormatFloat(float64(v))...)
	case Str:
		return appendQuoted(b, v.Text, false)
	case Bytes:
		return appendQuoted(append(b, 'b'), string(v), true)
	case Date:
		return fmt.Appendf(b, "datetime.date(%d, %d, %d)", v.Year(), v.Month(), v.Day())
	case DateTime:
		return v.appendRepr(b)
	case *List:
		return v.appendRepr(b)
	case Mapping:
		b = append(b, '{')
		for i, key := range v.Keys() {
			if i > 0 {
				b = append(b, ", "...)
			}
			member, _ := v.Lookup(key)
			b = appendRepr(append(appendRepr(b, key), ": "...), member)
		}
		return append(b, '}')
	case fmt.Stringer:
		return append(b, v.String()...)
	}
	return append(b, "<"+v.TypeName()+">"...)
}

func (l *List) appendRepr(b []byte) []byte {
	open, end := "[", "]"
	if l.tuple {
		if open, end = "(", ")"; len(l.items) == 1 {
			end = ",)"
		}
	}
	b = append(b, open...)
	for i, item := range l.items {
		if i > 0 {
			b = append(b, ", "...)
		}
		b = appendRepr(b, item)
	}
	return append(b, end...)
}

// ISO is Python's isoformat, with sep between the date and the time.
func (t DateTime) ISO(sep string) string {
	layout := "15:04:05"
	if t.Nanosecond()/1000 != 0 {
		layout += ".000000"
	}
	if t.Aware {
		layout += "-07:00"
	}
	return t.Format("2006-01-02") + sep + t.Format(layout)
}

func (t DateTime) appendRepr(b []byte) []byte {
	b = fmt.Appendf(b, "datetime.datetime(%d, %d, %d, %d, %d", t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute())
	if micro := t.Nanosecond() / 1000; micro != 0 {
		b = fmt.Appendf(b, ", %d, %d", t.Second(), micro)
	} else if t.Second() != 0 {
		b = fmt.Appendf(b, ", %d", t.Second())
	}
	if _, offset := t.Zone(); t.Aware && offset == 0 {
		b = append(b, ", tzinfo=datetime.timezone.utc"...)
	} else if t.Aware && offset < 0 {
		b = fmt.Appendf(b, ", tzinfo=datetime.timezone(datetime.timedelta(days=-1, seconds=%d))", offset+86400)
	} else if t.Aware {
		b = fmt.Appendf(b, ", tzinfo=datetime.timezone(datetime.timedelta(seconds=%d))", offset)
	}
	return append(b, ')')
}

// FormatFloat is Python's repr of a float: the shortest text that reads back the same.
func FormatFloat(f float64) string {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return "nan"
	case math.IsInf(f, 1):
		return "inf"
	case math.IsInf(f, -1):
		return "-inf"
	case size != 0 && (size < 1e-4 || size >= 1e16):
		return strconv.FormatFloat(f, 'e', -1, 64)
	}
	text := strconv.FormatFloat(f, 'f', -1, 64)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return text
}

func appendQuoted(b []byte, text string, asBytes bool) []byte {
	quote := '\''
	if strings.Contains(text, "'") && !strings.Contains(text, `"`) {
		quote = '"'
	}
	b = append(b, byte(quote))
	for len(text) > 0 {
		r, size := rune(text[0]), 1
		if !asBytes {
			// Python holds a byte that is not UTF-8 as a lone surrogate.
			if r, size = utf8.DecodeRuneInString(text); r == utf8.RuneError && size == 1 {
				r = 0xdc00 + rune(text[0])
			}
		}
		text = text[size:]
		switch {
		case r == quote || r == '\\':
			b = append(b, '\\', byte(r))
		case r == '\n':
			b = append(b, `\n`...)
		case r == '\r':
			b = append(b, `\r`...)
		case r == '\t':
			b = append(b, `\t`...)
		case unicode.IsPrint(r) && (!asBytes || r < utf8.RuneSelf):
			b = utf8.AppendRune(b, r)
		case r <= 0xff:
			b = fmt.Appendf(b, `\x%02x`, r)
		case r <= 0xffff:
			b = fmt.Appendf(b, `\u%04x`, r)
		default:
			b = fmt.Appendf(b, `\U%08x`, r)
		}
	}
	return append(b, byte(quote))
}
