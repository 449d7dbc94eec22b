package vm

import (
	"sync"

	"playc/ir"
	"playc/ir/value"
)

// Foreign is a mapping whose members are rendered among other variables than its reader's, as those of hostvars are.
// Lookup gives a member with all its templates rendered. With Written, the VM renders only those that are read.
type Foreign interface {
	// Written returns a member as it is written, or None, and the Env for its templates, which is nil for the reader's.
	Written(name string) (value.Value, Env)
}

// foreignMember returns a Foreign's list or dict with its templates still to run, and nil for anything else.
func foreignMember(v, key value.Value) value.Value {
	m, isForeign := v.(Foreign)
	name, isName := key.(value.Str)
	if !isForeign || !isName || value.HasMethod(v, name.Text) {
		return nil
	}
	switch written, env := m.Written(name.Text); written.(type) {
	case *value.List, *value.Dict:
		return bind(written, env)
	}
	return nil
}

// bind ties the templates in v to env, whoever comes to read them.
func bind(v value.Value, env Env) value.Value {
	s, isText := v.(value.Str)
	if env == nil || !value.IsLazy(v) {
		return v
	} else if !isText {
		return mapMembers(v, false, func(member value.Value) value.Value { return bind(member, env) })
	}
	origin := *s.Origin
	origin.Render = new(sync.OnceValue(func() value.Value { return ExpandForeign(env, s) }))
	return value.Str{Text: s.Text, Origin: &origin}
}

// ExpandForeign renders another host's variable.
func ExpandForeign(env Env, written value.Value) value.Value {
	v := env.Expand(written)
	if u := value.FirstUndefined(v); u == nil || u.Broken || !env.Dialect().Has(ir.LenientHostVars) {
		return v
	} else if s, isText := written.(value.Str); isText {
		return value.String(s.Text)
	}
	return mapMembers(written, false, func(member value.Value) value.Value { return ExpandForeign(env, member) })
}

func (e *evaluator) Member(v, key value.Value) value.Value {
	if member := foreignMember(v, key); member != nil {
		return member
	}
	return e.force(value.GetItem(v, key))
}
