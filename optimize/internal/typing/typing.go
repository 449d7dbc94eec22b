// Package typing says what one instruction gives and does, for the types pass and for the abstract world.
package typing

import (
	"iter"
	"math"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/vm"
)

// Types gives the type of each instruction's result. A register that is set in several places is taken to hold anything.
func Types(fn *ir.Func, library vm.Library) []ir.Type {
	types, registers, definitions := make([]ir.Type, len(fn.Code)), make([]ir.Type, fn.Regs), make([]int, fn.Regs)
	typeOf := func(o ir.Operand) ir.Type {
		switch {
		case o.IsConst():
			return ir.TypeOf(fn.Const(o))
		case definitions[o] == 1:
			return registers[o]
		}
		return ir.Any
	}
	for span := range fn.Spans() {
		code := fn.Code[span.Start:span.End]
		for i := range code {
			if code[i].Op.Info().Result {
				definitions[code[i].Dst]++
			}
		}
		for pc := span.Start; pc < span.End; pc++ {
			if types[pc] = Result(fn, pc, typeOf, library); fn.Code[pc].Op.Info().Result {
				registers[fn.Code[pc].Dst] = types[pc]
			}
		}
		for i := range code {
			if code[i].Op.Info().Result {
				definitions[code[i].Dst], registers[code[i].Dst] = 0, ir.Any
			}
		}
	}
	return types
}

// Result is the type of the result of the instruction at pc, given those of its operands.
func Result(fn *ir.Func, pc int, typeOf func(ir.Operand) ir.Type, library vm.Library) ir.Type {
	in := &fn.Code[pc]
	// An operator hands on an undefined operand.
	passing := func(t ir.Type) ir.Type {
		for o := range fn.Reads(pc) {
			if typeOf(*o).MayBe(ir.KindUndefined) {
				return t.With(ir.KindUndefined)
			}
		}
		return t
	}
	switch in.Op {
	case ir.OpMove:
		return typeOf(in.A)
	case ir.OpFinish:
		return finished(typeOf(in.A))
	case ir.OpNewlines:
		return typeOf(in.A)
	case ir.OpList, ir.OpTuple, ir.OpUnpack:
		return ir.List
	case ir.OpDict, ir.OpCatch, ir.OpArgs, ir.OpCall, ir.OpSkip, ir.OpJudge, ir.OpRetry, ir.OpLoopDone, ir.OpMeta:
		return ir.Dict
	case ir.OpCondition:
		return ir.Bool
	case ir.OpNot, ir.OpEq, ir.OpNe, ir.OpLt, ir.OpLe, ir.OpGt, ir.OpGe, ir.OpIn:
		return passing(ir.Bool)
	case ir.OpTilde:
		return passing(ir.Str)
	case ir.OpConcat:
		return passing(joined(fn.Lists[in.A], typeOf))
	case ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpDiv, ir.OpFloorDiv, ir.OpMod:
		return passing(arithmetic(in.Op, typeOf(in.A).Without(ir.KindUndefined), typeOf(in.B).Without(ir.KindUndefined)))
	case ir.OpFilter, ir.OpTest:
		if b := builtin(fn, in, library); b != nil {
			return b.Result.With(ir.KindUndefined) // which is how one fails
		}
	default:
	}
	return ir.Any
}

func finished(t ir.Type) ir.Type {
	if t.MayBe(ir.KindOther) {
		t = ir.Any // a lazy sequence, for one, becomes a list
	}
	return t.Without(ir.KindUndefined)
}

// joined is a string if two pieces are sure to count. A lone piece keeps its type.
func joined(pieces []ir.Operand, typeOf func(ir.Operand) ir.Type) ir.Type {
	certain, lone := 0, ir.Type{Kinds: ir.KindStr}
	for _, piece := range pieces {
		if t := typeOf(piece); !t.MayBe(ir.KindNone) {
			certain, lone = certain+1, lone.Union(t)
		}
	}
	switch certain {
	case 0:
		return ir.Any
	case 1:
		return lone
	}
	return ir.Str
}

