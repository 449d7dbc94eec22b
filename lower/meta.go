package lower

import (
	"slices"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/parse/playbook"
)

var (
	conditionalMetas   = []string{"flush_handlers", "clear_facts", "clear_host_errors", "end_batch", "end_play", "end_host", "end_role"}
	unconditionalMetas = []string{"noop", "refresh_inventory", "reset_connection"}
)

func metaAction(info *ir.Task) string { return value.Text(info.Args.At(playbook.RawParams)) }

func (u *unit) metaTask(info *ir.Task, onFail ir.Operand) error {
	if metaAction(info) == "end_role" {
		if info.Handler {
			return diag.Parsef(info.Pos, "Cannot execute 'end_role' from a handler")
		}
		if info.Scope.Role == nil {
			return diag.Parsef(info.Pos, "Cannot execute 'end_role' from outside of a role")
		}
	}
	if slices.Contains(unconditionalMetas, metaAction(info)) && len(Accumulated(info.Scope, "when")) > 0 {
		u.Warn(diag.Warnf(info.Pos, "%s task does not support when conditional", metaAction(info)))
	}
	u.meta(info, onFail)
	return nil
}

func (u *unit) meta(info *ir.Task, onFail ir.Operand) {
	b, action := u.b, metaAction(info)
	next, done := u.open(info, onFail), b.Label()
	result := b.Emit(ir.OpCatch, done, b.Name(""))
	switch {
	case slices.Contains(conditionalMetas, action):
		u.guard(info.Scope, result, done)
	case action == "reset_connection":
		u.keywords(info.Scope)
	case !slices.Contains(unconditionalMetas, action):
		reason := "invalid meta action requested: " + action
		if near := diag.Nearest(action, slices.Concat(conditionalMetas, unconditionalMetas)); near != "" {
			reason += ". Did you mean '" + near + "'?"
		}
		b.Emit(ir.OpUnsupported, b.Name(reason), diag.ExitError)
	}
	b.Pos = info.Pos
	b.EmitTo(result, ir.OpMeta, b.Name(action))
	b.Mark(done)
	b.Emit(ir.OpReport, result, onFail)
	if action == "flush_handlers" {
		b.Emit(ir.OpFlush, onFail)
	}
	b.Mark(next)
}
