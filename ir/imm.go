package ir

// The immediate of OpCondition.
const (
	FromExpression Operand = iota
	FromTemplate           // a string is an expression still to be evaluated
	FromPlaybook           // neither: empty, or not a string
)

// The immediate of OpReread.
const (
	AsText Operand = iota
	AsData
)

// The traits of OpMacro, which add up.
const (
	MacroVarargs Operand = 1 << iota // it reads varargs
	MacroKwargs                      // it reads kwargs
	MacroCaller                      // it reads caller
	MacroLoop                        // it is the body of a recursive loop
)

// The immediate of OpSource: one of the first three, plus any of the rest.
const (
	SourceInclude Operand = 1 << iota
	SourceImport
	SourceExtends
	SourceIsolated // without context
	SourceOptional // ignore missing
)

// Stage is the part of a task that an OpCatch guards. A failure is worded by it.
type Stage uint8

// The stages.
const (
	InCondition Stage = iota
	InKeywords
	InArguments
	InLoop
	InLabel
)

var stageNames = [...]string{"condition", "keywords", "arguments", "loop", "label"}

func (s Stage) String() string { return stageNames[s] }

// Refusal is the kind of thing that an OpUnsupported or an OpRaise stands for.
type Refusal uint8

// The kinds.
const (
	OtherRefusal Refusal = iota
	UnknownModule
	UnknownLookup
	MissingRole
	BadArguments
	NestedTemplate // within an expression
)

var refusalNames = [...]string{"", "module", "lookup", "role", "arguments", "nested"}

func (r Refusal) String() string { return refusalNames[r] }
