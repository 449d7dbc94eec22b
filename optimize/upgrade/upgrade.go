// Package upgrade finds the templates whose meaning changes from one release of ansible-core to another.
//
// It watches a walk of the abstract world, and has the VM evaluate each template that the walk meets under both
// dialects. Examples stand in for facts and results, so what it reports is a difference that it has seen.
package upgrade

import (
	"errors"
	"slices"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/lower"
	"playc/modules/argspec"
	"playc/optimize/abstract"
	"playc/optimize/abstract/guess"
	"playc/optimize/finding"
	"playc/vm"
	"playc/vm/play"
)

// Options say what to compare. The Machine of the walk has the dialect that the project is written for.
type Options struct {
	abstract.Options
	To          ir.Dialect
	TextFilters []string // the setting dont_type_filters
}

// Find walks programs that have not been optimised. Each is taken as a run of its own.
func Find(programs []*ir.Program, worldOf func() abstract.World, o Options) []*finding.Finding {
	c := &comparer{
		sides: [2]*side{newSide(o.Machine.Dialect, o.TextFilters), newSide(o.To, o.TextFilters)},
		tried: map[attempt]int{}, changes: map[diag.Pos]*change{}, retried: map[diag.Pos]bool{},
	}
	c.walk = abstract.New(o.Options, c)
	for _, p := range programs {
		c.walk.Program(p, worldOf())
	}
	return c.findings()
}

type comparer struct {
	walk    *abstract.Walk
	sides   [2]*side
	tried   map[attempt]int
	changes map[diag.Pos]*change
	retried map[diag.Pos]bool // tasks that only the later dialect tries again
}

// attempt is one template for one host.
type attempt struct {
	pos  diag.Pos
	host *abstract.Host
}

// maxAttempts bounds how often a template is compared for a host, as it is for each item of a loop.
const maxAttempts = 3

// evaluation works out one place under a dialect.
type evaluation func(vm.Env) (value.Value, error)

func resolving(v value.Value) evaluation {
	return func(env vm.Env) (value.Value, error) { return env.Resolve(v) }
}

func (c *comparer) Observe(w *abstract.Walker, event abstract.Event) {
	switch e := event.(type) {
	case abstract.Finds:
		for _, template := range templatesIn(e.Written) {
			c.compare(w, place{variable, e.Name, template.Pos()}, resolving(template))
		}
	case abstract.TaskStarts:
		c.loop(w)
		c.retries(w)
	case abstract.Calls:
		c.conditions(w)
		c.arguments(w, e.Action)
	}
}

func (c *comparer) loop(w *abstract.Walker) {
	written, lookup := w.Task.Loop, w.Task.LoopWith()
	if written == nil {
		return
	}
	c.compare(w, place{items, "", value.PosOf(written, w.Task.Pos)}, func(env vm.Env) (value.Value, error) {
		terms, err := env.Resolve(written)
		list, isList := terms.(*value.List)
		switch {
		case err != nil || isList && lookup == "":
			return terms, err
		case lookup == "":
			return nil, play.NotAListError(terms)
		case !isList:
			list = value.NewList(terms)
		}
		found, err := env.Apply(vm.Lookup, lookup, list.Items(), nil)
		if errors.Is(err, vm.ErrImpure) {
			return terms, nil
		}
		return found, err
	})
}

func (c *comparer) retries(w *abstract.Walker) {
	keywords := w.Task.Keywords
	if keywords.Has("retries") && !keywords.Has("until") && c.sides[0].machine.Dialect.Has(ir.RetriesNeedUntil) && !c.sides[1].machine.Dialect.Has(ir.RetriesNeedUntil) {
		c.retried[w.Task.Pos] = true
	}
}

// conditions compares the task's, as far as a run would evaluate them.
func (c *comparer) conditions(w *abstract.Walker) {
	all := lower.Accumulated(w.Task.Scope, "when")
	if w.Builtin() == "assert" {
		all = slices.Concat(all, value.Listed(w.Task.Args.At("that")))
	}
	for i, condition := range all {
		if _, isBool := condition.(value.Bool); isBool {
			continue
		}
		c.compare(w, place{conditional, "", value.PosOf(condition, w.Task.Pos)}, func(env vm.Env) (value.Value, error) {
			for _, earlier := range all[:i] {
				if holds, err := env.Condition(earlier); err == nil && !holds {
					return nil, errUnknown
				}
			}
			holds, err := env.Condition(condition)
			return value.Bool(holds), err
		})
	}
}

