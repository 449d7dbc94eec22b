package vm

import (
	"playc/ir"
	"playc/ir/value"
)

// BuiltinKind is the namespace of a Builtin.
type BuiltinKind uint8

// The namespaces.
const (
	Filter BuiltinKind = iota
	Test
	Lookup
	Global // range, dict, now and the like
)

// Builtin is a filter, test, lookup or global function, with the signature that the passes read.
type Builtin struct {
	Name    string // in full, such as ansible.builtin.combine
	Aliases []string
	Doc     string

	// Params are bound by position or by name. For a filter or test the first is its
	// input. A lookup gets its terms in Call.Rest, and its Params by name only.
	Params   []Param
	Rest     bool // takes further positional arguments
	Keywords bool // takes further named arguments
	Result   ir.Type
	Effects  ir.Effects

	// TakesUndefined lets an argument be a *value.Undefined. Otherwise such an argument is the
	// result, and Fn is not called.
	TakesUndefined bool
	// Sparing lets containers hold *value.Undefined members, for a builtin that may not touch
	// them, such as length or selectattr. Otherwise such a member is the result.
	Sparing bool
	// Shallow passes containers with their templates unevaluated, and a range as it is, to a
	// builtin that looks at no member, or renders those that it reads with Env.Open. Its result may hold them.
	Shallow bool
	// Textual passes a range as it is to a builtin that only wants its text.
	Textual bool

	Fn func(env Env, call Call) (value.Value, error)
}

// Param is one parameter of a Builtin.
type Param struct {
	Name    string
	Type    ir.Type
	Default value.Value // nil if the parameter is required
}

// Call holds a builtin's arguments. Unless it is Shallow, no template is left in them. The slices are only valid during the call.
type Call struct {
	Args     []value.Value // one for each Param, defaults filled in
	Rest     []value.Value
	Keywords *value.Dict // nil if there are none
	Loop     bool        // a lookup is run for a with_ loop
}

// Library finds builtins by short or full name. It returns nil for an unknown one.
type Library interface {
	Find(kind BuiltinKind, name string) *Builtin
	Names(kind BuiltinKind) []string
}
