package abstract

import (
	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/lower"
	"playc/optimize/abstract/guess"
	"playc/vm"
	"playc/vm/play"
)

// Observer is told what a walk meets, in dead code too: the Walker's Now says whether a run gets there.
// The Walker is nil for what belongs to no play. It holds only during the call.
type Observer interface {
	Observe(w *Walker, event Event)
}

// Event is one of the types in this file, or in failure.go.
type Event any

// The course of a run.
type (
	// PlayStarts comes before a play's first batch, with a Walker that is no host's.
	PlayStarts struct{}
	// PlayEnds comes after its last.
	PlayEnds struct{}
	// HostStarts comes for each host of a batch, before its first task.
	HostStarts struct{}
	// HostEnds comes after the batch's last task. The Walker stands in no scope.
	HostEnds struct{}
	// TaskStarts comes before a task's condition and loop.
	TaskStarts struct{ First bool }
	// TaskEnds comes after its last item. First says, in both, that no host has met the task before.
	TaskEnds struct{ First bool }
	// Calls is a task's action, once for each item. Args is nil if only a run knows them.
	Calls struct {
		Action Action
		Args   *value.Dict
	}
	// Loops has the items of a task's loop, which need not be a list.
	Loops struct {
		Items value.Value
		Pos   diag.Pos
	}
	// Steers is the call of a meta task.
	Steers struct{}
	// ItemEnds has what the transcript would show of a loop's item.
	ItemEnds struct {
		Label  value.Value
		Chosen bool // by loop_control
	}
	// Notifies has the names that a task notifies if it changes something.
	Notifies struct {
		Names value.Value
		Pos   diag.Pos
	}
	// Includes is what a dynamic include brings in. First says that the task has not brought it before.
	Includes struct {
		Included *lower.Included
		First    bool
	}
)

// Variables.
type (
	// Loads is a file or a layer of variables.
	Loads struct{ Vars *value.Dict }
	// Defines is a variable that a task, a loop or a prompt brings about.
	Defines struct {
		Name string
		Pos  diag.Pos
	}
	// Sets is a variable that the task sets for its host.
	Sets struct {
		Name  string
		Reach play.Reach
		Key   value.Str // as it is written
		Value value.Value
	}
	// Finds is a variable as it is written in the layer that wins.
	Finds struct {
		Name    string
		Written value.Value
	}
	// Reads is a variable that a template loads. ByTask says that it is the task's own template, and no variable's or file's.
	Reads struct {
		Name   string
		Value  value.Value
		ByTask bool
	}
	// Tests is a variable or field whose absence the author allows for.
	Tests struct{ Name string }
	// Lacks is a read of something that is not there, which does no harm until it is needed.
	Lacks struct{ Gap *guess.Gap }
	// Needs is a gap in a value that the task needs. It is Exact if the value cannot be anything but undefined.
	Needs struct {
		Gap     *guess.Gap
		Exact   bool
		Guarded bool // it lies under a condition that only a run knows
	}
	// Retracts is a variable that a host has read, and that another may have set before that.
	Retracts struct{ Name string }
	// Opens is an inline vault that is read.
	Opens struct{ Vault *value.Vaulted }
)

// Templates.
type (
	// Compiles is the text of a template that has not been compiled before.
	Compiles struct{ Source vm.Source }
	// NewTemplate is a template that has not been walked before.
	NewTemplate struct{ Fn *ir.Func }
	// Explores is an instruction that is walked for the first time. InTask says that it is in the task's own code.
	Explores struct {
		Fn     *ir.Func
		PC     int
		InTask bool
	}
	// Rendered comes after each walk of a template.
	Rendered struct{ Fn *ir.Func }
	// Raises is a mistake that lowering has left for the run to meet.
	Raises struct {
		Kind ir.Refusal
		Text string
		Pos  diag.Pos
	}
	// NoBoolean is a conditional of another type. Literal says that no variable could change that.
	NoBoolean struct {
		Type    ir.Type
		Literal bool
		Pos     diag.Pos
	}
)

// Files.
type (
	// NotFound is a file that is certainly not in the project. Literal says that the author wrote its name as it stands.
	NotFound struct {
		What    Sought
		Name    string
		Dirs    []string // that were searched
		Literal bool
		Pos     diag.Pos
	}
	// Unfollowed is a file of Tasks or Variables that only a run can name.
	Unfollowed struct {
		What    Sought
		Name    string
		Pos     diag.Pos
		Guessed bool // what it may mean in the project has been walked as dead code
	}
	// LoadFails is a file of variables that does not load.
	LoadFails struct {
		Err error
		Pos diag.Pos
	}
	// IncludeFails is a file of tasks, or a role, that is not there or does not load.
	IncludeFails struct {
		Name string
		Err  error
	}
)

// Sought is a kind of file that a task looks for.
type Sought uint8

// The kinds.
const (
	Template Sought = iota
	File
	Variables
	Tasks
	IncludedTemplate // by another template
	FirstFound       // the Name lists all candidates, as it does for
	VarsFile         // an entry of a play's vars_files
)
