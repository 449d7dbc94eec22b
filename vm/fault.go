package vm

import (
	"errors"
	"fmt"
	"slices"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
)

// maxNotes bounds the chain that a diagnostic shows.
const maxNotes = 12

// fault is an error with the place where it arose, or one that it passed through.
// Most are put aside unread, so the diagnostic is only built on demand.
type fault struct {
	cause error
	pos   diag.Pos
	// What was passed through, as in "the variable" and "port". Both are empty where the error arose.
	what, name string
	hint       string
}

func (f *fault) Error() string { return f.cause.Error() }

func (f *fault) Unwrap() error { return f.cause }

// As lets errors.As find a diagnostic in the error of a *value.Undefined.
func (f *fault) As(target any) bool {
	d, ok := target.(**diag.Diagnostic)
	if ok {
		*d = explain(f, nil)
	}
	return ok
}

// at gives err a place, unless it has one.
func at(err error, pos diag.Pos) error {
	if _, placed := err.(*fault); placed || err == nil { //nolint:errorlint // a wrapped fault needs a place of its own
		return err
	}
	return &fault{cause: err, pos: pos}
}

// through notes that err came out of a variable, a macro or a file that was used at pos.
func through(err error, pos diag.Pos, what, name string) error {
	return &fault{cause: err, pos: pos, what: what, name: name}
}

// failure puts a sentence of the reference's before the cause.
func failure(sentence string, cause error) error { return framed{sentence, cause} }

type framed struct {
	sentence string
	cause    error
}

func (f framed) Error() string  { return f.sentence + ": " + f.cause.Error() }
func (f framed) Unwrap() error  { return f.cause }
func (f framed) Former() string { return diag.FormerMessage(f.cause) }

// explain builds the diagnostic for err. vars, if not nil, offers the nearest name.
func explain(err error, vars Variables) *diag.Diagnostic {
	d := &diag.Diagnostic{Text: err.Error(), Cause: err}
	var places []*fault // the innermost first
	for link := err; link != nil; link = errors.Unwrap(link) {
		switch link := link.(type) { //nolint:errorlint // this is the walk
		case *fault:
			if places = append(places, link); link.hint != "" {
				d.Hint = link.hint
			}
		case *diag.Diagnostic:
			d.Hint = link.Hint
		case notFoundError:
			d.Hint = link.nearest()
		case *value.UndefinedError:
			d.Name, d.Hint = "undefined-variable", nearestName(link, vars)
		}
	}
	slices.Reverse(places)
	for i, f := range places {
		switch {
		case i == 0:
			d.Pos = f.pos
		case len(d.Notes) == maxNotes:
			return d
		case f.what != "":
			d.Notes = append(d.Notes, diag.Note{Pos: f.pos, Text: fmt.Sprintf("reached through %s '%s'", f.what, f.name)})
		default:
			d.Notes = append(d.Notes, diag.Note{Pos: f.pos, Text: "reached from here"})
		}
	}
	return d
}

// olderHint is the hint for a missing member of text that an older dialect would have read back, or "".
func olderHint(err error, d ir.Dialect) string {
	if missing, ok := errors.AsType[*value.UndefinedError](err); ok && !d.Rereads() {
		return RereadHint(missing.Within)
	}
	return ""
}

// RereadHint is the hint for an error that comes of v being text, if that text spells a list or a dict, and otherwise "".
func RereadHint(v value.Value) string {
	if s, ok := v.(value.Str); ok {
		switch literal(s, false).(type) {
		case *value.List, *value.Dict:
			return ir.TextResults.Hint()
		}
	}
	return ""
}

func nearestName(missing *value.UndefinedError, vars Variables) string {
	var names []string
	if m, ok := missing.Within.(value.Mapping); ok {
		for _, key := range m.Keys() {
			names = append(names, value.Text(key))
		}
	} else if missing.Within == nil && vars != nil {
		names = vars.Names()
	}
	if missing.Name == "" {
		return ""
	}
	return suggest(missing.Name, names)
}

func suggest(name string, names []string) string {
	if nearest := diag.Nearest(name, names); nearest != "" {
		return fmt.Sprintf("Did you mean '%s'?", nearest)
	}
	return ""
}
