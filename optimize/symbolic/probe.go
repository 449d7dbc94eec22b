package symbolic

import (
	"slices"

	"playc/ir/value"
	"playc/vm"
)

// probe stands in for a Symbol, or for a mapping that may give one, while a builtin runs. It notices being looked at.
// If none was, the builtin has only moved them about, and its result is the run's.
type probe struct {
	of        value.Value
	evaluator *Evaluator
	env       vm.Env
	looked    *bool
}

func (p *probe) TypeName() string {
	*p.looked = true
	return p.of.TypeName()
}

func (p *probe) Len() int { return len(p.Keys()) }

func (p *probe) Keys() []value.Value {
	if hosts, is := p.of.(value.Mapping); is && hosts.TypeName() == "HostVars" {
		return hosts.Keys()
	}
	*p.looked = true
	return nil
}

func (p *probe) Lookup(key value.Value) (value.Value, bool) {
	member := p.evaluator.Member(p.env, p.of, unprobed(key))
	if u, undefined := member.(*value.Undefined); undefined && !u.Broken {
		return nil, false
	}
	return probed(p.evaluator.Open(p.env, member), p.evaluator, p.env, p.looked), true
}

func probed(v value.Value, e *Evaluator, env vm.Env, looked *bool) value.Value {
	if v == nil || !Holds(v) {
		return v
	}
	return Map(v, func(part value.Value) value.Value {
		if _, already := part.(*probe); !already && Holds(part) {
			return &probe{part, e, env, looked}
		}
		return part
	})
}

func unprobed(v value.Value) value.Value {
	return Map(v, func(part value.Value) value.Value {
		if p, is := part.(*probe); is {
			return p.of
		}
		return part
	})
}

// probe runs a builtin over probes. It gives nil if the builtin needed the value of one.
func (e *Evaluator) probe(env vm.Env, b *vm.Builtin, call vm.Call) value.Value {
	looked := false
	e.probing = &looked
	v, err := b.Fn(env, eachArgument(call, func(v value.Value) value.Value { return probed(v, e, env, &looked) }))
	e.probing = nil
	if _, undefined := v.(*value.Undefined); err != nil || undefined {
		return nil
	}
	d, _ := v.(*value.Dict)
	if looked || slices.ContainsFunc(d.Keys(), Holds) {
		return nil
	}
	return unprobed(v)
}
