package abstract

import (
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/optimize/abstract/guess"
	"playc/optimize/internal/typing"
	"playc/vm"
)

// evaluate gives the result of one of Jinja's instructions.
func (w *Walker) evaluate(f *frame, pc int) value.Value {
	in, pos := &f.fn.Code[pc], f.fn.Pos[pc]
	switch in.Op {
	case ir.OpMove:
		return w.operand(f, in.A)
	case ir.OpLoad:
		return w.load(f, f.fn.Text(in.A), pos)
	case ir.OpAttr, ir.OpItem:
		return w.member(f, pc)
	case ir.OpList:
		return value.NewList(w.operands(f, in.A)...)
	case ir.OpTuple:
		return value.NewTuple(w.operands(f, in.A)...)
	case ir.OpDict:
		return dictOf(w.operands(f, in.A))
	case ir.OpBlank:
		return value.Blank{}
	case ir.OpFinish:
		return w.finish(f, w.operand(f, in.A))
	case ir.OpCondition:
		return w.condition(f, pc)
	case ir.OpReread:
		return w.reread(f, pc)
	case ir.OpScalar:
		return w.isScalar(f.fn.Text(in.A))
	case ir.OpSplice:
		return guess.Derive(ir.Str, w.operand(f, in.A))
	case ir.OpOmit:
		return vm.Omitted(w.walk.Machine.Dialect, w.Expand(w.operand(f, in.A)), in.B == 1)
	case ir.OpRaise:
		if guard := f.fn.Code[max(pc-1, 0)]; guard.Op != ir.OpJumpUnless || int(guard.B) != pc+1 { // or else it is lowering's own test, as for a second extends
			w.tell(Raises{ir.Refusal(in.B), f.fn.Text(in.A), pos})
		}
		return guess.Of(ir.Any)
	case ir.OpEmbedded:
		return w.Resolve(w.operand(f, in.A))
	case ir.OpFilter, ir.OpTest:
		return w.apply(f, pc)
	case ir.OpLookup:
		named, _ := dictOf(w.operands(f, in.C)).(*value.Dict)
		return w.lookup(f.fn.Text(in.A), w.Expand(value.NewList(w.operands(f, in.B)...)).(*value.List).Items(), named, pos)
	case ir.OpMethod:
		return w.method(f, pc)
	case ir.OpConcat, ir.OpTilde:
		return w.concat(f, pc)
	case ir.OpNewlines:
		if u, ok := w.operand(f, in.A).(*guess.Unknown); ok {
			return u
		}
	case ir.OpNot:
		if truth, known := guess.Truth(w.operand(f, in.A)); known {
			return value.Bool(!truth)
		}
	case ir.OpIn:
		if w.compareTypes(f, pc); w.operand(f, in.B) == w.walk.anyVariables {
			w.mention(w.operand(f, in.A))
		} else if d, ok := w.operand(f, in.B).(*value.Dict); ok && !w.walk.CachedFacts { // whose values need not be known
			if key, known := guess.Text(w.operand(f, in.A)); known {
				return value.Bool(d.Has(key))
			}
		}
	case ir.OpEq, ir.OpNe:
		w.compareTypes(f, pc)
	case ir.OpAdd:
		return w.add(f, pc)
	default:
		if v, ok := w.statement(f, pc); ok {
			return v
		}
	}
	return w.compute(f, pc)
}

// compute asks the VM if all operands are known, and otherwise derives what it can from their types.
func (w *Walker) compute(f *frame, pc int) value.Value {
	var at []ir.Operand
	var operands []value.Value
	known := true
	for o := range f.fn.Reads(pc) {
		v := w.operand(f, *o)
		if !o.IsConst() {
			v = w.Expand(v)
		}
		at, operands, known = append(at, *o), append(operands, v), known && (o.IsConst() && !guess.IsUnknown(v) || guess.IsKnown(v))
	}
	get := func(o ir.Operand) value.Value { return operands[slices.Index(at, o)] }
	var err error
	if !known {
		err = w.typeFailure(f.fn, pc, get)
	} else if !typing.Costly(f.fn, pc, get) {
		var v value.Value
		if v, err = w.walk.Machine.Try(f.fn, pc, get); err == nil {
			return v
		}
	}
	t := w.StaticType(f.fn, pc)
	if op := f.fn.Code[pc].Op; op != ir.OpFilter && op != ir.OpTest { // an operator's type narrows with those of its operands
		t = typing.Result(f.fn, pc, func(o ir.Operand) ir.Type { return guess.TypeOf(get(o)) }, w.walk.Machine.Library)
	}
	if isFailure(err) && w.hasBuiltins(f.fn, pc) {
		return w.broken(f, pc, guess.Derive(t, operands...), err)
	}
	return guess.Derive(t, operands...)
}

// hasBuiltins reports whether each filter and test that an instruction names is one that the VM can fold.
func (w *Walker) hasBuiltins(fn *ir.Func, pc int) bool {
	for kind, name := range typing.Builtins(fn, pc) {
		if w.walk.Machine.Find(kind, name) == nil || w.walk.World.IsPlugin(kind, name) {
			return false
		}
	}
	return true
}

