package check

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"playc/cmd/playc/internal/check/repository"
	"playc/cmd/playc/internal/survey"
	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/optimize"
	checker "playc/optimize/check"
	"playc/optimize/finding"
)

func (c *checking) reachedFiles() map[string]bool {
	reached := map[string]bool{}
	for pos := range c.report.Tasks {
		for _, path := range []string{pos.File, c.spelt(pos.File)} {
			reached[path] = reached[path] || pos.Line > 0
		}
	}
	return reached
}

// revise lets keep change or drop the findings that find adds.
func (c *checking) revise(find func() error, keep func(*finding.Finding) bool) error {
	before := len(c.report.Findings)
	err := find()
	added := slices.DeleteFunc(c.report.Findings[before:], func(f *finding.Finding) bool { return !keep(f) })
	c.report.Findings = c.report.Findings[:before+len(added)]
	return err
}

// compilePlay makes a play of one role or task, as if its playbook lay beside the folder of roles or tasks that path is in.
func (c *checking) compilePlay(s *survey.Survey, path, section string, entry value.Value) (*ir.Program, error) {
	root := c.repository().Root
	dir := root
	for above := filepath.Dir(path); len(above) > len(root); above = filepath.Dir(above) {
		if name := filepath.Base(above); name == "roles" || name == "tasks" {
			dir = filepath.Dir(above)
		}
	}
	play := value.NewDict(2).Set("hosts", value.Authored("all", diag.Pos{File: path})).Set(section, value.NewList(entry))
	return s.Compiler.CompileData(c.ctx, path, dir, value.NewList(play))
}

// findAlone checks each role that no playbook has come to. Its caller may give it variables, bring handlers, and notify its own.
func (c *checking) findAlone(site *repository.Site) error {
	reached := map[string]bool{}
	for path, hasTasks := range c.reachedFiles() {
		reached[site.RoleOf(path)] = reached[site.RoleOf(path)] || hasTasks
	}
	roles := slices.DeleteFunc(slices.Clone(site.Roles), func(role string) bool { return reached[role] })
	compile := func(s *survey.Survey, role string) (*ir.Program, error) {
		return c.compilePlay(s, role, "roles", value.Authored(role, diag.Pos{File: role}))
	}
	return c.revise(func() error { return c.findIn(roles, compile) }, func(f *finding.Finding) bool {
		absent, _ := errors.AsType[optimize.Absent](f.Cause)
		_, input := errors.AsType[checker.MayBeGiven](f.Cause)
		return f.Name != finding.UnusedHandler && !input && (absent.Handler == "" || !slices.ContainsFunc(c.repository().Files, func(file repository.File) bool {
			return (strings.Contains(file.Text, "handlers:") || strings.Contains(file.Path, "handlers")) && strings.Contains(file.Text, absent.Handler)
		}))
	})
}

// findUnreached checks the text of the files of tasks and the templates that are left. No run fails on them, so it only warns.
func (c *checking) findUnreached(site *repository.Site) error {
	reached := c.reachedFiles()
	files := slices.DeleteFunc(slices.Clone(site.TaskFiles), func(path string) bool { return reached[path] })
	inRole := true
	compile := func(s *survey.Survey, path string) (*ir.Program, error) {
		text := func(s string) value.Value { return value.Authored(s, diag.Pos{File: path}) }
		task := value.NewDict(2).Set("include_tasks", text(path))
		if role := site.RoleOf(path); role != "" && inRole {
			from, _ := filepath.Rel(filepath.Join(role, "tasks"), path) // both are absolute
			task = value.NewDict(2).Set("include_role", value.NewDict(3).Set("name", text(role)).Set("tasks_from", text(from)).Set("rolespec_validate", value.False))
		}
		return c.compilePlay(s, path, "tasks", task)
	}
	find := func() error {
		err := c.findIn(files, compile)
		since := c.reachedFiles() // a role does not load while one that it depends on is missing
		inRole = false
		err = errors.Join(err, c.findIn(slices.DeleteFunc(files, func(path string) bool { return since[path] || site.RoleOf(path) == "" }), compile))
		rendered := map[string]bool{}
		for path := range c.templates {
			rendered[c.spelt(path)] = true
		}
		for _, f := range site.Templates {
			if !rendered[f.Path] {
				c.report.Findings = append(c.report.Findings, checker.Template(f.Path, f.Text)...)
			}
		}
		maps.DeleteFunc(c.report.Tasks, func(pos diag.Pos, _ *checker.Task) bool { return pos.Line == 0 })
		return err
	}
	return c.revise(find, func(f *finding.Finding) bool {
		_, absent := errors.AsType[optimize.Absent](f.Cause)
		_, input := errors.AsType[checker.MayBeGiven](f.Cause)
		plainName := f.Name == finding.UndefinedVariable && !input
		f.Severity, f.Exit = diag.Warning, 0
		f.Notes = append(f.Notes, diag.Note{Text: "no playbook was seen to come to this file"})
		needsCaller := []string{finding.UndefinedVariable, finding.UsedBeforeSet, finding.UnusedHandler, finding.UnfollowedInclude, finding.MissingInclude, finding.SkippedInCheckMode}
		return f.Pos.Line > 0 && !reached[f.Pos.File] && (!absent || f.Name == finding.UnknownModule || f.Name == finding.MissingFile && f.Hint != "") && (plainName || !slices.Contains(needsCaller, f.Name))
	})
}
