package abstract

import (
	"errors"
	"fmt"
	"slices"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/secret"
	"playc/ir/value"
	"playc/optimize/abstract/guess"
	"playc/parse/playbook"
	"playc/vm"
)

// Expressions that go wrong.
type (
	// Fails is an operation that fails whatever the variables are. One that fails for their values leaves a guess.Broken gap.
	Fails struct {
		Text string
		Pos  diag.Pos
	}
	// Mismatch is an operation that runs, on a type for which it makes no sense.
	Mismatch struct {
		Text string
		Pos  diag.Pos
	}
)

// isFailure is false for what a run may yet get past.
func isFailure(err error) bool {
	return err != nil && !errors.Is(err, vm.ErrNotConstant) && !errors.Is(err, value.ErrUndefined)
}

// broken gives result the gap of an instruction that must fail.
func (w *Walker) broken(f *frame, pc int, result *guess.Unknown, err error) *guess.Unknown {
	literal, text, kind := true, err.Error(), guess.Broken
	for o := range f.fn.Reads(pc) {
		if v := w.operand(f, *o); !o.IsConst() && guess.IsKnown(v) && !value.Truth(v) {
			kind = guess.BrokenByNull
		}
		if literal = literal && o.IsConst(); secret.Name(path(f.fn, pc, *o)) {
			text = "the operation fails for this value" // the error may quote it
		}
	}
	if literal {
		w.tell(Fails{text, f.fn.Pos[pc]})
		return result
	}
	result.Gaps = guess.AddGaps(result.Gaps, []*guess.Gap{w.sees(&guess.Gap{Kind: kind, Name: f.fn.Code[pc].Op.String() + "()", Pos: f.fn.Pos[pc], Owner: text})})
	return result
}

// samples gives a value of each kind that v may have, or nil if it may have others.
func samples(v value.Value) (all []value.Value) {
	t := guess.TypeOf(v).Without(ir.KindUndefined)
	if t.MayBe(ir.KindOther | ir.KindUndefined) {
		return nil
	} else if guess.IsKnown(v) {
		return []value.Value{v}
	}
	for _, sample := range [...]value.Value{value.None, value.True, value.Int(1), value.Float(1), value.String("a"), value.NewList(), value.NewDict(0)} {
		if t.MayBe(ir.TypeOf(sample).Kinds) {
			all = append(all, sample)
		}
	}
	return all
}

// typeFailure asks the VM about an operator on samples of its operands' types. It returns the error if all fail.
func (w *Walker) typeFailure(fn *ir.Func, pc int, get func(ir.Operand) value.Value) (err error) {
	in := &fn.Code[pc]
	switch in.Op {
	case ir.OpLt, ir.OpLe, ir.OpGt, ir.OpGe, ir.OpAdd, ir.OpSub, ir.OpDiv, ir.OpIn:
	default:
		return nil
	}
	rights := samples(get(in.B))
	for _, left := range samples(get(in.A)) {
		for _, right := range rights {
			_, err = w.walk.Machine.Try(fn, pc, func(o ir.Operand) value.Value {
				if o == in.A {
					return left
				}
				return right
			})
			if !isFailure(err) {
				return nil
			}
		}
	}
	return err
}

// methodFailure is the error of a method that the owner's type does not have.
func methodFailure(owner value.Value, name string) error {
	d, _ := owner.(*value.Dict)
	if all := samples(owner); all == nil || d.Has(name) || slices.ContainsFunc(all, func(v value.Value) bool { return value.HasMethod(v, name) }) {
		return nil
	}
	return fmt.Errorf("%s has no method '%s'", Noun(guess.TypeOf(owner)), name)
}

// Noun names a type's kind for a person.
func Noun(t ir.Type) string {
	switch t = t.Without(ir.KindUndefined); {
	case t.Is(ir.KindNone):
		return "null"
	case t.Is(ir.KindBool):
		return "a boolean"
	case t.Is(ir.KindInt | ir.KindFloat):
		return "a number"
	case t.Is(ir.KindStr):
		return "text"
	case t.Is(ir.KindList):
		return "a list"
	case t.Is(ir.KindDict):
		return "a dict"
	}
	return "a value of the type " + t.String()
}

// takesPattern is true of the builtins whose failure, for any text, lies in their other arguments.
func takesPattern(name string) bool {
	return slices.Contains([]string{"match", "search", "regex", "regex_replace", "regex_search", "regex_findall", "version"}, name)
}

// isAnchored is true of those for which the text of a whole dict can never do.
func isAnchored(name string) bool { return name == "match" || name == "version" }

// idle is a library whose one builtin does nothing, so that only the binding of its arguments can fail.
type idle struct {
	vm.Library
	builtin vm.Builtin
}

