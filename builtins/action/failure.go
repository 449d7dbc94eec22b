package action

import "fmt"

// Failure is an action's own verdict on its task, usually on its arguments. Its text becomes the
// result's msg as it is, without the "Task failed: " that other errors get.
type Failure struct{ error }

// Failf makes a Failure.
func Failf(format string, args ...any) error { return Failure{fmt.Errorf(format, args...)} }

func (f Failure) Unwrap() error { return f.error }

// Verdict marks the error for the play machine.
func (Failure) Verdict() {}
