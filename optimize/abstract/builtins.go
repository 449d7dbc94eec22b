package abstract

import (
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/optimize/abstract/guess"
	"playc/parse/playbook"
	"playc/vm"
)

// apply gives the result of a filter or test. Those that guard against the undefined, and a few
// that pass members through untouched, are worked out here. The VM does the rest.
func (w *Walker) apply(f *frame, pc int) value.Value {
	in := &f.fn.Code[pc]
	kind, args := vm.Filter, w.operands(f, in.B)
	if in.Op == ir.OpTest {
		kind = vm.Test
	}
	b := w.walk.Machine.Find(kind, f.fn.Text(in.A))
	named, plain := dictOf(w.operands(f, in.C)).(*value.Dict)
	if b == nil || len(args) == 0 || !plain || named.Has("*") || named.Has("**") {
		return w.compute(f, pc)
	}
	if f.explore {
		w.tryArguments(f, pc, b)
	}
	name := playbook.ShortName(b.Name)
	if t := guess.TypeOf(args[0]); isAnchored(name) && t.Record != nil && t.Is(ir.KindDict|ir.KindUndefined) {
		w.tell(Mismatch{"'" + name + "' takes text, and is given a dict: " + recordNoun(t.Record), f.fn.Pos[pc]})
	}
	switch {
	case name == "default" || name == "d":
		return w.withDefault(args, named)
	case name == "defined" || name == "undefined":
		w.guards(args[0])
		if t := guess.TypeOf(args[0]); guess.IsMissing(args[0]) || !t.MayBe(ir.KindUndefined) {
			return value.Bool(guess.IsMissing(args[0]) == (name == "undefined"))
		}
		return guess.Of(ir.Bool)
	case name == "ternary" && len(args) == 3 && named.Len() == 0:
		return w.ternary(f, args)
	case kind == vm.Test && args[0] == w.walk.skippedResult && statusOfSkipped[name] != nil:
		return statusOfSkipped[name]
	case name == "mandatory":
		return args[0]
	case name == "combine" && named.Len() == 0 && !slices.ContainsFunc(args, isNoDict):
		all := value.NewDict(0)
		for _, d := range args {
			all.Update(d.(*value.Dict))
		}
		return all
	case name == "dict2items" && len(args) == 1 && named.Len() == 0 && !isNoDict(args[0]):
		return entries(args[0].(*value.Dict))
	case name == "bool" && guess.IsUnknown(args[0]) && args[0].(*guess.Unknown).Truth == value.False:
		return value.False
	case b.TakesUndefined && slices.ContainsFunc(args, guess.IsUnknown):
		for _, arg := range args {
			w.guards(arg)
		}
		return guess.Settled(guess.Derive(b.Result, args...))
	}
	result := w.compute(f, pc)
	if u, ok := result.(*guess.Unknown); ok && (f.dead || !guess.IsKnown(args[0])) && !guess.IsMissing(u) {
		if literal, err := w.tryPattern(f, pc, name); isFailure(err) && literal {
			w.tell(Fails{err.Error(), f.fn.Pos[pc]})
		} else if isFailure(err) {
			return w.broken(f, pc, u, err)
		}
	}
	if u, ok := result.(*guess.Unknown); ok && name == "dict2items" && len(args) == 1 && named.Len() == 0 && !guess.IsMissing(u) {
		u.Type = itemsType(name).With(ir.KindUndefined)
	} else if ok && (strings.Contains(b.Name, "hash") || strings.HasSuffix(b.Name, ".vault")) {
		u.Secret = false
	}
	return result
}

// statusOfSkipped answers the tests of a skipped task's result, which is known but for its condition.
var statusOfSkipped = map[string]value.Value{
	"skipped": value.True, "skip": value.True, "succeeded": value.True, "success": value.True, "successful": value.True,
	"changed": value.False, "change": value.False, "failed": value.False, "failure": value.False,
}

func entries(d *value.Dict) *value.List {
	items := value.NewList()
	for _, e := range d.Entries() {
		items.Append(value.NewDict(2).Set("key", e.Key).Set("value", e.Value))
	}
	return items
}

func isNoDict(v value.Value) bool {
	_, ok := v.(*value.Dict)
	return !ok
}

