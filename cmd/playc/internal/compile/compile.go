// Package compile is `playc compile`: it shows what a playbook compiles to.
package compile

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"playc/cmd/playc/internal/cli"
	"playc/cmd/playc/internal/survey"
	"playc/ir"
	"playc/ir/diag"
	"playc/optimize"
	"playc/optimize/check"
	"playc/optimize/finding"
	"playc/optimize/policy"
	"playc/runtime/display"
)

type options struct {
	survey.Flags
	dumpIR, raw              bool
	task, role               string
	after, host, graph, only string
}

// New builds the command.
func New(app *cli.App) *cobra.Command {
	var opts options
	cmd := &cobra.Command{
		Use:   "compile [flags] PLAYBOOK|ROLE",
		Short: "Show what a playbook compiles to: its IR, its graph, or the tasks that match",
		Example: "  playc compile --dump-ir --host web1 -i inventory site.yml\n" +
			"  playc compile --graph=dot site.yml\n" +
			`  playc compile --select 'become && module == "shell"' site.yml`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, names []string) error { return opts.run(cmd.Context(), app, names[0]) },
	}
	opts.Add(app, cmd, 0)
	opts.Private = &survey.Private{}
	flags := cmd.Flags()
	flags.BoolVar(&opts.dumpIR, "dump-ir", false, "print each task in a few lines, with its includes and templates, and with secrets masked")
	flags.BoolVar(&opts.raw, "raw", false, "print every instruction of the IR")
	flags.StringVar(&opts.task, "task", "", "print only the tasks with this `name`, which may be a pattern")
	flags.StringVar(&opts.role, "role", "", "print only the tasks of this `role`")
	flags.StringVar(&opts.after, "after", "", "print every instruction as it is after this `pass`: "+strings.Join(optimize.Passes(), ", "))
	flags.StringVar(&opts.host, "host", "", "show what this `host` does, with its variables folded in")
	flags.StringVar(&opts.graph, "graph", "", "draw plays, roles, includes, rescues and handlers in this `format`: mermaid or dot")
	flags.Lookup("graph").NoOptDefVal = "mermaid"
	flags.StringVar(&opts.only, "select", "", "list the tasks for which this `expression` holds")
	for _, ofTheDump := range [...]string{"dump-ir", "after", "raw", "task", "role"} {
		cmd.MarkFlagsMutuallyExclusive(ofTheDump, "graph", "select")
	}
	return cmd
}

func (o *options) run(ctx context.Context, app *cli.App, name string) error {
	query, err := o.validate()
	if err != nil {
		return err
	}
	s, err := o.Open(ctx, app)
	if err != nil {
		return err
	}
	defer s.WarnOfUnread()
	if o.host != "" {
		if o.host, err = s.NeedHost(o.host); err != nil {
			return err
		}
	}
	program, err := s.Compile(name)
	if err != nil {
		return err
	}
	var text string
	switch {
	case query != nil:
		text, err = o.selected(app, s, program, query)
	case o.graph != "":
		text = draw(s, program, o.walk(app, s, program, false), o.graph)
	default:
		err = o.dump(app, s, program)
	}
	if text != "" {
		app.Display.Print(strings.TrimSuffix(text, "\n"), display.Plain)
	}
	return err
}

func (o *options) validate() (*policy.Query, error) {
	if o.after != "" {
		if err := cli.Choice("--after", o.after, optimize.Passes()...); err != nil {
			return nil, err
		}
	}
	switch {
	case o.only != "":
		return policy.Compile("--select", o.only)
	case o.graph != "":
		return nil, cli.Choice("--graph", o.graph, "mermaid", "dot")
	case !o.dumpIR && !o.raw && o.after == "":
		return nil, cli.Usagef("say what to show: --dump-ir, --graph or --select")
	}
	return nil, nil
}

// walk follows the program's includes, and says which it could not.
func (o *options) walk(app *cli.App, s *survey.Survey, program *ir.Program, describe bool) *check.Result {
	settings := s.Options()
	settings.Host, settings.Describe, settings.HidePasswords = o.host, describe, !describe && o.host != ""
	result := s.Check(settings, program)
	result.Conceal(result.Findings)
	for _, f := range result.Findings {
		if f.Name == finding.UnfollowedInclude { // without the lines above it, which may be of a task with no_log
			app.Display.Report(diag.Warnf(diag.Pos{}, "%s: %s", s.Place(f.Pos), f.Text))
		}
	}
	return result
}

func (o *options) selected(app *cli.App, s *survey.Survey, program *ir.Program, query *policy.Query) (string, error) {
	var b strings.Builder
	listed := map[diag.Pos]bool{}
	for _, task := range o.walk(app, s, program, true).Tasks {
		matches, err := query.Matches(task)
		if err != nil {
			return "", err
		}
		if matches && !listed[task.Pos()] {
			listed[task.Pos()] = true
			fmt.Fprintln(&b, strings.TrimSpace(s.Place(task.Pos())+"  "+task.Module+"  "+strings.Join(strings.Fields(task.Name), " ")))
		}
	}
	return b.String(), nil
}