func dictOf(members []value.Value) value.Value {
	d := value.NewDict(len(members) / 2)
	for i := 0; i+1 < len(members); i += 2 {
		if guess.IsUnknown(members[i]) || value.Hashable(members[i]) != nil {
			return guess.Derive(ir.Dict, members[i])
		}
		d.Put(members[i], members[i+1])
	}
	return d
}

func (w *Walker) concat(f *frame, pc int) value.Value {
	pieces := w.operands(f, f.fn.Code[pc].A)
	if len(pieces) == 1 && f.fn.Code[pc].Op == ir.OpConcat && guess.IsUnknown(pieces[0]) {
		return pieces[0]
	}
	joined := w.compute(f, pc)
	if guess.IsUnknown(joined) {
		return guess.Concat(guess.TypeOf(joined), pieces...)
	}
	return joined
}

func (w *Walker) add(f *frame, pc int) value.Value {
	in := &f.fn.Code[pc]
	a, b := w.operand(f, in.A), w.operand(f, in.B)
	first, ok := a.(*value.List)
	if second, both := b.(*value.List); ok && both && !first.IsTuple() {
		return value.NewList(slices.Concat(first.Items(), second.Items())...)
	}
	sum := w.compute(f, pc)
	if guess.IsUnknown(sum) && (guess.TypeOf(a).Is(ir.KindStr|ir.KindUndefined) || guess.TypeOf(b).Is(ir.KindStr|ir.KindUndefined)) {
		joined := guess.Concat(guess.TypeOf(sum), a, b)
		joined.Gaps = guess.AddGaps(joined.Gaps, sum.(*guess.Unknown).Gaps)
		return joined
	}
	return sum
}

// textMethods has what the common methods of text give.
var textMethods = map[string]ir.Type{
	"split": ir.Strs, "rsplit": ir.Strs, "splitlines": ir.Strs,
	"strip": ir.Str, "lstrip": ir.Str, "rstrip": ir.Str, "lower": ir.Str, "upper": ir.Str, "replace": ir.Str,
}

// method knows dict.get, the one method that guards against what is missing.
func (w *Walker) method(f *frame, pc int) value.Value {
	in := &f.fn.Code[pc]
	args := w.operands(f, in.B)
	if err := methodFailure(args[0], f.fn.Text(in.A)); err != nil {
		return w.broken(f, pc, guess.Derive(ir.Any, args...), err)
	}
	if t, typed := textMethods[f.fn.Text(in.A)]; typed && guess.IsUnknown(args[0]) && guess.TypeOf(args[0]).Without(ir.KindUndefined).Is(ir.KindStr) {
		return guess.Derive(t.With(ir.KindUndefined), args...)
	} else if f.fn.Text(in.A) != "get" || len(args) < 2 {
		return w.compute(f, pc)
	}
	if args[0] == w.walk.anyVariables {
		w.mention(args[1])
	}
	d, ok := args[0].(*value.Dict)
	if !ok || !guess.IsKnown(args[1]) {
		return guess.Derive(ir.Any, args[:2]...)
	}
	if v, found := d.Lookup(args[1]); found {
		return w.Resolve(v)
	}
	return append(args, value.None)[2]
}

// condition gives a conditional's verdict.
func (w *Walker) condition(f *frame, pc int) value.Value {
	in := &f.fn.Code[pc]
	v := w.operand(f, in.A)
	if guess.IsUnknown(v) {
		w.use(f, v)
		w.Doomed = w.Doomed || f.top && f.reach() == certain && guess.IsMissing(v)
	}
	t := guess.TypeOf(v).Without(ir.KindUndefined)
	if in.B == ir.FromTemplate && t.MayBe(ir.KindStr) {
		return guess.Of(ir.Bool)
	}
	if !t.MayBe(ir.KindBool | ir.KindUndefined) {
		literal := in.A.IsConst() || guess.IsUnknown(v) && !w.Host.Open
		if def := definition(f.fn, pc, in.A); def >= 0 && f.fn.Code[def].Op != ir.OpMove {
			literal = literal && f.fn.Code[def].Op == ir.OpAttr || !w.StaticType(f.fn, def).MayBe(ir.KindBool)
		} else if def >= 0 {
			literal = false
		}
		w.tell(NoBoolean{t, literal, f.fn.Pos[pc]})
	}
	if text, _ := guess.Text(v); in.B == ir.FromPlaybook && (v == value.None || t.Is(ir.KindStr) && strings.TrimSpace(text) == "") {
		return value.True
	}
	if truth, known := guess.Truth(v); known {
		return value.Bool(truth)
	}
	return guess.Of(ir.Bool)
}

// definition finds the last instruction before pc that sets a register. It returns -1 for a constant.
func definition(fn *ir.Func, pc int, reg ir.Operand) int {
	for pc--; pc >= 0 && !reg.IsConst(); pc-- {
		if in := &fn.Code[pc]; in.Op.Info().Result && in.Dst == reg {
			return pc
		}
	}
	return -1
}

// StaticType is the type that the IR gives an instruction, whatever the variables are.
func (w *Walker) StaticType(fn *ir.Func, pc int) ir.Type {
	if fn.Types != nil {
		return fn.Types[pc]
	}
	if w.walk.types[fn] == nil { // a play's own code has been through no pass
		w.walk.types[fn] = typing.Types(fn, w.walk.Machine.Library)
	}
	return w.walk.types[fn][pc]
}
