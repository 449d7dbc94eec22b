package symbolic

import (
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/vm"
)

// Library is the filters, tests and lookups of an Evaluator. Each gives a Symbol where its result rests on one.
type Library struct {
	vm.Library
	Evaluator *Evaluator
	// Outside carries out a builtin that reads the controller, or that is a plugin, for which b is nil.
	// It is handed the call's Symbol, and may return that.
	Outside func(env vm.Env, b *vm.Builtin, call vm.Call, unknown *Symbol) (value.Value, error)

	found map[[2]string]*vm.Builtin
}

// Find implements vm.Library. A name that nothing has is taken for a plugin that is not installed here.
func (l *Library) Find(kind vm.BuiltinKind, name string) *vm.Builtin {
	key := [2]string{kind.String(), name}
	if b := l.found[key]; b != nil {
		return b
	}
	real, b := l.Library.Find(kind, name), &vm.Builtin{Name: name, Rest: true, Keywords: true, Effects: ir.ReadsController}
	if real != nil {
		*b = *real
	}
	short := ShortName(b.Name)
	b.Fn = func(env vm.Env, call vm.Call) (value.Value, error) {
		e := l.Evaluator
		probing := e.probing
		e.probing = nil
		if probing != nil { // it is map or select that calls
			call = eachArgument(call, unprobed)
		}
		v, err := l.apply(env, kind, short, real, call)
		if e.probing = probing; probing != nil && err == nil {
			v = probed(v, e, env, probing)
		}
		return v, err
	}
	if l.found == nil {
		l.found = map[[2]string]*vm.Builtin{}
	}
	l.found[key] = b
	return b
}

// ShortName is a builtin's or a module's name without its collection.
func ShortName(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }

func isAmong(name, names string) bool { return strings.Contains(names, " "+name+" ") }

const (
	// movers only look at members in ways that a probe notices.
	movers = " select reject selectattr rejectattr map dict2items items2dict combine list first last length reverse zip zip_longest product " +
		"subelements batch dictsort sort items dict indexed_items nested together mapping string sequence iterable "
	// writers give text in which a symbol can be shown in its place.
	writers = " to_json to_nice_json tojson to_yaml to_nice_yaml to_ini to_toml indent comment trim "
)

func eachArgument(call vm.Call, replace func(value.Value) value.Value) vm.Call {
	call.Args, call.Rest = slices.Clone(call.Args), slices.Clone(call.Rest)
	for _, args := range [...][]value.Value{call.Args, call.Rest} {
		for i := range args {
			args[i] = replace(args[i])
		}
	}
	if named := call.Keywords; named != nil {
		call.Keywords = value.NewDict(named.Len())
		for _, e := range named.Entries() {
			call.Keywords.Put(e.Key, replace(e.Value))
		}
	}
	return call
}

func anyArgument(call vm.Call, holds func(value.Value) bool) bool {
	return slices.ContainsFunc(call.Args, holds) || slices.ContainsFunc(call.Rest, holds) ||
		slices.ContainsFunc(call.Keywords.Entries(), func(e value.Entry) bool { return holds(e.Value) })
}

