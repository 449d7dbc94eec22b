package engine

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"playc/builtins/action"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/parse/playbook"
	"playc/runtime/engine/internal/pace"
	"playc/runtime/event"
	"playc/runtime/transport"
)

// noTraceback is what the reference keeps under a failed result's exception.
var noTraceback = value.String("(traceback unavailable)")

func (t *turn) beginAttempt() {
	t.current = attempt{action: t.step.task.Resolved}
	if written := t.step.task.Keywords.At("delegate_to"); value.IsLazy(written) {
		t.current.delegateName = value.Text(written)
	}
	t.keywords = keywordValues{check: t.options.Check, diff: t.settings.diff, timeout: t.settings.timeout, poll: t.settings.poll, delay: 5, retries: -1}
}

// endAttempt completes a result, and returns it with the keywords that held for it.
func (t *turn) endAttempt(result *value.Dict) attempt {
	a, task, env := &t.current, t.step.task, t.vm.Env()
	a.data, a.diff = result, t.keywords.diff
	a.takeMarks()
	t.stopWaiting()
	changed := statusOf(result, nil) == event.Changed
	if a.acted {
		t.pacer.Ended(a.kind, t.outcome.lag, value.Truth(result.At("changed")))
		a.acted = false // a loop's own result is no call
	}
	if changed && t.outcome.loop {
		t.outcome.wouldNotify = append(t.outcome.wouldNotify, topicsOf(t.keywords.notify)...)
	}
	a.noLog = a.noLog || flag(env, task, "no_log", t.settings.noLog) && t.keywords.noLog == nil || t.keywords.noLog == value.True
	t.noteSecrets(a)
	a.ignoreErrors = t.keywords.ignoreErrors == value.True || t.keywords.ignoreErrors == nil && flag(env, task, "ignore_errors", false)
	a.ignoreUnreachable = t.keywords.ignoreUnreachable == value.True || t.keywords.ignoreUnreachable == nil && flag(env, task, "ignore_unreachable", false)
	if value.Truth(result.At("failed")) {
		if !result.Has("exception") {
			result.Set("exception", noTraceback)
		}
		if !result.Has("msg") {
			result.Set("msg", value.String("Task failed: Action failed: Unknown error."))
		}
	} else if !value.Truth(result.At("skipped")) {
		a.notify = t.keywords.notify
	}
	return *a
}

// diagnose returns err as one diagnostic, at pos unless it has a line of its own.
func diagnose(err error, pos diag.Pos) *diag.Diagnostic {
	d := &diag.Diagnostic{Pos: pos, Text: action.Message(err), Exit: diag.ExitCode(err), Cause: err}
	for ; err != nil; err = errors.Unwrap(err) {
		if inner, ok := err.(*diag.Diagnostic); ok { // the innermost position is wanted
			if d.Hint, d.Notes = cmp.Or(inner.Hint, d.Hint), append(d.Notes, inner.Notes...); inner.Pos.Line > 0 {
				d.Pos = inner.Pos
			}
		}
	}
	return d
}

// timeoutError says that the task's timeout has passed.
type timeoutError int

func (e timeoutError) Error() string { return fmt.Sprintf("Timed out after %d second(s).", int(e)) }

// failure is the result of a task that an error ended. part says where in the task that was.
func (t *turn) failure(part string, err error) *value.Dict {
	if t.scout != nil {
		return t.scout.resultOf(err)
	}
	_, called := errors.AsType[callError](err)
	inLoop := part == "loop"
	_, own := errors.AsType[action.Failure](err)
	switch {
	case own:
		part = ""
	case called || inLoop && errors.Is(err, value.ErrUndefined):
		part, inLoop = "Task failed", false
	case inLoop:
		part = ""
	case strings.Contains(part, "task args"):
		part += t.failedArgument()
	case part == "Task failed":
		part += t.failedKeyword(err)
	case part == "" && errors.Is(err, value.ErrUndefined):
		part = conditionFailed
	}
	d := diagnose(err, t.vm.Pos())
	if part != "" {
		d.Text = part + ": " + d.Text
	}
	d.Notes = append(d.Notes, t.trail(d.Pos)...)
	t.current.cause = d
	t.current.verbose = t.current.verbose && !strings.HasPrefix(part, "Task failed")
	result := value.NewDict(6)
	if seconds, ok := errors.AsType[timeoutError](err); ok {
		result.Set("timedout", value.NewDict(2).
			Set("frame", value.String("Configure `DISPLAY_TRACEBACK` to see a traceback on timeout errors.")).Set("period", value.Int(seconds)))
	}
	verdict := "failed"
	if _, ok := errors.AsType[*transport.UnreachableError](err); ok {
		verdict = "unreachable"
	}
	if result.Set(verdict, value.True).Set("exception", noTraceback).Set("msg", value.String(d.Text)); inLoop {
		return result
	}
	return result.Set("changed", value.False)
}

// failedArgument names the argument that the VM was rendering: the last one that starts before its position.
func (t *turn) failedArgument() string {
	name, at := "", t.vm.Pos()
	for key, v := range t.step.task.Args.All() {
		if pos := playbook.PosOf(v, diag.Pos{}); value.IsLazy(v) && (name == "" || pos.File == at.File && pos.Compare(at) <= 0) {
			name = key
		}
	}
	if name == "" {
		return ""
	}
	return ": Error while resolving value for '" + name + "'"
}

const conditionFailed = "Error while evaluating conditional"

