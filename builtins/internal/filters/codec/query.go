package codec

import (
	"playc/builtins/internal/define"
	"playc/builtins/internal/jmespath"
	"playc/ir/value"
	"playc/vm"
)

// query renders only the members that the expression comes to.
func query(env vm.Env, data value.Value, expression string) (value.Value, error) {
	if !value.IsLazy(data) {
		return jmespath.Search(data, expression)
	}
	found, err := jmespath.Search(viewOf(env, data, 0), expression)
	if err != nil {
		return nil, err
	}
	return withoutViews(found), nil
}

// view is a dict whose members are rendered as they are looked up.
type view struct {
	*value.Dict
	env   vm.Env
	depth int
}

func (v *view) Lookup(key value.Value) (value.Value, bool) {
	member, ok := v.Dict.Lookup(key)
	if ok {
		member = viewOf(v.env, v.env.Open(member, 0), v.depth+1)
	}
	return member, ok
}

func viewOf(env vm.Env, v value.Value, depth int) value.Value {
	if dict, isDict := v.(*value.Dict); isDict && value.IsLazy(v) && depth <= define.MaxPeeled {
		return &view{dict, env, depth}
	}
	return define.EachMember(env, define.Peel(env, v, depth), func(item value.Value) value.Value { return viewOf(env, item, depth+1) })
}

func withoutViews(v value.Value) value.Value {
	switch v := v.(type) {
	case *view:
		return v.Dict
	case *value.List:
		items := make([]value.Value, v.Len())
		for i, item := range v.Items() {
			items[i] = withoutViews(item)
		}
		return v.Like(items)
	case *value.Dict:
		dict := value.NewDict(v.Len())
		for _, entry := range v.Entries() {
			dict.Put(entry.Key, withoutViews(entry.Value))
		}
		return dict
	}
	return v
}