func (l *Library) apply(env vm.Env, kind vm.BuiltinKind, name string, b *vm.Builtin, call vm.Call) (value.Value, error) {
	e := l.Evaluator
	if b != nil && kind != vm.Lookup {
		if v, settled := e.guarded(env, name, call); v != nil {
			return v, nil
		} else if settled {
			return b.Fn(env, call)
		}
	}
	opened := call
	if anyArgument(call, func(v value.Value) bool { return !value.IsPlain(v) }) {
		opened = eachArgument(call, func(v value.Value) value.Value { return e.Open(env, v) })
	}
	switch {
	case b == nil || b.Effects&(ir.ReadsController|ir.Changes) != 0:
		return l.Outside(env, b, opened, e.applied(env, kind, name, b, opened))
	case !anyArgument(opened, Holds):
		v, err := b.Fn(env, call)
		if len(call.Args) > 0 && kind == vm.Filter {
			e.Inherit(v, call.Args[0])
		}
		return v, err
	case kind == vm.Lookup && name == "vars" && len(call.Rest) == 1:
		return value.NewList(e.variable(env, opened)), nil
	case kind == vm.Lookup && (name == "vars" || name == "varnames"):
		return e.GiveUp("a lookup of variables that only a run can name"), nil
	case isAmong(name, movers) && movesOnly(kind, name, opened):
		if v := e.probe(env, b, opened); v != nil {
			return v, nil
		}
	case name == "join":
		if v := joined(opened); v != nil {
			return e.Close(env, v), nil
		}
	}
	s := e.applied(env, kind, name, b, opened)
	if kind == vm.Filter && isAmong(name, writers) && (!Is(s.Args[0]) || strings.Contains(Spell(s.Args[0]), "\n")) {
		s.Shown = e.shown(env, b, opened)
	}
	return s, nil
}

// guarded answers for the builtins that only ask whether a value is there. settled says that the builtin itself can.
func (e *Evaluator) guarded(env vm.Env, name string, call vm.Call) (v value.Value, settled bool) {
	switch name {
	case "default":
		if given, ifFalse := call.Args[0], call.Args[2]; Is(given) && !Is(ifFalse) && !value.Truth(ifFalse) {
			return e.orElse(env, given, call.Args[1]), false
		}
		return nil, !Is(call.Args[0]) && !Is(call.Args[2])
	case "defined", "undefined":
		if Is(call.Args[0]) {
			return e.isDefined(env, call.Args[0], name == "defined"), false
		}
		return nil, true
	case "ternary", "mandatory":
		return nil, !Is(call.Args[0])
	case "extract":
		v = e.Member(env, call.Args[1], call.Args[0])
		for _, key := range value.Listed(e.Open(env, call.Args[2])) {
			v = e.Member(env, v, key)
		}
		return v, false
	}
	return nil, false
}

func alwaysDefined(s *Symbol) bool {
	return s.Kind == Result || s.Kind == Sealed || s.Kind == Text && !slices.ContainsFunc(s.Args, func(part value.Value) bool {
		inner, is := part.(*Symbol)
		return is && !alwaysDefined(inner)
	})
}

// orElse is the default filter.
func (e *Evaluator) orElse(env vm.Env, v, fallback value.Value) value.Value {
	s, unknown := v.(*Symbol)
	switch u, undefined := v.(*value.Undefined); {
	case undefined && !u.Broken:
		return fallback
	case !unknown || alwaysDefined(s):
		return v
	case s.Kind == Choice && e.forks < maxForks:
		e.forks++
		return e.Lazily(s.Args[0], e.orElse(env, env.Open(s.Args[1], 0), fallback), e.orElse(env, env.Open(s.Args[2], 0), fallback))
	}
	return New(Filter, "default", e.Close(env, s), e.Close(env, fallback))
}

func (e *Evaluator) isDefined(env vm.Env, v value.Value, wanted bool) value.Value {
	s, unknown := v.(*Symbol)
	switch _, undefined := v.(*value.Undefined); {
	case !unknown || alwaysDefined(s):
		return value.Bool(undefined != wanted)
	case !wanted:
		if defined := e.isDefined(env, v, true); Is(defined) {
			return Not(defined)
		} else {
			return value.Bool(defined == value.False)
		}
	case s.Kind == Choice && e.forks < maxForks:
		e.forks++
		yes, no := e.isDefined(env, env.Open(s.Args[1], 0), true), e.isDefined(env, env.Open(s.Args[2], 0), true)
		if yes == value.True && no == value.False {
			return s.Args[0]
		}
		return e.Either(s.Args[0], yes, no)
	}
	return New(Test, "defined", e.Close(env, s))
}

