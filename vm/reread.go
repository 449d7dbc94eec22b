package vm

import (
	"math"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/ir/value/pyliteral"
	"playc/modules/argspec"
)

// Reread is what a dialect that Rereads makes of a template's output, which has no template left in it.
// Only literals are read, and their strings are data.
func Reread(d ir.Dialect, output value.Value) value.Value {
	if isComputed(output) {
		return output // to print hostvars would render every variable, and fail on one that nothing reads
	}
	v, native := printable(output), d.Has(ir.LiteralResults)
	switch v := v.(type) {
	case *value.Undefined, value.Bool:
		return v
	case value.Str:
		if v.Final || native && value.VaultOf(v) != nil {
			return v
		}
		return literal(v, native)
	case *value.List:
		if native || !v.IsTuple() && readsBack(v) {
			return v
		}
	case *value.Dict:
		if native || readsBack(v) {
			return v
		}
	case value.Blank:
	default:
		if native {
			return v
		}
	}
	return asText(v)
}

func isComputed(v value.Value) bool {
	_, isMapping := v.(value.Mapping)
	_, isDict := v.(*value.Dict)
	return isMapping && !isDict
}

// literal returns what text spells, or else the text.
func literal(s value.Str, native bool) value.Value {
	switch {
	case s.Text == "", s.Text[0] == ' ', s.Text[0] == '\t':
		return s
	case !native && s.Text[0] != '[' && s.Text[0] != '{' && s.Text != "True" && s.Text != "False":
		return s
	}
	v := pyliteral.Read(s.Text, !native)
	if _, quoted := v.(value.Str); v == nil || quoted {
		return s
	}
	return v
}

// readsBack reports whether v's text spells v, so that it need not be printed and read.
func readsBack(v value.Value) bool {
	switch v := v.(type) {
	case value.Str, value.Int, value.BigInt, value.Bool, value.NoneType, value.Bytes, value.Mapping:
		d, _ := v.(*value.Dict)
		return !slices.ContainsFunc(d.Entries(), func(e value.Entry) bool { return !readsBack(e.Key) || !readsBack(e.Value) })
	case value.Float:
		return !math.IsNaN(float64(v)) && !math.IsInf(float64(v), 0)
	case *value.List:
		return !slices.ContainsFunc(v.Items(), func(item value.Value) bool { return !readsBack(item) })
	}
	return false
}

// printable returns a piece of output as Python prints it, or the first part of it that is undefined.
func printable(v value.Value) value.Value {
	if value.IsPlain(v) {
		return v
	}
	switch given := v.(type) {
	case value.Range:
		items, err := value.Items(given)
		if err != nil {
			return value.Defer(err)
		}
		return value.NewList(items...)
	case value.Mapping:
		v = value.AsDict(given)
	}
	if u := value.FirstUndefined(v); u != nil {
		return u
	}
	return freeze(v)
}

func asText(v value.Value) value.Value {
	if _, undefined := v.(*value.Undefined); undefined {
		return v
	}
	return argspec.ToStr(v)
}

// reread carries out the instruction of that name.
func (e *evaluator) reread(output, kept value.Value, as ir.Operand) value.Value {
	switch {
	case kept == value.True:
		return output
	case as == ir.AsText:
		return asText(printable(e.expand(output)))
	}
	return Reread(e.machine.Dialect, e.expand(output))
}

// IsScalar reports whether a variable that is written as v keeps its type through `{{ name }}`.
func IsScalar(written value.Value) bool { return written == value.None || value.IsNumber(written) }

// StoredFact is what set_fact stores of a value.
func StoredFact(d ir.Dialect, v value.Value) value.Value {
	if s, ok := v.(value.Str); ok && d.Has(ir.FactBooleans) {
		switch strings.ToLower(s.Text) {
		case "yes", "true":
			return value.True
		case "no", "false":
			return value.False
		}
	}
	return v
}

// wholly returns a variable's value with all of it rendered, or else its first undefined member.
func (e *evaluator) wholly(v value.Value) value.Value {
	if value.OwnershipOf(v) != value.Shared {
		return v
	}
	v = e.expand(v)
	if u := value.FirstUndefined(v); u != nil {
		return u
	}
	return v
}
