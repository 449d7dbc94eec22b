package upgrade

import (
	"errors"
	"slices"
	"strings"

	"playc/builtins"
	"playc/ir"
	"playc/ir/diag"
	"playc/ir/secret"
	"playc/ir/value"
	"playc/lower/jinja"
	"playc/optimize/abstract"
	"playc/optimize/abstract/guess"
	"playc/vm"
)

// side is one of the two dialects, with what set_fact has stored under it.
type side struct {
	machine *vm.Machine
	facts   map[fact]*outcome
}

type fact struct {
	host   *abstract.Host
	system int
	name   string
}

func newSide(d ir.Dialect, textFilters []string) *side {
	library := readingLibrary{builtins.LibraryFor(d, textFilters)}
	return &side{&vm.Machine{Dialect: d, Compiler: jinja.CompilerFor(d), Library: library, PureOnly: true}, map[fact]*outcome{}}
}

func (s *side) release() string { return Release(s.machine.Dialect) }

// readingLibrary lets a Machine that is PureOnly run what only reads the project's files or draws a salt, and has an empty environment.
type readingLibrary struct{ vm.Library }

func (l readingLibrary) Find(kind vm.BuiltinKind, name string) *vm.Builtin {
	b := l.Library.Find(kind, name)
	if b == nil || kind == vm.Test {
		return b
	}
	reading := *b
	switch reading.Effects = ir.ReadsVariables; strings.TrimPrefix(b.Name, "ansible.builtin.") {
	case "env":
		reading.Fn = func(_ vm.Env, call vm.Call) (value.Value, error) {
			return value.NewList(slices.Repeat(call.Args[:1], len(call.Rest))...), nil // its default
		}
	case "file", "template", "vault":
	default:
		return b
	}
	return &reading
}

var errUnknown = errors.New("only a run can know it")

// outcome is what a template gave, and what went into that.
type outcome struct {
	value value.Value
	err   error
	read  []string // the variables, also through others

	fromFacts   bool // of an example system
	fromResults bool // that are examples
	secret      bool
}

// differs is false where the earlier outcome is none, or the later may be an example's fault.
func (o *outcome) differs(later *outcome) bool {
	switch {
	case o.err != nil, errors.Is(later.err, errUnknown), errors.Is(later.err, vm.ErrImpure):
		return false
	case later.err != nil:
		return !errors.Is(later.err, value.ErrUndefined) || !later.fromFacts && !later.fromResults
	}
	_, a, _ := firstDifference(o.value, later.value)
	return a != nil
}

// evaluate works a place out for the walker's host. With inputs, the variables that it reads come rendered by that side.
func (s *side) evaluate(world abstract.World, w *abstract.Walker, system int, inputs *side, evaluate evaluation) *outcome {
	o := &outcome{}
	v := &view{side: s, world: world, walker: w, system: system, outcome: o}
	if inputs != nil {
		v.inputs = (&view{side: inputs, world: world, walker: w, system: system, outcome: o}).env()
	}
	o.value, o.err = evaluate(v.env())
	return o
}

// view is the variables of a walker as the VM can take them.
type view struct {
	side    *side
	world   abstract.World
	walker  *abstract.Walker
	system  int
	inputs  vm.Env
	outcome *outcome
}

func (v *view) env() vm.Env {
	return v.side.machine.NewEnv(v, controller{v.walker.Place.Env().Controller(), v})
}

func (v *view) Names() []string { return v.walker.Place.Names() }

func (v *view) Lookup(name string) (value.Value, bool) {
	if v.inputs != nil {
		if _, ok := v.inputs.Variables().Lookup(name); !ok {
			return nil, false
		}
		return v.inputs.Var(name), true
	}
	o := v.outcome
	o.read, o.secret = append(o.read, name), o.secret || secret.Name(name)
	if set := v.side.facts[fact{v.walker.Host, v.system, name}]; set != nil && set.err == nil && v.walker.IsSetByTask(name) {
		o.read = append(o.read, set.read...)
		o.fromFacts, o.fromResults, o.secret = o.fromFacts || set.fromFacts, o.fromResults || set.fromResults, o.secret || set.secret
		return set.value, true
	}
	written, ok := v.walker.Written(name)
	if example, isFact := systems[v.system].fact(name); isFact && (!ok || name == "ansible_facts") {
		o.fromFacts = true
		return example, true
	}
	if name == "hostvars" || name == "vars" || !ok && v.walker.MayBeGiven(name) {
		return value.Defer(errUnknown), true
	} else if !ok {
		return nil, false
	}
	o.secret = o.secret || secret.Vaulted(written) || hasSecretKey(written)
	return guess.Map(written, v.example), true
}

// example replaces what only a run knows.
func (v *view) example(leaf value.Value) value.Value {
	switch leaf := leaf.(type) {
	case *value.Vaulted:
		return value.String("secret")
	case *guess.Unknown:
		v.outcome.fromResults, v.outcome.secret = true, v.outcome.secret || leaf.Secret
		return exampleOf(leaf.Type)
	}
	return leaf
}

func hasSecretKey(v value.Value) bool {
	switch v := v.(type) {
	case *value.List:
		return slices.ContainsFunc(v.Items(), hasSecretKey)
	case *value.Dict:
		return slices.ContainsFunc(v.Entries(), func(e value.Entry) bool { return secret.Name(value.Text(e.Key)) || hasSecretKey(e.Value) })
	}
	return false
}

// controller reads only what the walk may, and warns of nothing.
type controller struct {
	vm.Controller
	view *view
}

func (c controller) ReadFile(path string) ([]byte, error) {
	data, vaulted, err := c.view.world.Read(path)
	if c.view.outcome.secret = c.view.outcome.secret || vaulted; err != nil {
		return nil, errUnknown
	}
	return data, nil
}

func (controller) Warn(*diag.Diagnostic) {}
