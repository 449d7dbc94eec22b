package ir

// Op is an opcode.
type Op uint8

// OperandKind says how to read one operand of an instruction.
type OperandKind uint8

// The kinds of operand.
const (
	Unused  OperandKind = iota
	Val                 // a register or a constant
	Name                // a string constant
	Vals                // an index into Func.Lists, whose members are Val
	Target              // an index into Func.Code
	Imm                 // a small number
	FuncRef             // an index into Func.Funcs
	TaskRef             // an index into Func.Tasks
)

// OpInfo describes an opcode once, for the printer, verifier, passes and docs.
type OpInfo struct {
	Name     string
	Operands [3]OperandKind
	Result   bool // it sets Dst
	Ends     bool // control never goes on to the next instruction
	Suspends bool // the VM stops, and the scheduler carries it out
	Effects  Effects
	Doc      string
}

// Info returns the opcode's row.
func (op Op) Info() *OpInfo { return &Ops[op] }

func (op Op) String() string { return Ops[op].Name }

type operands = [3]OperandKind

// The opcodes. Ops describes each.
const (
	OpNop Op = iota
	OpMove
	OpJump
	OpJumpIf
	OpJumpUnless
	OpReturn
	OpRaise
	OpDict

	OpTask
	OpCatch
	OpRethrow
	OpGiven
	OpUnsupported
	OpKeyword
	OpArgs
	OpCall
	OpSkip
	OpBind
	OpJudge
	OpRetry
	OpLoop
	OpNextItem
	OpItemDone
	OpBreak
	OpLoopDone
	OpRegister
	OpNotify
	OpReport
	OpInclude
	OpMeta
	OpFlush
	OpRescue
	OpHold
	OpRelease
	OpRoleDone
	OpEnd
)

// Ops is the opcode table.
var Ops = [...]OpInfo{
	OpNop:        {Name: "nop", Doc: "Does nothing."},
	OpMove:       {Name: "move", Operands: operands{Val}, Result: true, Doc: "Copies A."},
	OpJump:       {Name: "jump", Operands: operands{Target}, Ends: true, Doc: "Goes to A."},
	OpJumpIf:     {Name: "jumpif", Operands: operands{Val, Target}, Doc: "Goes to B if A is true."},
	OpJumpUnless: {Name: "jumpunless", Operands: operands{Val, Target}, Doc: "Goes to B if A is false."},
	OpReturn:     {Name: "return", Operands: operands{Val}, Ends: true, Doc: "Ends a template or a macro with the value A."},
	OpRaise:      {Name: "raise", Operands: operands{Name}, Result: true, Doc: "Fails with the message A: a mistake that the reference only meets at run time."},
	OpDict:       {Name: "dict", Operands: operands{Vals}, Result: true, Doc: "Builds a dict from alternating keys and values."},

	OpTask:        {Name: "task", Operands: operands{TaskRef, Target, Target}, Suspends: true, Doc: "Waits for the scheduler to start task A. A host that does not take part goes to B, and one that the scheduler fails goes to C."},
	OpCatch:       {Name: "catch", Operands: operands{Target, Name}, Result: true, Suspends: true, Doc: "From here to the next catch or task, an error becomes a failed result in the register and goes to A. B names the part of the task."},
	OpRethrow:     {Name: "rethrow", Operands: operands{Target}, Suspends: true, Doc: "Goes to A unless the error that was caught is an undefined value."},
	OpGiven:       {Name: "given", Operands: operands{Val, Target}, Suspends: true, Doc: "Goes to B unless A is omit."},
	OpUnsupported: {Name: "unsupported", Operands: operands{Name, Imm}, Suspends: true, Doc: "Something that this build cannot run, with the reason A and the exit code B."},
	OpKeyword:     {Name: "keyword", Operands: operands{Name, Val}, Suspends: true, Doc: "Sets the task's keyword A to B, unless B is omit."},
	OpArgs:        {Name: "args", Operands: operands{Val, Val}, Result: true, Suspends: true, Doc: "Lays the dict of arguments B over the dict A."},
	OpCall:        {Name: "call", Operands: operands{Val, Val}, Result: true, Suspends: true, Effects: ReadsHost | Changes, Doc: "Runs the action or module A with the arguments B."},
	OpSkip:        {Name: "skip", Operands: operands{Val}, Result: true, Suspends: true, Doc: "Makes the result of a task whose condition A was false."},
	OpBind:        {Name: "bind", Operands: operands{Name, Val}, Suspends: true, Doc: "Shows the result B to the rest of this task, under the name A and through its facts."},
	OpJudge:       {Name: "judge", Operands: operands{Name, Val, Val}, Result: true, Suspends: true, Doc: "Applies the verdict C of the keyword A, changed_when or failed_when, to the result B."},
	OpRetry:       {Name: "retry", Operands: operands{Val, Val, Target}, Result: true, Suspends: true, Effects: ReadsController, Doc: "Unless B is true or the retries are used up, waits and goes to C. Gives the result A with its attempts."},
	OpLoop:        {Name: "loop", Operands: operands{Val, Name}, Suspends: true, Doc: "Starts the task's loop over A, or over what the lookup B makes of A if B is not empty."},
	OpNextItem:    {Name: "nextitem", Operands: operands{Target}, Suspends: true, Doc: "Binds the next item, or goes to A."},
	OpItemDone:    {Name: "itemdone", Operands: operands{Val, Val}, Suspends: true, Doc: "Reports the item's result A under the label B."},
	OpBreak:       {Name: "break", Operands: operands{Val}, Suspends: true, Doc: "Drops the remaining items if A is true."},
	OpLoopDone:    {Name: "loopdone", Result: true, Suspends: true, Doc: "Gives the result of the whole loop."},
	OpRegister:    {Name: "register", Operands: operands{Name, Val}, Suspends: true, Doc: "Stores the result B in the host's variable A."},
	OpNotify:      {Name: "notify", Operands: operands{Val}, Suspends: true, Doc: "Names the handlers A, to be notified if the task reports a change."},
	OpReport:      {Name: "report", Operands: operands{Val, Target}, Suspends: true, Doc: "Ends the task with the result A. A host that fails goes to B."},
	OpInclude:     {Name: "include", Operands: operands{Target}, Suspends: true, Effects: ReadsController, Doc: "Compiles and runs what the task included. A host that fails there goes to A."},
	OpMeta:        {Name: "meta", Operands: operands{Name}, Result: true, Suspends: true, Doc: "Carries out the meta action A."},
	OpFlush:       {Name: "flush", Operands: operands{Target}, Suspends: true, Doc: "Runs the notified handlers. A host that fails in one goes to A."},
	OpRescue:      {Name: "rescue", Suspends: true, Doc: "Opens a rescue section: the host is no longer failing."},
	OpHold:        {Name: "hold", Suspends: true, Doc: "Opens an always section: puts a failure aside."},
	OpRelease:     {Name: "release", Operands: operands{Target}, Suspends: true, Doc: "Closes an always section. A host that failed before or in it goes to A."},
	OpRoleDone:    {Name: "roledone", Operands: operands{TaskRef}, Suspends: true, Doc: "Notes that the role of task A has run on this host."},
	OpEnd:         {Name: "end", Ends: true, Suspends: true, Doc: "Ends a play, an included file or a handler."},
}
