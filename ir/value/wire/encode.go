// Package wire is a compact binary form of values, for the agent's protocol and for bytecode.
//
// A value is a tag and its payload. Integers are varints, and dicts keep their
// order. An Encoder and a Decoder also carry plain fields, so that a message is
// written and read as the same sequence of calls. Both keep their first error.
//
// By default a string's Origin is neither written nor accepted, so nothing that
// is decoded can become a template. Authored is for the controller's own files.
package wire

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"playc/ir/diag"
	"playc/ir/value"
)

// The tags are stored in bytecode files: add to the end, and never renumber.
const (
	tagNone byte = iota
	tagFalse
	tagTrue
	tagInt
	tagBigInt
	tagFloat
	tagStr
	tagBytes
	tagDate
	tagDateTime
	tagAwareDateTime
	tagList
	tagTuple
	tagDict
	tagAuthored
	tagVaulted
	tagOmit
)

// maxDepth bounds nesting, and so the stack of whatever walks a decoded value.
const maxDepth = 500

var errDepth = errors.New("the value is nested too deeply")

// Encoder builds one message. The zero value is ready for use.
type Encoder struct {
	// Authored keeps origins, Vaulted and Omit. Without it origins are dropped and the others are errors.
	Authored bool

	buf   []byte
	files map[string]uint64
	err   error
}

// Encode returns the encoding of v as data.
func Encode(v value.Value) ([]byte, error) {
	var e Encoder
	e.Value(v)
	return e.Finish()
}

// Finish returns the message, or the first error.
func (e *Encoder) Finish() ([]byte, error) {
	if e.err != nil {
		return nil, e.err
	}
	return e.buf, nil
}

// Uint writes a number that is not negative.
func (e *Encoder) Uint(n uint64) { e.buf = binary.AppendUvarint(e.buf, n) }

// Int writes a number.
func (e *Encoder) Int(n int64) { e.buf = binary.AppendVarint(e.buf, n) }

// Count writes how many things follow.
func (e *Encoder) Count(n int) { e.Uint(uint64(n)) }

// Bool writes a flag.
func (e *Encoder) Bool(b bool) {
	if b {
		e.tag(tagTrue)
	} else {
		e.tag(tagFalse)
	}
}

// Text writes a string.
func (e *Encoder) Text(s string) {
	e.Count(len(s))
	e.buf = append(e.buf, s...)
}

// Bytes writes b in the form of Text.
func (e *Encoder) Bytes(b []byte) {
	e.Count(len(b))
	e.buf = append(e.buf, b...)
}

// Texts writes a list of strings.
func (e *Encoder) Texts(texts []string) {
	e.Count(len(texts))
	for _, s := range texts {
		e.Text(s)
	}
}

// Pos writes a position. Each file's name is written once in a message.
func (e *Encoder) Pos(p diag.Pos) {
	index, known := e.files[p.File]
	if known {
		e.Uint(index)
	} else {
		if e.files == nil {
			e.files = map[string]uint64{}
		}
		e.Count(len(e.files))
		e.files[p.File] = uint64(len(e.files))
		e.Text(p.File)
	}
	e.Int(int64(p.Line))
	e.Int(int64(p.Col))
}

// Value writes v. A Mapping is written as a dict, and an Undefined gives its error.
func (e *Encoder) Value(v value.Value) { e.value(v, 0) }

func (e *Encoder) tag(t byte) { e.buf = append(e.buf, t) }

func (e *Encoder) value(v value.Value, depth int) {
	if e.err != nil {
		return
	}
	if depth > maxDepth {
		e.err = errDepth
		return
	}
	switch v := v.(type) {
	case value.NoneType:
		e.tag(tagNone)
	case value.Bool:
		e.Bool(bool(v))
	case value.Int:
		e.tag(tagInt)
		e.Int(int64(v))
	case value.BigInt:
		e.tag(tagBigInt)
		e.Bool(v.Sign() < 0)
		e.Bytes(v.Bytes())
	case value.Float:
		e.tag(tagFloat)
		e.buf = binary.BigEndian.AppendUint64(e.buf, math.Float64bits(float64(v)))
	case value.Str:
		e.str(v)
	case value.Bytes:
		e.tag(tagBytes)
		e.Text(string(v))
	case value.Date:
		e.tag(tagDate)
		e.Int(v.Unix())
	case value.DateTime:
		e.dateTime(v)
	case *value.List:
		e.list(v, depth)
	case *value.Dict:
		e.tag(tagDict)
		e.Count(v.Len())
		for _, entry := range v.Entries() {
			e.value(entry.Key, depth+1)
			e.value(entry.Value, depth+1)
		}
	case value.Mapping:
		e.mapping(v, depth)
	case *value.Undefined:
		e.err = fmt.Errorf("cannot encode an undefined value: %w", v.Err)
	default:
		e.authoredOnly(v)
	}
}

func (e *Encoder) str(s value.Str) {
	if !e.Authored || s.Origin == nil {
		e.tag(tagStr)
		e.Text(s.Text)
		return
	}
	e.tag(tagAuthored)
	e.Text(s.Text)
	e.Pos(s.Origin.Pos)
	e.Bool(s.Origin.Templated)
	e.Bool(s.Origin.Secret)
}

func (e *Encoder) dateTime(t value.DateTime) {
	if t.Aware {
		name, offset := t.Zone()
		e.tag(tagAwareDateTime)
		e.Text(name)
		e.Int(int64(offset))
	} else {
		e.tag(tagDateTime)
	}
	e.Int(t.Unix())
	e.Int(int64(t.Nanosecond()))
}

func (e *Encoder) list(l *value.List, depth int) {
	if l != nil && l.IsTuple() {
		e.tag(tagTuple)
	} else {
		e.tag(tagList)
	}
	e.Count(l.Len())
	for _, item := range l.Items() {
		e.value(item, depth+1)
	}
}

func (e *Encoder) mapping(m value.Mapping, depth int) {
	keys := m.Keys()
	e.tag(tagDict)
	e.Count(len(keys))
	for _, key := range keys {
		member, _ := m.Lookup(key)
		e.value(key, depth+1)
		e.value(member, depth+1)
	}
}

func (e *Encoder) authoredOnly(v value.Value) {
	vaulted, isVaulted := v.(*value.Vaulted)
	_, isOmit := v.(value.OmitType)
	switch {
	case e.Authored && isVaulted:
		e.tag(tagVaulted)
		e.Text(vaulted.Ciphertext)
		e.Pos(vaulted.Pos)
	case e.Authored && isOmit:
		e.tag(tagOmit)
	case v == nil:
		e.err = errors.New("cannot encode a missing value")
	default:
		e.err = fmt.Errorf("cannot encode a value of type %s", v.TypeName())
	}
}
