package play

import (
	"errors"
	"fmt"
	"strings"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
)

// verdict is an action's own judgement of its task. Its text is the result's message as it is.
type verdict interface {
	error
	Verdict()
}

// unreachable is an error of the connection.
type unreachable interface {
	error
	Unreachable()
}

// RaisedError is an exception in an action plugin, of which the plugin's side has made the result. No failed_when or until sees it.
type RaisedError struct{ Result *value.Dict }

func (e RaisedError) Error() string { return value.TextOrEmpty(e.Result.At("msg")) }

const (
	taskFailed      = "Task failed"
	conditionFailed = "Error while evaluating conditional"
)

// failure is the result of a task that an error ended, in a stage of it.
func (t *state) failure(stage ir.Stage, err error) *value.Dict {
	if errors.Is(err, ErrUnknown) {
		t.outcome.Unsure = true
		return value.NewDict(4).Set("failed", value.False)
	}
	if raised, ok := errors.AsType[RaisedError](err); ok {
		return raised.Result
	}
	d := diag.From(err, t.site.Pos())
	prefix, ownWords := t.failurePrefix(stage, err)
	if t.run.Dialect.Has(ir.FormerWords) {
		d.Text = t.formerText(stage, err)
	} else if prefix != "" {
		d.Text = prefix + ": " + d.Text
	}
	d.Notes = append(d.Notes, t.trail(d.Pos)...)
	t.current.Cause, t.current.Verbose = d, t.current.Verbose && ownWords
	result := value.NewDict(6)
	if seconds, ok := errors.AsType[TimeoutError](err); ok {
		result.Set("timedout", value.NewDict(2).
			Set("frame", value.String("Configure `DISPLAY_TRACEBACK` to see a traceback on timeout errors.")).Set("period", value.Int(seconds)))
	}
	key := "failed"
	if _, lost := errors.AsType[unreachable](err); lost {
		key = "unreachable"
	}
	if result.Set(key, value.True).Set("exception", NoTraceback).Set("msg", value.String(d.Text)); stage == ir.InLoop && prefix == "" {
		return result
	}
	return result.Set("changed", value.False)
}

// failurePrefix is what the reference puts before an error's text. ownWords says that it does not call it a failed task.
func (t *state) failurePrefix(stage ir.Stage, err error) (prefix string, ownWords bool) {
	_, own := errors.AsType[verdict](err)
	_, called := errors.AsType[callError](err)
	undefined := errors.Is(err, value.ErrUndefined)
	switch {
	case own:
		return "", true
	case called || stage == ir.InLoop && undefined:
		return taskFailed, false
	case stage == ir.InArguments:
		prefix = taskFailed + ": Finalization of task args for '" + strings.TrimPrefix(t.task.Resolved, "ansible.legacy.") + "' failed"
		if name := t.task.ArgumentAt(t.site.Pos()); name != "" {
			prefix += ": Error while resolving value for '" + name + "'"
		}
		return prefix, false
	case stage == ir.InKeywords:
		return taskFailed + t.failedKeyword(err), false
	case stage == ir.InLabel:
		return "Failed to template loop_control.label", true
	case stage == ir.InCondition && undefined:
		return conditionFailed, true
	}
	return "", true
}

// formerText is a failure's message before ansible-core 2.19.
func (t *state) formerText(stage ir.Stage, err error) string {
	text := diag.FormerMessage(err)
	switch seconds, late := errors.AsType[TimeoutError](err); {
	case late:
		return fmt.Sprintf("The %s action failed to execute in the expected time frame (%d) and was terminated", t.task.Action, int(seconds))
	case stage == ir.InCondition || stage == ir.InKeywords && t.task.KeywordAt(t.site.Pos()) == "when":
		return "The conditional check failed. The error was: error while evaluating conditional: " + text
	case stage == ir.InArguments && errors.Is(err, value.ErrUndefined):
		return "The task includes an option with an undefined variable. The error was: " + text
	}
	return text
}

// failedKeyword names the keyword that was being rendered, in the reference's words.
func (t *state) failedKeyword(err error) string {
	at := t.site.Pos()
	_, named := errors.AsType[*ir.KeywordError](err)
	switch name := t.task.KeywordAt(at); name {
	case "", "delegate_to", "environment", "module_defaults":
	case "when", "until", "changed_when", "failed_when":
		if errors.Is(err, value.ErrUndefined) {
			return ": " + conditionFailed
		}
	default:
		if at != t.task.Pos && !named {
			return ": Error processing keyword '" + name + "'"
		}
	}
	return ""
}

// trail lists the task, includes and roles that led to an error at pos.
func (t *state) trail(pos diag.Pos) []diag.Note {
	var notes []diag.Note
	task := t.task
	if pos.File != task.Pos.File {
		notes = append(notes, diag.Note{Pos: task.Pos, Text: "in the task '" + task.Title(value.TextOrEmpty(task.Name)) + "'"})
	}
	for s := task.Scope; s.Parent != nil && len(notes) < 10; s = s.Parent {
		switch {
		case s.Role != s.Parent.Role:
			notes = append(notes, diag.Note{Pos: s.Pos, Text: "in the role '" + s.Role.FullName() + "'"})
		case s.Dir != "":
			notes = append(notes, diag.Note{Pos: s.Pos, Text: "included from here"})
		}
	}
	return notes
}
