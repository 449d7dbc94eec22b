package ir

import (
	"fmt"
	"math/big"

	"playc/ir/value"
)

// maxRegs is far above what any template needs.
const maxRegs = 1 << 20

// Verify checks every Func of p with VerifyFunc, and that p's own structure is whole.
func Verify(p *Program) error {
	for _, play := range p.Plays {
		if play == nil || play.Body == nil || play.Scope == nil {
			return fmt.Errorf("%s: a play lacks its body or its scope", p.Path)
		}
		for _, handler := range play.Handlers {
			if handler == nil || handler.Body == nil || len(handler.Body.Tasks) == 0 {
				return fmt.Errorf("%s: a handler lacks its task", play.Pos)
			}
		}
	}
	for fn := range p.Funcs() {
		if err := VerifyFunc(fn); err != nil {
			return err
		}
	}
	return nil
}

// VerifyFunc checks the IR's rules in fn and in the Funcs within it:
//
//   - every operand is in range and of the kind that its opcode's row names, and control never runs off the end;
//   - on every path a register is set before it is read, with no task instruction between;
//   - all paths to an instruction have opened the same number of always sections, and all are closed at the end;
//   - once types are known, they agree with what each instruction gives and takes.
//
// A failure is a fault in playc. It is never the playbook's.
func VerifyFunc(fn *Func) error {
	if len(fn.Code) == 0 || len(fn.Pos) != len(fn.Code) || fn.Types != nil && len(fn.Types) != len(fn.Code) ||
		fn.Effects != nil && len(fn.Effects) != len(fn.Code) {
		return fmt.Errorf("%s: %d instructions have %d positions and %d types", fn.Name, len(fn.Code), len(fn.Pos), len(fn.Types))
	}
	if fn.Regs < 0 || fn.Regs > maxRegs {
		return fmt.Errorf("%s: it asks for %d registers", fn.Name, fn.Regs)
	}
	for _, rule := range [...]func(*Func) error{verifyOperands, verifyPaths, verifyTypes} {
		if err := rule(fn); err != nil {
			return err
		}
	}
	for _, inner := range fn.Funcs {
		if inner == nil {
			return fmt.Errorf("%s: an inner function is missing", fn.Name)
		}
		if err := VerifyFunc(inner); err != nil {
			return err
		}
	}
	return nil
}

func (f *Func) faultAt(pc int, format string, args ...any) error {
	return fmt.Errorf("%s: instruction %d (%s): %s", f.Name, pc, f.Pos[pc], fmt.Sprintf(format, args...))
}

func verifyOperands(f *Func) error {
	for i, task := range f.Tasks {
		if task == nil || task.Scope == nil {
			return fmt.Errorf("%s: task %d is missing or lacks its scope", f.Name, i)
		}
	}
	for pc := range f.Code {
		in := &f.Code[pc]
		if int(in.Op) >= len(Ops) || in.Op.Info().Name == "" {
			return f.faultAt(pc, "there is no opcode %d", in.Op)
		}
		info := in.Op.Info()
		if info.Result && !within(in.Dst, f.Regs) {
			return f.faultAt(pc, "%s sets r%d, of %d registers", in.Op, in.Dst, f.Regs)
		}
		for n, o := range in.Operands() {
			if !f.validOperand(info.Operands[n], *o) {
				return f.faultAt(pc, "operand %c of %s is out of range or of the wrong kind", 'A'+n, in.Op)
			}
		}
		if in.Op == OpDict && len(f.Lists[in.A])%2 != 0 {
			return f.faultAt(pc, "dict has a key without a value")
		}
	}
	if last := len(f.Code) - 1; !f.Code[last].Op.Info().Ends {
		return f.faultAt(last, "control runs off the end")
	}
	return nil
}

func within(o Operand, limit int) bool { return o >= 0 && int(o) < limit }

