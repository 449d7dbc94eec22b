// Package older amends filters, tests and lookups to what they were in an older ansible-core.
//
// An amendment changes a builtin's signature along with its function, so folding and the checker follow it.
package older

import (
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/vm"
)

// amendment changes the builtins with these names while a switch is on.
type amendment struct {
	under ir.Switch
	kind  vm.BuiltinKind
	names string
	amend func(*vm.Builtin)
}

var amendments = [...]amendment{
	{ir.OrderedSets, vm.Filter, "difference intersect symmetric_difference union", keepOrder},
	{ir.UndefinedInTests, vm.Test, "boolean false float integer mapping none number sameas sequence string true", falseOfUndefined},
	{ir.LooseFilters, vm.Filter, "bool", quietBool},
	{ir.LooseFilters, vm.Filter, "default", defaultByTruth},
	{ir.ListedTerms, vm.Lookup, "nested together", listTerms},
	{ir.TypeNames, vm.Filter, "type_debug", pythonTypeNames},
	{ir.VaultIDOption, vm.Filter, "vault unvault", takeVaultID},
}

// Amend returns b as the dialect has it. final says that it is one of the filters whose text is never read back.
func Amend(d ir.Dialect, kind vm.BuiltinKind, b vm.Builtin, final bool) *vm.Builtin {
	name := strings.TrimPrefix(b.Name, "ansible.builtin.")
	for _, a := range amendments {
		if d.Has(a.under) && a.kind == kind && slices.Contains(strings.Fields(a.names), name) {
			a.amend(&b)
		}
	}
	if final && d.Has(ir.TextFilters) {
		giveFinalText(&b)
	}
	return &b
}

// answer has a builtin give what first does, unless that is nil.
func answer(b *vm.Builtin, first func(args []value.Value) value.Value) {
	run := b.Fn
	b.Fn = func(env vm.Env, call vm.Call) (value.Value, error) {
		if v := first(call.Args); v != nil {
			return v, nil
		}
		return run(env, call)
	}
}

func keepOrder(b *vm.Builtin) {
	run := b.Fn
	b.Fn = func(env vm.Env, call vm.Call) (value.Value, error) {
		v, err := run(env, call)
		result, ok := v.(*value.List)
		if !ok || slices.ContainsFunc(result.Items(), func(item value.Value) bool { return value.Hashable(item) != nil }) {
			return v, err // what cannot be in a set has kept its order
		}
		members, ordered := value.NewDict(result.Len()), value.NewDict(result.Len())
		for _, item := range result.Items() {
			members.Put(item, value.None)
		}
		for _, given := range call.Args {
			items, _ := value.Items(given) // run has read them
			for _, item := range items {
				if _, found := members.Lookup(item); found {
					ordered.Put(item, value.None)
				}
			}
		}
		return value.NewList(ordered.Keys()...), nil
	}
}

func falseOfUndefined(b *vm.Builtin) {
	b.TakesUndefined = true
	answer(b, func(args []value.Value) value.Value {
		for _, arg := range args {
			if u, ok := arg.(*value.Undefined); ok && u.Broken {
				return u
			} else if ok {
				return value.False
			}
		}
		return nil
	})
}

func quietBool(b *vm.Builtin) {
	b.Result = b.Result.With(ir.KindNone)
	b.Fn = func(_ vm.Env, call vm.Call) (value.Value, error) {
		switch v := call.Args[0].(type) {
		case value.NoneType:
			return v, nil
		case value.Str:
			return value.Bool(slices.Contains([]string{"yes", "on", "true", "1"}, strings.ToLower(v.Text))), nil
		}
		return value.Bool(value.Equal(call.Args[0], value.Int(1))), nil
	}
}

func defaultByTruth(b *vm.Builtin) {
	answer(b, func(args []value.Value) value.Value {
		if _, blank := args[0].(value.Blank); blank {
			return args[1]
		} else if _, undefined := args[2].(*value.Undefined); !undefined {
			args[2] = value.Bool(value.Truth(args[2]))
		}
		return nil
	})
}

func listTerms(b *vm.Builtin) {
	run := b.Fn
	b.Fn = func(env vm.Env, call vm.Call) (value.Value, error) {
		for i, term := range call.Rest {
			term = env.Open(term, 0)
			if _, isText := term.(value.Str); isText || vm.IsScalar(term) {
				call.Rest[i] = value.NewList(term)
			}
		}
		return run(env, call)
	}
}

func pythonTypeNames(b *vm.Builtin) {
	answer(b, func(args []value.Value) value.Value {
		if u, ok := args[0].(*value.Undefined); ok && u.Broken {
			return u
		} else if ok {
			return value.String("AnsibleUndefined")
		}
		switch s, _ := args[0].(value.Str); {
		case s.Final:
			return value.String("NativeJinjaText")
		case value.VaultOf(s) != nil:
			return value.String("AnsibleVaultEncryptedUnicode")
		case s.Origin != nil:
			return value.String("AnsibleUnicode")
		}
		return nil
	})
}

func takeVaultID(b *vm.Builtin) {
	at := slices.IndexFunc(b.Params, func(p vm.Param) bool { return p.Name == "vault_id" })
	unset := b.Params[at].Default
	b.Params = append(slices.Clip(b.Params), vm.Param{Name: "vaultid", Default: value.None})
	answer(b, func(args []value.Value) value.Value {
		if id := args[len(args)-1]; id != value.None && value.Equal(args[at], unset) {
			args[at] = id
		}
		return nil
	})
}

func giveFinalText(b *vm.Builtin) {
	run := b.Fn
	b.Fn = func(env vm.Env, call vm.Call) (value.Value, error) {
		v, err := run(env, call)
		if s, ok := v.(value.Str); ok {
			v = value.Str{Text: s.Text, Final: true}
		}
		return v, err
	}
}
