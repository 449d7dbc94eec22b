package ir

import (
	"slices"

	"playc/ir/value"
)

// Written returns a keyword as the author wrote it, on the task or on the nearest scope that has it.
func (t *Task) Written(keyword string) (value.Value, bool) {
	if v, ok := t.Keywords.Get(keyword); ok {
		return v, true
	}
	for scope := t.Scope; scope != nil; scope = scope.Parent {
		if v, ok := scope.Keywords.Get(keyword); ok {
			return v, true
		}
	}
	return nil, false
}

// MayHideOutput reports whether the task has a no_log keyword that is not plainly false.
func (t *Task) MayHideOutput() bool {
	v, ok := t.Written("no_log")
	if !ok || v == value.None {
		return false
	}
	hides, plain := value.ParseBool(v)
	return hides || !plain
}

// Names lists what a notify may call the handler: its name and the topics that it listens to,
// each also after its role's name. Its name and its topics may be templates.
func (h *Handler) Names() []value.Value {
	names, task := slices.Clone(h.Listen), h.Body.Tasks[0]
	if task.Name != value.None {
		names = append(names, task.Name)
	}
	if role := task.Scope.Role; role != nil {
		for _, name := range names {
			suffix := " : " + value.Text(name)
			names = append(names, value.String(role.Name+suffix), value.String(role.Collection+"."+role.Name+suffix))
		}
	}
	return names
}
