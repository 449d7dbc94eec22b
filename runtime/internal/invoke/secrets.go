package invoke

import (
	"strings"

	"playc/ir"
	"playc/ir/secret"
	"playc/ir/value"
	"playc/runtime/mask"
	"playc/runtime/vars"
	"playc/vm/play"
)

// searchKey stands for the variables that one host has in one role of a play.
type searchKey struct {
	host string
	play *ir.Play
	role *ir.Role
}

// noteSecrets learns the passwords that a turn's variables give, whether or not it logs in with them,
// and what a result hands on to later tasks, which may lack its no_log.
func (t *Turn) noteSecrets(attempt *play.Attempt) {
	r := t.Runner
	if !r.Watched && (!r.Recorded || attempt.Reach == play.Never && attempt.Cause == nil && !attempt.NoLog) { // a task that was skipped
		return
	}
	status := attempt.Status()
	quoted := status >= play.Failed || status == play.Changed && (t.Keywords.Diff || value.IsLazy(t.Step.Task.Name))
	if quoted && r.Recorded {
		t.LearnSecrets()
	}
	if !r.Watched && !quoted && !attempt.NoLog {
		return
	}
	if t.noteLogins(); !attempt.Terse {
		LearnResult(r.Secrets, attempt.Data, attempt.NoLog)
	}
}

// LearnResult adds the secrets in a task's result. hidden says that the task has no_log.
func LearnResult(secrets *mask.Set, result value.Value, hidden bool) {
	secrets.AddNamed(result)
	data, _ := result.(*value.Dict)
	for _, key := range [...]string{"ansible_facts", "stdout", "content", "json", "user_input"} {
		if hidden {
			secrets.Add(data.At(key))
		}
	}
}

func (t *Turn) noteLogins() { learnLogins(t.Runner.Secrets, &t.view) }

// learnLogins leaves those that are templates to the connection that renders them.
func learnLogins(secrets *mask.Set, view *vars.View) {
	for _, name := range secret.Logins {
		if v, ok := view.Defined(name); ok && !value.IsLazy(v) {
			secrets.AddLogin(v)
		}
	}
}

// LearnSecrets adds those among the turn's variables.
func (t *Turn) LearnSecrets() {
	task := t.Step.Task
	for s := task.Scope; s != nil; s = s.Parent {
		t.Runner.Secrets.AddNamed(s.Vars)
	}
	if _, done := t.Runner.searched.LoadOrStore(searchKey{t.Host.Name, t.Play.Play, task.Scope.Role}, true); !done {
		t.Runner.LearnVariables(&t.view)
	}
}

// LearnVariables adds the logins, and the values under names such as db_password, which a diff or a result may quote.
func (r *Runner) LearnVariables(view *vars.View) {
	learnLogins(r.Secrets, view)
	for _, name := range view.Names() {
		if strings.HasPrefix(name, "ansible_") || name == "groups" {
			continue
		}
		switch v, _ := view.Defined(name); v.(type) {
		case *value.Dict, *value.List: // which most hosts share
			if _, done := r.searched.LoadOrStore(v, true); !done {
				r.Secrets.AddNamed(v)
			}
		case value.Str, value.Int:
			if mask.Name(name) && !value.IsLazy(v) {
				r.Secrets.Add(v)
			}
		}
	}
}
