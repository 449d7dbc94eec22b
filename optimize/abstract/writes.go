package abstract

import (
	"slices"

	"playc/ir"
	"playc/ir/secret"
	"playc/ir/value"
	"playc/optimize/abstract/guess"
	"playc/vm/play"
)

// set has the task's call set a variable as set_fact does. If it may not run, the old value may stay.
func (w *Walker) set(key value.Str, v value.Value, r reach) {
	if v = w.assigned(play.SetFact, key, v, r); v != nil {
		w.sets.Put(key, v)
	}
}

// include has it set variables as include_vars does: with their templates.
func (w *Walker) include(vars *value.Dict, r reach) {
	for _, e := range vars.Entries() {
		key, ok := e.Key.(value.Str)
		v := e.Value
		if r != certain && value.IsLazy(v) {
			w.Expand(v) // to see the names in it
		}
		if w.Conceals() {
			v = guess.Hidden(w.Resolve(v))
		}
		if ok {
			if v = w.assigned(play.IncludeVars, key, v, r); v != nil {
				w.sets.Put(key, v)
			}
		}
	}
}

// assigned returns what a variable holds after a task that a run reaches as r sets it, or nil if it is as before.
func (w *Walker) assigned(layer play.Layer, key value.Str, v value.Value, r reach) value.Value {
	name := key.Text
	w.tell(Defines{name, PosOf(key, w.Play.Pos)})
	if w.setNames = append(w.setNames, name); w.Remote {
		r, v = maybe, &guess.Unknown{Type: guess.TypeOf(w.unrendered(v)), Secret: guess.IsSecret(v) || secret.Vaulted(v)}
	}
	if w.Task != nil {
		w.Host.setters[name] = w.Task
		w.tell(Sets{name, r, key, v})
	}
	if r == dead {
		w.Host.ghosts[name] = guess.Of(ir.Type{Record: guess.TypeOf(v).Record})
		return nil
	}
	if delete(w.Host.ghosts, name); r == certain {
		return v
	}
	earlier, set := w.sets.Get(name)
	if !set {
		if earlier, set = w.locals[name]; !set {
			earlier = w.before(slot{layer, name})
		}
	}
	return w.either(earlier, v)
}

// before is what a variable holds so far. A value from a weaker layer is never exact, since another place may see another.
func (w *Walker) before(s slot) value.Value {
	if v, ok := w.Host.journal.Own(s.layer, s.name); ok {
		return v
	}
	v, defined := w.Place.Lookup(s.name)
	if !defined {
		return guess.Of(ir.Type{Kinds: ir.KindUndefined})
	}
	blurred := guess.Blur(w.unrendered(v))
	blurred.Truth = nil
	return blurred
}

// unrendered stands an Unknown in for a value that still holds templates, since they are rendered where it is read.
func (w *Walker) unrendered(v value.Value) value.Value {
	if value.IsLazy(v) {
		return &guess.Unknown{Secret: secret.Vaulted(v)}
	}
	return w.Resolve(v)
}

func (w *Walker) either(a, b value.Value) value.Value {
	return guess.Join(w.unrendered(a), w.unrendered(b))
}

// keep takes a write of the play machine's.
func (w *Walker) keep(written play.SetVariables) {
	if w = w.At(w.Play.Scope, nil); w == nil {
		return
	}
	for _, e := range written.Vars.Entries() {
		s, v := slot{written.Layer, value.Text(e.Key)}, e.Value
		if written.Reach == certain {
			w.Host.journal.Remember(s.layer, e.Key, written.Clock, w.before(s))
		} else {
			v = w.either(w.before(s), v)
		}
		w.Host.journal.Put(w.stage, s.layer, e.Key, v)
	}
}

func (w *Walker) doubtSince(clock int) {
	w.Host.journal.DoubtSince(w.stage, clock, func(before, now value.Value, _ int) value.Value { return w.either(before, now) })
}

// doubtAll gives up telling any host's variables from here on.
func (k *Walk) doubtAll() {
	for _, h := range k.hosts {
		h.Open = true
	}
}

// retract takes back what rests on a variable that a host has read, and that another may have set before that.
func (k *Walk) retract(name string) {
	k.doubtAll()
	k.Retracted = true
	k.observer.Observe(nil, Retracts{name})
}

// isDoubted reports whether a variable may come from a role that the task is not in, and that may not have been included.
func (w *Walker) isDoubted(name string) bool {
	roles := w.batch.doubted[name]
	if len(roles) == 0 {
		return false
	}
	for scope := w.scope; scope != nil; scope = scope.Parent {
		if role := scope.Role; role != nil && slices.ContainsFunc(roles, func(r *ir.Role) bool { return sees(role, r) }) {
			return false
		}
	}
	definitions := w.Place.Definitions(name)
	return len(definitions) > 0 && (definitions[0].Level == ir.InRoleDefaults || definitions[0].Level == ir.InRoleVars)
}

// sees reports whether a role has another's variables in any case: its own, and those of its dependencies.
func sees(role, other *ir.Role) bool {
	return role == other || slices.ContainsFunc(role.Deps, func(dependency *ir.Role) bool { return sees(dependency, other) })
}
