package report

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"playc/ir/diag"
	"playc/runtime/display"
)

func (r *Report) taskPlaces() []diag.Pos {
	return slices.SortedFunc(maps.Keys(r.Tasks), diag.Pos.Compare)
}

func (r *Report) listTasks(w io.Writer) {
	for _, pos := range r.taskPlaces() {
		task, place := r.Tasks[pos], r.shown(pos)
		place.Col = 0
		fmt.Fprintf(w, "%s  %s  [%s]\n", place, strings.Join(strings.Fields(cmp.Or(task.Name, task.Action)), " "), task.Runner())
	}
	fmt.Fprintln(w)
}

// countTasks counts the tasks by what runs them, and the uses of each module or plugin that needs the bridge.
func (r *Report) countTasks() jsonTasks {
	n := jsonTasks{Bridge: map[string]int{}, Reached: r.Reached, InProject: r.InProject}
	for _, task := range r.Tasks {
		switch {
		case task.Unresolved:
			n.Unresolved++
		case task.PowerShell:
			n.PowerShell++
		case len(task.Bridge) == 0:
			n.Native++
		default:
			n.Bridged++
			for _, name := range task.Bridge {
				n.Bridge[name]++
			}
		}
	}
	return n
}

func (r *Report) sumUpBridge(w io.Writer) {
	const most = 8
	n := r.countTasks()
	uses := n.Bridge
	if n.Native == len(r.Tasks) {
		fmt.Fprintf(w, "%s, all native\n", display.Counted(len(r.Tasks), "task"))
		return
	}
	names := slices.SortedFunc(maps.Keys(uses), func(a, b string) int { return cmp.Or(uses[b]-uses[a], cmp.Compare(a, b)) })
	for i, name := range names {
		names[i] = fmt.Sprintf("%s (%d)", name, uses[name])
	}
	if len(names) > most {
		names = append(names[:most], fmt.Sprintf("and %d more, which --list-tasks shows", len(names)-most))
	}
	fmt.Fprintf(w, "%s: %d native", display.Counted(len(r.Tasks), "task"), n.Native)
	if n.PowerShell > 0 {
		fmt.Fprintf(w, ", %d in PowerShell", n.PowerShell)
	}
	if n.Unresolved > 0 {
		fmt.Fprintf(w, ", %d not resolved", n.Unresolved)
	}
	if n.Bridged > 0 {
		fmt.Fprintf(w, ", %d through the Python bridge for %s", n.Bridged, strings.Join(names, ", "))
	}
	fmt.Fprintln(w)
}

type jsonTask struct {
	File   string   `json:"file"`
	Line   int32    `json:"line"`
	Name   string   `json:"name"`
	Action string   `json:"action"`
	Bridge []string `json:"bridge"`
}

type jsonTasks struct {
	Native     int            `json:"native"`
	Bridged    int            `json:"bridged"`
	PowerShell int            `json:"powershell"`
	Unresolved int            `json:"unresolved"`
	Bridge     map[string]int `json:"bridge"`
	Reached    int            `json:"reached"`
	InProject  int            `json:"project"`
	List       []jsonTask     `json:"list,omitempty"`
}

func (r *Report) jsonTasks() jsonTasks {
	tasks := r.countTasks()
	if r.ListTasks {
		for _, pos := range r.taskPlaces() {
			task := r.Tasks[pos]
			tasks.List = append(tasks.List, jsonTask{r.shown(pos).File, pos.Line, task.Name, task.Action, append([]string{}, task.Bridge...)})
		}
	}
	return tasks
}
