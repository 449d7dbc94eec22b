// Package slips finds what runs, and does not do what its author meant, from the text alone.
package slips

import (
	"fmt"

	"playc/ir/diag"
)

// Slip is one such mistake. Name is its finding's.
type Slip struct {
	Name, Text, Hint string
	Pos              diag.Pos
}

// Reporter is told of each slip.
type Reporter func(Slip)

func (r Reporter) tell(name string, pos diag.Pos, hint, format string, args ...any) {
	r(Slip{Name: name, Pos: pos, Hint: hint, Text: fmt.Sprintf(format, args...)})
}