func (w *Walker) withDefault(args []value.Value, named *value.Dict) value.Value {
	given, fallback, ifFalse := args[0], value.Value(value.String("")), named.At("boolean")
	if v, ok := named.Get("default_value"); ok {
		fallback = v
	}
	if len(args) > 1 {
		fallback = args[1]
	}
	if len(args) > 2 {
		ifFalse = args[2]
	}
	w.guards(given)
	strict, strictKnown := guess.Truth(ifFalse)
	truth, truthKnown := guess.Truth(given)
	switch {
	case guess.IsMissing(given), given == value.Blank{} && w.walk.Machine.Dialect.Has(ir.LooseFilters), strict && truthKnown && !truth:
		return fallback
	case !guess.TypeOf(given).MayBe(ir.KindUndefined) && (strictKnown && !strict || truth):
		return given
	}
	present := guess.Blur(guess.Settled(given))
	present.Type = present.Type.Without(ir.KindUndefined)
	return guess.Join(present, w.guard(fallback))
}

func (w *Walker) ternary(f *frame, args []value.Value) value.Value {
	if truth, known := guess.Truth(args[0]); known && truth {
		return args[1]
	} else if known {
		return args[2]
	}
	w.use(f, args[0])
	return guess.Join(w.guard(args[1]), w.guard(args[2]))
}

// lookup runs none. It knows what the ones that only find files or reshape their terms will give.
func (w *Walker) lookup(name string, terms []value.Value, named *value.Dict, pos diag.Pos) value.Value {
	lenient := named.Has("errors") || named == nil
	switch playbook.ShortName(name) {
	case "first_found":
		return w.lookupFirstFound(terms, named, pos)
	case "vars":
		for _, term := range terms {
			w.mention(term)
		}
	case "fileglob":
		if w.Task != nil && w.Task.Kind == ir.IncludeTasks && named.Has("wantlist") {
			return w.globbed(terms)
		}
	case "list":
		if named.Has("wantlist") {
			return value.NewList(terms...)
		}
	case "items":
		if items, ok := flattened(terms); ok && named.Has("wantlist") {
			return items
		}
	case "dict":
		if len(terms) == 1 && !isNoDict(terms[0]) && named.Has("wantlist") {
			return entries(terms[0].(*value.Dict))
		}
	case "template":
		extra, plain := named.At("template_vars").(*value.Dict)
		if options, ok := templateOptions(named); ok && len(terms) == 1 && !lenient && (plain || !named.Has("template_vars")) {
			return guess.Derive(ir.Any, w.needTemplate(terms[0], pos, options, extra), terms[0])
		}
	case "file":
		if len(terms) == 1 && !lenient {
			w.needFile(terms[0], File, pos)
		}
	}
	if lenient {
		return guess.Of(ir.Any)
	}
	if named.Has("wantlist") {
		return guess.Derive(itemsType(playbook.ShortName(name)), terms...)
	}
	if short := playbook.ShortName(name); len(terms) == 1 && named.Len() == 0 && (short == "env" || short == "file" || short == "pipe") {
		return guess.Derive(ir.Str.With(ir.KindUndefined), terms...)
	}
	return guess.Derive(ir.Any, terms...)
}

func flattened(terms []value.Value) (*value.List, bool) {
	items := value.NewList()
	for _, term := range terms {
		if guess.IsUnknown(term) && guess.TypeOf(term).MayBe(ir.KindList) {
			return nil, false
		}
		if list, ok := term.(*value.List); ok {
			items.Append(list.Items()...)
		} else {
			items.Append(term)
		}
	}
	return items, true
}

// templateOptions reads the delimiters among a template's arguments. It fails if one is not known.
func templateOptions(args *value.Dict) (o vm.TemplateOptions, ok bool) {
	for name, field := range map[string]*string{
		"block_start_string": &o.BlockStart, "block_end_string": &o.BlockEnd,
		"variable_start_string": &o.VariableStart, "variable_end_string": &o.VariableEnd,
		"comment_start_string": &o.CommentStart, "comment_end_string": &o.CommentEnd,
	} {
		if v, given := args.Get(name); given {
			if *field, ok = guess.Text(v); !ok {
				return o, false
			}
		}
	}
	return o, true
}
