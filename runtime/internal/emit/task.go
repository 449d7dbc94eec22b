package emit

import (
	"strings"

	"playc/builtins/action"
	"playc/ir"
	"playc/ir/value"
	"playc/runtime/event"
	"playc/vm"
)

// TaskName renders a task's name. Each expression that fails leaves a note, and the task runs all the same.
func TaskName(env vm.Env, task *ir.Task) string {
	if !value.IsLazy(task.Name) || task.Kind == ir.MetaTask {
		return value.TextOrEmpty(task.Name)
	}
	name, err := env.Resolve(task.Name)
	if name == value.Omit {
		return ""
	} else if err == nil {
		return value.TextOrEmpty(name)
	} else if env.Dialect().Has(ir.UndefinedShown) {
		return value.Text(task.Name)
	}
	notes := action.Placeholders{Controller: env.Controller(), Pos: task.Pos}
	source, _ := task.Name.(value.Str)
	if !strings.Contains(source.Text, "}}") || strings.Contains(source.Text, "{%") {
		return notes.Note(err)
	}
	var out strings.Builder
	for part := range strings.SplitAfterSeq(source.Text, "}}") {
		literal, expression, ok := strings.Cut(part, "{{")
		if out.WriteString(literal); !ok {
			continue
		}
		if v, err := env.Resolve(value.Authored("{{"+expression, source.Pos())); err != nil {
			out.WriteString(notes.Note(err))
		} else {
			out.WriteString(value.TextOrEmpty(v))
		}
	}
	return out.String()
}

// Task describes a task with its rendered name. noLog is the setting's default.
func Task(task *ir.Task, name string, check, noLog bool) *event.Task {
	described := &event.Task{
		Source: task, Name: task.Title(name), Action: task.Action, Resolved: task.Resolved, Pos: task.Pos, Args: task.Args, Tags: task.Tags,
		Handler: task.Handler, Include: task.Kind.Includes(), Check: check,
		NoLog: noLog || value.Truth(task.Setting(ir.NoLog).Written), LoopWith: task.LoopWith(),
	}
	if task.Scope.Role != nil {
		described.Role = task.Scope.Role.FullName()
	}
	return described
}
