package check

import (
	"errors"
	"io/fs"
	"path/filepath"

	"playc/ir/diag"
	"playc/ir/value"
	"playc/lower"
	"playc/optimize"
	"playc/optimize/abstract"
	"playc/optimize/finding"
	"playc/vm/play"
)

func (c *checker) notFound(w *abstract.Walker, e abstract.NotFound) {
	switch e.What {
	case abstract.VarsFile: // the reference goes on without the file
		_ = c.report(finding.MissingFile, false, e.Pos, e.Name, "no file was found for the vars_files entry %s", e.Name)
	case abstract.FirstFound:
		_ = c.mistake(w, finding.MissingFile, false, e.Pos, e.Name, "first_found finds none of %s", e.Name)
	case abstract.IncludedTemplate:
		_ = c.mistake(w, finding.MissingFile, e.Literal, e.Pos, e.Name, "the template '%s' was not found", e.Name)
	case abstract.Tasks:
		c.suggestFile(c.mistake(w, finding.MissingInclude, e.Literal, e.Pos, e.Name, "the file of tasks '%s' was not found", e.Name), e)
	case abstract.Template, abstract.File, abstract.Variables:
		noun := [...]string{abstract.Template: "template", abstract.File: "file", abstract.Variables: "file of variables"}[e.What]
		c.suggestFile(c.mistake(w, finding.MissingFile, e.Literal, e.Pos, filepath.Base(e.Name), "the %s '%s' was not found", noun, e.Name), e)
	}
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
	c.report(finding.UnfollowedInclude, false, e.Pos, e.Name, "the %s in %s could not be followed, and were not checked", what, e.Name).
		Hint = "after this, a variable that nothing defines is only a warning"
}

func (c *checker) failedToLoad(err error, pos diag.Pos) {
	loaded := FromError(err, pos)
	f := c.report(loaded.Name, true, loaded.Pos, loaded.Subject, "%s", loaded.Text)
	f.Hint, f.Notes, f.Exit = loaded.Hint, loaded.Notes, loaded.Exit
}

func (c *checker) failedToInclude(w *abstract.Walker, e abstract.IncludeFails) {
	pos, literal := w.Task.Pos, !value.IsLazy(w.Task.Args)
	switch text := FromError(e.Err, pos).Text; {
	case errors.Is(e.Err, lower.ErrNoRole):
		_ = c.mistake(w, finding.MissingRole, literal, pos, e.Name, "%s", text)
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
