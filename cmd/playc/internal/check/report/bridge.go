package report

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"playc/ir/diag"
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

// bridgeUse counts the tasks that need the bridge: in all, and for each module or plugin.
func (r *Report) bridgeUse() (bridged int, uses map[string]int) {
	uses = map[string]int{}
	for _, task := range r.Tasks {
		bridged += min(1, len(task.Bridge))
		for _, name := range task.Bridge {
			uses[name]++
		}
	}
	return bridged, uses
}

func (r *Report) sumUpBridge(w io.Writer) {
	const most = 8
	bridged, uses := r.bridgeUse()
	if bridged == 0 {
		fmt.Fprintf(w, "%s, all native\n", counted(len(r.Tasks), "task"))
		return
	}
	names := slices.SortedFunc(maps.Keys(uses), func(a, b string) int { return cmp.Or(uses[b]-uses[a], cmp.Compare(a, b)) })
	for i, name := range names {
		names[i] = fmt.Sprintf("%s (%d)", name, uses[name])
	}
	if len(names) > most {
		names = append(names[:most], fmt.Sprintf("and %d more, which --list-tasks shows", len(names)-most))
	}
	fmt.Fprintf(w, "%s: %d native, %d through the Python bridge for %s\n",
		counted(len(r.Tasks), "task"), len(r.Tasks)-bridged, bridged, strings.Join(names, ", "))
}

type jsonTask struct {
	File   string   `json:"file"`
	Line   int32    `json:"line"`
	Name   string   `json:"name"`
	Action string   `json:"action"`
	Bridge []string `json:"bridge"`
}

type jsonTasks struct {
	Native  int            `json:"native"`
	Bridged int            `json:"bridged"`
	Bridge  map[string]int `json:"bridge"`
	List    []jsonTask     `json:"list,omitempty"`
}

func (r *Report) jsonTasks() jsonTasks {
	bridged, uses := r.bridgeUse()
	tasks := jsonTasks{Native: len(r.Tasks) - bridged, Bridged: bridged, Bridge: uses}
	if r.ListTasks {
		for _, pos := range r.taskPlaces() {
			task := r.Tasks[pos]
			tasks.List = append(tasks.List, jsonTask{r.shown(pos).File, pos.Line, task.Name, task.Action, append([]string{}, task.Bridge...)})
		}
	}
	return tasks
}
