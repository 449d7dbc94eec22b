package check

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/lower"
	"playc/optimize"
	"playc/optimize/abstract"
	"playc/optimize/finding"
	"playc/vm/play"
)

func (c *checker) notFound(w *abstract.Walker, e abstract.NotFound) {
	if !e.Literal && !w.Sure() && strings.ContainsAny(e.Name, "<>") { // a placeholder, for the inventory to replace
		return
	}
	if w.Task != nil && w.Now() != play.Certain && asksForFile(w.Task) {
		return
	}
	var f *finding.Finding
	switch e.What {
	case abstract.VarsFile: // the reference goes on without the file
		f = c.report(finding.MissingFile, false, e.Pos, e.Name, "no file was found for the vars_files entry %s", e.Name)
		c.blinds(f)
	case abstract.FirstFound:
		f = c.mistake(w, finding.MissingFile, false, e.Pos, e.Name, "first_found finds none of %s", e.Name)
	case abstract.IncludedTemplate:
		f = c.mistake(w, finding.MissingFile, e.Literal, e.Pos, e.Name, "the template '%s' was not found", e.Name)
	case abstract.Tasks:
		f = c.mistake(w, finding.MissingInclude, e.Literal, e.Pos, e.Name, "the file of tasks '%s' was not found", e.Name)
		c.blinds(f)
	case abstract.Template, abstract.File, abstract.Variables:
		noun := [...]string{abstract.Template: "template", abstract.File: "file", abstract.Variables: "file of variables"}[e.What]
		f = c.mistake(w, finding.MissingFile, e.Literal, e.Pos, filepath.Base(e.Name), "the %s '%s' was not found", noun, e.Name)
	}
	f.Cause = optimize.Absent{File: strings.Trim(e.Name, "'")}
	if f.Name != "" {
		c.suggestFile(f, e)
	}
}

// asksForFile is true of a task whose conditions look for a file on the controller.
func asksForFile(task *ir.Task) bool {
	return conditionsSay(task, "is exists", "is file", "is is_file", "is directory", "builtin.exists", "builtin.file", "fileglob", "first_found")
}

func (c *checker) suggestFile(f *finding.Finding, e abstract.NotFound) {
	var names []string
	for _, dir := range e.Dirs {
		for _, path := range c.walk.World.Files(filepath.Join(dir, filepath.Dir(e.Name), "*")) {
			names = append(names, filepath.Base(path))
		}
	}
	suggest(f, filepath.Base(e.Name), names)
}

func (c *checker) unfollowed(e abstract.Unfollowed) {
	what := "variables"
	if e.What == abstract.Tasks {
		what, c.notices.open = "tasks", true
	}
	if e.Guessed && !c.Describe { // a policy's rules must know of what they have not seen with its variables
		return
	}
	if first := c.unfollowedAs[e.Name]; first != nil && !c.Describe {
		if note := (diag.Note{Pos: e.Pos, Text: "nor here"}); first.Pos != e.Pos && !slices.Contains(first.Notes, note) {
			first.Notes = append(first.Notes, note)
		}
		return
	}
	f := c.report(finding.UnfollowedInclude, false, e.Pos, e.Name, "the %s in %s could not be followed, and were not checked", what, e.Name)
	c.unfollowedAs[e.Name] = f
	f.Hint = "after this, a variable that nothing defines may come from there"
	c.blinds(f)
}

// blinds notes a finding about something that could not be seen.
func (c *checker) blinds(f *finding.Finding) {
	if c.blind == nil && f.Name != "" {
		c.blind = f
	}
}

// noteUnloaded allows for what a removed `include` would have brought in.
func (c *checker) noteUnloaded(w *abstract.Walker) {
	if abstract.IsRemovedInclude(w.Task) {
		c.notices.open = true
		if i := slices.IndexFunc(c.result.Findings, func(f *finding.Finding) bool { return f.Name == finding.UnknownModule && f.Pos == w.Task.Pos }); i >= 0 {
			c.blinds(c.result.Findings[i])
		}
	}
}

func (c *checker) failedToLoad(err error, pos diag.Pos) {
	loaded := FromError(err, pos)
	f := c.report(loaded.Name, true, loaded.Pos, loaded.Subject, "%s", loaded.Text)
	f.Hint, f.Notes, f.Exit, f.Cause = loaded.Hint, loaded.Notes, loaded.Exit, loaded.Cause
	c.blinds(f)
}

func (c *checker) failedToInclude(w *abstract.Walker, e abstract.IncludeFails) {
	pos, literal := w.Task.Pos, !value.IsLazy(w.Task.Args)
	switch text := FromError(e.Err, pos).Text; {
	case errors.Is(e.Err, lower.ErrNoRole):
		f := c.mistake(w, finding.MissingRole, literal, pos, e.Name, "%s", text)
		f.Cause = optimize.Absent{Role: strings.TrimSuffix(e.Name, "/"+value.Text(w.Task.Args.At("tasks_from")))}
		c.blinds(f)
	case errors.Is(e.Err, fs.ErrNotExist):
		_ = c.mistake(w, finding.MissingInclude, literal, pos, e.Name, "%s", text)
	default:
		c.failedToLoad(e.Err, pos)
	}
	c.notices.open = c.notices.open || w.Now() != play.Never
}

func (c *checker) included(w *abstract.Walker, e abstract.Includes) {
	if c.notices.add(e.Included.Handlers); !e.First || !w.IsWatched() {
		return
	}
	c.result.Includes[w.Task.Pos] = append(c.result.Includes[w.Task.Pos], e.Included)
	c.refusals(optimize.PreflightFunc(e.Included.Body, c.Preflight))
	for _, h := range e.Included.Handlers {
		c.refusals(optimize.PreflightFunc(h.Body, c.Preflight))
	}
}
