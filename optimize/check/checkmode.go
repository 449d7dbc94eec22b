package check

import (
	"slices"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/optimize/abstract"
	"playc/optimize/finding"
	"playc/vm/play"
)

// dryRun follows the results of the commands that only look, and that --check skips all the same.
type dryRun struct {
	skipped map[*ir.Task]*ir.Task // such a command under itself, and under each set_fact that is made of its result
	read    *ir.Task              // one whose result the task in hand has read
	found   []dependence
}

type dependence struct{ command, reader *ir.Task }

func isCommand(builtin string) bool {
	return slices.Contains([]string{"command", "shell", "raw", "script"}, builtin)
}

// saysOnlyLooks is true of a task with changed_when: false.
func saysOnlyLooks(task *ir.Task) bool {
	changes, plain := value.ParseBool(task.Scope.Keywords.At("changed_when"))
	return plain && !changes
}

func (d *dryRun) reads(w *abstract.Walker, name string) {
	if len(d.skipped) > 0 && w.Task != nil {
		if command := d.skipped[w.Host.Setter(name)]; command != nil && command != w.Task {
			d.read = command
		}
	}
}

func (d *dryRun) calls(w *abstract.Walker, action abstract.Action) {
	task, builtin := w.Task, w.Builtin()
	if d.read == nil && !isCommand(builtin) || w.Now() == play.Never || task.Keywords.Has("check_mode") || conditionsSay(task, "check_mode", "skipped") {
		return
	}
	switch {
	case isCommand(builtin):
		if saysOnlyLooks(task) && task.Register() != "" && !task.Args.Has("creates") && !task.Args.Has("removes") {
			d.skipped[task] = task
		}
	case builtin == "set_fact":
		d.skipped[task] = d.read
	case action.Effects&ir.Changes != 0 && action.Spec != nil && builtin != "uri" && !saysOnlyLooks(task) || builtin == "assert" || builtin == "fail":
		d.note(task)
	}
}

// ends sees to a task that only reports, by its changed_when.
func (d *dryRun) ends(w *abstract.Walker) {
	if d.read != nil && w.Task.JudgesChange && w.Builtin() == "debug" && !conditionsSay(w.Task, "check_mode", "skipped") {
		d.note(w.Task)
	}
}

func (d *dryRun) note(reader *ir.Task) {
	if !slices.ContainsFunc(d.found, func(other dependence) bool { return other.command.Pos == d.read.Pos }) {
		d.found = append(d.found, dependence{d.read, reader})
	}
}

// judgeDryRun gives one finding for all such commands. Where nobody has told how the project is run, it must speak of check mode itself.
func (c *checker) judgeDryRun() {
	speaks := func(word string) bool { return len(c.corpus.Uses(word)) > 0 }
	if len(c.dryRun.found) == 0 || c.InputsUnknown && !slices.ContainsFunc([]string{"check_mode", "ansible_check_mode", "--check"}, speaks) {
		return
	}
	first := c.dryRun.found[0]
	f := c.report(finding.SkippedInCheckMode, false, first.command.Pos, first.command.Register(),
		"--check skips this command, so a task that depends on '%s' reports what a run would not do", first.command.Register())
	f.Task, f.Hint = first.command.Pos, "it changes nothing, so give it check_mode: false"
	f.Notes = []diag.Note{{Pos: first.reader.Pos, Text: "this task depends on it"}}
	for _, other := range c.dryRun.found[1:] {
		f.Notes = append(f.Notes, diag.Note{Pos: other.command.Pos, Text: "the same holds for this one"})
	}
}