func (l *idle) Find(vm.BuiltinKind, string) *vm.Builtin { return &l.builtin }

const sampleText = "1.0.0"

// tryArguments calls a builtin that does nothing in the place of b, to see whether the arguments as they are written fit its parameters.
func (w *Walker) tryArguments(f *frame, pc int, b *vm.Builtin) {
	in := &f.fn.Code[pc]
	shape, positional := callShape{b, len(f.fn.Lists[in.B])}, len(f.fn.Lists[in.C]) == 0
	if b.Effects != ir.Pure || positional && w.walk.binds[shape] {
		return
	}
	library := &idle{w.walk.Machine.Library, *b}
	library.builtin.Fn = func(vm.Env, vm.Call) (value.Value, error) { return value.None, nil }
	machine := &vm.Machine{Library: library, Dialect: w.walk.Machine.Dialect}
	if _, err := machine.Try(f.fn, pc, func(ir.Operand) value.Value { return value.String(sampleText) }); isFailure(err) {
		w.tell(Fails{err.Error(), f.fn.Pos[pc]})
	} else if positional {
		put(&w.walk.binds, shape, true)
	}
}

// tryPattern calls a builtin that takes a pattern on a sample, where its input is not known. It reports whether the pattern is written in place.
func (w *Walker) tryPattern(f *frame, pc int, name string) (literal bool, err error) {
	in := &f.fn.Code[pc]
	args := f.fn.Lists[in.B]
	name, rest, wrap := w.applied(f, name, args[1:])
	if !takesPattern(name) || !f.explore && !slices.ContainsFunc(slices.Concat(rest, f.fn.Lists[in.C]), func(o ir.Operand) bool { return !o.IsConst() }) {
		return false, nil
	}
	var sample value.Value = value.String(sampleText)
	if name == "version" { // one such as v1.2 can only be compared with its like
		if len(rest) == 0 {
			return false, nil
		}
		sample = w.operand(f, rest[0])
	}
	literal = true
	_, err = w.walk.Machine.Try(f.fn, pc, func(o ir.Operand) value.Value {
		if o == args[0] {
			return wrap(sample)
		} else if len(rest) == 2 && o == rest[1] && name == "regex_replace" {
			return value.String("")
		}
		literal = false
		return w.operand(f, o)
	})
	return literal, err
}

// applied looks through a filter that applies another builtin to each item. It returns the builtin that does the work,
// that one's further arguments, and what makes an input for the whole out of one for it.
func (w *Walker) applied(f *frame, name string, args []ir.Operand) (string, []ir.Operand, func(value.Value) value.Value) {
	nameAt := func(i int) string { return playbook.ShortName(value.Text(w.operand(f, args[i]))) }
	switch {
	case len(args) > 1 && (name == "select" || name == "reject" || name == "map"):
		return nameAt(0), args[1:], func(v value.Value) value.Value { return value.NewList(v) }
	case len(args) > 2 && (name == "selectattr" || name == "rejectattr"):
		return nameAt(1), args[2:], func(v value.Value) value.Value {
			return value.NewList(oneEntry(value.String(value.Text(w.operand(f, args[0]))), v))
		}
	}
	return name, args, func(v value.Value) value.Value { return v }
}

// callShape is a builtin with a number of positional arguments.
type callShape struct {
	builtin   *vm.Builtin
	arguments int
}

// compareTypes tells of an equality between a constant and a value whose type it can never have.
func (w *Walker) compareTypes(f *frame, pc int) {
	in := &f.fn.Code[pc]
	varying, fixed := in.A, in.B
	if varying.IsConst() {
		varying, fixed = fixed, varying
	}
	u, ok := w.operand(f, varying).(*guess.Unknown)
	if !ok || !fixed.IsConst() || !f.explore {
		return
	}
	t, constant, text := u.Type.Without(ir.KindUndefined|ir.KindNone), guess.TypeOf(w.operand(f, fixed)), "%s is compared with %s, which it never equals"
	if in.Op == ir.OpIn {
		if varying != in.B || !t.Is(ir.KindList) || t.Elem == nil {
			return
		}
		t, text = *t.Elem, "each item is %s, and never equals %s"
	}
	const number = ir.KindBool | ir.KindInt | ir.KindFloat
	if constant.Is(number) && t.Is(ir.KindStr|ir.KindList|ir.KindDict) || constant.Is(ir.KindStr) && t.Is(number|ir.KindList|ir.KindDict) {
		w.tell(Mismatch{fmt.Sprintf(text, Noun(t), Noun(constant)), f.fn.Pos[pc]})
	}
}
