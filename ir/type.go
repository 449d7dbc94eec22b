package ir

// Kinds is a set of the kinds of value that a register may hold.
type Kinds uint16

// The kinds of value.
const (
	KindNone Kinds = 1 << iota
	KindBool
	KindInt
	KindFloat
	KindStr
	KindList
	KindDict
	KindOther     // dates, bytes, macros, omit
	KindUndefined // "may be undefined"
)

// Type is what is known of a value. The zero Type knows nothing.
type Type struct {
	Kinds  Kinds
	Elem   *Type   // a list's items or a dict's values; nil if unknown
	Record *Record // a dict's known fields; nil if unknown
}

// Record names the fields of a dict, such as a module's result.
type Record struct {
	Name   string
	Fields []Field
	Open   bool // there may be other fields
}

// Field is one member of a Record.
type Field struct {
	Name string
	Type Type
	Doc  string
}

// The simple types.
var (
	Any   = Type{}
	Bool  = Type{Kinds: KindBool}
	Int   = Type{Kinds: KindInt}
	Float = Type{Kinds: KindFloat}
	Str   = Type{Kinds: KindStr}
	List  = Type{Kinds: KindList}
	Dict  = Type{Kinds: KindDict}
	Strs  = Type{Kinds: KindList, Elem: &Str}
)

// Effects is what evaluating something may observe or do. None of them means pure.
type Effects uint8

// The effects.
const (
	ReadsVariables Effects = 1 << iota
	ReadsOtherHosts
	ReadsController // its files, environment, clock or randomness
	ReadsHost
	Changes // may change something, on a host or on the controller

	Pure Effects = 0
)
