package symbolic

import (
	"errors"
	"slices"

	"playc/ir"
	"playc/ir/secret"
	"playc/ir/value"
	"playc/vm"
)

// Secrets is told what is not to be shown. It is a mask.Set.
type Secrets interface {
	Add(value.Value)
	Text(string) string
}

// Evaluator is the vm.Overseer of one revision. It serves one goroutine.
type Evaluator struct {
	Keys    *Keys
	Secrets Secrets
	// Seal gives the Symbol for a vaulted constant that no password opens, or else the constant.
	Seal func(*value.Vaulted) value.Value

	// Guards are the task's own conditions that only a run can decide. They are taken to hold.
	Guards []value.Value
	// Marks is whatever else the evaluations depend on, and their values do not show.
	Marks []value.Value
	// Failures are those of the ways that a run may not take. Begin keeps them.
	Failures []error

	assumed []assumption
	given   int           // how many of those hold for the whole task
	path    []value.Value // the conditions around the instruction, within its template
	depth   int
	forks   int
	loops   int  // over what is not known, around the instruction
	entered bool // the next Func is one that a template includes
	changes
	probing *bool
}

type assumption struct {
	key   Key
	holds bool
}

// Begin starts a task, or one item of it, under a condition that may be nil.
func (e *Evaluator) Begin(condition value.Value) {
	e.Guards, e.Marks, e.assumed, e.forks = nil, nil, e.assumed[:0], 0
	if condition != nil {
		e.assume(condition, true)
	}
	e.given = len(e.assumed)
}

func (e *Evaluator) assume(c value.Value, holds bool) {
	e.assumed = append(e.assumed, assumption{e.Keys.Of(c), holds})
	switch s, is := ofKind(c, Operator); {
	case is && s.Name == "not":
		e.assume(s.Args[0], !holds)
	case is && (s.Name == "and" && holds || s.Name == "or" && !holds):
		e.assume(s.Args[0], holds)
		e.assume(s.Args[1], holds)
	}
}

// truth says whether c holds, if it is known or follows from what is assumed.
func (e *Evaluator) truth(c value.Value) (holds, known bool) {
	s, is := c.(*Symbol)
	if !is {
		return value.Truth(c), true
	}
	key := e.Keys.Of(s)
	if i := slices.IndexFunc(e.assumed, func(a assumption) bool { return a.key == key }); i >= 0 {
		return e.assumed[i].holds, true
	} else if s.Kind != Operator {
		return false, false
	}
	switch s.Name {
	case "not":
		holds, known = e.truth(s.Args[0])
		return !holds, known
	case "and", "or":
		decisive := s.Name == "or"
		first, firstKnown := e.truth(s.Args[0])
		second, secondKnown := e.truth(s.Args[1])
		if firstKnown && first == decisive || secondKnown && second == decisive {
			return decisive, true
		}
		return !decisive, firstKnown && secondKnown
	}
	return false, false
}

// Either is a if c holds, and otherwise b. A condition that is nil holds.
func (e *Evaluator) Either(c, a, b value.Value) value.Value {
	if c == nil {
		return a
	}
	switch condition, first, second := e.Keys.Of(c), e.Keys.Of(a), e.Keys.Of(b); {
	case first == second && (a == nil || a.TypeName() != "Namespace" || a == b): // two that are alike now may part later
		return a
	case second == condition:
		return New(Operator, "and", c, a)
	case first == condition:
		return New(Operator, "or", c, b)
	}
	return New(Choice, "", c, a, b)
}

// errGivenUp ends a template that cannot be followed. A mark says why.
var errGivenUp = errors.New("this cannot be followed without a run")

// GiveUp returns, and marks, what could not be followed.
func (e *Evaluator) GiveUp(what string) *Symbol {
	s := New(Opaque, what)
	e.Marks = append(e.Marks, s)
	return s
}

// Run implements vm.Overseer.
func (e *Evaluator) Run(r *vm.Running) (*ir.Instr, error) {
	if e.depth > 0 && !e.entered && r.Func().Name == "template" {
		// The VM keeps a variable's value for its other readers, so it must not rest on where this one stands.
		assumed, path, probing := e.assumed, e.path, e.probing
		e.assumed, e.path, e.probing = slices.Clip(assumed[:e.given]), nil, nil
		defer func() { e.assumed, e.path, e.probing = assumed, path, probing }()
	}
	e.depth, e.entered = e.depth+1, false
	in, err := e.walk(r, -1)
	if e.depth--; e.depth == 0 {
		e.changes = changes{}
	}
	return in, err
}

