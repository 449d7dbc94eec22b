package pyjson

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"playc/ir/value"
)

// Options are the arguments of json.dumps. The zero value gives its defaults.
type Options struct {
	Indent    string // one level; puts each member on a line of its own
	Multiline bool   // does so even if Indent is empty, as indent=0 does
	SortKeys  bool
	Unicode   bool // ensure_ascii=False
	RejectNaN bool // allow_nan=False
	SkipKeys  bool
	// The separators. If both are empty, they are ", " (or "," between lines) and ": ".
	ItemSeparator, KeySeparator string
	// Default stands in for a value that JSON has no form for. Dates and bytes are strings without it.
	Default func(value.Value) (value.Value, error)
}

// Encode is json.dumps.
func Encode(v value.Value, options Options) (string, error) {
	b, err := Append(nil, v, options)
	return string(b), err
}

// Append adds the JSON text of v to b.
func Append(b []byte, v value.Value, options Options) ([]byte, error) {
	return (&encoder{Options: options, out: b}).encode(v)
}

// Write is Encode for a document that may be large. It passes on whole lines as they are made.
func Write(w io.Writer, v value.Value, options Options) error {
	rest, err := (&encoder{Options: options, sink: w}).encode(v)
	if err == nil {
		_, err = w.Write(rest)
	}
	return err
}

func (e *encoder) encode(v value.Value) ([]byte, error) {
	b := e.out
	e.Multiline = e.Multiline || e.Indent != ""
	if e.ItemSeparator == "" && e.KeySeparator == "" {
		if e.ItemSeparator, e.KeySeparator = ", ", ": "; e.Multiline {
			e.ItemSeparator = ","
		}
	}
	if err := e.value(v, 0); err != nil {
		return b, err
	}
	return e.out, e.sinkErr
}

type encoder struct {
	Options
	out     []byte
	sink    io.Writer // may be nil
	sinkErr error
}

func (e *encoder) value(v value.Value, depth int) error {
	if depth > maxDepth {
		return errors.New("the value holds itself, or is nested too deeply for JSON")
	}
	switch v := v.(type) {
	case value.Str:
		e.string(v.Text)
	case value.Int:
		e.out = strconv.AppendInt(e.out, int64(v), 10)
	case value.Bytes, value.Date, value.DateTime:
		text, _ := keyText(v)
		e.string(text)
	case value.NoneType, value.Bool, value.BigInt, value.Float:
		if f, ok := v.(value.Float); ok && e.RejectNaN && (math.IsNaN(float64(f)) || math.IsInf(float64(f), 0)) {
			return fmt.Errorf("the float %s is out of range for JSON", value.Repr(f))
		}
		text, _ := keyText(v)
		e.out = append(e.out, text...)
	case *value.List:
		return e.array(v.Items(), depth)
	case *value.Dict:
		return e.object(v.Entries(), depth)
	case value.Mapping:
		entries := make([]value.Entry, 0, v.Len())
		for _, key := range v.Keys() {
			if member, ok := v.Lookup(key); ok {
				entries = append(entries, value.Entry{Key: key, Value: member})
			}
		}
		return e.object(entries, depth)
	default:
		return e.other(v, depth)
	}
	return nil
}

func (e *encoder) other(v value.Value, depth int) error {
	if e.Default != nil {
		substitute, err := e.Default(v)
		if err != nil {
			return err
		}
		return e.value(substitute, depth)
	}
	if undefined, ok := v.(*value.Undefined); ok {
		return undefined.Err
	}
	return fmt.Errorf("an object of type %s is not JSON serializable", v.TypeName())
}

func (e *encoder) array(items []value.Value, depth int) error {
	e.out = append(e.out, '[')
	for i, item := range items {
		e.separate(i, depth+1)
		if err := e.value(item, depth+1); err != nil {
			return err
		}
	}
	e.close(']', len(items), depth)
	return nil
}

func (e *encoder) object(entries []value.Entry, depth int) error {
	if e.SortKeys && len(entries) > 1 {
		entries = slices.Clone(entries)
		slices.SortStableFunc(entries, compareKeys)
	}
	e.out = append(e.out, '{')
	count := 0
	for _, entry := range entries {
		key, ok := keyText(entry.Key)
		if !ok && e.SkipKeys {
			continue
		} else if !ok {
			return fmt.Errorf("keys must be str, int, float, bool or None, not %s", entry.Key.TypeName())
		}
		e.separate(count, depth+1)
		count++
		e.string(key)
		e.out = append(e.out, e.KeySeparator...)
		if err := e.value(entry.Value, depth+1); err != nil {
			return err
		}
	}
	e.close('}', count, depth)
	return nil
}

func (e *encoder) separate(index, depth int) {
	if index > 0 {
		e.out = append(e.out, e.ItemSeparator...)
	}
	if e.Multiline {
		if e.out = append(e.out, '\n'); e.sink != nil && len(e.out) > 64<<10 {
			_, err := e.sink.Write(e.out)
			e.out, e.sinkErr = e.out[:0], cmp.Or(e.sinkErr, err)
		}
		for range depth {
			e.out = append(e.out, e.Indent...)
		}
	}
}

func (e *encoder) close(bracket byte, count, depth int) {
	if count > 0 {
		e.separate(0, depth)
	}
	e.out = append(e.out, bracket)
}

// compareKeys orders keys as text, numbers too, since Ansible makes strings of them before it sorts.
func compareKeys(a, b value.Entry) int {
	x, _ := keyText(a.Key)
	y, _ := keyText(b.Key)
	return strings.Compare(x, y)
}

// keyText is the unquoted JSON text of a scalar.
func keyText(v value.Value) (string, bool) {
	switch v := v.(type) {
	case value.Str, value.Int, value.BigInt, value.Date:
		return value.Text(v), true
	case value.Bytes:
		return string(v), true
	case value.DateTime:
		return v.ISO("T"), true
	case value.NoneType:
		return "null", true
	case value.Bool:
		return strconv.FormatBool(bool(v)), true
	case value.Float:
		switch f := float64(v); {
		case math.IsNaN(f):
			return "NaN", true
		case math.IsInf(f, 1):
			return "Infinity", true
		case math.IsInf(f, -1):
			return "-Infinity", true
		}
		return value.Repr(v), true
	}
	return "", false
}

func (e *encoder) string(text string) {
	b := append(e.out, '"')
	run := 0
	for i := 0; i < len(text); {
		c := text[i]
		if c >= ' ' && c != '"' && c != '\\' && (c < 0x7f || e.Unicode) {
			i++
			continue
		}
		b = append(b, text[run:i]...)
		r, size := utf8.DecodeRuneInString(text[i:])
		switch short := strings.IndexByte("\"\\\b\f\n\r\t", c); {
		case short >= 0:
			b = append(b, '\\', `"\bfnrt`[short])
		case r == utf8.RuneError && size == 1:
			b = appendCodeUnit(b, 0xdc00+rune(c))
		case r > 0xffff:
			high, low := utf16.EncodeRune(r)
			b = appendCodeUnit(appendCodeUnit(b, high), low)
		default:
			b = appendCodeUnit(b, r)
		}
		i += size
		run = i
	}
	e.out = append(append(b, text[run:]...), '"')
}

func appendCodeUnit(b []byte, r rune) []byte {
	const hex = "0123456789abcdef"
	return append(b, '\\', 'u', hex[r>>12&15], hex[r>>8&15], hex[r>>4&15], hex[r&15])
}
