// Package check is `playc check`, and the enforcement of a policy before a run.
package check

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"playc/cmd/playc/internal/check/report"
	"playc/cmd/playc/internal/cli"
	"playc/cmd/playc/internal/survey"
	"playc/ir"
	"playc/ir/diag"
	checker "playc/optimize/check"
	"playc/optimize/finding"
	"playc/optimize/policy"
)

type options struct {
	survey.Flags
	format, baseline string
	inputs, ignore   []string
	writeBaseline    bool
	listTasks        bool

	unparsed []string // the inventory's sources that gave nothing
}

// New builds the command.
func New(app *cli.App) *cobra.Command {
	var opts options
	cmd := &cobra.Command{
		Use:   "check [flags] PLAYBOOK|ROLE...",
		Short: "Find the mistakes in playbooks without running them",
		Example: "  playc check -i inventory site.yml\n" +
			"  playc check roles/web --format github",
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, names []string) error { return opts.run(cmd.Context(), app, names) },
	}
	opts.Add(app, cmd, 0)
	flags := cmd.Flags()
	flags.StringVar(&opts.format, "format", report.Formats[0].Name, "the `format` of the report: text, json, sarif or github")
	flags.StringSliceVar(&opts.inputs, "input", nil, "the `names` of variables that a run is given with -e")
	flags.StringSliceVar(&opts.ignore, "ignore", nil, "silence the findings with these `names`")
	flags.StringVar(&opts.baseline, "baseline", "", "report only the findings that this `file` does not list")
	flags.BoolVar(&opts.writeBaseline, "write-baseline", false, "accept the present findings, by writing them to the baseline")
	flags.BoolVar(&opts.listTasks, "list-tasks", false, "say of each task whether it is native or needs the Python bridge")
	cli.Setting(flags, "policy", "", "the policy `file` (default the nearest "+policy.FileName+")", "playc.policy")
	return cmd
}

func (o *options) run(ctx context.Context, app *cli.App, names []string) error {
	format := slices.IndexFunc(report.Formats[:], func(f report.Format) bool { return f.Name == o.format })
	if format < 0 {
		return cli.Usagef("--format must be text, json, sarif or github, not %q", o.format)
	}
	rules, path, err := survey.FindPolicy(app.Config, o.Bounds(), names[0])
	if err != nil {
		return err
	}
	for _, name := range o.ignore {
		if !slices.Contains(finding.Names(), name) && !slices.ContainsFunc(rules.Rules, func(r *policy.Rule) bool { return r.Name == name }) {
			return cli.Usagef("--ignore: no finding or rule is named %q", name)
		}
		rules.Ignore = append(rules.Ignore, policy.Ignore{Name: name})
	}
	rules.Inputs = append(rules.Inputs, o.inputs...)
	r := newReport(app, path)
	r.ListTasks = o.listTasks
	if err := o.find(ctx, app, rules, names, r); err != nil {
		return err
	}
	r.Apply(rules)
	if err := o.applyBaseline(app, r, rules); err != nil {
		return err
	}
	if _, err := app.Display.Write([]byte(app.Display.Harmless(string(report.Formats[format].Print(r))))); err != nil || r.ExitCode() == 0 {
		return err
	}
	return cli.Exit(r.ExitCode())
}

func newReport(app *cli.App, policyPath string) *report.Report {
	r := &report.Report{Dir: app.Config.Dir(), Root: app.Config.Dir()}
	if policyPath != "" {
		r.Root = filepath.Dir(policyPath)
	}
	return r
}

func (o *options) find(ctx context.Context, app *cli.App, rules *policy.Policy, names []string, r *report.Report) error {
	s, err := o.Open(ctx, app)
	if err != nil {
		return err
	}
	var found []*finding.Finding
	var programs []*ir.Program
	for _, name := range names {
		if program, err := s.Compile(name); err != nil {
			found = append(found, checker.FromError(err, diag.Pos{File: name}))
		} else {
			programs = append(programs, program)
		}
	}
	options := s.Options()
	options.Inputs, options.Describe, options.Refusals = rules.Inputs, len(rules.Rules) > 0, s.Compiler.Preflight(ctx, programs...)
	result := s.Check(options, programs...)
	denied, err := rules.Enforce(result.Tasks)
	r.Findings, r.Tasks = slices.Concat(found, result.Findings, denied, s.Unread(names[0])), result.Written
	result.Conceal(r.Findings)
	s.Soften(r.Findings)
	if !s.Inventory.Withheld() {
		o.unparsed = s.Inventory.Unparsed()
	}
	finding.Sort(r.Findings)
	return err
}
