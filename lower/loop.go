package lower

import (
	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/lower/jinja"
	"playc/parse/playbook"
)

// loop wraps a task's attempt in its loop. Every path leaves result set.
func (u *unit) loop(t *playbook.Task, scope *ir.Scope, result ir.Operand, attempt func()) {
	b := u.b
	noItems, next, finished, done := b.Label(), b.Label(), b.Label(), b.Label()
	b.EmitTo(result, ir.OpCatch, noItems, ir.Operand(ir.InLoop))
	var items ir.Operand
	if playbook.ShortName(t.LoopWith) == "first_found" {
		items = b.Const(t.Loop) // candidates that are undefined are passed over
	} else {
		items = jinja.Items(b, t.Loop)
	}
	b.Pos = value.PosOf(t.Loop, t.Pos)
	b.Emit(ir.OpLoop, items, b.Name(t.LoopWith))
	b.Mark(next)
	b.Emit(ir.OpNextItem, finished)
	attempt()

	b.Pos = t.Pos
	b.Emit(ir.OpBind, b.Name(registered(t)), result)
	label := b.Const(value.Omit)
	if text := t.LoopControl.At("label"); value.Truth(text) {
		label = u.label(text, result)
	}
	b.Emit(ir.OpItemDone, result, label)
	if conditions := value.Listed(t.LoopControl.At("break_when")); len(conditions) > 0 {
		b.EmitTo(result, ir.OpCatch, done, ir.Operand(ir.InCondition))
		b.Emit(ir.OpBreak, u.all(conditions))
	}
	b.Emit(ir.OpJump, next)

	// A loop over something undefined is no failure if the task's conditions are false.
	b.Mark(noItems)
	if len(Accumulated(scope, "when")) > 0 {
		b.Emit(ir.OpRethrow, done)
		b.Emit(ir.OpCatch, done, ir.Operand(ir.InCondition))
		u.guard(scope, result, done)
	}
	b.Pos = t.Pos
	b.Emit(ir.OpJump, done)
	b.Mark(finished)
	b.EmitTo(result, ir.OpLoopDone)
	b.Mark(done)
}

// unknownLoop refuses a with_ keyword that names no lookup, which the reference does not load either.
func (u *unit) unknownLoop(t *playbook.Task, info *ir.Task, onFail ir.Operand) error {
	reason := "'with_" + t.LoopWith + "' is not a valid attribute for a Task: there is no lookup '" + t.LoopWith + "'."
	if near := diag.Nearest(t.LoopWith, []string{"items", "dict", "nested", "together", "sequence", "subelements", "fileglob", "first_found"}); near != "" {
		reason += " Did you mean 'with_" + near + "'?"
	}
	if u.Strict {
		return diag.Parsef(t.Pos, "%s", reason)
	}
	u.refuse(info, refusal{reason, diag.ExitParse, ir.UnknownLookup}, onFail)
	return nil
}

// label renders an item's label. If that fails, so does the item.
func (u *unit) label(text value.Value, result ir.Operand) ir.Operand {
	b := u.b
	label, broken, known := b.Reg(), b.Label(), b.Label()
	failure := b.Emit(ir.OpCatch, broken, ir.Operand(ir.InLabel))
	b.EmitTo(label, ir.OpMove, jinja.Value(b, text))
	b.Emit(ir.OpJump, known)
	b.Mark(broken)
	b.EmitTo(result, ir.OpJudge, ir.Operand(ir.Label), result, failure)
	b.EmitTo(label, ir.OpMove, b.Const(value.Omit))
	b.Mark(known)
	return label
}
