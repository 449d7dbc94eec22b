package play

import (
	"errors"
	"fmt"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
)

// Site is the world within one host's turn at one task.
type Site interface {
	Evaluator
	Locals
	Doer
}

// Evaluator runs Jinja's opcodes, and stops at the task opcodes. In a run it is a vm.Frame.
type Evaluator interface {
	Start(fn *ir.Func, pc int)
	Run() (*ir.Instr, error)
	Get(ir.Operand) value.Value
	Set(ir.Operand, value.Value)
	Jump(pc int)
	PC() int
	Pos() diag.Pos
	// Reach says whether a run gets to the instruction that Run stopped at.
	Reach() Reach
	// Render evaluates the templates in a value that was left as text.
	Render(value.Value) (value.Value, error)
	// Items gives what a loop goes over: terms, or what a lookup makes of them.
	Items(terms value.Value, lookup string) (value.Value, error)
}

// Locals are the variables that only the rest of the task sees.
type Locals interface {
	Defined(name string) bool
	SetLocal(name string, v value.Value)
	// SetItem binds the loop's variables. The turn goes on reading them, so a site that knows less may change them.
	SetItem(variables *value.Dict)
	// SetLocals shows the variables that an attempt has set.
	SetLocals(layer Layer, vars *value.Dict, r Reach)
	// AsVariable gives a result as a variable has it. It is final when it is the whole task's.
	AsVariable(result *value.Dict, final bool) value.Value
}

// Doer carries out what a task asks for.
type Doer interface {
	// Begin opens an attempt: the task's only one, or that of the item with an index. The turn goes on filling in both values.
	Begin(a *Attempt, k *Keywords, item int, r Reach)
	// Keyword hears of each keyword's value, and returns it as the turn is to take it.
	Keyword(ir.Keyword, value.Value) value.Value
	// Delegate has another host act, and returns the inventory's name for it.
	Delegate(name string) (string, error)
	// Refuse is told of something that this build cannot run, and returns the task's error.
	Refuse(why *diag.Diagnostic, kind ir.Refusal) error
	// Action returns the full name of the action that a task calls.
	Action(name value.Value) (string, error)
	// Call runs the attempt's action. args is nil if only a run knows them.
	Call(args *value.Dict) (*value.Dict, error)
	// Include returns what an include's arguments may mean: one thing, in a run.
	Include(args, item *value.Dict) ([]Target, error)
	// EditInventory adds a host or a group, and reports whether that changed anything.
	EditInventory(InventoryEdit) (bool, error)
	// Wait lets time pass between two items or tries. It fails if nothing more may start.
	Wait(seconds float64) error
	// Report hears of an attempt that has ended, or that will be tried again.
	Report(Progress, *Attempt)
	Warn(*diag.Diagnostic)
	// Fatal returns the error with which err ends the whole run, or nil if it only fails the attempt.
	Fatal(err error) error
}

// Progress says how far an attempt has come.
type Progress uint8

// The kinds of progress.
const (
	Retrying Progress = iota
	ItemEnded
	TaskEnded
)

// Target is a file or role that an include brings in.
type Target struct {
	Name  string // a file's path, or a role
	Args  *value.Dict
	Item  *value.Dict // the loop's variables
	Reach Reach
	Unit  *Unit // if the site has loaded it already
}

// InventoryEdit is what add_host or group_by asks for.
type InventoryEdit struct {
	Host   string
	Group  string      // of group_by; "" for add_host
	Groups []string    // the host's, or the group's parents
	Vars   *value.Dict // of add_host
}

// ErrUnknown is what a site gives for something that it cannot tell yet. The attempt is taken to find nothing to do.
var ErrUnknown = errors.New("this is not known ahead of time")

// TimeoutError says that the task's timeout, of that many seconds, has passed.
type TimeoutError int

func (e TimeoutError) Error() string { return fmt.Sprintf("Timed out after %d second(s).", int(e)) }
