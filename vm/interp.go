package vm

import (
	"errors"
	"fmt"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/vm/internal/object"
)

// activation is one running Func.
type activation struct {
	*evaluator
	fn    *ir.Func
	sites sites // nil while folding
	regs  []value.Value
	pc    int

	file      *templateFile
	lineage   *lineage // nil in a template that keeps its names in registers
	scope     *scope
	recursion *object.Recursion // for the first loop of a recursive loop's Func
	stepping  bool              // run is to stop after each instruction
}

func (a *activation) get(o ir.Operand) value.Value {
	if o.IsConst() {
		return a.fn.Consts[^o]
	}
	return a.regs[o]
}

// gather copies the members of a Vals operand onto the stack.
func (a *activation) gather(list ir.Operand) []value.Value {
	return a.fill(a.reserve(len(a.fn.Lists[list])), list)
}

func (a *activation) fill(values []value.Value, list ir.Operand) []value.Value {
	for i, o := range a.fn.Lists[list] {
		values[i] = a.get(o)
	}
	return values
}

func (a *activation) pos() diag.Pos { return a.fn.Pos[max(a.pc-1, 0)] }

// run executes up to an instruction that suspends or returns.
func (a *activation) run() (*ir.Instr, error) {
	if a.machine.Overseer != nil && !a.stepping {
		return a.overseen()
	}
	top := a.top
	for {
		in := &a.fn.Code[a.pc]
		a.pc++
		var err error
		switch in.Op {
		case ir.OpNop:
		case ir.OpJump:
			a.pc = int(in.A)
		case ir.OpJumpIf, ir.OpJumpUnless:
			var holds bool
			if holds, err = truth(a.get(in.A)); err == nil && holds == (in.Op == ir.OpJumpIf) {
				a.pc = int(in.B)
			}
		case ir.OpNext:
			err = a.next(in)
		case ir.OpKeep:
			a.get(in.A).(*object.Loop).Keep()
		case ir.OpEmit:
			err = a.get(in.A).(*buffer).add(a.get(in.B))
		case ir.OpSetAttr:
			err = object.SetAttr(a.get(in.A), a.fn.Text(in.B), a.get(in.C))
		case ir.OpExtension:
			err = a.requireExtension(a.fn.Text(in.A), a.fn.Text(in.B))
		case ir.OpKnown:
			_, err = a.builtin(Filter+BuiltinKind(in.B), a.fn.Text(in.A)) //nolint:gosec // B is 0 or 1
		case ir.OpEnter:
			a.scope = &scope{parent: a.scope}
		case ir.OpLeave:
			a.scope = a.scope.parent
		case ir.OpStore:
			a.scope.set(a.fn.Text(in.A), a.get(in.B))
		case ir.OpDefBlock:
			a.lineage.defineBlock(a.fn.Text(in.A), block{a.fn.Funcs[in.B], in.C == 1})
		case ir.OpReturn:
			return in, nil
		case ir.OpIter:
			var done bool
			if done, err = a.recallLoop(in); !done {
				a.regs[in.Dst], err = a.evaluateStatement(in)
			}
		case ir.OpFilter, ir.OpMethod:
			var done bool
			if done, err = a.recallChain(in); done {
				break
			}
			fallthrough
		default:
			if in.Op.Info().Suspends {
				return in, nil
			}
			var v value.Value
			if v, err = a.evaluate(in); value.Oversized(v) {
				err = value.ErrTooLarge
			}
			a.regs[in.Dst], a.top = v, top
		}
		if err != nil || a.stepping {
			return nil, at(err, a.pos())
		}
	}
}

