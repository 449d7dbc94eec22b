package define

import (
	"errors"
	"fmt"

	"playc/ir"
	"playc/ir/value"
	"playc/ir/value/pyre"
	"playc/vm"
)

// A function's parameters may be value.Value, string, bool (any value's truth), int, float64,
// []value.Value (what a loop would visit), *value.Dict, vm.Env and these.
type (
	// Text is any value, as str() shows it.
	Text string
	// Decoded is Text, except that bytes stand for the text that they spell.
	Decoded string
	// Rest holds the further positional arguments. It is only valid during the call.
	Rest []value.Value
	// Keywords holds the further named arguments.
	Keywords struct{ *value.Dict }
)

// Impl is a function with what its signature says.
type Impl struct {
	types          [7]ir.Type
	count          int
	rest, keywords bool
	textual        bool // it only wants the text of its input
	result         ir.Type
	bind           func(params []vm.Param) builtinFunc
}

type builtinFunc = func(vm.Env, vm.Call) (value.Value, error)

// slot is the index of the argument that a function's parameter takes.
type slot[T any] int

func takes[T any](impl *Impl) slot[T] {
	var t ir.Type
	switch any((*T)(nil)).(type) {
	case *vm.Env, *Options:
		return 0
	case *Rest:
		impl.rest = true
		return 0
	case *Keywords:
		impl.keywords = true
		return 0
	case *Text, *Decoded:
		impl.textual = impl.textual || impl.count == 0
	case *string:
		t = ir.Str
	case *int:
		t.Kinds = ir.KindInt | ir.KindBool
	case *float64:
		t.Kinds = ir.KindInt | ir.KindBool | ir.KindFloat
	case *[]value.Value:
		t.Kinds = ir.KindList | ir.KindDict | ir.KindStr | ir.KindOther
	case **value.Dict:
		t = ir.Dict
	}
	impl.types[impl.count] = t
	impl.count++
	return slot[T](impl.count - 1)
}

// invocation is one call on its way in. It keeps the first argument that does not fit.
type invocation struct {
	env    vm.Env
	call   vm.Call
	params []vm.Param
	err    error
}

func (s slot[T]) from(in *invocation) (arg T) {
	var err error
	switch p := any(&arg).(type) {
	case *vm.Env:
		*p = in.env
	case *Rest:
		*p = in.call.Rest
	case *Keywords:
		p.Dict = in.call.Keywords
	case *Options:
		*p = newOptions(in.params, in.call.Args)
	case *value.Value:
		*p = in.call.Args[s]
	case *bool:
		*p = value.Truth(in.call.Args[s])
	case *Text:
		*p = Text(value.Text(in.call.Args[s]))
	case *Decoded:
		*p = Decoded(Raw(in.call.Args[s]))
	case *string:
		*p, err = String(in.call.Args[s])
	case *int:
		*p, err = Int(in.call.Args[s])
	case *float64:
		*p, err = Float(in.call.Args[s])
	case *[]value.Value:
		*p, err = Items(in.call.Args[s])
	case **value.Dict:
		*p, err = Dict(in.call.Args[s])
	default:
		err = fmt.Errorf("cannot be passed as %T", (*T)(nil))
	}
	if err != nil && in.err == nil {
		in.err = fmt.Errorf("%s: %w", in.params[s].Name, err)
	}
	return arg
}

func gives[R any]() (t ir.Type) {
	switch any((*R)(nil)).(type) {
	case *string:
		return ir.Str
	case *value.Str:
		return ir.Str
	case *bool:
		return ir.Bool
	case *int:
		return ir.Int
	case *float64:
		return ir.Float
	case *[]string:
		return ir.Strs
	case *[]value.Value, **value.List:
		return ir.List
	case **value.Dict:
		return ir.Dict
	}
	return ir.Any
}

