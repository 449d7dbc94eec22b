package dump

import (
	"fmt"
	"strings"

	"playc/ir"
	"playc/ir/value"
)

// instruction spells one instruction.
type instruction struct {
	fn     *ir.Func
	pc     int
	hidden bool // its constants are secret
}

func (i instruction) String() string {
	in := &i.fn.Code[i.pc]
	if in.Op == ir.OpTask {
		return i.task(i.fn.Tasks[in.A], in.B)
	}
	result := ""
	if in.Op.Info().Result {
		result = fmt.Sprintf("r%d", in.Dst)
		if i.fn.Types != nil {
			result += ":" + i.fn.Types[i.pc].String()
		}
		result = fmt.Sprintf("%-12s =", result)
	}
	return fmt.Sprintf("%-14s %-11s %s", result, in.Op, i.operands(in))
}

func (i instruction) task(task *ir.Task, absent ir.Operand) string {
	name := title(task.Name)
	if name == "" {
		name = word(value.String(task.Action))
	}
	return "task " + strings.Join(append([]string{name, fmt.Sprintf("else @%d", absent)}, i.traits(task)...), ", ")
}

// traits spells what the scheduler knows of a task.
func (i instruction) traits(task *ir.Task) (parts []string) {
	for keyword, v := range task.Keywords.All() {
		switch {
		case keyword == "module_defaults" && i.hidden:
			parts = append(parts, keyword+"="+Mask)
		case keyword == "module_defaults": // only its own, since the others may be meant for a no_log task
			if byAction, _ := v.(*value.Dict); byAction.Has(task.Resolved) {
				parts = append(parts, keyword+"="+Value(byAction.At(task.Resolved)))
			}
		case keyword != "collections" || value.Truth(v):
			parts = append(parts, keyword+"="+Value(v))
		}
	}
	if len(task.Tags) > 0 && !task.Implicit {
		parts = append(parts, "tags="+Value(value.Strings(task.Tags)))
	}
	if task.Excluded {
		parts = append(parts, "excluded")
	}
	return parts
}

func (i instruction) operands(in *ir.Instr) string {
	switch in.Op {
	case ir.OpDict:
		return i.pairs(i.fn.Lists[in.A])
	case ir.OpCall:
		return i.name(in.A) + " " + i.arguments(in.B)
	case ir.OpReport:
		return fmt.Sprintf("%s, onfail @%d", i.value(in.A), in.B)
	case ir.OpRaise, ir.OpUnsupported: // the message may quote an argument
		if i.hidden {
			return Mask
		}
	case ir.OpNotify:
		return instruction{fn: i.fn}.value(in.A)
	default:
	}
	var parts []string
	for n, o := range in.Operands() {
		if text := i.operand(in.Op.Info().Operands[n], *o); text != "" {
			parts = append(parts, text)
		}
	}
	return strings.Join(parts, ", ")
}

func (i instruction) operand(kind ir.OperandKind, o ir.Operand) string {
	switch kind {
	case ir.Val:
		return i.value(o)
	case ir.Name:
		if i.fn.Text(o) == "" {
			return ""
		}
		return i.name(o)
	case ir.Vals:
		members := make([]string, len(i.fn.Lists[o]))
		for n, member := range i.fn.Lists[o] {
			members[n] = i.value(member)
		}
		return strings.Join(members, ", ")
	case ir.Target:
		return fmt.Sprintf("@%d", o)
	case ir.Imm:
		return fmt.Sprint(o)
	case ir.KeywordRef:
		return ir.Keyword(o).String()
	case ir.StageRef:
		return ir.Stage(o).String()
	case ir.RefusalRef:
		return ir.Refusal(o).String()
	case ir.FuncRef:
		return fmt.Sprintf("f%d", o)
	case ir.TaskRef:
		if role := i.fn.Tasks[o].Scope.Role; role != nil {
			return word(value.String(role.Name))
		}
		return title(i.fn.Tasks[o].Name)
	default:
		return ""
	}
}

func (i instruction) name(o ir.Operand) string {
	if o.IsConst() {
		return word(i.fn.Const(o))
	}
	return i.value(o)
}

func (i instruction) value(o ir.Operand) string {
	switch {
	case !o.IsConst():
		return fmt.Sprintf("r%d", o)
	case i.hidden:
		return Mask
	}
	return Value(i.fn.Const(o))
}

func (i instruction) pairs(members []ir.Operand) string {
	var parts []string
	for n := 0; n+1 < len(members); n += 2 {
		key, member := members[n], i
		member.hidden = i.hidden || key.IsConst() && secretKey(i.fn.Const(key))
		parts = append(parts, i.name(key)+"="+member.value(members[n+1]))
	}
	return strings.Join(parts, " ")
}

// arguments spells a constant dict as the dict instruction that it was folded from.
func (i instruction) arguments(o ir.Operand) string {
	if !o.IsConst() {
		return i.value(o)
	}
	args, ok := i.fn.Const(o).(*value.Dict)
	if !ok {
		return i.value(o)
	}
	parts := make([]string, args.Len())
	for n, e := range args.Entries() {
		member := Mask
		if !i.hidden && !secretKey(e.Key) {
			member = Value(e.Value)
		}
		parts[n] = word(e.Key) + "=" + member
	}
	return strings.Join(parts, " ")
}
