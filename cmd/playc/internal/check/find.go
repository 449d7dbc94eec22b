package check

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"playc/builtins/catalog"
	"playc/cmd/playc/internal/check/report"
	"playc/cmd/playc/internal/check/repository"
	"playc/cmd/playc/internal/cli"
	"playc/cmd/playc/internal/survey"
	"playc/ir"
	"playc/ir/diag"
	checker "playc/optimize/check"
	"playc/optimize/check/corpus"
	"playc/optimize/finding"
	"playc/optimize/policy"
)

// checking gathers the findings of one command, which may look at several inventories and configurations.
type checking struct {
	*options
	ctx        context.Context
	app        *cli.App
	rules      *policy.Policy
	report     *report.Report
	whole      bool // no playbook was named
	repository func() *repository.Repository
	spelling   func() func(path string) string
	expected   func() *repository.Expected
	catalog    *catalog.Catalog // of the last project that was opened
	templates  map[string]bool  // that tasks render
	texts      func() []corpus.File
}

func (o *options) begin(ctx context.Context, app *cli.App, rules *policy.Policy, names []string, r *report.Report) *checking {
	root := projectOf(app, names)
	c := &checking{options: o, ctx: ctx, app: app, rules: rules, report: r, whole: len(names) == 0, templates: map[string]bool{}}
	dir := app.Config.Dir()
	c.repository = sync.OnceValue(func() *repository.Repository {
		all := repository.Read(root)
		if all.Partial && c.whole && dir != root { // a corner of a huge repository
			return repository.Read(dir)
		}
		return all
	})
	c.texts = sync.OnceValue(func() (all []corpus.File) {
		for _, f := range c.repository().Files {
			all = append(all, corpus.File(f))
		}
		return all
	})
	c.spelling = sync.OnceValue(func() func(string) string { return c.repository().Spelling() })
	c.expected = sync.OnceValue(func() *repository.Expected { return c.repository().Expected() })
	return c
}

// spelt is a file's path among the repository's files, which may have been reached through a link.
func (c *checking) spelt(path string) string { return c.spelling()(path) }

func (o *options) check(ctx context.Context, app *cli.App, rules *policy.Policy, names []string, r *report.Report) (err error) {
	if o.upgradeTo != "" {
		if _, err := o.target(app.Config.Dialect()); err != nil {
			return err
		}
	}
	c := o.begin(ctx, app, rules, names, r)
	go c.repository() // while the playbooks are compiled
	if c.whole {
		err = c.findAll()
	} else {
		err = c.find(names)
	}
	r.Findings = c.sumUpAbsent(finding.Merge(r.Findings))
	if project := c.repository(); !project.Partial {
		seen, counted := map[string]int{}, map[diag.Pos]bool{}
		for pos := range r.Tasks {
			if pos.File = c.spelt(pos.File); !counted[pos] {
				seen[pos.File], counted[pos] = seen[pos.File]+1, true
			}
		}
		r.Reached, r.InProject = project.CountTasks(seen)
	}
	return err
}

// find checks playbooks or roles with the present flags and settings.
func (c *checking) find(names []string) error {
	return c.findIn(names, (*survey.Survey).Compile)
}

func (c *checking) findIn(names []string, compile func(*survey.Survey, string) (*ir.Program, error)) error {
	if len(names) == 0 {
		return nil
	}
	c.Playbooks, c.KeepDuplicates = names, true
	s, err := c.Open(c.ctx, c.app)
	if err != nil {
		return err
	}
	var found []*finding.Finding
	var programs []*ir.Program
	for _, name := range names {
		if program, err := compile(s, name); err != nil {
			found = append(found, unloaded(err, name))
		} else {
			programs = append(programs, program)
		}
	}
	if c.whole {
		programs = outermost(programs)
	}
	result, options, found, err := c.examine(s, names, programs, s.Compiler.Preflight(c.ctx, programs...), found)
	if err == nil && c.upgradeTo != "" {
		before := len(c.report.Findings)
		err = c.findChanges(s, programs, options, found, func(later *checking) error { return later.findIn(names, compile) })
		result.Conceal(c.report.Findings[before:])
	}
	return err
}

// examine walks compiled programs, and adds to the report what that shows and what has been found before.
func (c *checking) examine(s *survey.Survey, names []string, programs []*ir.Program, refusals diag.List, found []*finding.Finding) (*checker.Result, checker.Options, []*finding.Finding, error) {
	options := s.Options()
	options.Inputs, options.Describe, options.Refusals = c.rules.Inputs, len(c.rules.Rules) > 0, refusals
	options.Project, options.InputsUnknown = c.texts, c.whole
	options.Installed = func(path string) bool {
		return filepath.IsAbs(path) && !c.Bounds().InProject(path) && c.Bounds() != nil
	}
	result := s.Check(options, programs...)
	denied, err := c.rules.Enforce(result.Tasks)
	found = slices.Concat(found, result.Findings, denied, s.Unread(names[0]), s.Duplicates())
	result.Conceal(found)
	c.catalog = s.Compiler.Catalog
	forgetInstalled(found, c.catalog)
	maps.Copy(c.templates, result.Templates)
	s.Soften(found)
	if !s.Inventory.Withheld() {
		c.unparsed = append(c.unparsed, s.Inventory.Unparsed()...)
	}
	c.report.Findings = append(c.report.Findings, found...)
	maps.Copy(c.report.Tasks, result.Written)
	return result, options, found, err
}