// variable is the vars lookup, for a name or a default that is not known.
func (e *Evaluator) variable(env vm.Env, call vm.Call) value.Value {
	all, _ := env.Variables().Lookup("vars")
	v := e.Member(env, all, call.Rest[0])
	if call.Args[0] != value.None {
		return e.orElse(env, v, call.Args[0])
	}
	return v
}

// applied is a call as a Symbol, without the arguments that have their defaults.
func (e *Evaluator) applied(env vm.Env, kind vm.BuiltinKind, name string, b *vm.Builtin, call vm.Call) *Symbol {
	call = eachArgument(call, func(v value.Value) value.Value { return e.Close(env, v) })
	var args, named []value.Value
	for i, v := range call.Args {
		switch p := b.Params[i]; {
		case p.Default != nil && e.Keys.Of(v) == e.Keys.Of(p.Default):
		case len(args) == i && kind != vm.Lookup:
			args = append(args, v)
		default:
			named = append(named, New(Named, p.Name, v))
		}
	}
	for key, v := range call.Keywords.All() {
		named = append(named, New(Named, key, v))
	}
	args = slices.Concat(args, call.Rest, named)
	switch {
	case kind == vm.Lookup || len(args) == 0:
		return New(Function, "lookup", append([]value.Value{value.String(name)}, args...)...)
	case kind == vm.Test:
		return New(Test, name, args...)
	}
	return New(Filter, name, args...)
}

// movesOnly reports whether a mover needs no Symbol's value in a way that a probe would miss.
func movesOnly(kind vm.BuiltinKind, name string, call vm.Call) bool {
	if kind != vm.Lookup && anyArgument(call, Is) || call.Keywords.Has("default") {
		return false
	}
	if name != "combine" {
		return true
	}
	// Where both have a key, it depends on their kinds how they are merged.
	var dicts []value.Value
	for _, v := range slices.Concat(call.Args, call.Rest) {
		if list, is := v.(*value.List); is {
			dicts = append(dicts, list.Items()...)
		} else if _, is := v.(value.Mapping); is {
			dicts = append(dicts, v)
		}
	}
	for i, low := range dicts {
		if Is(low) || slices.ContainsFunc(dicts[i+1:], func(high value.Value) bool { return clash(low, high) }) && anyArgument(call, isOption) {
			return false
		}
	}
	return true
}

func isOption(v value.Value) bool {
	text, is := v.(value.Str)
	return v == value.True || is && text.Text != "replace"
}

func clash(low, high value.Value) bool {
	below, firstDict := low.(*value.Dict)
	above, secondDict := high.(*value.Dict)
	if !firstDict || !secondDict {
		return hasIdentity(low) && hasIdentity(high) && (Holds(low) || Holds(high))
	}
	return slices.ContainsFunc(above.Entries(), func(e value.Entry) bool {
		other, both := below.Lookup(e.Key)
		return both && clash(other, e.Value)
	})
}

// joined is the join filter over a list of known length, or nil.
func joined(call vm.Call) value.Value {
	list, known := call.Args[0].(*value.List)
	if !known || call.Args[2] != value.None {
		return nil
	}
	var pieces []value.Value
	for i, item := range list.Items() {
		if i > 0 {
			pieces = append(pieces, call.Args[1])
		}
		pieces = append(pieces, item)
	}
	return asText(pieces...)
}

// shown is what a writer makes of the spellings of its symbols.
func (e *Evaluator) shown(env vm.Env, b *vm.Builtin, call vm.Call) string {
	var marked []string
	v, err := b.Fn(env, eachArgument(call, func(v value.Value) value.Value {
		return Map(e.Close(env, v), func(part value.Value) value.Value {
			if !Is(part) {
				return part
			}
			text := Plain(Spell(part))
			marked = append(marked, text, mark+text)
			return value.String(text)
		})
	}))
	if text, is := v.(value.Str); is && err == nil {
		return strings.NewReplacer(marked...).Replace(text.Text)
	}
	return ""
}
