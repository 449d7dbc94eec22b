package abstract

import (
	"maps"
	"slices"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/optimize/abstract/guess"
	"playc/vm"
)

// templateKey names a template: a text of the author's, or a file.
type templateKey struct {
	source  value.Str
	path    string
	kind    vm.SourceKind
	options vm.TemplateOptions
}

// compile returns nil for a file that cannot be read, or that is in a vault and so is not to be quoted.
func (k *Walk) compile(key templateKey) *ir.Func {
	fn, ok := k.compiled[key]
	if ok {
		return fn
	}
	source := vm.Source{Text: key.source, Kind: key.kind, Options: key.options}
	if key.path != "" {
		data, secret, err := k.World.Read(key.path)
		if err != nil || secret {
			k.compiled[key] = nil
			return nil
		}
		source.Text = value.Authored(string(data), diag.Pos{File: key.path, Line: 1, Col: 1})
	}
	k.observer.Observe(nil, Compiles{source})
	k.compiled[key] = k.Machine.Compiler.Compile(source)
	return k.compiled[key]
}

// Compile returns the code of a text of the author's.
func (w *Walker) Compile(text value.Str, kind vm.SourceKind) *ir.Func {
	return w.walk.compile(templateKey{source: text, kind: kind})
}

// Evaluate walks what Compile has returned.
func (w *Walker) Evaluate(fn *ir.Func) value.Value { return w.template(fn, nil) }

// NamesIn lists the variables that the templates in v read.
func (w *Walker) NamesIn(v value.Value) []string {
	loaded, s := map[string]bool{}, &scopes{stored: map[string]bool{}}
	var scan func(*ir.Func)
	scan = func(fn *ir.Func) {
		for _, in := range fn.Code {
			if (in.Op == ir.OpLoad || in.Op == ir.OpLocal) && !vm.IsGlobal(fn.Text(in.A)) && !s.stored[fn.Text(in.A)] {
				loaded[fn.Text(in.A)] = true
			}
		}
		for _, inner := range fn.Funcs {
			scan(inner)
		}
	}
	guess.Map(v, func(leaf value.Value) value.Value {
		if source, ok := leaf.(value.Str); ok {
			if fn := w.walk.compile(templateKey{source: source}); fn != nil {
				s.survey(fn)
				scan(fn)
			}
		}
		return leaf
	})
	return slices.Sorted(maps.Keys(loaded))
}
