package define

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"playc/ir/value"
	"playc/parse/kv"
	"playc/vm"
)

// Options are a lookup's parameters by name. They convert as settings do, so "3" is an
// integer and "yes" is true. The first value that does not convert is kept for Err.
type Options struct {
	params []vm.Param
	values *value.Dict
	err    *error
}

// newOptions takes None for an option that was not given.
func newOptions(params []vm.Param, args []value.Value) Options {
	o := Options{params: params, err: new(error)}.Defaults()
	for i, param := range params {
		if args[i] != value.None {
			o.values.Set(param.Name, args[i])
		}
	}
	return o
}

// Defaults returns the options as they are when none is given.
func (o Options) Defaults() Options {
	o.values = value.NewDict(len(o.params))
	for _, param := range o.params {
		o.values.Set(param.Name, param.Default)
	}
	return o
}

// Equal reports whether no option differs.
func (o Options) Equal(other Options) bool { return value.Equal(o.values, other.values) }

// With returns the options with some replaced. A name that is not an option is an error.
func (o Options) With(given *value.Dict) Options {
	for name := range given.All() {
		if !o.Has(name) {
			o.fail(fmt.Errorf("'%s' is not a valid option: use one of %s", name, value.Repr(value.NewList(o.values.Keys()...))))
		}
	}
	o.values = o.values.Copy().Update(given)
	return o
}

// Err is the first problem that With or a conversion met.
func (o Options) Err() error { return *o.err }

func (o Options) fail(err error) {
	if *o.err == nil {
		*o.err = err
	}
}

func (o Options) mismatch(name, want string) {
	o.fail(fmt.Errorf("%s: %w", name, Mismatch(want, o.Value(name))))
}

// Has reports whether there is such an option.
func (o Options) Has(name string) bool { return o.values.Has(name) }

// IsSet reports whether an option is other than None.
func (o Options) IsSet(name string) bool { return o.Value(name) != value.None }

// Value returns an option as it was given.
func (o Options) Value(name string) value.Value { return o.values.At(name) }

// Text returns a scalar option as text, which is empty for None.
func (o Options) Text(name string) string {
	v := o.Value(name)
	if _, ok := v.(value.Str); ok || value.IsNumber(v) {
		return value.Text(v)
	} else if v != value.None {
		o.mismatch(name, "a string")
	}
	return ""
}

// Bool is false for anything that is not a spelling of true.
func (o Options) Bool(name string) bool {
	truth, _ := value.ParseBool(o.Value(name))
	return truth
}

// Float returns a number, which is 0 for None.
func (o Options) Float(name string) float64 {
	f, ok := value.AsFloat(o.Value(name))
	if ok || !o.IsSet(name) {
		return f
	}
	f, err := strconv.ParseFloat(strings.TrimSpace(o.Text(name)), 64)
	if err != nil || strings.ContainsAny(o.Text(name), "xX") {
		o.mismatch(name, "a number")
	}
	return f
}

// Int returns a whole number, which is 0 for None.
func (o Options) Int(name string) int {
	f := o.Float(name)
	if f != math.Trunc(f) || math.Abs(f) > 1<<53 {
		o.mismatch(name, "an integer")
		return 0
	}
	return int(f)
}

// List returns a list, or the parts of a string between its commas.
func (o Options) List(name string) []value.Value {
	switch v := o.Value(name).(type) {
	case *value.List:
		return v.Items()
	case value.Str:
		var items []value.Value
		for part := range strings.SplitSeq(v.Text, ",") {
			items = append(items, value.String(kv.Unquote(strings.TrimSpace(part))))
		}
		return items
	case value.NoneType:
	default:
		o.mismatch(name, "a list")
	}
	return nil
}

// Dict returns a mapping, which is nil for None.
func (o Options) Dict(name string) *value.Dict {
	dict, err := Dict(o.Value(name))
	if err != nil && o.IsSet(name) {
		o.mismatch(name, "a dictionary")
	}
	return dict
}
