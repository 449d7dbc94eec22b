package yaml

import (
	"bytes"
	"math"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"playc/ir/diag"
	"playc/ir/value"
)

// jsonReader reads Python's dialect of JSON, and knows the position of each string.
type jsonReader struct {
	data  []byte
	at    int
	opts  Options
	depth int
	// pos is the position of data[counted], so that a long line is counted only once.
	pos     diag.Pos
	counted int
}

type jsonError struct {
	pos  diag.Pos
	text string
}

func readJSON(name string, data []byte, opts Options) (value.Value, *jsonError) {
	r := jsonReader{data: data, opts: opts, pos: diag.Pos{File: name, Line: 1, Col: 1}}
	v, err := r.value()
	if err == nil && r.peek() >= 0 {
		return nil, r.fail("Extra data")
	}
	return v, err
}

func (r *jsonReader) here() diag.Pos {
	for _, c := range r.data[r.counted:r.at] {
		if c == '\n' {
			r.pos.Line, r.pos.Col = r.pos.Line+1, 1
		} else if utf8.RuneStart(c) {
			r.pos.Col++
		}
	}
	r.counted = r.at
	return r.pos
}

func (r *jsonReader) fail(text string) *jsonError { return &jsonError{r.here(), text} }

// peek skips white space and returns the next byte, or -1 at the end.
func (r *jsonReader) peek() int {
	for ; r.at < len(r.data); r.at++ {
		if c := r.data[r.at]; c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return int(c)
		}
	}
	return -1
}

func (r *jsonReader) accept(word string) bool {
	r.peek()
	if !bytes.HasPrefix(r.data[r.at:], []byte(word)) {
		return false
	}
	r.at += len(word)
	return true
}

func (r *jsonReader) value() (value.Value, *jsonError) {
	switch c := r.peek(); {
	case c == '"':
		return r.str()
	case c == '{' || c == '[':
		if r.depth++; r.depth > maxDepth {
			return nil, r.fail("The data is nested too deeply")
		}
		defer func() { r.depth-- }()
		if r.at++; c == '{' {
			return r.object()
		}
		return r.array()
	case r.accept("null"):
		return value.None, nil
	case r.accept("true"):
		return value.True, nil
	case r.accept("false"):
		return value.False, nil
	case r.accept("NaN"):
		return value.Float(math.NaN()), nil
	case r.accept("Infinity"):
		return value.Float(math.Inf(1)), nil
	case r.accept("-Infinity"):
		return value.Float(math.Inf(-1)), nil
	}
	return r.number()
}

func (r *jsonReader) array() (value.Value, *jsonError) {
	list := value.NewList()
	for !r.accept("]") {
		if list.Len() > 0 && !r.accept(",") {
			return nil, r.fail("Expecting ',' delimiter")
		}
		item, err := r.value()
		if err != nil {
			return nil, err
		}
		list.Append(item)
	}
	return list, nil
}

func (r *jsonReader) object() (value.Value, *jsonError) {
	d := value.NewDict(0)
	for !r.accept("}") {
		if d.Len() > 0 && !r.accept(",") {
			return nil, r.fail("Expecting ',' delimiter")
		}
		if r.peek() != '"' {
			return nil, r.fail("Expecting property name enclosed in double quotes")
		}
		key, err := r.str()
		if err != nil {
			return nil, err
		}
		if !r.accept(":") {
			return nil, r.fail("Expecting ':' delimiter")
		}
		member, err := r.value()
		if err != nil {
			return nil, err
		}
		d.Put(key, member)
	}
	if s, ok := d.At("__ansible_unsafe").(value.Str); ok {
		return value.String(s.Text), nil
	}
	if s, ok := d.At("__ansible_vault").(value.Str); ok {
		return &value.Vaulted{Ciphertext: s.Text, Pos: s.Pos()}, nil
	}
	return d, nil
}

// skip moves past bytes that are in set, at most limit of them if that is positive, and counts them.
func (r *jsonReader) skip(set string, limit int) int {
	start := r.at
	for r.at < len(r.data) && r.at-start != limit && strings.IndexByte(set, r.data[r.at]) >= 0 {
		r.at++
	}
	return r.at - start
}

func (r *jsonReader) number() (value.Value, *jsonError) {
	const digits = "0123456789"
	start := r.at
	r.skip("-", 1)
	valid := r.skip("0", 1) > 0 || r.skip(digits, -1) > 0
	whole := r.at
	if r.skip(".", 1) > 0 {
		valid = valid && r.skip(digits, -1) > 0
	}
	if r.skip("eE", 1) > 0 {
		r.skip("+-", 1)
		valid = valid && r.skip(digits, -1) > 0
	}
	parse := parseFloat
	if r.at == whole {
		parse = parseInt
	}
	if valid {
		if v := parse(string(r.data[start:r.at])); v != nil {
			return v, nil
		}
	}
	r.at = start
	return nil, r.fail("Expecting value")
}

func (r *jsonReader) str() (value.Value, *jsonError) {
	pos := r.here()
	r.at++
	var text []byte
	for start := r.at; r.at < len(r.data); {
		switch c := r.data[r.at]; {
		case c == '"':
			r.at++
			return r.opts.str(string(text)+string(r.data[start:r.at-1]), pos), nil
		case c < ' ':
			return nil, r.fail("Invalid control character")
		case c == '\\':
			text = append(text, r.data[start:r.at]...)
			char, ok := r.escape()
			if !ok {
				return nil, r.fail(`Invalid \escape`)
			}
			text, start = utf8.AppendRune(text, char), r.at
		default:
			r.at++
		}
	}
	return nil, &jsonError{pos, "Unterminated string"}
}

func (r *jsonReader) escape() (rune, bool) {
	if r.at+1 < len(r.data) {
		if i := strings.IndexByte(`"\/bfnrt`, r.data[r.at+1]); i >= 0 {
			r.at += 2
			return rune("\"\\/\b\f\n\r\t"[i]), true
		}
	}
	char, ok := r.codeUnit()
	if !ok {
		return 0, false
	}
	r.at += len(`\u0000`)
	if low, ok := r.codeUnit(); ok && utf16.DecodeRune(char, low) != utf8.RuneError {
		r.at += len(`\u0000`)
		return utf16.DecodeRune(char, low), true
	}
	return char, true
}

func (r *jsonReader) codeUnit() (rune, bool) {
	rest := r.data[r.at:]
	if len(rest) < len(`\u0000`) || rest[0] != '\\' || rest[1] != 'u' {
		return 0, false
	}
	n, err := strconv.ParseUint(string(rest[2:6]), 16, 16)
	return rune(n), err == nil
}
