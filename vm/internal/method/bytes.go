package method

import (
	"encoding/hex"
	"fmt"
	"strings"
	"unicode/utf8"

	"playc/ir/value"
	"playc/ir/value/pystr"
)

func (c *call) encode(s string) value.Value {
	c.signature("encoding= errors=")
	codec, onError := c.text(0, "utf-8"), c.text(1, "strict")
	data, err := pystr.Encode(s, codec)
	if err == nil {
		return value.Bytes(data)
	}
	var encodable strings.Builder
	for _, r := range s {
		switch _, failure := pystr.Encode(string(r), codec); {
		case failure == nil:
			encodable.WriteRune(r)
		case onError == "replace":
			encodable.WriteByte('?')
		case onError == "xmlcharrefreplace":
			fmt.Fprintf(&encodable, "&#%d;", r)
		case onError == "backslashreplace":
			quoted, _ := value.Percent("%a", value.String(string(r)))
			encodable.WriteString(quoted[1 : len(quoted)-1])
		case onError != "ignore":
			c.check(err)
		}
	}
	data, err = pystr.Encode(encodable.String(), codec)
	c.check(err)
	return value.Bytes(data)
}

func (c *call) decode(data string) value.Value {
	c.signature("encoding= errors=")
	codec, onError := c.text(0, "utf-8"), c.text(1, "strict")
	if name := strings.ToLower(codec); name == "ascii" && (onError == "ignore" || onError == "replace") {
		codec, data = "utf-8", strings.Map(func(r rune) rune { return min(r, utf8.RuneSelf) }, widen(data))
		data = strings.ReplaceAll(data, "\u0080", "\xff")
	}
	text, err := pystr.Decode(data, codec)
	switch c.check(err); {
	case utf8.ValidString(text) || onError == "surrogateescape":
	case onError == "ignore":
		text = strings.ToValidUTF8(text, "")
	case onError == "replace":
		text = string([]rune(text))
	default:
		c.fail("'%s' codec can't decode the bytes", codec)
	}
	return value.String(text)
}

// privateBytes is where widen puts the bytes beyond ASCII: among characters that have no case and no class.
const privateBytes = 0xe000

// widen turns each byte into one character, so that the methods of str can serve for bytes.
func widen(data string) string {
	runes := make([]rune, len(data))
	for i := range runes {
		if runes[i] = rune(data[i]); runes[i] >= utf8.RuneSelf {
			runes[i] += privateBytes
		}
	}
	return string(runes)
}

func narrow(text string) value.Bytes {
	var data []byte
	for _, r := range text {
		data = append(data, byte(r&0xff))
	}
	return value.Bytes(data)
}

func (c *call) onBytes(data string) value.Value {
	switch c.name {
	case "decode":
		return c.decode(data)
	case "hex":
		c.signature("sep=")
		digits, separator := make([]string, len(data)), c.text(0, "")
		for i := range digits {
			digits[i] = hex.EncodeToString([]byte{data[i]})
		}
		return value.String(strings.Join(digits, separator))
	}
	widened := func(v value.Value) value.Value {
		switch v := v.(type) {
		case value.Bytes:
			return value.String(widen(string(v)))
		case value.Str:
			return c.fail("a bytes-like object is required, not 'str'")
		}
		return v
	}
	c.args = mapScalars(value.NewList(c.args...), widened).(*value.List).Items()
	for name, v := range c.named.All() {
		c.named.Set(name, widened(v))
	}
	return mapScalars(c.onString(widen(data)), func(v value.Value) value.Value {
		if s, ok := v.(value.Str); ok {
			return narrow(s.Text)
		}
		return v
	})
}

// mapScalars applies f to v or, at any depth, to the items of a list.
func mapScalars(v value.Value, f func(value.Value) value.Value) value.Value {
	l, ok := v.(*value.List)
	if !ok {
		return f(v)
	}
	items := make([]value.Value, l.Len())
	for i, item := range l.Items() {
		items[i] = mapScalars(item, f)
	}
	if l.IsTuple() {
		return value.NewTuple(items...)
	}
	return value.NewList(items...)
}
