package dump

import (
	"slices"
	"strconv"
	"strings"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
)

// reader turns the registers of one task back into expressions.
type reader struct {
	fn     *ir.Func
	span   ir.Span
	hidden []bool // by instruction: its constants are secret
}

// expression is a spelling. It is loose if it needs brackets as an operand.
type expression struct {
	text  string
	loose bool
}

func (e expression) tight() string {
	if e.loose {
		return "(" + e.text + ")"
	}
	return e.text
}

// definitions lists the instructions before pc that set a register. A catch only says where a failure goes.
func (r reader) definitions(reg ir.Operand, pc int) (found []int) {
	for at := r.span.Start; at < pc; at++ {
		if in := &r.fn.Code[at]; in.Op.Info().Result && in.Dst == reg && in.Op != ir.OpCatch {
			found = append(found, at)
		}
	}
	return found
}

// operand spells one of the instruction at pc.
func (r reader) operand(o ir.Operand, pc int) expression {
	if o.IsConst() {
		return expression{text: instruction{fn: r.fn, hidden: r.hidden[pc-r.span.Start]}.value(o)}
	}
	switch at := r.definitions(o, pc); len(at) {
	case 0:
		return expression{text: "?"}
	case 1:
		return r.result(at[0])
	default:
		return r.choice(at)
	}
}

// choice spells a register that several ways set.
func (r reader) choice(at []int) expression {
	first, after := r.result(at[0]), &r.fn.Code[at[0]+1]
	if after.Op == ir.OpJump {
		for pc := at[0]; pc >= r.span.Start; pc-- {
			if in := &r.fn.Code[pc]; in.Op == ir.OpJumpUnless && int(in.B) == at[0]+2 {
				return expression{first.tight() + " if " + r.operand(in.A, pc).text + " else " + r.result(at[1]).text, true}
			}
		}
	}
	word, known := map[ir.Op]string{ir.OpJumpIf: " or ", ir.OpJumpUnless: " and ", ir.OpGiven: ", or if that is omit "}[after.Op]
	if !known { // a pass has decided the branch
		return r.result(at[len(at)-1])
	}
	parts := make([]string, len(at))
	for i, pc := range at {
		parts[i] = r.result(pc).text
		if len(r.definitions(r.fn.Code[pc].A, pc)) > 1 {
			parts[i] = "(" + parts[i] + ")"
		}
	}
	return expression{strings.Join(parts, word), true}
}

func (r reader) list(list ir.Operand, pc int) (items []expression) {
	for _, o := range r.fn.Lists[list] {
		items = append(items, r.operand(o, pc))
	}
	return items
}

func joined(items []expression, separator string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = item.text
	}
	return strings.Join(texts, separator)
}

// arguments spells those of a call, from the first'th positional one on.
func (r reader) arguments(pc, first int) string {
	in := &r.fn.Code[pc]
	args := r.list(in.B, pc)[first:]
	for pairs := r.fn.Lists[in.C]; len(pairs) > 1; pairs = pairs[2:] {
		args = append(args, expression{text: r.fn.Text(pairs[0]) + "=" + r.operand(pairs[1], pc).text})
	}
	return joined(args, ", ")
}

// result spells what the instruction at pc gives.
func (r reader) result(pc int) expression {
	in := &r.fn.Code[pc]
	a := func() expression { return r.operand(in.A, pc) }
	switch in.Op {
	case ir.OpNewlines:
		if at := r.definitions(in.A, pc); len(at) == 1 && r.fn.Code[at[0]].Op == ir.OpConcat {
			return expression{text: strings.TrimSuffix(a().text, `"`) + `\n"`}
		}
		return a()
	case ir.OpMove, ir.OpFinish, ir.OpCondition, ir.OpReread, ir.OpOmit, ir.OpEmbedded:
		return a()
	case ir.OpLoad:
		return expression{text: r.fn.Text(in.A)}
	case ir.OpAttr:
		return expression{text: a().tight() + "." + r.fn.Text(in.B)}
	case ir.OpItem:
		return expression{text: a().tight() + "[" + r.operand(in.B, pc).text + "]"}
	case ir.OpSlice:
		return expression{text: a().tight() + "[" + strings.TrimSuffix(strings.ReplaceAll(":"+joined(r.list(in.B, pc), ":"), ":none", ":")[1:], ":") + "]"}
	case ir.OpList, ir.OpTuple:
		return expression{text: "[" + joined(r.list(in.A, pc), ", ") + "]"}
	case ir.OpDict:
		return expression{text: "{" + strings.Join(r.entries(pc, false), ", ") + "}"}
	case ir.OpBlank:
		return expression{text: `""`}
	case ir.OpNot, ir.OpNeg, ir.OpPlus:
		return expression{[...]string{"not ", "-", "+"}[in.Op-ir.OpNot] + a().tight(), true}
	case ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpDiv, ir.OpFloorDiv, ir.OpMod, ir.OpPow, ir.OpEq, ir.OpNe, ir.OpLt, ir.OpLe, ir.OpGt, ir.OpGe, ir.OpIn:
		return expression{a().tight() + " " + strings.Fields("+ - * / // % ** == != < <= > >= in")[in.Op-ir.OpAdd] + " " + r.operand(in.B, pc).tight(), true}
	case ir.OpTilde, ir.OpConcat:
		return r.text(pc)
	case ir.OpFilter, ir.OpTest, ir.OpMethod:
		text := r.list(in.B, pc)[0].tight() + map[ir.Op]string{ir.OpFilter: " | ", ir.OpTest: " is ", ir.OpMethod: "."}[in.Op] + r.fn.Text(in.A)
		if args := r.arguments(pc, 1); args != "" || in.Op == ir.OpMethod {
			text += "(" + args + ")"
		}
		return expression{text: text}
	case ir.OpFunction:
		return expression{text: r.fn.Text(in.A) + "(" + r.arguments(pc, 0) + ")"}
	case ir.OpLookup:
		return expression{text: "lookup(" + strings.TrimSuffix(strconv.Quote(r.fn.Text(in.A))+", "+r.arguments(pc, 0), ", ") + ")"}
	default:
	}
	return r.written(pc)
}

