package ir

// Level is where a variable's definition comes from, as far as a rule depends on that.
type Level uint8

// The levels. They are not in the order of precedence.
const (
	InPlaybook  Level = iota // or wherever no rule tells apart
	InInventory              // with group_vars and host_vars
	InExtraVars
	InRoleDefaults
	InRoleVars
	InTaskVars // or a block's
	InIncludeParams
	SetByTask // with set_fact or register
)
