package ir

// Op is an opcode.
type Op uint8

// OperandKind says how to read one operand of an instruction.
type OperandKind uint8

// The kinds of operand.
const (
	Unused     OperandKind = iota
	Val                    // a register or a constant
	Name                   // a string constant
	Vals                   // an index into Func.Lists, whose members are Val
	Target                 // an index into Func.Code
	Imm                    // a small number
	FuncRef                // an index into Func.Funcs
	TaskRef                // an index into Func.Tasks
	KeywordRef             // a Keyword
	StageRef               // a Stage
	RefusalRef             // a Refusal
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

	OpLoad
	OpList
	OpTuple
	OpBlank
	OpAttr
	OpItem
	OpSlice
	OpUnpack
	OpNot
	OpNeg
	OpPlus
	OpAdd
	OpSub
	OpMul
	OpDiv
	OpFloorDiv
	OpMod
	OpPow
	OpEq
	OpNe
	OpLt
	OpLe
	OpGt
	OpGe
	OpIn
	OpTilde
	OpConcat
	OpNewlines
	OpFilter
	OpTest
	OpLookup
	OpFunction
	OpMethod
	OpInvoke
	OpEmbedded
	OpFinish
	OpCondition
	OpReread
	OpScalar
	OpSplice
	OpOmit

	OpBuffer
	OpEmit
	OpCollect
	OpIter
	OpNext
	OpKeep
	OpSetAttr
	OpOwn
	OpTemplate
	OpExtension
	OpKnown
	OpEnter
	OpLeave
	OpStore
	OpLocal
	OpMacro
	OpPassed
	OpDefBlock
	OpBlock
	OpSource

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
	OpRaise:      {Name: "raise", Operands: operands{Name, RefusalRef}, Result: true, Doc: "Fails with the message A: a mistake, of the kind B, that the reference only meets at run time."},
	OpDict:       {Name: "dict", Operands: operands{Vals}, Result: true, Doc: "Builds a dict from alternating keys and values."},

	OpLoad:      {Name: "load", Operands: operands{Name}, Result: true, Effects: ReadsVariables, Doc: "Reads the variable or the global A. What cannot be had is undefined, and fails only when used."},
	OpList:      {Name: "list", Operands: operands{Vals}, Result: true, Doc: "Builds a list."},
	OpTuple:     {Name: "tuple", Operands: operands{Vals}, Result: true, Doc: "Builds a tuple."},
	OpBlank:     {Name: "blank", Result: true, Doc: "Gives what an inline if without else gives: empty as text, and not storable."},
	OpAttr:      {Name: "attr", Operands: operands{Val, Name}, Result: true, Doc: "Gives the attribute B of A, or else its item."},
	OpItem:      {Name: "item", Operands: operands{Val, Val}, Result: true, Doc: "Gives the item B of A, or else its attribute."},
	OpSlice:     {Name: "slice", Operands: operands{Val, Vals}, Result: true, Doc: "Slices A by a start, a stop and a step, each of which may be None."},
	OpUnpack:    {Name: "unpack", Operands: operands{Val, Imm}, Result: true, Doc: "Gives the items of A as a tuple, and fails unless there are B of them."},
	OpNot:       {Name: "not", Operands: operands{Val}, Result: true, Doc: "Gives whether A is false."},
	OpNeg:       {Name: "neg", Operands: operands{Val}, Result: true, Doc: "Gives -A."},
	OpPlus:      {Name: "plus", Operands: operands{Val}, Result: true, Doc: "Gives +A."},
	OpAdd:       {Name: "add", Operands: operands{Val, Val}, Result: true, Doc: "Gives A + B."},
	OpSub:       {Name: "sub", Operands: operands{Val, Val}, Result: true, Doc: "Gives A - B."},
	OpMul:       {Name: "mul", Operands: operands{Val, Val}, Result: true, Doc: "Gives A * B."},
	OpDiv:       {Name: "div", Operands: operands{Val, Val}, Result: true, Doc: "Gives A / B."},
	OpFloorDiv:  {Name: "floordiv", Operands: operands{Val, Val}, Result: true, Doc: "Gives A // B."},
	OpMod:       {Name: "mod", Operands: operands{Val, Val}, Result: true, Doc: "Gives A % B, which formats if A is a string."},
	OpPow:       {Name: "pow", Operands: operands{Val, Val}, Result: true, Doc: "Gives A ** B."},
	OpEq:        {Name: "eq", Operands: operands{Val, Val}, Result: true, Doc: "Gives A == B."},
	OpNe:        {Name: "ne", Operands: operands{Val, Val}, Result: true, Doc: "Gives A != B."},
	OpLt:        {Name: "lt", Operands: operands{Val, Val}, Result: true, Doc: "Gives A < B."},
	OpLe:        {Name: "le", Operands: operands{Val, Val}, Result: true, Doc: "Gives A <= B."},
	OpGt:        {Name: "gt", Operands: operands{Val, Val}, Result: true, Doc: "Gives A > B."},
	OpGe:        {Name: "ge", Operands: operands{Val, Val}, Result: true, Doc: "Gives A >= B."},
	OpIn:        {Name: "in", Operands: operands{Val, Val}, Result: true, Doc: "Gives whether B holds A."},
	OpTilde:     {Name: "tilde", Operands: operands{Vals}, Result: true, Doc: "Joins its operands as strings."},
	OpConcat:    {Name: "concat", Operands: operands{Vals}, Result: true, Doc: "Joins a template's pieces, leaving out None. A lone piece keeps its type, no piece gives None, and an undefined one is the result."},
	OpNewlines:  {Name: "newlines", Operands: operands{Val, Imm, Name}, Result: true, Doc: "If A is a string, adds the line end C until it ends in B newlines."},
	OpFilter:    {Name: "filter", Operands: operands{Name, Vals, Vals}, Result: true, Doc: "Applies the filter A to the arguments B. C alternates names and values, where the names * and ** spread theirs. A failure is an undefined result."},
	OpTest:      {Name: "test", Operands: operands{Name, Vals, Vals}, Result: true, Doc: "Applies the test A, with arguments as for filter."},
	OpLookup:    {Name: "lookup", Operands: operands{Name, Vals, Vals}, Result: true, Effects: ReadsVariables | ReadsController, Doc: "Runs the lookup A, with arguments as for filter, wantlist and errors among them."},
	OpFunction:  {Name: "function", Operands: operands{Name, Vals, Vals}, Result: true, Effects: ReadsVariables, Doc: "Calls the global function A, or the variable that hides it, with arguments as for filter."},
	OpMethod:    {Name: "method", Operands: operands{Name, Vals, Vals}, Result: true, Doc: "Calls the method A of the first argument, with arguments as for filter."},
	OpInvoke:    {Name: "invoke", Operands: operands{Val, Vals, Vals}, Result: true, Effects: ReadsVariables, Doc: "Calls A, such as a macro, with arguments as for filter."},
	OpEmbedded:  {Name: "embedded", Operands: operands{Val}, Result: true, Effects: ReadsVariables, Doc: "Renders the string literal A, a template within a conditional or a lookup's term, and warns of it."},
	OpFinish:    {Name: "finish", Operands: operands{Val}, Result: true, Doc: "Ends a template: gives A as plain data or omit, and fails if any of it is undefined. A variable that ran a lookup is evaluated anew after it."},
	OpCondition: {Name: "condition", Operands: operands{Val, Imm}, Result: true, Doc: "Gives the conditional's verdict A, which must be a boolean. B says where A came from: 0 an expression, 1 a template, 2 the playbook's text."},
	OpReread:    {Name: "reread", Operands: operands{Val, Val, Imm}, Result: true, Doc: "In an older dialect, gives a template's output A as text or, if C is 1, as what that text spells. If B is true, gives A itself."},
	OpScalar:    {Name: "scalar", Operands: operands{Name}, Result: true, Effects: ReadsVariables, Doc: "In an older dialect, gives whether the variable A is written as a number, a boolean or None."},
	OpSplice:    {Name: "splice", Operands: operands{Val}, Result: true, Doc: "In an older dialect, gives what the buffer A holds as the text of an expression, in which data is only ever a literal."},
	OpOmit:      {Name: "omit", Operands: operands{Val, Imm}, Result: true, Doc: "In an older dialect, gives A with omit in the place of the string that stands for it, except in lists. B is 1 if A is a list's item."},

	OpBuffer:    {Name: "buffer", Operands: operands{Imm}, Result: true, Doc: "Starts collecting output. If A is 1, emitting something undefined fails at once."},
	OpEmit:      {Name: "emit", Operands: operands{Val, Val}, Doc: "Adds B to the buffer A."},
	OpCollect:   {Name: "collect", Operands: operands{Val}, Result: true, Doc: "Gives what the buffer A holds, joined as by concat."},
	OpIter:      {Name: "iter", Operands: operands{Val, Imm}, Result: true, Doc: "Starts a for loop over A, and gives its loop object. If B is 1, only the items that are kept count."},
	OpNext:      {Name: "next", Operands: operands{Val, Target}, Result: true, Doc: "Gives the next item of the loop A, or goes to B."},
	OpKeep:      {Name: "keep", Operands: operands{Val}, Doc: "Counts the current item of the loop A. A loop over A visits the items that were kept."},
	OpSetAttr:   {Name: "setattr", Operands: operands{Val, Name, Val}, Doc: "Sets the attribute B of the namespace A to C."},
	OpOwn:       {Name: "own", Operands: operands{Val, Name, Imm}, Result: true, Effects: ReadsVariables, Doc: "Gives a copy of A that this template may change, always the same one if it is the variable B. C is 1 for a literal."},
	OpTemplate:  {Name: "template", Operands: operands{FuncRef}, Result: true, Effects: ReadsVariables, Doc: "Renders A: a template that keeps names in scopes, or changes a value in place."},
	OpExtension: {Name: "extension", Operands: operands{Name, Name}, Effects: ReadsController, Doc: "Fails unless the Jinja extension A, which brings the tag B, is enabled."},
	OpKnown:     {Name: "known", Operands: operands{Name, Imm}, Effects: ReadsController, Doc: "Fails unless there is a filter A or, if B is 1, a test A."},
	OpEnter:     {Name: "enter", Doc: "Opens a scope."},
	OpLeave:     {Name: "leave", Doc: "Closes a scope."},
	OpStore:     {Name: "store", Operands: operands{Name, Val}, Doc: "Sets the name A in the current scope to B."},
	OpLocal:     {Name: "local", Operands: operands{Name}, Result: true, Effects: ReadsVariables, Doc: "Reads the name A from the scopes, or else as load does."},
	OpMacro:     {Name: "macro", Operands: operands{FuncRef, Vals, Imm}, Result: true, Effects: ReadsVariables, Doc: "Makes a macro of A in the current scope, with the parameters B and the traits C."},
	OpPassed:    {Name: "passed", Operands: operands{Name}, Result: true, Effects: ReadsVariables, Doc: "Gives whether the macro's caller passed the parameter A."},
	OpDefBlock:  {Name: "defblock", Operands: operands{Name, FuncRef, Imm}, Doc: "Defines the block A as B, behind any definition by a child template. C is 1 if a child must define it."},
	OpBlock:     {Name: "block", Operands: operands{Name, Imm}, Result: true, Effects: ReadsVariables, Doc: "Renders the block A, within the current scope if B is 1."},
	OpSource:    {Name: "source", Operands: operands{Val, Name, Imm}, Result: true, Effects: ReadsVariables | ReadsController, Doc: "Includes, imports or extends, as C says, the template file A, under the #jinja2: header B."},

	OpTask:        {Name: "task", Operands: operands{TaskRef, Target, Target}, Suspends: true, Doc: "Waits for the scheduler to start task A. A host that does not take part goes to B, and one that the scheduler fails goes to C."},
	OpCatch:       {Name: "catch", Operands: operands{Target, StageRef}, Result: true, Suspends: true, Doc: "From here to the next catch or task, an error becomes a failed result in the register and goes to A. B is the stage of the task."},
	OpRethrow:     {Name: "rethrow", Operands: operands{Target}, Suspends: true, Doc: "Goes to A unless the error that was caught is an undefined value."},
	OpGiven:       {Name: "given", Operands: operands{Val, Target}, Suspends: true, Doc: "Goes to B unless A is omit."},
	OpUnsupported: {Name: "unsupported", Operands: operands{Name, Imm, RefusalRef}, Suspends: true, Doc: "Something of the kind C that this build cannot run, with the reason A and the exit code B."},
	OpKeyword:     {Name: "keyword", Operands: operands{KeywordRef, Val}, Suspends: true, Doc: "Sets the task's keyword A to B, unless B is omit."},
	OpArgs:        {Name: "args", Operands: operands{Val, Val}, Result: true, Suspends: true, Doc: "Lays the dict of arguments B over the dict A."},
	OpCall:        {Name: "call", Operands: operands{Val, Val}, Result: true, Suspends: true, Effects: ReadsHost | Changes, Doc: "Runs the action or module A with the arguments B."},
	OpSkip:        {Name: "skip", Operands: operands{Val}, Result: true, Suspends: true, Doc: "Makes the result of a task whose condition A was false."},
	OpBind:        {Name: "bind", Operands: operands{Name, Val}, Suspends: true, Doc: "Shows the result B to the rest of this task, under the name A and through its facts."},
	OpJudge:       {Name: "judge", Operands: operands{KeywordRef, Val, Val}, Result: true, Suspends: true, Doc: "Applies the verdict C of the keyword A, changed_when or failed_when, to the result B."},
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
	OpMeta:        {Name: "meta", Operands: operands{Name}, Result: true, Suspends: true, Doc: "Carries out the task's meta action, which A names."},
	OpFlush:       {Name: "flush", Operands: operands{Target}, Suspends: true, Doc: "Runs the notified handlers. A host that fails in one goes to A."},
	OpRescue:      {Name: "rescue", Suspends: true, Doc: "Opens a rescue section: the host is no longer failing."},
	OpHold:        {Name: "hold", Suspends: true, Doc: "Opens an always section: puts a failure aside."},
	OpRelease:     {Name: "release", Operands: operands{Target}, Suspends: true, Doc: "Closes an always section. A host that failed before or in it goes to A."},
	OpRoleDone:    {Name: "roledone", Operands: operands{TaskRef}, Suspends: true, Doc: "Notes that the role of task A has run on this host."},
	OpEnd:         {Name: "end", Ends: true, Suspends: true, Doc: "Ends a play, an included file or a handler."},
}