// walk runs up to the instruction end, or to one that suspends or returns.
func (e *Evaluator) walk(r *vm.Running, end int) (in *ir.Instr, err error) {
	for in == nil && err == nil && r.PC() != end {
		if len(e.became) > 0 {
			in, err = e.stepAmongChanges(r)
		} else {
			in, err = e.step(r)
		}
	}
	return in, err
}

func (e *Evaluator) step(r *vm.Running) (*ir.Instr, error) {
	pc := r.PC()
	in := &r.Func().Code[pc]
	switch in.Op {
	case ir.OpJumpIf, ir.OpJumpUnless:
		if c := r.Get(in.A); Is(c) {
			return nil, e.branch(r, in, c)
		}
	case ir.OpNext:
		if loop, unknown := r.Get(in.A).(*Symbol); unknown {
			return nil, e.repeat(r, in, loop)
		}
	case ir.OpKeep:
		if e.keep(r, in); Is(r.Get(in.A)) {
			r.Jump(pc + 1)
			return nil, nil
		}
	case ir.OpSetAttr:
		if len(e.path) > 0 || Is(r.Get(in.A)) {
			return nil, e.setAttr(r, in)
		}
	default:
		if v, err := e.answer(r, in); v != nil || err != nil {
			r.Set(in.Dst, v)
			r.Jump(pc + 1)
			return nil, err
		}
	}
	stop, err := r.Step()
	if stop == nil && err == nil && in.Op.Info().Result {
		e.follow(r, in)
	}
	return stop, err
}

// follow amends what the VM has made of an instruction.
func (e *Evaluator) follow(r *vm.Running, in *ir.Instr) {
	switch v := r.Get(in.Dst); in.Op {
	case ir.OpLoad, ir.OpLocal, ir.OpAttr, ir.OpItem:
		name := in.B
		if in.Op == ir.OpLoad || in.Op == ir.OpLocal {
			name = in.A
		}
		if Is(v) {
			r.Set(in.Dst, e.decided(r.Env(), v))
		} else if _, isText := v.(value.Str); isText && e.Secrets != nil && mayBeSecret(value.TextOrEmpty(r.Get(name))) {
			e.Secrets.Add(v)
		}
	case ir.OpLookup, ir.OpFunction:
		if s, is := ofKind(v, Function); is && s.Name == "lookup" {
			r.Set(in.Dst, e.lookedUp(r, in, s))
		}
	case ir.OpSlice:
		e.Inherit(v, r.Get(in.A))
	case ir.OpMethod:
		e.Inherit(v, r.Get(r.Func().Lists[in.B][0]))
	case ir.OpNext:
		if r.Func().Code[r.PC()-1] == *in {
			e.visit(r.Get(in.A), v)
		}
	case ir.OpSource:
		e.entered = false
	default:
	}
}

func mayBeSecret(name string) bool { return len(name) > 1 && secret.Name(name) }

// Inherit keeps secret what is made of a secret, and no longer spells it.
func (e *Evaluator) Inherit(made, from value.Value) {
	source, isText := from.(value.Str)
	if e.Secrets == nil || !isText || made == nil || !value.IsPlain(made) || e.Secrets.Text(source.Text) == source.Text {
		return
	}
	if text := value.Text(made); e.Secrets.Text(text) == text {
		e.Secrets.Add(made)
	}
}

// decided takes the way of a choice that follows from what is assumed.
func (e *Evaluator) decided(env vm.Env, v value.Value) value.Value {
	for {
		s, is := ofKind(v, Choice)
		if !is {
			return v
		}
		switch holds, known := e.truth(s.Args[0]); {
		case !known:
			return v
		case holds:
			v = env.Open(s.Args[1], 0)
		default:
			v = env.Open(s.Args[2], 0)
		}
	}
}

// Open renders every template in v, also in the ways of a choice.
func (e *Evaluator) Open(env vm.Env, v value.Value) value.Value {
	return e.open(env, v, nil)
}

