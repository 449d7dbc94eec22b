package engine

import (
	"cmp"

	"playc/ir/value"
	"playc/lower"
	"playc/modules/module"
	"playc/parse/playbook"
)

// taskFields is a task as ansible_failed_task and the debugger show it: every keyword, set or not.
func (b *batch) taskFields(s *step, a *attempt) *value.Dict {
	task, cfg := s.task, b.options.Config
	fields := value.NewDict(48)
	for _, name := range playbook.KeywordNames(playbook.OnTask) {
		switch keyword := playbook.FindKeyword(name); {
		case name == "local_action":
		case keyword.Inheritance == playbook.Extended:
			fields.Set(name, value.NewList(lower.Accumulated(task.Scope, name)...))
		case name == "changed_when" || name == "failed_when" || name == "until":
			fields.Set(name, value.NewList(playbook.Listed(task.Scope.Keywords.At(name))...))
		case keyword.Inheritance == playbook.Overridden:
			fields.Set(name, inherited(task.Scope, name))
		default:
			fields.Set(name, task.Scope.Keywords.At(name))
		}
	}
	defaults := module.Fields(
		"any_errors_fatal", b.settings.errorsFatal, "async", 0, "become", cfg.Bool("DEFAULT_BECOME"), "become_method", cfg.String("DEFAULT_BECOME_METHOD"),
		"check_mode", b.options.Check, "collections", value.NewList(), "connection", cfg.String("DEFAULT_TRANSPORT"), "delay", value.Float(5),
		"diff", b.settings.diff, "no_log", b.settings.noLog, "poll", b.settings.poll, "throttle", 0, "timeout", b.settings.timeout,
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
	for _, key := range control.Keys() {
		if v, ok := task.Keywords.Get(value.Text(key)); ok {
			control.Put(key, v)
		}
	}
	name := s.event.Name
	if role := task.Scope.Role; role != nil && task.Resolved != includeRoleAction {
		name = name[len(role.FullName()+" : "):]
	}
	if !value.Truth(task.Name) {
		name = ""
	}
	module.Add(fields, "name", name, "action", task.Action, "_resolved_action", task.Resolved, "args", cmp.Or(a.args, task.Args),
		"tags", task.Tags, "async_val", fields.At("async"), "loop_control", control, "loop_with", task.Keywords.At("loop_with"))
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
