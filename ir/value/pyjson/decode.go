// Package pyjson is Python's json module on value.Value.
//
// Objects keep their order, integers keep every digit, and NaN and Infinity are
// numbers. A byte that is not UTF-8 travels as the lone surrogate that Python
// holds it in, so it survives a round trip.
package pyjson

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"playc/ir/diag"
	"playc/ir/value"
)

const (
	maxDepth  = 2000
	maxDigits = 4300 // Python's limit: reading longer integers takes quadratic time
)

// SyntaxError says where a text stops being JSON, in Python's words.
type SyntaxError struct {
	Msg       string
	Line, Col int // from 1, in characters
	Char      int // from 0, in characters
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("%s: line %d column %d (char %d)", e.Msg, e.Line, e.Col, e.Char)
}

// Decode reads one JSON document, whose strings are data. An error is a *SyntaxError.
func Decode(text string) (value.Value, error) {
	d := decoder{text: text}
	return d.document()
}

// DecodeLenient is Decode with strict=False, which allows control characters within strings.
func DecodeLenient(text string) (value.Value, error) {
	d := decoder{text: text, lenient: true}
	return d.document()
}

// DecodeAuthored is Decode for a file that the author wrote: its strings may be templates.
func DecodeAuthored(text, file string) (value.Value, error) {
	d := decoder{text: text, authored: true, place: diag.Pos{File: file, Line: 1, Col: 1}}
	return d.document()
}

type decoder struct {
	text     string
	at       int
	authored bool
	lenient  bool
	place    diag.Pos // of the byte at placed
	placed   int
}

func (d *decoder) document() (value.Value, error) {
	if strings.HasPrefix(d.text, "\ufeff") {
		return nil, d.fail("Unexpected UTF-8 BOM (decode using utf-8-sig)", 0)
	}
	v, err := d.value(0)
	if err != nil {
		return nil, err
	}
	if d.peek(); d.at < len(d.text) {
		return nil, d.fail("Extra data", d.at)
	}
	return v, nil
}

func (d *decoder) fail(msg string, at int) error {
	before := d.text[:at]
	return &SyntaxError{
		Msg:  msg,
		Line: strings.Count(before, "\n") + 1,
		Col:  utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]) + 1,
		Char: utf8.RuneCountInString(before),
	}
}

// peek skips white space and returns the next byte, or 0 at the end.
func (d *decoder) peek() byte {
	for ; d.at < len(d.text); d.at++ {
		if c := d.text[d.at]; c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
	}
	return 0
}

func (d *decoder) take(word string) bool {
	if !strings.HasPrefix(d.text[d.at:], word) {
		return false
	}
	d.at += len(word)
	return true
}

func (d *decoder) value(depth int) (value.Value, error) {
	switch c := d.peek(); {
	case depth > maxDepth:
		return nil, d.fail("Nested too deeply", d.at)
	case c == '"':
		start := d.at
		text, err := d.string()
		if d.authored {
			return value.Authored(text, d.position(start)), err
		}
		return value.String(text), err
	case c == '{':
		return d.object(depth + 1)
	case c == '[':
		return d.array(depth + 1)
	case d.take("true"):
		return value.True, nil
	case d.take("false"):
		return value.False, nil
	case d.take("null"):
		return value.None, nil
	case d.take("NaN"):
		return value.Float(math.NaN()), nil
	case d.take("Infinity"):
		return value.Float(math.Inf(1)), nil
	case d.take("-Infinity"):
		return value.Float(math.Inf(-1)), nil
	}
	return d.number()
}

func (d *decoder) position(at int) diag.Pos {
	for _, r := range d.text[d.placed:at] {
		if d.place.Col++; r == '\n' {
			d.place.Line, d.place.Col = d.place.Line+1, 1
		}
	}
	d.placed = at
	return d.place
}

func (d *decoder) object(depth int) (value.Value, error) {
	d.at++
	if d.peek() == '}' {
		d.at++
		return value.NewDict(0), nil
	}
	for dict := value.NewDict(4); ; {
		if d.peek() != '"' {
			return nil, d.fail("Expecting property name enclosed in double quotes", d.at)
		}
		key, err := d.value(depth)
		if err != nil {
			return nil, err
		}
		if d.peek() != ':' {
			return nil, d.fail("Expecting ':' delimiter", d.at)
		}
		d.at++
		member, err := d.value(depth)
		if err != nil {
			return nil, err
		}
		dict.Put(key, member)
		if done, err := d.separator('}', "object"); done {
			return dict, err
		}
	}
}

