package abstract

import (
	"slices"

	"playc/ir"
	"playc/ir/value"
	"playc/optimize/abstract/guess"
	"playc/optimize/internal/typing"
)

// premise is the truth that an unknown has on every path to a place. It decides the same test further on in the turn:
// a task's condition in its template, or the left of an `and` in its right.
type premise struct {
	of    *guess.Unknown
	truth bool
}

type premises []premise

// with adds those that p lacks. An unknown tells the premises of the paths that made it, so repeats would double at each test.
func (p premises) with(more ...premise) premises {
	all := slices.Clip(p)
	for _, one := range more {
		if !slices.Contains(all, one) {
			all = append(all, one)
		}
	}
	return all
}

func (p premises) shared(other premises) premises {
	if len(p) == 0 || len(other) == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(p), func(one premise) bool { return !slices.Contains(other, one) })
}

// meaning relates an unknown to others.
type meaning struct {
	same, like      *guess.Unknown // the first with its value, and one with its truth; nil for itself
	negated         bool           // its truth is the opposite of like's
	ifTrue, ifFalse premises       // what else its truth tells
	changes         bool           // a template may change it in place
}

// term is a pure operation. Its operands are unknowns, or known scalars.
type term struct {
	op       ir.Op
	name     string
	unknowns [2]*guess.Unknown
	known    [2]any
}

// meanings is what one turn knows of its unknowns.
type meanings struct {
	of      map[*guess.Unknown]meaning
	terms   map[term]*guess.Unknown
	named   map[string]*guess.Unknown
	guarded map[*guess.Gap]bool // met under a condition that only a run knows
	decided int                 // how many tests premises have decided
}

func put[K comparable, V any](m *map[K]V, key K, v V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = v
}

// first returns the first unknown that the same term has given.
func (m *meanings) first(t term, u *guess.Unknown) *guess.Unknown {
	if m.terms[t] == nil {
		put(&m.terms, t, u)
	}
	return m.terms[t]
}

// named is a variable that only a run knows, and that is the same throughout a turn.
func (w *Walker) named(name string) *guess.Unknown {
	if w.meanings.named[name] == nil {
		put(&w.meanings.named, name, guess.Of(factType(name)))
	}
	return w.meanings.named[name]
}

// relate notes how the result of an instruction depends on its operands.
func (w *Walker) relate(f *frame, pc int, result *guess.Unknown) {
	in, m := &f.fn.Code[pc], w.meanings
	t := term{op: in.Op}
	var operands []value.Value
	if result.Type.Kinds == ir.KindUndefined {
		return
	}
	switch in.Op {
	case ir.OpOwn, ir.OpFunction:
		put(&m.of, result, meaning{changes: true})
	case ir.OpNot, ir.OpCondition:
		if u, ok := w.operand(f, in.A).(*guess.Unknown); ok && !m.of[u].changes && (in.Op == ir.OpNot || in.B != ir.FromTemplate) {
			flips := in.Op == ir.OpNot
			put(&m.of, result, meaning{ifTrue: m.tells(u, !flips), ifFalse: m.tells(u, flips), like: m.base(u, true).of, negated: m.base(u, true).truth == flips})
		}
	case ir.OpAttr, ir.OpItem, ir.OpEq, ir.OpNe, ir.OpLt, ir.OpLe, ir.OpGt, ir.OpGe, ir.OpIn:
		operands = []value.Value{w.operand(f, in.A), w.operand(f, in.B)}
	case ir.OpFilter, ir.OpTest:
		if len(f.fn.Lists[in.B]) <= len(t.known) && len(f.fn.Lists[in.C]) == 0 && typing.Effects(f.fn, pc, w.walk.Machine.Library) == ir.Pure {
			t.name, operands = f.fn.Text(in.A), w.operands(f, in.B)
		}
	default:
	}
	for i, v := range operands {
		switch v := v.(type) {
		case *guess.Unknown:
			if v == result || v == w.walk.anyVariables || m.of[v].changes {
				return
			} else if t.unknowns[i] = m.of[v].same; t.unknowns[i] == nil {
				t.unknowns[i] = v
			}
		case value.Str:
			t.known[i] = v.Text
		case value.Int, value.Bool, value.NoneType:
			t.known[i] = v
		default:
			return
		}
	}
	if in.Op == ir.OpEq || in.Op == ir.OpNe {
		t.op = ir.OpEq
		if swapped := (term{op: t.op, unknowns: [...]*guess.Unknown{t.unknowns[1], t.unknowns[0]}, known: [...]any{t.known[1], t.known[0]}}); m.terms[swapped] != nil {
			t = swapped
		}
	}
	if in.Op == ir.OpNe {
		put(&m.of, result, meaning{like: m.first(t, guess.Of(ir.Bool)), negated: true})
	} else if operands != nil {
		if first := m.first(t, result); first != result {
			put(&m.of, result, meaning{same: first, like: first})
		}
	}
}

// base is the premise that u has a truth, in terms of the first unknown that is like it.
func (m *meanings) base(u *guess.Unknown, truth bool) premise {
	if of := m.of[u]; of.like != nil {
		return premise{of.like, truth != of.negated}
	}
	return premise{u, truth}
}

// tells lists what follows from u's having a truth.
func (m *meanings) tells(u *guess.Unknown, truth bool) premises {
	switch of := m.of[u]; {
	case of.changes:
		return nil
	case truth:
		return of.ifTrue.with(m.base(u, true))
	default:
		return of.ifFalse.with(m.base(u, false))
	}
}

// merge notes what the truth of a register tells after two paths have met, as they do after `a and b`.
func (m *meanings) merge(joined *guess.Unknown, values [2]value.Value, paths [2]premises) {
	told := func(truth bool) (all premises) {
		possible := false
		for i, v := range values {
			if is, known := guess.Truth(v); known && is != truth {
				continue
			}
			path := paths[i]
			if u, ok := v.(*guess.Unknown); ok {
				path = path.with(m.tells(u, truth)...)
			}
			if possible {
				path = path.shared(all)
			}
			all, possible = path, true
		}
		return all
	}
	put(&m.of, joined, meaning{ifTrue: told(true), ifFalse: told(false)})
}

// assumed gives the truth of u, if the paths to here have decided it.
func (w *Walker) assumed(u *guess.Unknown) (truth, known bool) {
	test := w.meanings.base(u, true)
	for _, f := range w.frames {
		if i := slices.IndexFunc(f.premises, func(p premise) bool { return p.of == test.of }); i >= 0 && !w.meanings.of[u].changes {
			w.meanings.decided++
			return f.premises[i].truth == test.truth, true
		}
	}
	return false, false
}

// guard notes that the gaps in v only count under a condition that only a run knows.
func (w *Walker) guard(v value.Value) value.Value {
	guess.Each(v, func(u *guess.Unknown) {
		for _, gap := range u.Gaps {
			put(&w.meanings.guarded, gap, true)
		}
	})
	return v
}
