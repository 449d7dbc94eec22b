package python

import (
	"context"
	"slices"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/module"
	"playc/runtime/python/internal/sidecar"
	"playc/vm"
)

func (b *Bridge) shared(ctx context.Context, kind, name, function string, args *value.Dict) (value.Value, error) {
	r, err := b.start()
	if err != nil {
		return nil, err
	}
	call := sidecar.Call{Function: function, Args: module.Add(args, "kind", kind, "name", name)}
	call.Attribute = func(pickled, wanted string) (value.Value, bool) {
		found, err := b.shared(ctx, kind, name, "templates.attribute", module.Fields("pickled", pickled, "wanted", wanted))
		if list, _ := found.(*value.List); list.Len() == 1 {
			return list.Items()[0], true
		} else if err != nil {
			return value.Defer(err), true
		}
		return nil, false
	}
	return r.pool.Call(ctx, sidecar.Plugin{Kind: kind, Name: name}, call)
}

// Builtin returns a stand-in that calls the filter, test or lookup with that name in the sidecar.
func (b *Bridge) Builtin(kind vm.BuiltinKind, name string) *vm.Builtin {
	return &vm.Builtin{
		Name: name, Rest: true, Keywords: true, Sparing: true, Effects: ir.ReadsVariables | ir.ReadsController | ir.Changes,
		Fn: func(env vm.Env, c vm.Call) (value.Value, error) {
			dir, ok := env.Variables().Lookup("playbook_dir")
			if !ok {
				dir = value.String(".")
			}
			return b.shared(env.Controller().Context(), kind.String(), name, "templates.run", module.Fields(
				"args", value.NewList(slices.Clone(c.Rest)...), "named", c.Keywords.Copy(),
				"variables", sidecar.Variables(env.Variables()), "basedir", dir, "for_loop", c.Loop,
			))
		},
	}
}

// Defines reports whether plugins outside ansible-core have a filter or test with that name.
func (b *Bridge) Defines(ctx context.Context, kind, name string) (bool, error) {
	defined, err := b.shared(ctx, kind, name, "templates.defines", &value.Dict{})
	return defined == value.True, err
}
