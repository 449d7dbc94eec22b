package ir

// The immediate of OpCondition.
const (
	FromExpression Operand = iota
	FromTemplate           // a string is an expression still to be evaluated
	FromPlaybook           // neither: empty, or not a string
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