// text spells pieces as a string with its expressions in braces.
func (r reader) text(pc int) expression {
	var b strings.Builder
	for _, o := range r.fn.Lists[r.fn.Code[pc].A] {
		if piece := r.operand(o, pc).text; o.IsConst() && strings.HasPrefix(piece, `"`) {
			b.WriteString(piece[1 : len(piece)-1])
		} else if piece == Mask {
			b.WriteString(piece)
		} else {
			b.WriteString("{{ " + piece + " }}")
		}
	}
	return expression{text: `"` + b.String() + `"`}
}

// written gives the author's text for an instruction of a template that has tags.
func (r reader) written(pc int) expression {
	at, nearest := r.fn.Pos[pc], value.Str{}
	var search func(value.Value)
	search = func(v value.Value) {
		switch v := v.(type) {
		case *value.List:
			for _, item := range v.Items() {
				search(item)
			}
		case *value.Dict:
			for _, e := range v.Entries() {
				search(e.Value)
			}
		case value.Str:
			if pos := v.Pos(); pos.File == at.File && pos.Compare(at) <= 0 && (nearest.Pos() == diag.Pos{} || nearest.Pos().Compare(pos) < 0) {
				nearest = v
			}
		}
	}
	search(r.span.Task.Args)
	search(r.span.Task.Loop)
	for scope := r.span.Task.Scope; scope != nil; scope = scope.Parent {
		search(scope.Keywords)
	}
	if r.hidden[pc-r.span.Start] {
		return expression{text: Mask}
	}
	return expression{text: Value(nearest)}
}

// entries spells the members of a dict instruction: as arguments, or as those of a literal.
func (r reader) entries(pc int, asArguments bool) (entries []string) {
	for pairs := r.fn.Lists[r.fn.Code[pc].A]; len(pairs) > 1; pairs = pairs[2:] {
		member := r.operand(pairs[1], pc)
		if pairs[0].IsConst() && pairs[1].IsConst() && secretKey(r.fn.Const(pairs[0])) {
			member.text = Mask
		}
		if asArguments && pairs[0].IsConst() {
			entries = append(entries, argument(r.fn.Const(pairs[0]), member))
		} else {
			entries = append(entries, r.operand(pairs[0], pc).text+": "+member.text)
		}
	}
	return entries
}

func argument(name value.Value, e expression) string {
	if !strings.ContainsAny(e.text[:1], `"[{`) && strings.Contains(e.text, " ") {
		e.loose = true
	}
	if value.Text(name) == ir.RawParams {
		return e.tight()
	}
	return word(name) + "=" + e.tight()
}

// moduleArguments spells the arguments of the call at pc.
func (r reader) moduleArguments(o ir.Operand, pc int) (args []string) {
	if o.IsConst() {
		given, _ := r.fn.Const(o).(*value.Dict)
		for _, e := range given.Entries() {
			member := Value(e.Value)
			if r.hidden[pc-r.span.Start] || secretKey(e.Key) {
				member = Mask
			}
			args = append(args, argument(e.Key, expression{text: member}))
		}
		return args
	}
	if at := r.definitions(o, pc); len(at) == 1 {
		switch in := &r.fn.Code[at[0]]; in.Op {
		case ir.OpFinish, ir.OpMove:
			return r.moduleArguments(in.A, at[0])
		case ir.OpArgs:
			return slices.Concat(r.moduleArguments(in.A, at[0]), r.moduleArguments(in.B, at[0]))
		case ir.OpDict:
			return r.entries(at[0], true)
		default:
		}
	}
	return []string{"**" + r.operand(o, pc).tight()}
}
