package diag

import (
	"errors"
	"fmt"
	"strings"
)

// Reworded is an error that ansible-core put in other words before 2.19. Playbooks and scripts match on those.
type Reworded interface {
	error
	Former() string
}

type reworded struct {
	error
	former string
}

func (r reworded) Former() string { return r.former }
func (r reworded) Unwrap() error  { return r.error }

// Formerly gives err its words of before 2.19.
func Formerly(err error, format string, args ...any) error {
	return reworded{err, fmt.Sprintf(format, args...)}
}

// Formerly gives d its words of before 2.19, and returns it.
func (d *Diagnostic) Formerly(format string, args ...any) *Diagnostic {
	d.Cause = Formerly(&Diagnostic{Text: d.Text, Cause: d.Cause}, format, args...)
	return d
}

// FormerMessage is Message in the words of before 2.19.
func FormerMessage(err error) string {
	text := Message(err)
	if r, ok := errors.AsType[Reworded](err); ok {
		return strings.Replace(text, Message(r), r.Former(), 1)
	}
	return text
}