// evaluate carries out an instruction that only gives a result.
func (a *activation) evaluate(in *ir.Instr) (value.Value, error) {
	switch in.Op {
	case ir.OpMove:
		return a.get(in.A), nil
	case ir.OpLoad, ir.OpLocal:
		return a.load(a.fn.Text(in.A)), nil
	case ir.OpAttr:
		return a.attr(a.get(in.A), a.get(in.B)), nil
	case ir.OpItem:
		return a.item(a.get(in.A), a.get(in.B))
	case ir.OpSlice:
		bounds := a.gather(in.B)
		return value.Slice(a.get(in.A), bounds[0], bounds[1], bounds[2])
	case ir.OpUnpack:
		return a.unpack(a.get(in.A), int(in.B))
	case ir.OpList:
		return value.NewList(a.fill(make([]value.Value, len(a.fn.Lists[in.A])), in.A)...), nil
	case ir.OpTuple:
		return value.NewTuple(a.fill(make([]value.Value, len(a.fn.Lists[in.A])), in.A)...), nil
	case ir.OpDict:
		return newDict(a.gather(in.A))
	case ir.OpBlank:
		return value.Blank{}, nil
	case ir.OpNot:
		holds, err := truth(a.get(in.A))
		return value.Bool(!holds), err
	case ir.OpNeg:
		return value.Neg(a.get(in.A))
	case ir.OpPlus:
		return value.Plus(a.get(in.A))
	case ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpDiv, ir.OpFloorDiv, ir.OpMod, ir.OpPow:
		return a.arithmetic(in.Op, a.get(in.A), a.get(in.B))
	case ir.OpEq, ir.OpNe:
		equal, err := a.equal(a.get(in.A), a.get(in.B))
		return value.Bool(equal == (in.Op == ir.OpEq)), err
	case ir.OpLt, ir.OpLe, ir.OpGt, ir.OpGe:
		return a.order(in.Op, a.get(in.A), a.get(in.B))
	case ir.OpIn:
		return a.contains(a.get(in.B), a.get(in.A))
	case ir.OpTilde:
		return a.tilde(a.gather(in.A))
	case ir.OpConcat:
		return a.concat(a.gather(in.A)), nil
	case ir.OpNewlines:
		return a.withNewlines(a.get(in.A), int(in.B), a.fn.Text(in.C))
	case ir.OpFilter, ir.OpTest, ir.OpLookup, ir.OpFunction, ir.OpMethod, ir.OpInvoke:
		return a.call(in)
	case ir.OpEmbedded:
		return a.embedded(a.get(in.A).(value.Str)), nil
	case ir.OpFinish:
		defer a.newTemplate()
		return a.finish(a.get(in.A))
	case ir.OpCondition:
		defer a.newTemplate()
		return a.verdict(a.get(in.A), in.B, a.pos())
	case ir.OpRaise:
		if ir.Refusal(in.B) == ir.NestedTemplate {
			return nil, &fault{cause: errors.New(a.fn.Text(in.A)), pos: a.pos(), hint: ir.NestedTemplates.Hint()}
		}
		return nil, errors.New(a.fn.Text(in.A))
	}
	return a.evaluateStatement(in)
}

func (a *activation) evaluateStatement(in *ir.Instr) (value.Value, error) {
	switch in.Op {
	case ir.OpBuffer:
		return &buffer{strict: in.A == 1}, nil
	case ir.OpCollect:
		return a.concat(a.get(in.A).(*buffer).pieces), nil
	case ir.OpReread:
		return a.reread(a.get(in.A), a.get(in.B), in.C), nil
	case ir.OpScalar:
		written, ok := a.vars.Lookup(a.fn.Text(in.A))
		return value.Bool(ok && IsScalar(written)), nil
	case ir.OpSplice:
		return a.splice(a.get(in.A).(*buffer).pieces, a.pos())
	case ir.OpOmit:
		return Omitted(a.machine.Dialect, a.expand(a.get(in.A)), in.B == 1), nil
	case ir.OpIter:
		recursion := a.recursion
		a.recursion = nil
		return object.NewLoop(a.get(in.A), in.B == 1, recursion)
	case ir.OpOwn:
		return a.own(a.get(in.A), a.fn.Text(in.B), in.C == 1), nil
	case ir.OpTemplate:
		return a.runTemplate(a.fn.Funcs[in.A])
	case ir.OpMacro:
		return a.newMacro(in), nil
	case ir.OpPassed:
		return value.Bool(a.scope.passed(a.fn.Text(in.A))), nil
	case ir.OpBlock:
		return a.showBlock(a.fn.Text(in.A), in.B == 1)
	case ir.OpSource:
		return a.source(a.get(in.A), a.fn.Text(in.B), in.C)
	}
	panic(fmt.Sprintf("vm: no way to run %s", in.Op))
}

func (a *activation) next(in *ir.Instr) error {
	loop := a.get(in.A).(*object.Loop)
	if loop.Outdated() {
		return errors.New("dictionary changed size during iteration")
	}
	item, ok := loop.Next()
	if !ok {
		a.pc = int(in.B)
		return nil
	}
	if list, index := loop.Place(); value.OwnershipOf(list) != value.Shared {
		item = a.member(list, value.Int(index), item)
	}
	a.regs[in.Dst] = a.force(item)
	return a.step()
}