// failedKeyword names the keyword that the VM was rendering, in the reference's words.
func (t *turn) failedKeyword(err error) string {
	name, nearest, at := "", diag.Pos{}, t.vm.Pos()
	for s := t.step.task.Scope; s != nil; s = s.Parent {
		for _, e := range s.Keywords.Entries() {
			if pos := playbook.PosOf(e.Key, diag.Pos{}); pos.File == at.File && pos.Compare(at) < 0 && (name == "" || nearest.Compare(pos) < 0) {
				name, nearest = value.Text(e.Key), pos
			}
		}
	}
	switch name {
	case "", "delegate_to", "environment", "module_defaults":
		return ""
	case "when", "until", "changed_when", "failed_when":
		if errors.Is(err, value.ErrUndefined) {
			return ": " + conditionFailed
		}
		return ""
	}
	if at == t.step.task.Pos || strings.HasPrefix(action.Message(err), "Error processing keyword") {
		return ""
	}
	return ": Error processing keyword '" + name + "'"
}

// trail lists the task, includes and roles that led to an error at pos.
func (t *turn) trail(pos diag.Pos) []diag.Note {
	var notes []diag.Note
	task := t.step.task
	if pos.File != task.Pos.File {
		notes = append(notes, diag.Note{Pos: task.Pos, Text: "in the task '" + t.step.event.Name + "'"})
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

func (t *turn) skipped(condition value.Value) *value.Dict {
	t.current.cause = nil
	t.outcome.lag += pace.ControllerCost
	if meta := t.outcome.meta; meta != "" {
		host := t.frame.name
		consequence := map[string]string{
			"flush_handlers": "not running handlers for " + host, "clear_facts": "not clearing facts and fact cache for " + host,
			"clear_host_errors": "not clearing host error state for " + host, "end_batch": "continuing current batch",
			"end_play": "continuing play", "end_host": "continuing execution for " + host, "end_role": "continuing role for " + host,
		}[meta]
		msg := meta
		if meta == "end_host" {
			msg = "end_host conditional evaluated to false, " + consequence
		}
		return value.NewDict(3).Set("msg", value.String(msg)).Set("skipped", value.True).
			Set("skip_reason", value.String(meta+" conditional evaluated to False, "+consequence))
	}
	return value.NewDict(6).Set("changed", value.False).Set("skipped", value.True).
		Set("skip_reason", conditionWasFalse).Set("false_condition", condition)
}

var conditionWasFalse value.Value = value.String("Conditional result was False")

func (t *turn) setLocal(name string, v value.Value) {
	if t.view.Locals == nil {
		t.view.Locals = value.NewDict(4)
	}
	t.view.Locals.Set(name, v)
}

// bind shows a result, and the facts in it, to the rest of the task.
func (t *turn) bind(name string, result *value.Dict) {
	t.current.data = result
	t.current.takeMarks()
	if name != "" {
		t.setLocal(name, t.scout.registered(result))
	}
	facts, ok := result.At("ansible_facts").(*value.Dict)
	if !ok || t.current.action == debugAction {
		return
	}
	if t.current.action != setFactAction && t.current.action != includeVarsAction {
		earlier, _ := t.view.Lookup("ansible_facts")
		known, _ := earlier.(*value.Dict)
		facts = t.store.FactVariables(known, facts)
	}
	for name, v := range facts.All() {
		t.setLocal(name, v)
	}
}

// judge applies a keyword's verdict: a Bool, or the failure that working it out ended in.
func (t *turn) judge(keyword string, result *value.Dict, verdict value.Value) *value.Dict {
	failure, broken := verdict.(*value.Dict)
	switch {
	case keyword == "label":
		return result.Set("failed", value.True).Set("msg", failure.At("msg"))
	case result.Has("skipped") || result.Has("changed_when_result") || isInclude(t.current.action):
		if broken && !result.Has("changed_when_result") {
			t.current.cause = nil
		}
	case broken:
		result.Set("failed", value.True).Set(keyword+"_result", failure.At("msg"))
	case keyword == "changed_when":
		result.Set("changed", verdict)
	default:
		result.Set("failed", verdict).Set("failed_when_result", verdict)
		if exception, had := result.Get("exception"); had && verdict == value.False {
			result.Delete("exception")
			result.Set("failed_when_suppressed_exception", exception)
		}
	}
	return result
}

// tries is how often the task may be called.
func (t *turn) tries() int {
	if t.keywords.retries >= 0 {
		return 1 + t.keywords.retries
	}
	if len(playbook.Listed(t.step.task.Scope.Keywords.At("until"))) > 0 {
		return 1 + 3
	}
	return 1
}

// retry reports whether to call the task again, after waiting. satisfied is None if the task has no until.
func (t *turn) retry(result *value.Dict, satisfied value.Value) (again bool, err error) {
	tries := t.tries()
	if tries == 1 || satisfied == value.True || satisfied == value.None && !value.Truth(result.At("failed")) {
		return false, nil
	}
	if t.keywords.attempts == tries {
		result.Set("attempts", value.Int(tries-1)).Set("failed", value.True)
		return false, nil
	}
	t.progress(event.Retry, result.Copy().Set("retries", value.Int(tries)))
	t.current.cause = nil
	if t.keywords.delay < 0 {
		return true, t.sleep(1)
	}
	return true, t.sleep(t.keywords.delay)
}

// startWaiting makes a call that may be tried again a wait, even if its first try does: what it waits for may just have come.
func (t *turn) startWaiting() {
	if t.endWait == nil && t.tries() > 1 {
		t.endWait = t.changes.begin()
	}
}

func (t *turn) stopWaiting() {
	if t.endWait != nil {
		t.endWait()
		t.endWait = nil
	}
}

// progress shows a result that is not the attempt's last.
func (t *turn) progress(kind event.Kind, data *value.Dict) {
	a := t.current
	a.data, a.noLog = data, t.noLog()
	t.emit(&event.Event{Kind: kind, Play: t.event, Task: t.step.event, Host: t.frame.name, Outcome: a.shown(statusOf(data, nil))})
}