func (c *comparer) arguments(w *abstract.Walker, action abstract.Action) {
	builtin := w.Builtin()
	for _, e := range w.Task.Args.Entries() {
		name := value.Text(e.Key)
		at := place{argument, name, value.PosOf(e.Value, value.PosOf(e.Key, w.Task.Pos))}
		switch {
		case builtin == "set_fact":
			at.kind = variable
			c.setFact(w, at, e.Value)
		case builtin == "template" && name == "src":
			at.kind = file
			c.compare(w, at, func(env vm.Env) (value.Value, error) { return render(env, e.Value) })
		case builtin == "debug" && name == "var":
			if source, ok := e.Value.(value.Str); ok && !source.IsTemplate() { // so that the walk comes to its variables
				w.Expand(w.Evaluate(w.Compile(source, vm.ExpressionSource)))
			}
			c.compare(w, at, func(env vm.Env) (value.Value, error) { return expressionOf(env, e.Value) })
		case value.IsLazy(e.Value) && (builtin != "assert" || name != "that"):
			c.compare(w, at, func(env vm.Env) (value.Value, error) {
				v, err := env.Resolve(e.Value)
				return received(action, name, vm.Omitted(env.Dialect(), v, false)), err
			})
		}
	}
}

// setFact also keeps what each dialect stores, for the tasks that follow.
func (c *comparer) setFact(w *abstract.Walker, at place, written value.Value) {
	stored := func(env vm.Env) (value.Value, error) {
		v, err := env.Resolve(written)
		return vm.StoredFact(env.Dialect(), v), err
	}
	if c.compare(w, at, stored); w.Now() == play.Never {
		return
	}
	for _, s := range c.sides {
		for system := range systems {
			s.facts[fact{w.Host, system, at.name}] = s.evaluate(c.walk.World, w, system, nil, stored)
		}
	}
}

// received is an argument as its module gets it, to which "80" and 80 are mostly the same.
func received(action abstract.Action, name string, v value.Value) value.Value {
	if v == nil || v == value.Omit || name == "content" && v.TypeName() != "int" || action.Spec == nil || action.Spec.Param(name) == nil {
		return v
	}
	param := *action.Spec.Param(name)
	if name == "msg" && value.IsNumber(v) {
		param.Type = argspec.Str // it is only printed
	}
	if validated := argspec.Validate([]argspec.Param{param}, argspec.Rules{}, value.NewDict(1).Set(name, v), nil); len(validated.Problems) == 0 {
		return validated.Values.At(param.Name)
	}
	return v
}

func render(env vm.Env, src value.Value) (value.Value, error) {
	name, err := env.Resolve(src)
	if err != nil {
		return nil, errUnknown // its variables are compared by themselves
	}
	texts, err := env.Apply(vm.Lookup, "template", []value.Value{name}, value.NewDict(1).Set("convert_data", value.False))
	if list, ok := texts.(*value.List); ok && list.Len() == 1 {
		return value.String(value.TextOrEmpty(list.Items()[0])), err
	}
	return nil, err
}

// expressionOf evaluates debug's `var`.
func expressionOf(env vm.Env, written value.Value) (v value.Value, err error) {
	source, ok := written.(value.Str)
	if !ok || !source.IsTemplate() {
		return value.None, nil // its variables are compared by themselves
	}
	if env.Dialect().Has(ir.NestedTemplates) {
		source, err = env.Splice(source)
	} else if v, err = env.Resolve(source); err == nil {
		source, _ = v.(value.Str)
	}
	if err != nil {
		return nil, err
	}
	_, err = env.Expression(source)
	return value.String(source.Text), err
}

// compare notes a change if there is one on some system.
func (c *comparer) compare(w *abstract.Walker, at place, evaluate evaluation) {
	key := attempt{at.pos, w.Host}
	if c.tried[key]++; c.tried[key] > maxAttempts || c.changes[at.pos] != nil || at.pos.Line == 0 {
		return
	}
	world, older, newer := c.walk.World, c.sides[0], c.sides[1]
	for system := range systems {
		before := older.evaluate(world, w, system, nil, evaluate)
		after := before
		if before.err == nil {
			after = newer.evaluate(world, w, system, nil, evaluate)
		}
		// What differs from itself, as the time does, shows nothing.
		if before.differs(after) && !before.differs(older.evaluate(world, w, system, nil, evaluate)) {
			alone := newer.evaluate(world, w, system, older, evaluate)
			c.changes[at.pos] = newChange(w, at, system, before, after, alone)
			return
		}
		if !before.fromFacts && !after.fromFacts {
			return
		}
	}
}

// templatesIn lists the templates that v is or holds.
func templatesIn(v value.Value) (all []value.Str) {
	guess.Map(v, func(leaf value.Value) value.Value {
		if s, ok := leaf.(value.Str); ok && s.IsTemplate() {
			all = append(all, s)
		}
		return leaf
	})
	return all
}
