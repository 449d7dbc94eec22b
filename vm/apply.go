package vm

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
)

// outsideEffects are those by which a builtin may give another result next time.
const outsideEffects = ir.ReadsController | ir.ReadsHost | ir.Changes

func (k BuiltinKind) String() string { return [...]string{"filter", "test", "lookup", "function"}[k] }

// notFoundError says that a builtin does not exist.
type notFoundError struct {
	kind    BuiltinKind
	name    string
	library Library
}

func (e notFoundError) Error() string {
	if e.kind == Lookup {
		return fmt.Sprintf("The lookup plugin '%s' was not found.", e.name)
	}
	return fmt.Sprintf("No %s named '%s'.", e.kind, e.name)
}

func (e *evaluator) find(kind BuiltinKind, name string) (*Builtin, error) {
	if b := e.machine.Find(kind, name); b != nil {
		return b, nil
	}
	return nil, notFoundError{kind, name, e.machine.Library}
}

// builtin finds the builtin that the current instruction names, once for all hosts.
func (a *activation) builtin(kind BuiltinKind, name string) (*Builtin, error) {
	if a.sites != nil {
		if known := a.sites[a.pc-1].Load(); known != nil {
			return known.builtin, nil
		}
	}
	b, err := a.find(kind, name)
	if err != nil {
		return nil, failure("Syntax error in template", err)
	}
	if a.sites != nil {
		a.sites[a.pc-1].Store(&site{builtin: b})
	}
	return b, nil
}

func (e notFoundError) nearest() string {
	if e.library == nil {
		return ""
	}
	var names []string
	for _, full := range e.library.Names(e.kind) {
		names = append(names, full, strings.TrimPrefix(full, "ansible.builtin."))
	}
	return suggest(e.name, names)
}

func (e *evaluator) callBuiltin(kind BuiltinKind, b *Builtin, written string, args arguments, forLoop bool) (value.Value, error) {
	if u := args.firstUndefined(); u != nil && !b.TakesUndefined {
		return u, nil
	}
	if !b.Shallow {
		if err := args.replace(func(v value.Value) (value.Value, error) { return e.argument(b, v) }); err != nil {
			return value.Defer(err), nil
		}
	}
	if b.Effects != ir.Pure {
		e.machine.impureCalls.Add(1)
	}
	if b.Effects&outsideEffects != 0 {
		if e.impure++; e.folding {
			return nil, e.stop(ErrNotConstant)
		} else if e.machine.PureOnly {
			return nil, e.stop(ErrImpure)
		}
	}
	if err := e.step(); err != nil {
		return nil, err
	}
	call, err := e.bind(kind, b, args)
	var v value.Value
	if call.Loop = forLoop; err == nil {
		v, err = b.Fn(e, call)
	}
	if err == nil || errors.Is(err, value.ErrUndefined) {
		return v, err
	}
	if kind == Global {
		return nil, err
	}
	if kind != Lookup { // the reference names only lookups as they were written
		written = b.Name
	}
	return nil, failure(fmt.Sprintf("The %s plugin '%s' failed", kind, written), err)
}

// argument leaves no template in v.
func (e *evaluator) argument(b *Builtin, v value.Value) (value.Value, error) {
	switch given := v.(type) {
	case *value.Undefined:
		return v, nil
	case value.Range:
		if b.Textual {
			return v, nil
		}
		items, err := value.Items(given)
		return value.NewList(items...), err
	}
	v = e.expand(v)
	if u := value.FirstUndefined(v); u != nil && !b.Sparing {
		return nil, u.Err
	}
	return v, nil
}

func (e *evaluator) bind(kind BuiltinKind, b *Builtin, args arguments) (Call, error) {
	call := Call{Args: e.reserve(len(b.Params)), Rest: args.positional}
	clear(call.Args)
	if kind != Lookup {
		if call.Rest = call.Rest[copy(call.Args, args.positional):]; len(call.Rest) > 0 && !b.Rest {
			return call, fmt.Errorf("it takes at most %d positional arguments but %d were given", len(b.Params), len(args.positional))
		}
	}
	for name, v := range args.named.All() {
		switch i := slices.IndexFunc(b.Params, func(p Param) bool { return p.Name == name }); {
		case i >= 0 && call.Args[i] != nil:
			return call, fmt.Errorf("it got multiple values for argument '%s'", name)
		case i >= 0:
			call.Args[i] = v
		case b.Keywords:
			if call.Keywords == nil {
				call.Keywords = value.NewDict(args.named.Len())
			}
			call.Keywords.Set(name, v)
		case kind != Lookup: // the reference's lookups ignore options that they do not know
			return call, fmt.Errorf("it got an unexpected keyword argument '%s'", name)
		}
	}
	for i := range call.Args {
		if call.Args[i] == nil {
			if call.Args[i] = b.Params[i].Default; call.Args[i] == nil {
				return call, fmt.Errorf("it is missing the required argument '%s'", b.Params[i].Name)
			}
		}
	}
	return call, nil
}

// runLookup is the lookup function.
func (e *evaluator) runLookup(name string, args arguments) (value.Value, error) {
	b, err := e.find(Lookup, name)
	if err != nil {
		return nil, err
	}
	wantList, onError := value.Truth(args.named.At("wantlist")), value.Text(args.named.At("errors"))
	if u := args.firstUndefined(); u != nil && !b.TakesUndefined {
		return u, nil
	}
	args.named.Delete("wantlist")
	args.named.Delete("errors")
	v, err := e.callBuiltin(Lookup, b, name, args, false)
	if err != nil && e.halt == nil && !errors.Is(err, value.ErrUndefined) && (onError == "warn" || onError == "ignore") {
		if onError == "warn" {
			e.warn(diag.Warnf(diag.Pos{}, "%v", err))
		}
		if wantList {
			return value.NewList(), nil
		}
		return value.None, nil
	}
	if list, ok := v.(*value.List); ok && !wantList {
		return joinLookup(list), nil
	}
	return v, err
}

// joinLookup returns a lone result as it is, and several strings with commas between them.
func joinLookup(list *value.List) value.Value {
	if list.Len() == 1 {
		return list.Items()[0]
	}
	texts := make([]string, list.Len())
	for i, item := range list.Items() {
		s, ok := item.(value.Str)
		if !ok {
			return list
		}
		texts[i] = s.Text
	}
	if len(texts) == 0 {
		return list
	}
	return value.String(strings.Join(texts, ","))
}