func arithmetic(op ir.Op, a, b ir.Type) ir.Type {
	const whole, number = ir.KindBool | ir.KindInt, ir.KindBool | ir.KindInt | ir.KindFloat
	switch {
	case a.Is(whole) && b.Is(whole) && op != ir.OpDiv:
		return ir.Int
	case a.Is(number) && b.Is(number):
		return ir.Int.Union(ir.Float)
	case a.Is(ir.KindStr) && (op == ir.OpAdd || op == ir.OpMod):
		return ir.Str
	case a.Is(ir.KindList) && op == ir.OpAdd:
		return ir.List
	}
	return ir.Any
}

// Effects is what the instruction at pc may observe or do, beyond what the variables that it reads do.
func Effects(fn *ir.Func, pc int, library vm.Library) ir.Effects {
	in := &fn.Code[pc]
	effects := in.Op.Info().Effects
	if in.Op == ir.OpLoad && fn.Text(in.A) == "hostvars" {
		effects |= ir.ReadsOtherHosts
	}
	for kind, name := range Builtins(fn, pc) {
		if b := find(library, kind, name); b != nil {
			effects |= b.Effects
		} else {
			effects |= ir.ReadsVariables | ir.ReadsController | ir.Changes
		}
	}
	return effects
}

func find(library vm.Library, kind vm.BuiltinKind, name string) *vm.Builtin {
	if library == nil {
		return nil
	}
	return library.Find(kind, name)
}

func builtin(fn *ir.Func, in *ir.Instr, library vm.Library) *vm.Builtin {
	if in.Op == ir.OpTest {
		return find(library, vm.Test, fn.Text(in.A))
	}
	return find(library, vm.Filter, fn.Text(in.A))
}

// Builtins yields the filters, tests and lookups that the instruction at pc names, those
// that it hands to map, select and their kin included.
func Builtins(fn *ir.Func, pc int) iter.Seq2[vm.BuiltinKind, string] {
	return func(yield func(vm.BuiltinKind, string) bool) {
		switch in := &fn.Code[pc]; in.Op {
		case ir.OpTest:
			yield(vm.Test, fn.Text(in.A))
		case ir.OpLookup:
			yield(vm.Lookup, fn.Text(in.A))
		case ir.OpLoop:
			if name := fn.Text(in.B); name != "" {
				yield(vm.Lookup, name)
			}
		case ir.OpFilter:
			kind, at := applied(fn.Text(in.A))
			args := fn.Lists[in.B]
			if !yield(vm.Filter, fn.Text(in.A)) || at == 0 || at >= len(args) || !args[at].IsConst() {
				return
			}
			if name, ok := fn.Const(args[at]).(value.Str); ok {
				yield(kind, name.Text)
			}
		default:
		}
	}
}

// applied says which argument of a filter names another builtin, or 0 if none does.
func applied(filter string) (kind vm.BuiltinKind, argument int) {
	switch strings.TrimPrefix(filter, "ansible.builtin.") {
	case "map":
		return vm.Filter, 1
	case "select", "reject":
		return vm.Test, 1
	case "selectattr", "rejectattr":
		return vm.Test, 2
	}
	return vm.Filter, 0
}

// Costly reports whether the instruction at pc, whose operands are known, might build something
// huge. A run might never get there, so it is not worked out beforehand.
func Costly(fn *ir.Func, pc int, get func(ir.Operand) value.Value) bool {
	const limit = 1 << 16
	size := func(o ir.Operand) float64 {
		if n, err := value.Length(get(o)); err == nil {
			return float64(n)
		}
		n, _ := value.AsFloat(get(o))
		return math.Abs(n)
	}
	switch in := &fn.Code[pc]; in.Op {
	case ir.OpMul:
		return (!value.IsNumber(get(in.A)) || !value.IsNumber(get(in.B))) && size(in.A)*size(in.B) > limit
	case ir.OpPow:
		return math.Log2(size(in.A)+1)*size(in.B) > limit
	case ir.OpFilter, ir.OpMethod:
		args := slices.Concat(fn.Lists[in.B][min(1, len(fn.Lists[in.B])):], fn.Lists[in.C])
		return slices.ContainsFunc(args, func(o ir.Operand) bool { return value.IsNumber(get(o)) && size(o) > limit })
	default:
		return false
	}
}
