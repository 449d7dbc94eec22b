package wire

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/big"
	"time"

	"playc/ir/diag"
	"playc/ir/value"
)

// DefaultMaxItems is how many list items and dict entries one message may hold.
const DefaultMaxItems = 2 << 20

// maxBigIntBytes keeps the decimal form of an integer quick to compute.
const maxBigIntBytes = 1 << 14

var errShort = errors.New("the data ends too soon")

// Decoder reads one message, which may be hostile. After an error every method returns a harmless zero.
type Decoder struct {
	// Authored accepts origins, Vaulted and Omit. Never set it for data from a host.
	Authored bool
	// MaxItems bounds the sum of all counts, and with it the memory that a short message can claim.
	MaxItems int

	rest  []byte
	items int
	files []string
	err   error
}

// NewDecoder returns a decoder for data. Nothing that it returns refers to data.
func NewDecoder(data []byte) *Decoder { return &Decoder{rest: data, MaxItems: DefaultMaxItems} }

// Decode returns the one value that data holds, as data.
func Decode(data []byte) (value.Value, error) {
	d := NewDecoder(data)
	v := d.Value()
	if err := d.Finish(); err != nil {
		return nil, err
	}
	return v, nil
}

// Finish returns the first error. Bytes that were left unread are one.
func (d *Decoder) Finish() error {
	if len(d.rest) > 0 {
		d.fail(fmt.Errorf("%d bytes follow the end of the data", len(d.rest)))
	}
	return d.err
}

func (d *Decoder) fail(err error) {
	if d.err == nil {
		d.err, d.rest = err, nil
	}
}

func (d *Decoder) take(n uint64) []byte {
	if n > uint64(len(d.rest)) {
		d.fail(errShort)
		return nil
	}
	taken := d.rest[:n]
	d.rest = d.rest[n:]
	return taken
}

func (d *Decoder) tag() byte {
	if b := d.take(1); len(b) == 1 {
		return b[0]
	}
	return tagNone
}

// Uint reads what Encoder.Uint wrote.
func (d *Decoder) Uint() uint64 {
	n, size := binary.Uvarint(d.rest)
	if size <= 0 {
		d.fail(errShort)
		return 0
	}
	d.rest = d.rest[size:]
	return n
}

// Int reads what Encoder.Int wrote.
func (d *Decoder) Int() int64 {
	n := d.Uint()
	return int64(n>>1) ^ -int64(n&1)
}

// Count reads how many things follow. Each must take a byte at least, so it is safe to allocate that many.
func (d *Decoder) Count() int {
	n := d.Uint()
	switch {
	case n > uint64(len(d.rest)):
		d.fail(errShort)
	case int(n) > d.MaxItems-d.items:
		d.fail(fmt.Errorf("the data holds more than %d items", d.MaxItems))
	default:
		d.items += int(n)
		return int(n)
	}
	return 0
}

// Bool reads a flag.
func (d *Decoder) Bool() bool {
	tag := d.tag()
	if tag != tagTrue && tag != tagFalse {
		d.fail(fmt.Errorf("tag %d stands where a flag should", tag))
	}
	return tag == tagTrue
}

// Text reads a string.
func (d *Decoder) Text() string { return string(d.take(d.Uint())) }

// Bytes reads a string as bytes.
func (d *Decoder) Bytes() []byte { return append([]byte{}, d.take(d.Uint())...) }

// Texts reads a list of strings. An empty one is nil.
func (d *Decoder) Texts() []string {
	var texts []string
	for range d.Count() {
		texts = append(texts, d.Text())
	}
	return texts
}

// Pos reads a position.
func (d *Decoder) Pos() diag.Pos {
	index := d.Uint()
	if index == uint64(len(d.files)) {
		d.files = append(d.files, d.Text())
	}
	if index >= uint64(len(d.files)) {
		d.fail(errors.New("a position names an unknown file"))
		return diag.Pos{}
	}
	return diag.Pos{File: d.files[index], Line: int32(d.Int()), Col: int32(d.Int())}
}

// Value reads a value.
func (d *Decoder) Value() value.Value { return d.value(0) }

// Dict reads a value that must be a dict.
func (d *Decoder) Dict() *value.Dict {
	v := d.Value()
	dict, ok := v.(*value.Dict)
	if !ok {
		d.fail(fmt.Errorf("a %s stands where a dict should", v.TypeName()))
		return value.NewDict(0)
	}
	return dict
}

func (d *Decoder) value(depth int) value.Value {
	if depth > maxDepth {
		d.fail(errDepth)
	}
	switch tag := d.tag(); tag {
	case tagNone:
	case tagFalse:
		return value.False
	case tagTrue:
		return value.True
	case tagInt:
		return value.Int(d.Int())
	case tagBigInt:
		return d.bigInt()
	case tagFloat:
		if b := d.take(8); len(b) == 8 {
			return value.Float(math.Float64frombits(binary.BigEndian.Uint64(b)))
		}
	case tagStr:
		return value.String(d.Text())
	case tagBytes:
		return value.Bytes(d.Text())
	case tagDate:
		return value.Date{Time: time.Unix(d.Int(), 0).UTC()}
	case tagDateTime:
		return value.DateTime{Time: time.Unix(d.Int(), d.Int()).UTC()}
	case tagAwareDateTime:
		zone := time.FixedZone(d.Text(), int(d.Int()))
		return value.DateTime{Time: time.Unix(d.Int(), d.Int()).In(zone), Aware: true}
	case tagList:
		return value.NewList(d.members(depth)...)
	case tagTuple:
		return value.NewTuple(d.members(depth)...)
	case tagDict:
		return d.dict(depth)
	default:
		return d.authoredOnly(tag)
	}
	return value.None
}

func (d *Decoder) bigInt() value.Value {
	negative, magnitude := d.Bool(), d.take(d.Uint())
	if len(magnitude) > maxBigIntBytes {
		d.fail(fmt.Errorf("an integer is longer than %d bytes", maxBigIntBytes))
		return value.None
	}
	n := new(big.Int).SetBytes(magnitude)
	if negative {
		n.Neg(n)
	}
	if n.IsInt64() {
		return value.Int(n.Int64())
	}
	return value.BigInt{Int: n}
}

func (d *Decoder) members(depth int) []value.Value {
	items := make([]value.Value, d.Count())
	for i := range items {
		items[i] = d.value(depth + 1)
	}
	return items
}

func (d *Decoder) dict(depth int) *value.Dict {
	n := d.Count()
	dict := value.NewDict(n)
	for ; n > 0 && d.err == nil; n-- {
		key := d.value(depth + 1)
		if !hashable(key) {
			d.fail(fmt.Errorf("a %s cannot be a key", key.TypeName()))
			break
		}
		dict.Put(key, d.value(depth+1))
	}
	return dict
}

func hashable(key value.Value) bool {
	switch key := key.(type) {
	case *value.Dict:
		return false
	case *value.List:
		for _, item := range key.Items() {
			if !hashable(item) {
				return false
			}
		}
		return key.IsTuple()
	}
	return true
}

func (d *Decoder) authoredOnly(tag byte) value.Value {
	switch {
	case d.Authored && tag == tagAuthored:
		return value.Str{Text: d.Text(), Origin: &value.Origin{Pos: d.Pos(), Templated: d.Bool(), Secret: d.Bool()}}
	case d.Authored && tag == tagVaulted:
		return &value.Vaulted{Ciphertext: d.Text(), Pos: d.Pos()}
	case d.Authored && tag == tagOmit:
		return value.Omit
	}
	d.fail(fmt.Errorf("tag %d is not allowed here", tag))
	return value.None
}
