package invoke

import (
	"strings"

	"playc/ir"
	"playc/ir/secret"
	"playc/ir/value"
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
	if !r.Watched && !r.Recorded {
		return
	}
	status := attempt.Status()
	quoted := status >= play.Failed || status == play.Changed && t.Keywords.Diff
	if quoted && r.Recorded {
		t.noteVariables()
	}
	if !r.Watched && !quoted && !attempt.NoLog {
		return
	}
	if t.noteLogins(); attempt.Terse {
		return
	}
	if r.Secrets.AddNamed(attempt.Data); attempt.NoLog {
		for _, key := range [...]string{"ansible_facts", "stdout", "content", "json", "user_input"} {
			r.Secrets.Add(attempt.Data.At(key))
		}
	}
}

// noteLogins leaves those that are templates to the connection that renders them.
func (t *Turn) noteLogins() {
	for _, name := range secret.Logins {
		if v, ok := t.view.Defined(name); ok && !value.IsLazy(v) {
			t.Runner.Secrets.AddLogin(v)
		}
	}
}

// noteVariables learns the values under names such as db_password, which a diff or an error may quote.
func (t *Turn) noteVariables() {
	task := t.Step.Task
	for s := task.Scope; s != nil; s = s.Parent {
		t.Runner.Secrets.AddNamed(s.Vars)
	}
	if _, done := t.Runner.searched.LoadOrStore(searchKey{t.Host.Name, t.Play.Play, task.Scope.Role}, true); done {
		return
	}
	for _, name := range t.view.Names() {
		if v, ok := t.view.Defined(name); ok && !strings.HasPrefix(name, "ansible_") && name != "groups" {
			t.Runner.Secrets.AddNamed(value.NewDict(1).Set(name, v))
		}
	}
}
