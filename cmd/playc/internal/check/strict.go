package check

import (
	"context"
	"maps"
	"slices"

	"playc/cmd/playc/internal/cli"
	"playc/cmd/playc/internal/startup"
	"playc/cmd/playc/internal/survey"
	"playc/ir"
	"playc/ir/diag"
	checker "playc/optimize/check"
	"playc/optimize/finding"
)

// Selection is what a run would meet, as far as a check has seen.
type Selection struct {
	Errors diag.List // in the tasks that the run selects
	Tags   []string  // of all tasks
	// Partial says that an include was not followed, and may have further tags.
	Partial bool
}

// Selected checks programs that are about to run, with the run's own variables, hosts and tags.
// What the policy silences or its baseline accepts is no error.
func Selected(ctx context.Context, app *cli.App, session *startup.Session, names []string, programs []*ir.Program) (*Selection, error) {
	rules, path, err := survey.FindPolicy(app.Config, nil, names[0])
	if err != nil {
		return nil, err
	}
	rules.Inputs = nil // whether the run has them is the very question
	r, s := newReport(app, path, names...), survey.Of(ctx, app, session)
	c := new(options).begin(ctx, app, rules, names, r)
	result, _, _, err := c.examine(s, names, programs, nil, nil)
	if err != nil {
		return nil, err
	}
	r.Findings = finding.Merge(r.Findings)
	selection := &Selection{Partial: slices.ContainsFunc(r.Findings, func(f *finding.Finding) bool { return f.Name == finding.UnfollowedInclude })}
	selection.Partial = selection.Partial || s.Compiler.StartAtTask != ""
	r.Apply(rules)
	if err := c.applyBaseline(app, r, rules); err != nil {
		return nil, err
	}
	tasks := taskSet{result: result, selected: map[diag.Pos]bool{}, tags: map[string]bool{}}
	for _, program := range programs {
		for _, play := range program.Plays {
			_, hosts, unknown := s.Compiler.Hosts(ctx, play)
			tasks.add(play.Body, unknown != nil || len(hosts) > 0 || tasks.addsHosts)
		}
	}
	for _, f := range r.Findings {
		if f.Severity == diag.Error && !tasks.leavesOut(f) {
			f.Text += " [" + f.Name + "]"
			selection.Errors = append(selection.Errors, shown(f))
		}
	}
	selection.Tags = slices.Sorted(maps.Keys(tasks.tags))
	return selection, nil
}

// taskSet says of each task's place whether the run selects it anywhere.
type taskSet struct {
	result    *checker.Result
	selected  map[diag.Pos]bool
	tags      map[string]bool
	addsHosts bool
}

func (s *taskSet) add(body *ir.Func, reached bool) {
	for _, task := range body.Tasks {
		selected := reached && !task.Excluded
		before, met := s.selected[task.Pos]
		s.selected[task.Pos], s.addsHosts = before || selected, s.addsHosts || selected && task.EditsInventory()
		for _, tag := range task.Tags {
			s.tags[tag] = true
		}
		for _, included := range s.result.Includes[task.Pos] {
			if !met || selected && !before { // an include may bring itself in
				s.add(included.Body, selected)
			}
		}
	}
}

// leavesOut reports whether a finding shows only at a task that is not selected.
func (s *taskSet) leavesOut(f *finding.Finding) bool {
	at := f.Task
	for pos := range s.result.Written { // the last task to start above it
		if f.Task.File == "" && pos.File == f.Pos.File && pos.Line <= f.Pos.Line && pos.Line > at.Line {
			at = pos
		}
	}
	selected, known := s.selected[at]
	return known && !selected && at.File != ""
}
