package check

import (
	"slices"
	"strings"

	"playc/optimize/abstract"
)

// Task is one task as it is written, however many plays and hosts share it.
type Task struct {
	Name, Action string
	NoLog        bool // it may have no_log
	// Unresolved says that its action is named by a template, or is not installed. PowerShell says that it runs on Windows.
	Unresolved, PowerShell bool
	// Bridge names the module, filters, tests and lookups that need the Python bridge. It is empty for a native task.
	Bridge []string
}

// Runner says what runs the task: "native", "unresolved", "powershell", or "bridge:" and what needs it.
func (t *Task) Runner() string {
	switch {
	case t.Unresolved:
		return "unresolved"
	case t.PowerShell:
		return "powershell"
	case len(t.Bridge) == 0:
		return "native"
	}
	return "bridge: " + strings.Join(t.Bridge, ", ")
}

// list enters the task that is being walked in Result.Written.
func (c *checker) list(w *abstract.Walker) {
	if w.Task.Implicit {
		return
	}
	action := c.walk.World.Action(w.Task)
	c.result.Written[w.Task.Pos] = &Task{
		Name: display(w.Task.Name), Action: w.Task.Action, NoLog: w.Task.MayHideOutput(), Unresolved: w.Task.Resolved == "", PowerShell: action.PowerShell,
	}
	if w.Task.Resolved != "" && action.Bridged {
		c.needsBridge(w, w.Task.Resolved)
	}
}

// usesPlugin notes a Python plugin in fn. A template is searched for them once, and serves many tasks.
func (c *checker) usesPlugin(w *abstract.Walker, at abstract.Explores, name string) {
	if at.InTask {
		c.needsBridge(w, name)
	} else {
		c.plugins[at.Fn] = append(c.plugins[at.Fn], name)
	}
}

func (c *checker) needsBridge(w *abstract.Walker, names ...string) {
	if len(names) == 0 || w.Task == nil || w.Task.Implicit {
		return
	}
	task := c.result.Written[w.Task.Pos]
	for _, name := range names {
		if !slices.Contains(task.Bridge, name) {
			task.Bridge = append(task.Bridge, name)
		}
	}
}