// open renders each choice once: ways share their parts, and each failure that a block may have doubles the paths to them.
func (e *Evaluator) open(env vm.Env, v value.Value, done map[*Symbol]value.Value) value.Value {
	if vaulted, is := v.(*value.Vaulted); is {
		v = e.Seal(vaulted)
	}
	if value.IsPlain(v) {
		return v
	} else if v = env.Expand(v); !Holds(v) {
		return v
	}
	return Map(v, func(part value.Value) value.Value {
		if s, is := ofKind(part, Choice); is && s.Name == unrendered {
			if done == nil {
				done = map[*Symbol]value.Value{}
			}
			if done[s] == nil {
				done[s] = e.Either(s.Args[0], e.open(env, s.Args[1], done), e.open(env, s.Args[2], done))
			}
			return done[s]
		}
		return part
	})
}

// unrendered is the name of a Choice whose ways still hold templates.
const unrendered = "unrendered"

// Lazily is Either for values that may hold templates.
func (e *Evaluator) Lazily(c, a, b value.Value) value.Value {
	waits := func(v value.Value) (found bool) {
		Visit(v, func(s *Symbol) bool {
			found = found || s.Kind == Choice && s.Name == unrendered
			return false
		})
		return found || value.IsLazy(v)
	}
	if c != nil && (waits(a) || waits(b)) {
		return New(Choice, unrendered, c, a, b)
	}
	return e.Either(c, a, b)
}

// Close is Open for a value that is kept: a mapping such as hostvars stands for all that is in it now.
func (e *Evaluator) Close(env vm.Env, v value.Value) value.Value {
	return Map(e.Open(env, v), func(part value.Value) value.Value {
		if m, is := part.(value.Mapping); is {
			return New(Leaf, "all of "+m.TypeName(), e.Close(env, value.AsDict(m)))
		}
		return part
	})
}

// Finish ends a template, as value.Finish does for what is known.
func (e *Evaluator) Finish(env vm.Env, v value.Value) (value.Value, error) {
	return finish(e.Close(env, v))
}

func finish(v value.Value) (finished value.Value, err error) {
	if !Holds(v) {
		return value.Finish(v)
	}
	switch v := v.(type) {
	case *value.List:
		list := value.NewList()
		for _, item := range v.Items() {
			if item, err = finish(item); err != nil {
				return nil, err
			} else if item != value.Omit {
				list.Append(item)
			}
		}
		return list, nil
	case *value.Dict:
		d := value.NewDict(v.Len())
		for _, entry := range v.Entries() {
			if entry.Value, err = finish(entry.Value); err != nil {
				return nil, err
			} else if entry.Value != value.Omit {
				d.Put(entry.Key, entry.Value)
			}
		}
		return d, nil
	}
	return v, nil
}

// Elsewhere gives a value of another host, of which nothing that is assumed here holds.
func (e *Evaluator) Elsewhere(host string, evaluate func() value.Value) value.Value {
	assumed, given, path := e.assumed, e.given, e.path
	e.assumed, e.given, e.path = nil, 0, nil
	defer func() { e.assumed, e.given, e.path = assumed, given, path }()
	return Foreign(host, evaluate())
}

// Foreign is v, which is a host's own, as other hosts have it.
func Foreign(host string, v value.Value) value.Value {
	return Map(v, func(part value.Value) value.Value {
		s, unknown := part.(*Symbol)
		if !unknown || s.Kind == Of || s.Name == unrendered {
			return part
		} else if s.Kind == Text {
			return New(Text, "", Foreign(host, value.NewList(s.Args...)).(*value.List).Items()...)
		}
		foreign := New(Of, host, s)
		if s.Members != nil {
			foreign.Members = func(key value.Value) value.Value {
				if member := s.Members(key); member != nil {
					return Foreign(host, member)
				}
				return nil
			}
		}
		return foreign
	})
}

// Way is a value with the condition under which it is the one, which is nil if it always is.
type Way struct{ If, Value value.Value }

// Ways takes the choices in v apart.
func Ways(v value.Value) []Way {
	const most = 64
	ways := []Way{{nil, v}}
	for i := 0; i < len(ways) && len(ways) < most; {
		if s, is := ofKind(ways[i].Value, Choice); is {
			ways = slices.Replace(ways, i, i+1, Way{All(ways[i].If, s.Args[0]), s.Args[1]}, Way{All(ways[i].If, Not(s.Args[0])), s.Args[2]})
		} else {
			i++
		}
	}
	return ways
}

// Assume takes a condition, which may be nil, to hold for the rest of the task or item. It reports whether it can.
func (e *Evaluator) Assume(c value.Value) bool {
	if c == nil {
		return true
	}
	holds, known := e.truth(c)
	if !known {
		e.Guards = append(e.Guards, c)
		e.assume(c, true)
		e.given = len(e.assumed)
	}
	return holds || !known
}
