// Package argspec declares a module's parameters, and validates and converts the arguments that a task gives them.
//
// A module declares its parameters as the fields of a struct, and reads its arguments from one: see Of.
package argspec

import (
	"slices"

	"playc/ir/value"
)

// Type is what a parameter's value is converted to.
type Type string

// The types, under the reference's names. The zero Type is Str.
const (
	Str     Type = "str"
	Path    Type = "path" // text, with ~ and $NAME expanded on the host
	Bool    Type = "bool"
	Int     Type = "int"
	Float   Type = "float"
	List    Type = "list"
	Dict    Type = "dict"
	Raw     Type = "raw" // left as it is
	JSON    Type = "json"
	JSONArg Type = "jsonarg"
	Bytes   Type = "bytes" // a size such as 10M
	Bits    Type = "bits"
)

// Param is one parameter, or one member of a dict parameter.
type Param struct {
	Name     string
	Aliases  []string
	Type     Type
	Elements Type        // of a List; the zero Type leaves the items alone
	Default  value.Value // nil for none
	Choices  []string
	Required bool
	NoLog    bool     // the value is masked wherever it appears in the result
	Env      []string // environment variables that stand in for a missing argument
	Doc      string

	// Options and Rules describe the members of a Dict, or of each Dict in a List.
	Options       []Param
	Rules         Rules
	ApplyDefaults bool // a missing Dict counts as an empty one

	// Refused says why playc does not honour the parameter. Any value but the default is then
	// refused by name or, if RefusedValues is set, only those.
	Refused       string
	RefusedValues []string
}

// Rules are the constraints between parameters.
type Rules struct {
	MutuallyExclusive [][]string
	RequiredTogether  [][]string
	RequiredOneOf     [][]string
	RequiredIf        []Requirement
	RequiredBy        []Requirement // Value and Any play no part
}

// Requirement says that Param, when it has Value, needs all of Needs, or Any of them.
type Requirement struct {
	Param string
	Value any // a string, bool, int or value.Value
	Needs []string
	Any   bool
}

// Find returns the parameter with a name or alias, or nil.
func Find(params []Param, name string) *Param {
	for i := range params {
		if p := &params[i]; p.Name == name || slices.Contains(p.Aliases, name) {
			return p
		}
	}
	return nil
}

// Refuses says what playc does not honour of an argument that a task spells name. A template is passed over.
func (p *Param) Refuses(name string, v value.Value) (what string, refused bool) {
	if p.Refused == "" || isUnknown(v) || v == value.None {
		return "", false
	}
	if converted, err := convert(p.Type, v, nil); err == nil {
		v = converted
	}
	if p.RefusedValues == nil {
		isDefault := !value.Truth(v)
		if p.Default != nil {
			isDefault = value.Text(v) == value.Text(p.Default)
		}
		return "the parameter " + name, !isDefault
	}
	for _, item := range itemsOf(v) {
		if slices.Contains(p.RefusedValues, value.Text(item)) {
			return name + "=" + value.Text(item), true
		}
	}
	return "", false
}

// isUnknown reports whether v stands for a value that only a run will give.
func isUnknown(v value.Value) bool {
	_, undefined := v.(*value.Undefined)
	return undefined || value.IsLazy(v)
}

// itemsOf returns a list's items, or else v alone.
func itemsOf(v value.Value) []value.Value {
	if list, ok := v.(*value.List); ok {
		return list.Items()
	}
	return []value.Value{v}
}
