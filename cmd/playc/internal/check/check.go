// Package check is `playc check`, and the enforcement of a policy before a run.
package check

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"playc/cmd/playc/internal/bounds"
	"playc/cmd/playc/internal/check/report"
	"playc/cmd/playc/internal/cli"
	"playc/cmd/playc/internal/survey"
	"playc/ir/diag"
	checker "playc/optimize/check"
	"playc/optimize/finding"
	"playc/optimize/policy"
)

type options struct {
	survey.Flags
	format, baseline string
	upgradeTo        string
	inputs, ignore   []string
	writeBaseline    bool
	listTasks        bool
	strict           bool

	unparsed []string // the inventory's sources that gave nothing
}

// New builds the command.
func New(app *cli.App) *cobra.Command {
	var opts options
	cmd := &cobra.Command{
		Use:   "check [flags] [PLAYBOOK|ROLE...]",
		Short: "Find the mistakes in playbooks without running them",
		Example: "  playc check\n" +
			"  playc check -i inventory site.yml\n" +
			"  playc check roles/web --format github",
		Args: cobra.ArbitraryArgs,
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
	flags.BoolVar(&opts.strict, "strict", false, "fail on warnings too")
	flags.StringVar(&opts.upgradeTo, "upgrade-to", "", "also list what means something else under this later `release` of ansible-core")
	cli.Setting(flags, "policy", "", "the policy `file` (default the nearest "+policy.FileName+")", "playc.policy")
	return cmd
}

func (o *options) run(ctx context.Context, app *cli.App, names []string) error {
	format := slices.IndexFunc(report.Formats[:], func(f report.Format) bool { return f.Name == o.format })
	if format < 0 {
		return cli.Usagef("--format must be text, json, sarif or github, not %q", o.format)
	}
	rules, path, err := survey.FindPolicy(app.Config, o.Bounds(), append(names, ".")[0])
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
	r := newReport(app, path, names...)
	r.ListTasks, r.Strict = o.listTasks, o.strict
	if err := o.check(ctx, app, rules, names, r); err != nil {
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

func newReport(app *cli.App, policyPath string, playbooks ...string) *report.Report {
	r := &report.Report{Dir: app.Config.Dir(), Root: app.Config.Dir(), Tasks: map[diag.Pos]*checker.Task{}}
	if policyPath != "" {
		r.Root = filepath.Dir(policyPath)
	}
	home, _ := app.Config.Env("HOME")
	r.Folders = []report.Folder{{Path: projectOf(app, playbooks), Word: "$PROJECT"}, {Path: home, Word: "$HOME"}}
	return r
}

// projectOf returns the folder of the project that the first playbook is in.
func projectOf(app *cli.App, playbooks []string) string {
	home, _ := app.Config.Env("HOME")
	return cmp.Or(bounds.New(app.Config.Dir(), home, playbooks[:min(1, len(playbooks))]).Project(), app.Config.Dir())
}
