package vm

import (
	"errors"
	"path/filepath"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
)

// ErrUntrusted refuses to evaluate text that the author did not write.
var ErrUntrusted = errors.New("Encountered untrusted template or expression.")

// evaluator is the Env.
type evaluator struct {
	*session
	vars Variables
}

func (e *evaluator) Controller() Controller { return e.controller }

func (e *evaluator) Variables() Variables { return e.vars }

func (e *evaluator) Dialect() ir.Dialect { return e.machine.Dialect }

func (e *evaluator) With(extra *value.Dict) Env { return &evaluator{e.session, overlay{extra, e.vars}} }

// overlay hides some variables behind others.
type overlay struct {
	extra *value.Dict
	under Variables
}

func (o overlay) Lookup(name string) (value.Value, bool) {
	if v, ok := o.extra.Get(name); ok {
		return v, true
	}
	return o.under.Lookup(name)
}

func (o overlay) Names() []string {
	var names []string
	for _, name := range o.under.Names() {
		if !o.extra.Has(name) {
			names = append(names, name)
		}
	}
	for name := range o.extra.All() {
		names = append(names, name)
	}
	return names
}

func (e *evaluator) Var(name string) value.Value {
	v, ok := e.vars.Lookup(name)
	if !ok {
		return &value.Undefined{Err: &value.UndefinedError{Name: name}}
	}
	return e.Expand(v)
}

func (e *evaluator) Expand(v value.Value) value.Value {
	if !value.IsLazy(v) {
		return v
	}
	outer := e.begin()
	v = e.expandEach(v)
	if err := e.end(outer, nil); err != nil {
		return value.Defer(err)
	}
	return v
}

func (e *evaluator) Resolve(v value.Value) (value.Value, error) {
	if value.IsPlain(v) {
		return v, nil
	}
	outer := e.begin()
	v, err := value.Finish(Omitted(e.machine.Dialect, e.expandEach(v), false))
	return e.result(outer, v, err)
}

func (e *evaluator) result(outer uint64, v value.Value, err error) (value.Value, error) {
	if err = e.end(outer, err); err != nil {
		return nil, err
	}
	return v, nil
}

// deferUndefined turns an error that `default` could rescue into a value, and any other failure into an error.
func deferUndefined(v value.Value, err error) (value.Value, error) {
	if u, ok := v.(*value.Undefined); ok && u.Broken {
		return nil, u.Err
	}
	if err != nil && errors.Is(err, value.ErrUndefined) {
		return value.Defer(err), nil
	}
	return v, err
}

func (e *evaluator) Expression(source value.Str) (value.Value, error) {
	outer := e.begin()
	if source.Origin == nil {
		return e.result(outer, nil, ErrUntrusted)
	}
	v, err := deferUndefined(e.render(e.machine.Compiler.Compile(Source{Text: source, Kind: ExpressionSource}), nil))
	return e.result(outer, e.expand(v), err)
}

func (e *evaluator) Condition(v value.Value) (bool, error) {
	outer := e.begin()
	v, err := e.condition(v)
	if err = e.end(outer, err); err != nil {
		return false, err
	}
	return v == value.True, nil
}

func (e *evaluator) condition(v value.Value) (value.Value, error) {
	source, ok := v.(value.Str)
	if !ok || isEmptyCondition(v) {
		return e.verdict(v, ir.FromPlaybook, source.Pos())
	}
	if source.Origin == nil {
		return nil, ErrUntrusted
	}
	return e.render(e.machine.Compiler.Compile(Source{Text: source, Kind: ConditionSource}), nil)
}

func (e *evaluator) Render(source value.Str, options TemplateOptions) (value.Value, error) {
	if source.Origin == nil {
		return source, nil
	}
	outer := e.begin()
	fn := e.machine.Compiler.Compile(Source{Text: source, Kind: FileSource, Options: options})
	v, err := e.render(fn, &templateFile{options, filepath.Dir(source.Pos().File)})
	if err == nil {
		v, err = e.finish(v)
	}
	return e.result(outer, v, at(err, diag.Pos{File: source.Pos().File}))
}

func (e *evaluator) Apply(kind BuiltinKind, name string, args []value.Value, named *value.Dict) (value.Value, error) {
	outer, top := e.begin(), e.top
	if kind != Lookup {
		e.template = outer // so that a member's lookup runs once, however many builtins read it
	}
	call := arguments{positional: e.reserve(len(args))}
	if copy(call.positional, args); named.Len() > 0 {
		call.named = named.Copy()
	}
	var v value.Value
	b, err := e.find(kind, name)
	if err == nil {
		v, err = e.callBuiltin(kind, b, name, call, kind == Lookup)
	}
	if u, ok := v.(*value.Undefined); ok && kind == Lookup {
		err = u.Err
	} else if err != nil && kind != Lookup {
		v, err = deferUndefined(nil, err)
	}
	if e.top = top; err == nil && kind == Lookup {
		v = e.expand(v)
	} else if err == nil {
		v = e.force(v)
	}
	return e.result(outer, v, err)
}
