package survey

import (
	"bytes"
	"errors"

	"playc/ir/diag"
	"playc/optimize/finding"
	"playc/parse/source"
)

// unquoted returns d with its place in a note, where no lines are quoted. They may be those of a task with no_log.
func unquoted(d *diag.Diagnostic) *diag.Diagnostic {
	if d.Pos.Line == 0 {
		return d
	}
	moved := *d
	moved.Pos, moved.Notes = diag.Pos{}, append([]diag.Note{{Pos: d.Pos, Text: "this is the place"}}, d.Notes...)
	return &moved
}

// unquotedIfNoLog is for the error that ends a command. In a file that does not load, nothing tells which task a no_log belongs to.
func unquotedIfNoLog(err error) error {
	if d, ok := errors.AsType[*diag.Diagnostic](err); ok && d.Pos.Line > 0 {
		if info := source.Info(d.Pos.File); info != nil && info.Mode().IsRegular() {
			if text, _ := source.Read(d.Pos.File); bytes.Contains(text, []byte("no_log")) {
				return unquoted(d)
			}
		}
	}
	return err
}

func (s *Survey) warn(d *diag.Diagnostic) {
	if s.keepsDuplicates && d.Name == finding.DuplicateKey {
		s.duplicates = append(s.duplicates, &finding.Finding{Diagnostic: *d, Subject: d.Text})
		return
	}
	s.app.Display.Report(unquoted(d))
}

// Duplicates returns a finding for each key that stands twice in a mapping, if the Flags say to keep them.
func (s *Survey) Duplicates() []*finding.Finding { return s.duplicates }
