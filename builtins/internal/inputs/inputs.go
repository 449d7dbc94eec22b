// Package inputs holds the actions that take values into a run or check them: from the
// author's files, from the terminal, and against an argument spec. None reaches a host.
package inputs

import "playc/builtins/action"

// Actions is this family's row in the table of actions.
var Actions = []*action.Action{&includeVars, &pause, &validateArgumentSpec}
