// Package diag describes problems in a user's files as data. Terminal and JSON
// output are views of a Diagnostic, and sorting by position keeps them stable.
package diag

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// Pos is a place in a file. Line and Col start at 1; 0 means unknown.
type Pos struct {
	File      string
	Line, Col int32
}

func (p Pos) String() string {
	switch {
	case p.Line == 0:
		return p.File
	case p.Col == 0:
		return fmt.Sprintf("%s:%d", p.File, p.Line)
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Col)
}

// Compare orders positions by file, line and column.
func (p Pos) Compare(q Pos) int {
	return cmp.Or(cmp.Compare(p.File, q.File), cmp.Compare(p.Line, q.Line), cmp.Compare(p.Col, q.Col))
}

// Severity says whether a diagnostic stops a run.
type Severity uint8

// The severities, gravest first.
const (
	Error Severity = iota
	Warning
	Deprecation
)

// Exit codes, as ansible-core 2.20 has them.
const (
	ExitError       = 1
	ExitFailed      = 2
	ExitUnreachable = 4
	ExitParse       = 4
	ExitOptions     = 5
	ExitInterrupted = 99
	ExitBug         = 250
)

// Note points at another place that explains a diagnostic.
type Note struct {
	Pos  Pos
	Text string
}

// Diagnostic is one problem. It is also an error.
type Diagnostic struct {
	Severity Severity
	Name     string // stable, such as "undefined-variable"; may be empty
	Pos      Pos
	Text     string
	Hint     string // the next step
	Notes    []Note
	Exit     int // the exit code if this ends the run; 0 means ExitError
	Cause    error
}

// Errorf returns an error at pos. A %w verb sets its cause.
func Errorf(pos Pos, format string, args ...any) *Diagnostic {
	err := fmt.Errorf(format, args...)
	return &Diagnostic{Pos: pos, Text: err.Error(), Cause: errors.Unwrap(err)}
}

// Parsef returns an error for a file that does not load.
func Parsef(pos Pos, format string, args ...any) *Diagnostic {
	d := Errorf(pos, format, args...)
	d.Exit = ExitParse
	return d
}

// Warnf returns a warning at pos.
func Warnf(pos Pos, format string, args ...any) *Diagnostic {
	return &Diagnostic{Severity: Warning, Pos: pos, Text: fmt.Sprintf(format, args...)}
}

// WithHint sets the next step and returns d.
func (d *Diagnostic) WithHint(format string, args ...any) *Diagnostic {
	d.Hint = fmt.Sprintf(format, args...)
	return d
}

func (d *Diagnostic) Error() string {
	if d.Pos.File == "" {
		return d.Text
	}
	return d.Pos.String() + ": " + d.Text
}

func (d *Diagnostic) Unwrap() error { return d.Cause }

// Sink receives warnings. It is safe for concurrent use.
type Sink func(*Diagnostic)

// List is several diagnostics reported together. It is also an error.
type List []*Diagnostic

// Sort orders the list by position, then by text.
func (l List) Sort() {
	slices.SortStableFunc(l, func(a, b *Diagnostic) int {
		return cmp.Or(a.Pos.Compare(b.Pos), cmp.Compare(a.Text, b.Text))
	})
}

func (l List) Error() string { return errors.Join(l.Unwrap()...).Error() }

func (l List) Unwrap() []error {
	errs := make([]error, len(l))
	for i, d := range l {
		errs[i] = d
	}
	return errs
}

// ExitCode is the exit code for err. Errors whose codes differ give ExitParse.
func ExitCode(err error) int {
	if err == nil {
		return 0
	}
	if list, ok := errors.AsType[List](err); ok {
		code := 0
		for _, d := range list {
			if d.Severity != Error {
				continue
			}
			if code != 0 && code != ExitCode(d) {
				return ExitParse
			}
			code = ExitCode(d)
		}
		return code
	}
	if d, ok := errors.AsType[*Diagnostic](err); ok && d.Exit != 0 {
		return d.Exit
	}
	return ExitError
}
