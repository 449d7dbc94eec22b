package dump

import (
	"playc/ir"
	"playc/ir/secret"
)

// hiddenInstructions marks the instructions of a span whose constants are secret.
func hiddenInstructions(fn *ir.Func, span ir.Span, all bool) []bool {
	hidden := make([]bool, span.End-span.Start)
	all = all || span.Task != nil && span.Task.MayHideOutput()
	// Backwards, so that a register is known to be secret before its definition is met.
	secretRegs := map[ir.Operand]bool{}
	for pc := span.End - 1; pc >= span.Start; pc-- {
		in := &fn.Code[pc]
		hide := all || in.Op.Info().Result && secretRegs[in.Dst] || in.Op == ir.OpKeyword && secret.Name(ir.Keyword(in.A).String())
		hidden[pc-span.Start] = hide
		if hide {
			for o := range fn.Reads(pc) {
				secretRegs[*o] = true
			}
		}
		if in.Op != ir.OpDict {
			continue
		}
		for members := fn.Lists[in.A]; len(members) > 1; members = members[2:] {
			if members[0].IsConst() && secretKey(fn.Const(members[0])) {
				secretRegs[members[1]] = true
			}
		}
	}
	return hidden
}
