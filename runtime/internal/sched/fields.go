package sched

import (
	"cmp"

	"playc/ir"
	"playc/ir/value"
	"playc/lower"
	"playc/modules/module"
	"playc/vm/play"
)

// taskFields is a task as ansible_failed_task and the debugger show it: every keyword, set or not.
func (b *batch) taskFields(s *step, a *play.Attempt) *value.Dict {
	task, cfg, run := s.Task, b.project.Config, b.sched.Run
	fields := lower.WrittenKeywords(task)
	defaults := module.Fields(
		"any_errors_fatal", run.ErrorsFatal, "async", 0, "become", cfg.Bool("DEFAULT_BECOME"), "become_method", cfg.String("DEFAULT_BECOME_METHOD"),
		"check_mode", run.Defaults.Check, "collections", value.NewList(), "connection", cfg.String("DEFAULT_TRANSPORT"), "delay", value.Float(5),
		"diff", run.Defaults.Diff, "no_log", run.Defaults.NoLog, "poll", run.Defaults.Poll, "throttle", 0, "timeout", run.Defaults.Timeout,
	)
	for name, v := range defaults.All() {
		if fields.At(name) == value.None {
			fields.Set(name, v)
		}
	}
	if !value.Truth(fields.At("environment")) {
		fields.Set("environment", value.NewList(&value.Dict{}))
	}
	control := module.Fields("break_when", value.NewList(), "extended", value.None, "extended_allitems", true,
		"index_var", value.None, "label", value.None, "loop_var", "item", "pause", value.Float(0))
	for _, keyword := range []ir.Keyword{ir.Extended, ir.ExtendedAllItems, ir.IndexVar, ir.LoopVar, ir.Pause} {
		if setting := task.Setting(keyword); setting.IsSet() {
			control.Set(keyword.String(), setting.Written)
		}
	}
	name := s.event.Name
	if role := task.Scope.Role; role != nil && task.Kind != ir.IncludeRole {
		name = name[len(role.FullName()+" : "):]
	}
	if !value.Truth(task.Name) {
		name = ""
	}
	module.Add(fields, "name", name, "action", task.Action, "_resolved_action", task.Resolved, "args", cmp.Or(a.Args, task.Args),
		"tags", task.Tags, "async_val", fields.At("async"), "loop_control", control, "loop_with", task.Setting(ir.LoopWith).Written)
	return asData(fields).(*value.Dict).Set("vars", task.Scope.Vars.Copy())
}

// asData returns v with its templates as plain text.
func asData(v value.Value) value.Value {
	if !value.IsLazy(v) {
		return v
	}
	switch v := v.(type) {
	case *value.Dict:
		plain := value.NewDict(v.Len())
		for _, e := range v.Entries() {
			plain.Put(asData(e.Key), asData(e.Value))
		}
		return plain
	case *value.List:
		plain := value.NewList()
		for _, item := range v.Items() {
			plain.Append(asData(item))
		}
		return plain
	}
	return value.String(value.Text(v))
}