// result converts what a function returned. A []value.Value must be the function's own.
func result[R any](r R, err error) (value.Value, error) {
	if err != nil {
		return nil, err
	}
	switch p := any(&r).(type) {
	case *value.Value:
		return *p, nil
	case *bool:
		return value.Bool(*p), nil
	case *string:
		return value.String(*p), nil
	case *value.Str:
		return *p, nil
	case *int:
		return value.Int(*p), nil
	case *float64:
		return value.Float(*p), nil
	case *[]string:
		return value.Strings(*p), nil
	case *[]value.Value:
		return value.NewList(*p...), nil
	case **value.List:
		return *p, nil
	case **value.Dict:
		return *p, nil
	}
	return nil, fmt.Errorf("a builtin cannot return %T", (*R)(nil))
}

// Mismatch is the error for a value of the wrong type. It never quotes the value, which may be a secret.
func Mismatch(want string, got value.Value) error {
	if undefined, ok := got.(*value.Undefined); ok {
		return undefined.Err
	}
	return mismatchError{want, got.TypeName()}
}

type mismatchError struct{ want, got string }

func (e mismatchError) Error() string { return "expected " + e.want + ", got " + e.got }

// Complains puts the reference's words, which playbooks match on, before a Mismatch.
func Complains(words string) Trait {
	return func(b *vm.Builtin) {
		run := b.Fn
		b.Fn = func(env vm.Env, call vm.Call) (value.Value, error) {
			v, err := run(env, call)
			if mismatch, ok := errors.AsType[mismatchError](err); ok {
				err = fmt.Errorf("%s: %w", words, mismatch)
			}
			return v, err
		}
	}
}

// Raw returns bytes as they are, and anything else as text.
func Raw(v value.Value) string {
	if b, ok := v.(value.Bytes); ok {
		return string(b)
	}
	return value.Text(v)
}

// String returns the text of a string.
func String(v value.Value) (string, error) {
	if s, ok := v.(value.Str); ok {
		return s.Text, nil
	}
	return "", Mismatch("a string", v)
}

// Strings returns the texts of strings.
func Strings(items []value.Value) ([]string, error) {
	texts := make([]string, len(items))
	for i, item := range items {
		var err error
		if texts[i], err = String(item); err != nil {
			return nil, err
		}
	}
	return texts, nil
}

// Int returns an integer or a boolean as an int.
func Int(v value.Value) (int, error) {
	if n, ok := value.AsInt(v); ok {
		return int(n), nil
	} else if _, huge := v.(value.BigInt); huge {
		return 0, value.ErrTooLarge
	}
	return 0, Mismatch("an integer", v)
}

// IntOr is Int, with a fallback for None.
func IntOr(v value.Value, fallback int) (int, error) {
	if v == value.None {
		return fallback, nil
	}
	return Int(v)
}

// Float returns any number as a float.
func Float(v value.Value) (float64, error) {
	if f, ok := value.AsFloat(v); ok {
		return f, nil
	}
	return 0, Mismatch("a number", v)
}

// Dict returns a mapping as a dict, which the caller must not change.
func Dict(v value.Value) (*value.Dict, error) {
	if m, ok := v.(value.Mapping); ok {
		return value.AsDict(m), nil
	}
	return nil, Mismatch("a dictionary", v)
}

// Items returns what a loop over v visits, which the caller must not change. Visiting an undefined item is an error.
func Items(v value.Value) ([]value.Value, error) {
	items, err := value.Items(v)
	if err != nil || value.IsPlain(v) {
		return items, err
	}
	return items, Defined(items...)
}

// Defined returns the error of the first value that is undefined.
func Defined(values ...value.Value) error {
	for _, v := range values {
		if undefined, ok := v.(*value.Undefined); ok {
			return undefined.Err
		}
	}
	return nil
}

// Pattern compiles a regular expression with the two flags that builtins take.
func Pattern(pattern string, ignoreCase, multiline bool) (*pyre.Regexp, error) {
	var flags pyre.Flags
	if ignoreCase {
		flags |= pyre.IgnoreCase
	}
	if multiline {
		flags |= pyre.Multiline
	}
	return pyre.Compile(pattern, flags)
}