func (f *Func) validOperand(kind OperandKind, o Operand) bool {
	switch kind {
	case Val:
		return within(o, f.Regs) || within(^o, len(f.Consts)) && f.Const(o) != nil
	case Name:
		if !within(^o, len(f.Consts)) {
			return false
		}
		_, ok := f.Const(o).(value.Str)
		return ok
	case KeywordRef:
		return within(o, len(keywords))
	case StageRef:
		return within(o, len(stageNames))
	case RefusalRef:
		return within(o, len(refusalNames))
	case Vals:
		if !within(o, len(f.Lists)) {
			return false
		}
		for _, member := range f.Lists[o] {
			if !f.validOperand(Val, member) {
				return false
			}
		}
		return true
	case Target:
		return within(o, len(f.Code))
	case FuncRef:
		return within(o, len(f.Funcs))
	case TaskRef:
		return within(o, len(f.Tasks))
	default:
		return true
	}
}

// arrival is what holds on every path to an instruction.
type arrival struct {
	reached bool
	set     *big.Int // the registers that hold a value; never changed once stored
	held    int      // the always sections that are open
}

// verifyPaths follows the edge of a catch from the catch alone: no later instruction has fewer registers set.
func verifyPaths(f *Func) error {
	none := new(big.Int)
	arrivals := make([]arrival, len(f.Code))
	arrivals[0] = arrival{reached: true, set: none}
	for work := []int{0}; len(work) > 0; {
		pc := work[len(work)-1]
		work = work[:len(work)-1]
		in, next := &f.Code[pc], arrivals[pc]
		for o := range f.Reads(pc) {
			if !o.IsConst() && next.set.Bit(int(*o)) == 0 {
				return f.faultAt(pc, "%s reads r%d, which on some path is not set since the last task", in.Op, *o)
			}
		}
		switch in.Op {
		case OpTask:
			next.set = none
		case OpHold:
			next.held++
		case OpRelease:
			if next.held--; next.held < 0 {
				return f.faultAt(pc, "release has no hold")
			}
		default:
		}
		if in.Op.Info().Result {
			next.set = new(big.Int).SetBit(next.set, int(in.Dst), 1)
		}
		if in.Op == OpEnd && next.held != 0 {
			return f.faultAt(pc, "a hold is never released")
		}
		for _, to := range f.Successors(pc) {
			switch known := &arrivals[to]; {
			case !known.reached:
				*known = next
			case known.held != next.held:
				return f.faultAt(to, "it is reached with %d and with %d always sections open", known.held, next.held)
			default:
				both := new(big.Int).And(known.set, next.set)
				if both.Cmp(known.set) == 0 {
					continue
				}
				known.set = both
			}
			work = append(work, to)
		}
	}
	return nil
}

// resultOperand is the operand in which an instruction takes a task's result.
func resultOperand(in *Instr) (Operand, bool) {
	switch in.Op {
	case OpReport, OpItemDone, OpRetry:
		return in.A, true
	case OpBind, OpJudge, OpRegister:
		return in.B, true
	default:
		return 0, false
	}
}

func verifyTypes(f *Func) error {
	if f.Types == nil {
		return nil
	}
	for span := range f.Spans() {
		given := map[Operand]Type{}
		for pc := span.Start; pc < span.End; pc++ {
			if in := &f.Code[pc]; in.Op.Info().Result {
				t, ok := given[in.Dst]
				if !ok {
					t = f.Types[pc]
				}
				given[in.Dst] = t.Union(f.Types[pc])
			}
		}
		typeOf := func(o Operand) Type {
			if o.IsConst() {
				return TypeOf(f.Const(o))
			}
			return given[o]
		}
		for pc := span.Start; pc < span.End; pc++ {
			in := &f.Code[pc]
			if o, ok := resultOperand(in); ok && !typeOf(o).MayBe(KindDict) {
				return f.faultAt(pc, "%s takes a result and is given %s", in.Op, typeOf(o))
			}
			if in.Op == OpMove && !f.Types[pc].MayBe(typeOf(in.A).Possible()) {
				return f.faultAt(pc, "move makes %s of %s", f.Types[pc], typeOf(in.A))
			}
			if in.Op == OpDict && !f.Types[pc].MayBe(KindDict) {
				return f.faultAt(pc, "dict gives %s", f.Types[pc])
			}
		}
	}
	return nil
}