func (d *decoder) array(depth int) (value.Value, error) {
	d.at++
	list := value.NewList()
	if d.peek() == ']' {
		d.at++
		return list, nil
	}
	for {
		item, err := d.value(depth)
		if err != nil {
			return nil, err
		}
		list.Append(item)
		if done, err := d.separator(']', "array"); done {
			return list, err
		}
	}
}

// separator reads what follows a member, and reports whether the container is over.
func (d *decoder) separator(end byte, kind string) (bool, error) {
	switch d.peek() {
	case end:
		d.at++
		return true, nil
	case ',':
		comma := d.at
		if d.at++; d.peek() == end {
			return true, d.fail("Illegal trailing comma before end of "+kind, comma)
		}
		return false, nil
	}
	return true, d.fail("Expecting ',' delimiter", d.at)
}

func (d *decoder) digitsEnd(at int) int {
	for at < len(d.text) && '0' <= d.text[at] && d.text[at] <= '9' {
		at++
	}
	return at
}

func (d *decoder) number() (value.Value, error) {
	start := d.at
	d.take("-")
	if !d.take("0") {
		end := d.digitsEnd(d.at)
		if end == d.at {
			return nil, d.fail("Expecting value", start)
		}
		d.at = end
	}
	whole := d.at
	if d.take(".") {
		d.digitsOrBackTo(whole)
	}
	if mantissa := d.at; d.take("e") || d.take("E") {
		if !d.take("+") {
			d.take("-")
		}
		d.digitsOrBackTo(mantissa)
	}
	text := d.text[start:d.at]
	if d.at > whole {
		f, _ := strconv.ParseFloat(text, 64) // out of range is infinity, as in Python
		return value.Float(f), nil
	}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return value.Int(n), nil
	}
	if len(text) > maxDigits {
		return nil, d.fail("Integer has too many digits", start)
	}
	n, _ := new(big.Int).SetString(text, 10)
	return value.BigInt{Int: n}, nil
}

func (d *decoder) digitsOrBackTo(start int) {
	if end := d.digitsEnd(d.at); end > d.at {
		d.at = end
	} else {
		d.at = start
	}
}

func (d *decoder) string() (string, error) {
	open := d.at
	var decoded []byte
	run := open + 1
	for d.at = run; d.at < len(d.text); {
		switch c := d.text[d.at]; {
		case c == '"':
			tail := d.text[run:d.at]
			if d.at++; decoded == nil {
				return tail, nil
			}
			return string(append(decoded, tail...)), nil
		case c < ' ' && !d.lenient:
			return "", d.fail("Invalid control character at", d.at)
		case c == '\\' && d.at+1 < len(d.text):
			var err error
			if decoded, err = d.escape(append(decoded, d.text[run:d.at]...)); err != nil {
				return "", err
			}
			run = d.at
		default:
			d.at++
		}
	}
	return "", d.fail("Unterminated string starting at", open)
}

func (d *decoder) escape(b []byte) ([]byte, error) {
	c := d.text[d.at+1]
	if i := strings.IndexByte(`"\/bfnrt`, c); i >= 0 {
		d.at += 2
		return append(b, "\"\\/\b\f\n\r\t"[i]), nil
	}
	if c != 'u' {
		return nil, d.fail(`Invalid \escape`, d.at)
	}
	r := d.codeUnit()
	if r < 0 {
		return nil, d.fail(`Invalid \uXXXX escape`, d.at+1)
	}
	d.at += 6
	if utf16.IsSurrogate(r) {
		if pair := utf16.DecodeRune(r, d.codeUnit()); pair != utf8.RuneError {
			r = pair
			d.at += 6
		} else if 0xdc80 <= r && r <= 0xdcff {
			return append(b, byte(r)), nil
		}
	}
	return utf8.AppendRune(b, r), nil
}

// codeUnit is the value of the \uXXXX escape that comes next, or -1.
func (d *decoder) codeUnit() rune {
	if rest := d.text[d.at:]; len(rest) >= 6 && rest[:2] == `\u` {
		if n, err := strconv.ParseUint(rest[2:6], 16, 16); err == nil {
			return rune(n)
		}
	}
	return -1
}
