// Package value is Python's data model, as far as playbooks can see it.
//
// Values are shared between hosts and goroutines, so whoever did not just
// build a List or Dict treats it as immutable.
//
// Trust lives in one place: a Str has an Origin only if the playbook's author
// wrote it. Only such a string is ever a template or an expression. Every
// operation that makes a new string leaves the Origin out, so data from hosts,
// lookups and templates can never become code. The one exception is the VM's
// splice instruction, in whose result data stands only as literals.
package value

import (
	"math/big"
	"strings"
	"time"

	"playc/ir/diag"
)

// Value is any value that a variable or an expression can have. It is never nil: see None.
type Value interface {
	// TypeName is the name of the Python type, such as "str" or "NoneType".
	TypeName() string
}

// The scalar types.
type (
	// NoneType is the type of None.
	NoneType struct{}
	// OmitType is the type of Omit.
	OmitType struct{}
	// Bool is Python's bool.
	Bool bool
	// Int is an integer that fits in 64 bits.
	Int int64
	// BigInt is an integer that does not fit in an Int.
	BigInt struct{ *big.Int }
	// Float is Python's float.
	Float float64
	// Bytes is Python's bytes.
	Bytes string
	// Date is a day, held as its midnight in UTC.
	Date struct{ time.Time }
	// DateTime is a moment. One that is not Aware has no zone and is held in UTC.
	DateTime struct {
		time.Time
		Aware bool
	}
)

// The constants.
var (
	None  Value = NoneType{}
	Omit  Value = OmitType{} // removes the argument or item that holds it
	True  Value = Bool(true)
	False Value = Bool(false)
)

// Str is Python's str. Compare strings by Text, never with ==.
type Str struct {
	Text   string
	Origin *Origin // nil for data
	Markup bool    // already safe in HTML, so the escape filter leaves it alone
	Final  bool    // it stays text in a dialect that reads text back as a list or a dict
}

// Origin says where the author wrote a string.
type Origin struct {
	Pos       diag.Pos
	Templated bool // the text has Jinja markers
	Secret    bool // the text came out of a vault
	Spliced   bool // the text is an expression that a template spelt, so nothing in it is a template
	Layout    Layout
	Vault     *Vaulted      // the inline value that the text was decrypted from, if any
	Render    *func() Value // set for a template that is rendered among other variables than its reader's
}

// Layout is how a string's text lies in its file, which places an error within a template.
// A positive Layout is a block scalar: its lines follow that of Pos, and start at that column.
type Layout int32

// The other layouts.
const (
	Verbatim Layout = 0  // it starts at Pos
	Quoted   Layout = -1 // it starts after the quote at Pos, and a newline in it is an escape
)

// TextStart returns where the text starts, and the column at which each further line
// does. That column is 0 if a newline in the text is not one in the file.
func (o *Origin) TextStart() (start diag.Pos, lineCol int32) {
	switch start = o.Pos; o.Layout {
	case Verbatim:
		return start, 1
	case Quoted:
		start.Col++
		return start, 0
	}
	start.Line, start.Col = start.Line+1, int32(o.Layout)
	return start, start.Col
}

// String returns text as data.
func String(text string) Str { return Str{Text: text} }

// Authored returns text that the author wrote at pos, and that may therefore be evaluated.
func Authored(text string, pos diag.Pos) Str {
	return Str{Text: text, Origin: &Origin{Pos: pos, Templated: HasMarkers(text)}}
}

// IsTemplate reports whether s is to be rendered before use.
func (s Str) IsTemplate() bool { return s.Origin != nil && s.Origin.Templated }

// Pos is where the author wrote s, if anywhere.
func (s Str) Pos() diag.Pos {
	if s.Origin == nil {
		return diag.Pos{}
	}
	return s.Origin.Pos
}

// HasMarkers reports whether text looks like a Jinja template.
func HasMarkers(text string) bool {
	return strings.Contains(text, "{{") || strings.Contains(text, "{%") ||
		strings.Contains(text, "{#") || strings.HasPrefix(text, "#jinja2:")
}

// Vaulted is an inline !vault value, which is decrypted when it is used.
type Vaulted struct {
	Ciphertext string
	Pos        diag.Pos
}

// Undefined stands where a value could not be had. It does no harm until something uses it.
type Undefined struct {
	Err error // what using it raises
	// Broken marks a template that failed for another reason than a missing
	// name. Neither `default` nor `is defined` gets past it.
	Broken bool
}

// Mapping is a read-only dict whose members may be computed on demand, such as hostvars. *Dict is one too.
type Mapping interface {
	Value
	Len() int
	Keys() []Value
	Lookup(key Value) (Value, bool)
}

// IsLazy reports whether v is or holds a template or a Vaulted value. It takes constant time.
func IsLazy(v Value) bool {
	switch v := v.(type) {
	case Str:
		return v.IsTemplate()
	case *List:
		return v != nil && v.flags&holdsLazy != 0
	case *Dict:
		return v != nil && v.flags&holdsLazy != 0
	case *Vaulted:
		return true
	}
	return false
}

// IsPlain reports whether v is finished data: nothing in it is lazy, undefined,
// omitted, a tuple or a computed object. It takes constant time, and may
// answer false for a container that once held such a thing.
func IsPlain(v Value) bool { return flagsOf(v) == 0 }

// contents summarises a container's members, so that nobody walks finished data.
type contents uint8

const (
	holdsLazy contents = 1 << iota
	holdsUnfinished
)

func flagsOf(v Value) contents {
	switch v := v.(type) {
	case Str:
		if v.IsTemplate() {
			return holdsLazy
		}
		return 0
	case *Dict:
		return v.flags
	case *List:
		if v.tuple {
			return v.flags | holdsUnfinished
		}
		return v.flags
	case NoneType, Bool, Int, BigInt, Float, Bytes, Date, DateTime:
		return 0
	case *Vaulted:
		return holdsLazy
	}
	return holdsUnfinished
}

func (NoneType) TypeName() string   { return "NoneType" }
func (OmitType) TypeName() string   { return "_OmitType" }
func (Bool) TypeName() string       { return "bool" }
func (Int) TypeName() string        { return "int" }
func (BigInt) TypeName() string     { return "int" }
func (Float) TypeName() string      { return "float" }
func (Str) TypeName() string        { return "str" }
func (Bytes) TypeName() string      { return "bytes" }
func (Date) TypeName() string       { return "date" }
func (DateTime) TypeName() string   { return "datetime" }
func (*Vaulted) TypeName() string   { return "EncryptedString" }
func (*Undefined) TypeName() string { return "UndefinedMarker" }
