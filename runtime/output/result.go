package output

import (
	"cmp"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/runtime/event"
)

const (
	censoredItem   = "(censored due to no_log)"
	censoredResult = "the output has been hidden due to the fact that 'no_log: true' was specified for this result"
)

// isBuiltin reports whether a result's action is one of Ansible's own, under any of its spellings.
func isBuiltin(e *event.Event, names ...string) bool {
	name := strings.TrimPrefix(strings.TrimPrefix(cmp.Or(e.Outcome.Action, e.Task.Action), "ansible.builtin."), "ansible.legacy.")
	return slices.Contains(names, name)
}

// filtered returns the entries of d whose keys pass.
func filtered(d *value.Dict, pass func(key string) bool) *value.Dict {
	kept := value.NewDict(d.Len())
	for _, entry := range d.Entries() {
		if key, isText := entry.Key.(value.Str); !isText || pass(key.Text) {
			kept.Put(entry.Key, entry.Value)
		}
	}
	return kept
}

func without(d *value.Dict, keys ...string) *value.Dict {
	return filtered(d, func(key string) bool { return !slices.Contains(keys, key) })
}

// rewritten copies a value, with each key and each scalar changed. A key that becomes nil drops its entry.
func rewritten(v value.Value, key, scalar func(value.Value) value.Value) value.Value {
	switch v := v.(type) {
	case *value.Dict:
		out := value.NewDict(v.Len())
		for _, entry := range v.Entries() {
			if k := key(entry.Key); k != nil {
				out.Put(k, rewritten(entry.Value, key, scalar))
			}
		}
		return out
	case *value.List:
		items := make([]value.Value, v.Len())
		for i, item := range v.Items() {
			items[i] = rewritten(item, key, scalar)
		}
		return value.NewList(items...)
	}
	return scalar(v)
}

func same(v value.Value) value.Value { return v }

func isPrivate(key string) bool { return strings.HasPrefix(key, "_ansible_") }

// public copies a result without the keys that are private to Ansible, at any depth.
func public(data *value.Dict) *value.Dict {
	return rewritten(data, func(key value.Value) value.Value {
		if name, ok := key.(value.Str); ok && isPrivate(name.Text) {
			return nil
		}
		return key
	}, same).(*value.Dict)
}

// reported is a result as every format gets it.
func reported(e *event.Event) *value.Dict {
	data := without(e.Outcome.Data, "failed", "skipped")
	if isBuiltin(e, "debug") {
		data.Delete("invocation")
	}
	return data
}

// tidied is a result as the formats for people show it: of debug, only what it was asked to show.
func (f *resultFormat) tidied(e *event.Event) *value.Dict {
	data := reported(e)
	switch {
	case !isBuiltin(e, "debug"):
		return data
	case data.Has("msg"):
		return filtered(data, func(key string) bool { return key == "msg" })
	case f.dialect.Has(ir.LoopShown):
		return without(data, "changed", "skip_reason")
	}
	return without(data, "changed", "skip_reason", "ansible_loop_var", "ansible_index_var", "ansible_loop")
}

// textAt returns a member as text, or "" if it is missing or None.
func textAt(d *value.Dict, key string) string {
	if v := d.At(key); v != value.None {
		return value.Text(v)
	}
	return ""
}

func itemLabel(outcome *event.Outcome) string {
	switch {
	case outcome.NoLog:
		return censoredItem
	case outcome.Label == nil:
		return "None"
	}
	return value.Text(outcome.Label)
}

// hostLabel names the host, and the one that acted for it.
func hostLabel(e *event.Event) string {
	delegate := e.Outcome.Delegate
	switch {
	case delegate == "" || delegate == e.Host:
		return e.Host
	case e.Outcome.Address == "" || e.Outcome.Address == delegate || e.Outcome.Status == event.Unreachable:
		return e.Host + " -> " + delegate
	}
	return e.Host + " -> " + delegate + "(" + e.Outcome.Address + ")"
}

// argumentList writes a task's arguments as key=value.
func argumentList(task *event.Task) string {
	var pairs []string
	for key, v := range task.Args.All() {
		pairs = append(pairs, key+"="+value.Text(v))
	}
	return strings.Join(pairs, ", ")
}

// taskPath is file:line, or "".
func taskPath(task *event.Task) string {
	pos := task.Pos
	pos.Col = 0
	return pos.String()
}

// ownName is a task's name without that of its role.
func ownName(task *event.Task) string {
	if _, name, ok := strings.Cut(task.Name, " : "); ok && task.Role != "" {
		return name
	}
	return task.Name
}
