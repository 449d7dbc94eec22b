package lower

import (
	"slices"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
)

func metaAction(info *ir.Task) string { return value.Text(info.Args.At(ir.RawParams)) }

func (u *unit) metaTask(info *ir.Task, onFail ir.Operand) error {
	if info.Meta = ir.Meta(max(0, slices.Index(ir.MetaNames, metaAction(info)))); info.Meta == ir.EndRole {
		if info.Handler {
			return diag.Parsef(info.Pos, "Cannot execute 'end_role' from a handler")
		}
		if info.Scope.Role == nil {
			return diag.Parsef(info.Pos, "Cannot execute 'end_role' from outside of a role")
		}
	}
	if info.Meta != ir.NoMeta && info.Meta <= ir.Noop && info.Conditional {
		u.Warn(diag.Warnf(info.Pos, "%s task does not support when conditional", metaAction(info)))
	}
	u.meta(info, onFail)
	return nil
}

func (u *unit) meta(info *ir.Task, onFail ir.Operand) {
	b, action := u.b, metaAction(info)
	next, done := u.open(info, onFail), b.Label()
	result := b.Emit(ir.OpCatch, done, ir.Operand(ir.InCondition))
	switch {
	case info.Meta > ir.Noop:
		u.guard(info.Scope, result, done)
	case info.Meta == ir.ResetConnection:
		u.keywords(info.Scope)
	case info.Meta == ir.NoMeta:
		reason := "invalid meta action requested: " + action
		if near := diag.Nearest(action, ir.MetaNames[1:]); near != "" {
			reason += ". Did you mean '" + near + "'?"
		}
		u.unsupported(refusal{reason, diag.ExitError, ir.OtherRefusal})
	}
	b.Pos = info.Pos
	b.EmitTo(result, ir.OpMeta, b.Name(action))
	b.Mark(done)
	b.Emit(ir.OpReport, result, onFail)
	if info.Meta == ir.FlushHandlers {
		b.Emit(ir.OpFlush, onFail)
	}
	b.Mark(next)
}
