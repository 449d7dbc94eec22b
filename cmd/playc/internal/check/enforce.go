package check

import (
	"context"
	"slices"
	"sync"

	"playc/cmd/playc/internal/check/report"
	"playc/cmd/playc/internal/cli"
	"playc/cmd/playc/internal/startup"
	"playc/cmd/playc/internal/survey"
	"playc/ir"
	"playc/ir/diag"
	"playc/optimize/abstract"
	checker "playc/optimize/check"
	"playc/optimize/finding"
	"playc/optimize/policy"
)

// enforcer applies a policy's rules to one run, with the policy's silencing and its baseline.
type enforcer struct {
	app    *cli.App
	rules  *policy.Policy
	report *report.Report
	world  abstract.World

	mu       sync.Mutex
	found    []*finding.Finding          // all so far, since a baseline counts them
	verdicts map[breach]*finding.Finding // nil for one that is let through
}

// breach is one rule as one task breaks it.
type breach struct {
	rule string
	task diag.Pos
}

// Enforce applies a policy to programs that are about to run, and has the engine apply it again to each call that they make.
// It fails if a rule denies a task, or if there is no policy. playbook is where the search for one starts.
func Enforce(ctx context.Context, app *cli.App, session *startup.Session, playbook string, programs []*ir.Program) error {
	rules, path, err := survey.FindPolicy(app.Config, nil, playbook)
	if err != nil {
		return err
	}
	if path == "" {
		return diag.Errorf(diag.Pos{}, "a policy is to be enforced, and there is no %s beside or above %s", policy.FileName, playbook).
			WithHint("name it with --policy")
	}
	s := survey.Of(ctx, app, session)
	settings := s.Options()
	settings.Describe, settings.Undecryptable = true, nil
	result := s.Check(settings, programs...)
	found, err := rules.Enforce(result.Tasks)
	if err != nil {
		return err
	}
	for _, f := range result.Findings {
		if f.Name == finding.UnfollowedInclude || f.Name == finding.Syntax { // the rules have not seen what lies there
			found = append(found, f)
		}
	}
	result.Conceal(found)
	e := &enforcer{app: app, rules: rules, report: newReport(app, path), world: s.World(false), verdicts: map[breach]*finding.Finding{}}
	refusals, err := e.judge(found)
	if len(refusals) > 0 {
		return refusals
	} else if err == nil && len(rules.Rules) > 0 {
		session.Engine.Admit(e.admit)
	}
	return err
}

// judge returns the errors among the findings. Each warning is shown once.
func (e *enforcer) judge(found []*finding.Finding) (refusals diag.List, err error) {
	fresh := slices.DeleteFunc(slices.Clone(found), func(f *finding.Finding) bool {
		_, known := e.verdicts[breach{f.Name, f.Pos}]
		return known
	})
	if len(fresh) > 0 || e.found == nil {
		e.found = append(slices.Grow(e.found, 1), fresh...)
		e.report.Findings = slices.Clone(e.found)
		e.report.Apply(e.rules)
		if err := new(options).applyBaseline(e.app, e.report, e.rules); err != nil {
			return nil, err
		}
	}
	for _, f := range fresh {
		f.Text += " [" + f.Name + "]"
		e.verdicts[breach{f.Name, f.Pos}] = nil
		if !slices.Contains(e.report.Findings, f) {
			continue
		} else if f.Severity == diag.Error {
			e.verdicts[breach{f.Name, f.Pos}] = f
		} else {
			e.app.Display.Report(shown(f))
		}
	}
	for _, f := range found {
		if verdict := e.verdicts[breach{f.Name, f.Pos}]; verdict != nil {
			refusals = append(refusals, shown(verdict))
		}
	}
	return refusals, nil
}

// shown keeps the lines of a task with no_log from being quoted.
func shown(f *finding.Finding) *diag.Diagnostic {
	d := f.Diagnostic
	if f.Concealed {
		d.Pos, d.Notes = diag.Pos{}, append([]diag.Note{{Pos: f.Pos, Text: "the task"}}, d.Notes...)
	}
	return &d
}

func (e *enforcer) admit(call checker.Call) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	found, err := e.rules.Enforce(call.Describe(e.world))
	if err != nil || len(found) == 0 {
		return err
	}
	for _, f := range found {
		f.Concealed = call.NoLog
	}
	refusals, err := e.judge(found)
	if len(refusals) > 0 {
		return refusals[0]
	}
	return err
}
