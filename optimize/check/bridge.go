package check

import (
	"slices"
	"strings"
)

// Task is one task as it is written, however many plays and hosts share it.
type Task struct {
	Name, Action string
	NoLog        bool // it may have no_log
	// Bridge names the module, filters, tests and lookups that need the Python bridge. It is empty for a native task.
	Bridge []string
}

// Runner says what runs the task: "native", or "bridge:" and what needs it.
func (t *Task) Runner() string {
	if len(t.Bridge) == 0 {
		return "native"
	}
	return "bridge: " + strings.Join(t.Bridge, ", ")
}

// list enters the task that is being walked in Result.Written.
func (w *walker) list() {
	if w.task.Implicit {
		return
	}
	w.result.Written[w.task.Pos] = &Task{Name: display(w.task.Name), Action: w.task.Action, NoLog: w.task.MayHideOutput()}
	if w.task.Resolved != "" && w.World.Action(w.task).Bridged {
		w.needsBridge(w.task.Resolved)
	}
}

// usesPlugin notes a Python plugin in fn. A template is searched for them once, and serves many tasks.
func (w *walker) usesPlugin(f *frame, name string) {
	if f.top {
		w.needsBridge(name)
	} else {
		w.plugins[f.fn] = append(w.plugins[f.fn], name)
	}
}

func (w *walker) needsBridge(names ...string) {
	if len(names) == 0 || w.task == nil || w.task.Implicit {
		return
	}
	task := w.result.Written[w.task.Pos]
	for _, name := range names {
		if !slices.Contains(task.Bridge, name) {
			task.Bridge = append(task.Bridge, name)
		}
	}
}
