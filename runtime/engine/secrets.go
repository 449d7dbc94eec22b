package engine

import (
	"playc/ir/secret"
	"playc/ir/value"
)

// noteLogins learns the passwords that a turn's variables give, whether or not it logs in with them.
// Those that are templates are learnt when a connection renders them.
func (t *turn) noteLogins() {
	if !t.options.Watched || t.scout != nil {
		return
	}
	for _, name := range secret.Logins {
		if v, ok := t.view.Defined(name); ok && !value.IsLazy(v) {
			t.options.Secrets.Add(v)
		}
	}
}

// noteLogin learns a connection's variable, if it holds a password.
func (e *Engine) noteLogin(name string, v value.Value) {
	if v != nil && secret.IsLogin(name) {
		e.options.Secrets.Add(v)
	}
}

// noteSecrets learns what a result hands on to later tasks, which may lack its no_log.
func (t *turn) noteSecrets(a *attempt) {
	if !t.options.Watched || t.scout != nil || a.terse {
		return
	}
	if t.options.Secrets.AddNamed(a.data); a.noLog {
		for _, key := range [...]string{"ansible_facts", "stdout", "content", "json", "user_input"} {
			t.options.Secrets.Add(a.data.At(key))
		}
	}
}
