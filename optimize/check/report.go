package check

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"

	"playc/ir/diag"
	"playc/ir/value"
	"playc/optimize"
	"playc/optimize/abstract"
	"playc/optimize/finding"
	"playc/vm/play"
)

type reportKey struct {
	name, subject string
	pos           diag.Pos
}

// report records a finding once, however many hosts and items meet it. The gravest meeting counts.
func (c *checker) report(name string, grave bool, pos diag.Pos, subject, format string, args ...any) *finding.Finding {
	key := reportKey{name, subject, pos}
	f, seen := c.reported[key]
	if seen && (f.Severity == diag.Error || !grave) || !grave && name != finding.UnfollowedInclude && c.isInstalled(pos) {
		return &finding.Finding{} // the caller's notes go nowhere
	}
	if !seen {
		f = new(finding.Finding)
		c.reported[key], c.result.Findings = f, append(c.result.Findings, f)
	}
	*f = finding.Finding{Subject: subject, Diagnostic: diag.Diagnostic{Name: name, Pos: pos, Text: fmt.Sprintf(format, args...)}}
	if !grave {
		f.Severity = diag.Warning
	}
	return f
}

func (c *checker) isInstalled(pos diag.Pos) bool { return c.Installed != nil && c.Installed(pos.File) }

func (c *checker) refusals(list diag.List) {
	for _, d := range list {
		f := c.report(cmp.Or(d.Name, finding.Unsupported), true, d.Pos, d.Text, "%s", d.Text)
		if f.Hint, f.Exit, f.Cause = d.Hint, d.Exit, d.Cause; d.Name == finding.MissingRole {
			c.blinds(f)
		}
	}
}

// FromError turns an error in loading into a finding. pos stands in where it has no place of its own.
func FromError(err error, pos diag.Pos) *finding.Finding {
	f := &finding.Finding{Diagnostic: diag.Diagnostic{Pos: pos, Text: err.Error(), Exit: diag.ExitCode(err)}}
	if d, ok := errors.AsType[*diag.Diagnostic](err); ok {
		if f.Text, f.Hint, f.Notes = d.Text, d.Hint, d.Notes; d.Pos.File != "" {
			f.Pos = d.Pos
		}
	}
	if absent, ok := errors.AsType[*fs.PathError](err); ok && errors.Is(err, fs.ErrNotExist) {
		f.Cause = optimize.Absent{File: absent.Path}
	}
	f.Name, f.Subject = finding.Syntax, f.Text
	return f
}

func suggest(f *finding.Finding, name string, candidates []string) {
	if near := diag.Nearest(name, candidates); near != "" {
		f.Hint = fmt.Sprintf("did you mean '%s'?", near)
	}
}

// keyPos is where the author wrote a key of d.
func keyPos(d *value.Dict, name string, fallback diag.Pos) diag.Pos {
	for _, e := range d.Entries() {
		if value.Text(e.Key) == name {
			return abstract.PosOf(e.Key, fallback)
		}
	}
	return fallback
}

// mistake reports what would fail the task. A literal one is in the text itself. Any other
// follows from the values of variables, and counts only as far as those can be trusted.
func (c *checker) mistake(w *abstract.Walker, name string, literal bool, pos diag.Pos, subject, format string, args ...any) *finding.Finding {
	if !literal && w.Now() == play.Never {
		return &finding.Finding{}
	}
	if pos.File == "" && w.Task != nil {
		pos = w.Task.Pos
	}
	return c.reportInTask(w, name, (literal || isSure(w)) && !w.Tolerated(), pos, subject, format, args...)
}

func (c *checker) reportInTask(w *abstract.Walker, name string, grave bool, pos diag.Pos, subject, format string, args ...any) *finding.Finding {
	f := c.report(name, grave && (w.Now() == play.Certain || !c.isInstalled(pos)), pos, subject, format, args...)
	if w.Task != nil {
		f.Task = w.Task.Pos
	}
	return f
}
