package ir

import "playc/ir/value"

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
