package diag

import (
	"cmp"
	"errors"
	"strings"
)

// Message is an error's text as a result holds it: without the positions of its diagnostics.
func Message(err error) string {
	text := err.Error()
	for ; err != nil; err = errors.Unwrap(err) {
		if d, ok := err.(*Diagnostic); ok && d.Pos.File != "" { // each link of the chain is looked at
			text = strings.Replace(text, d.Pos.String()+": ", "", 1)
		}
	}
	return text
}

// From returns err as one diagnostic, at pos unless it has a line of its own.
func From(err error, pos Pos) *Diagnostic {
	d := &Diagnostic{Pos: pos, Text: Message(err), Exit: ExitCode(err), Cause: err}
	for ; err != nil; err = errors.Unwrap(err) {
		if inner, ok := err.(*Diagnostic); ok { // the innermost position is wanted
			if d.Hint, d.Notes = cmp.Or(inner.Hint, d.Hint), append(d.Notes, inner.Notes...); inner.Pos.Line > 0 {
				d.Pos = inner.Pos
			}
		}
	}
	return d
}
