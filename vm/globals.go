package vm

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"playc/ir"
	"playc/ir/value"
	"playc/vm/internal/method"
	"playc/vm/internal/object"
)

// IsGlobal reports whether every template knows the name, unless a variable hides it.
func IsGlobal(name string) bool {
	_, ok := global(name, ir.Dialect{})
	return ok
}

// function is a global function as a value.
type function struct{ *Builtin }

func (function) TypeName() string { return "function" }

func (f function) String() string { return "<function " + f.Name + ">" }

func global(name string, d ir.Dialect) (value.Value, bool) {
	if name == "omit" {
		return OmitIn(d), true
	}
	if b := findGlobal(name); b != nil {
		return function{b}, true
	}
	return nil, false
}

func findGlobal(name string) *Builtin {
	all := globals()
	for i := range all {
		if all[i].Name == name || slices.Contains(all[i].Aliases, name) {
			return &all[i]
		}
	}
	return nil
}

var globals = sync.OnceValue(func() []Builtin {
	const lookupEffects = ir.ReadsVariables | ir.ReadsController
	plugin := []Param{{Name: "plugin_name", Type: ir.Str}}
	return []Builtin{
		{Name: "range", Doc: "Counts from a start up to a stop, by a step.", Rest: true, Fn: newRange},
		{Name: "dict", Doc: "Builds a dict from a mapping or pairs, and named arguments.", Rest: true, Keywords: true, Shallow: true, Result: ir.Dict, Fn: buildDict},
		{Name: "namespace", Doc: "Makes an object whose attributes can be set from within a loop.", Rest: true, Keywords: true, Sparing: true, Fn: newNamespace},
		{Name: "cycler", Doc: "Makes an object that gives its arguments in turn.", Rest: true, Fn: newCycler},
		{Name: "joiner", Doc: "Makes a function that gives nothing at first, and then the separator.", Params: []Param{{Name: "sep", Default: value.String(", ")}}, Fn: newJoiner},
		{Name: "lipsum", Doc: "Is refused.", Rest: true, Keywords: true, Fn: refuseLipsum},
		{Name: "now", Doc: "Gives the time.", Params: []Param{{Name: "utc", Default: value.False}, {Name: "fmt", Default: value.None}}, Effects: ir.ReadsController, Fn: now},
		{Name: "undef", Doc: "Gives an undefined value.", Params: []Param{{Name: "hint", Default: value.None}}, Fn: undef},
		{Name: "lookup", Doc: "Runs a lookup.", Params: plugin, Rest: true, Keywords: true, TakesUndefined: true, Shallow: true, Effects: lookupEffects, Fn: lookup},
		{Name: "query", Aliases: []string{"q"}, Doc: "Runs a lookup for a list.", Params: plugin, Rest: true, Keywords: true, TakesUndefined: true, Shallow: true, Effects: lookupEffects, Fn: query},
	}
})

func newRange(_ Env, call Call) (value.Value, error) {
	if len(call.Rest) < 1 || len(call.Rest) > 3 {
		return nil, fmt.Errorf("range expected 1 to 3 arguments, got %d", len(call.Rest))
	}
	bounds := [3]int64{0, 0, 1}
	for i, arg := range call.Rest {
		var ok bool
		if bounds[i], ok = value.AsInt(arg); !ok {
			return nil, fmt.Errorf("'%s' object cannot be interpreted as an integer of 64 bits", arg.TypeName())
		}
	}
	if len(call.Rest) == 1 {
		bounds[0], bounds[1] = 0, bounds[0]
	}
	if bounds[2] == 0 {
		return nil, errors.New("range() arg 3 must not be zero")
	}
	return value.Range{Start: bounds[0], Stop: bounds[1], Step: bounds[2]}, nil
}

func buildDict(env Env, call Call) (value.Value, error) {
	if len(call.Rest) == 1 {
		call.Rest[0] = env.Open(call.Rest[0], pairLevels(call.Rest[0]))
		from, _ := call.Rest[0].(*value.Dict)
		if u := (arguments{named: from}).firstUndefined(); u != nil {
			return nil, u.Err
		}
	}
	d := value.NewDict(call.Keywords.Len())
	if _, err := method.Call(d, "update", call.Rest, call.Keywords); err != nil {
		return nil, err
	}
	return d, nil
}

func newNamespace(env Env, call Call) (value.Value, error) {
	attrs, err := buildDict(env, call)
	if err != nil {
		return nil, err
	}
	return object.NewNamespace(attrs.(*value.Dict)), nil
}

func newCycler(_ Env, call Call) (value.Value, error) { return object.NewCycler(call.Rest) }

func newJoiner(_ Env, call Call) (value.Value, error) { return object.NewJoiner(call.Args[0]), nil }

func refuseLipsum(Env, Call) (value.Value, error) {
	return nil, errors.New("playc does not have Jinja's lipsum function")
}

func now(_ Env, call Call) (value.Value, error) {
	t := time.Now()
	if value.Truth(call.Args[0]) {
		t = t.UTC()
	}
	if format := call.Args[1]; value.Truth(format) {
		return method.Call(value.Naive(t), "strftime", []value.Value{format}, nil)
	}
	return value.Naive(t), nil
}

func undef(_ Env, call Call) (value.Value, error) {
	hint, isText := call.Args[0].(value.Str)
	if !isText && call.Args[0] != value.None {
		return nil, fmt.Errorf("the 'hint' argument must be of type 'str' or 'NoneType', not '%s'", call.Args[0].TypeName())
	}
	if hint.Text == "" {
		return value.NewUndefined("Mandatory variable has not been overridden"), nil
	}
	return value.NewUndefined("%s", hint.Text), nil
}

// lookupRunner is the evaluator, named by an interface since the table of globals cannot refer to its own users.
type lookupRunner interface {
	runLookup(name string, args arguments) (value.Value, error)
}

func lookup(env Env, call Call) (value.Value, error) {
	if u, ok := call.Args[0].(*value.Undefined); ok {
		return u, nil
	}
	return env.(lookupRunner).runLookup(value.Text(call.Args[0]), arguments{call.Rest, call.Keywords})
}

func query(env Env, call Call) (value.Value, error) {
	call.Keywords = call.Keywords.Copy().Set("wantlist", value.True)
	return lookup(env, call)
}
