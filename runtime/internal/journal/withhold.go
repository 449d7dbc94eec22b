package journal

import (
	"fmt"
	"slices"
	"strings"

	"playc/ir/secret"
	"playc/ir/value"
	"playc/ir/value/wire"
	"playc/runtime/mask"
)

// sieve takes out of values what may not be stored. In its place stands a gap, which no host can forge: only the controller has Omit.
type sieve struct {
	secrets *mask.Set
	sealed  bool // the journal will be encrypted, so only logins are taken out
	names   map[string]bool
	needs   *Needs // nil if any variable may be needed

	// Unless it is sealed:
	mentioned mask.Words // by the run's files
	environ   []string   // the controller's variables among those
	borrowed  *mask.Set  // their values
}

func (s *sieve) gap(name string) value.Value {
	name = s.secrets.Text(name)
	s.names[name] = true
	return silentGap(name)
}

func silentGap(name string) value.Value { return value.NewTuple(value.Omit, value.String(name)) }

// variable is sift for the whole value of a variable. Those that begin with ansible_ describe the host or the way to it, and modules read them unasked.
func (s *sieve) variable(v value.Value, name string, hidden bool) value.Value {
	short, builtin := strings.CutPrefix(name, "ansible_")
	builtin = builtin && short != "env" && short != "local" || strings.HasPrefix(name, "discovered_interpreter")
	if s.needs != nil && v != nil && !builtin && !s.needs.words[name] && !s.needs.words[short] {
		return silentGap(s.secrets.Text(name))
	} else if environ, ok := v.(*value.Dict); ok && name == "ansible_env" && !s.sealed {
		return s.hostEnviron(environ, name, hidden)
	}
	return s.sift(v, name, hidden)
}

// withheldError is what using a gap raises.
type withheldError string

func (e withheldError) Error() string {
	return fmt.Sprintf("a part of '%s' was not stored with the run, since it may be a secret: give it with -e, or run the playbook from its start", string(e))
}

// structural are the keys of a no_log result that tell nothing.
var structural = []string{"rc", "attempts", "ansible_loop_var", "host_name", "groups", "add_group", "parent_groups"}

// sift returns v as it may be stored. name is the variable that holds it, and hidden says that all of it is secret.
func (s *sieve) sift(v value.Value, name string, hidden bool) value.Value {
	switch v := v.(type) {
	case nil:
		return value.Omit
	case value.Bool, value.NoneType, value.OmitType, *value.Vaulted:
		return v
	case *value.Undefined:
		return s.gap(name)
	case *value.Dict:
		return s.dict(v, name, hidden, false)
	case *value.List:
		items := make([]value.Value, v.Len())
		for i, item := range v.Items() {
			items[i] = s.sift(item, name, hidden)
		}
		if v != nil && v.IsTuple() {
			return value.NewTuple(items...)
		}
		return value.NewList(items...)
	}
	if _, isText := v.(value.Str); !isText {
		if _, err := wire.Encode(v); err != nil {
			return s.gap(name)
		}
	}
	if text := value.Text(v); text != "" && !s.sealed && (hidden && !value.IsLazy(v) || secret.Vaulted(v) || strings.Contains(text, "PRIVATE KEY-----")) || s.secrets.Text(text) != text {
		return s.gap(name)
	} else if !value.IsLazy(v) && s.borrowed.Text(text) != text {
		return s.borrow(v, text, name)
	}
	return v
}

// dict sifts a mapping. If its keys are variables, logins are left out whole, so that the inventory's and the flags' count again.
func (s *sieve) dict(d *value.Dict, name string, hidden, variables bool) value.Value {
	kept := value.NewDict(d.Len())
	for _, e := range d.Entries() {
		key, member := value.Text(e.Key), e.Value
		if variables {
			name = key
		}
		inner, nested := member.(*value.Dict)
		_, listed := member.(*value.List)
		switch {
		case s.secrets.Text(key) != key && !variables && !slices.Contains(structural, key) && !resultKeys[key]:
			return s.gap(name)
		case secret.IsLogin(key) && value.Truth(member) && !value.IsLazy(member):
			if gap := s.gap(name); !variables {
				kept.Put(e.Key, gap)
			}
		case nested && name == "" && (key == "ansible_facts" || key == "host_vars"):
			kept.Put(e.Key, s.dict(inner, name, hidden, true))
		default:
			secretName := !nested && !listed && mask.Name(key) || key == "getent_shadow"
			kept.Put(e.Key, s.member(member, name, secretName || hidden, key, variables))
		}
	}
	return kept
}

func (s *sieve) member(v value.Value, name string, hidden bool, key string, variables bool) value.Value {
	if variables {
		return s.variable(v, name, hidden)
	} else if !slices.Contains(structural, key) {
		return s.sift(v, name, hidden)
	}
	bare := *s
	bare.borrowed = nil // a host or a group must not lose its name
	return bare.sift(v, name, false)
}

// resultKeys stay, even if a secret happens to be spelt like a part of one.
var resultKeys = map[string]bool{"ansible_facts": true, "ansible_stats": true, "add_host": true, "host_vars": true, "changed": true, "failed": true, "results": true}

// restore turns each gap into a value that fails the task that uses it. Not even `default` gets past it.
func (d *decoder) restore(v value.Value) value.Value {
	switch v := v.(type) {
	case *value.Dict:
		restored := value.NewDict(v.Len())
		for _, e := range v.Entries() {
			restored.Put(e.Key, d.restore(e.Value))
		}
		return restored
	case *value.List:
		items := slices.Clone(v.Items())
		if v.IsTuple() && len(items) == 2 && items[0] == value.Omit {
			return &value.Undefined{Err: withheldError(value.Text(items[1])), Broken: true}
		} else if v.IsTuple() && len(items) > 4 && items[0] == value.Omit {
			return d.giveBack(items)
		}
		for i, item := range items {
			items[i] = d.restore(item)
		}
		if v.IsTuple() {
			return value.NewTuple(items...)
		}
		return value.NewList(items...)
	}
	return v
}
