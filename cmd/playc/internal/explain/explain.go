// Package explain is `playc explain`: where a variable's value comes from.
package explain

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"playc/cmd/playc/internal/cli"
	"playc/cmd/playc/internal/survey"
	"playc/ir/diag"
	"playc/ir/dump"
	"playc/ir/value"
	"playc/optimize/explain"
	"playc/runtime/display"
)

type options struct {
	survey.Flags
	host, task  string
	showSecrets bool
}

// New builds the command.
func New(app *cli.App) *cobra.Command {
	var opts options
	cmd := &cobra.Command{
		Use:     "explain [flags] VARIABLE --host HOST PLAYBOOK",
		Short:   "Show a variable's value, where it was set and what that overrode",
		Example: "  playc explain http_port --host web1 -i inventory site.yml",
		Args:    cobra.ExactArgs(2),
		RunE:    func(cmd *cobra.Command, args []string) error { return opts.run(cmd.Context(), app, args[0], args[1]) },
	}
	opts.Add(app, cmd, 1)
	flags := cmd.Flags()
	flags.StringVar(&opts.host, "host", "", "the `host` whose variable it is")
	flags.StringVar(&opts.task, "task", "", "look from the task with this `name` (default the first that reads the variable)")
	flags.BoolVar(&opts.showSecrets, "show-secrets", false, "show vaulted values, passwords and the values of tasks with no_log")
	return cmd
}

func (o *options) run(ctx context.Context, app *cli.App, variable, playbook string) error {
	if o.host == "" {
		return cli.Usagef("--host is required, since each host has its own variables")
	}
	s, err := o.Open(ctx, app)
	if err != nil {
		return err
	}
	defer s.WarnOfUnread()
	settings := s.Options()
	if settings.Host, err = s.NeedHost(o.host); err != nil {
		return err
	}
	program, err := s.Compile(playbook)
	if err != nil {
		return err
	}
	if settings.HidePasswords = !o.showSecrets; o.showSecrets {
		settings.Reveal = func(v *value.Vaulted) (value.Value, error) {
			plain, err := s.Files.Decrypt([]byte(v.Ciphertext))
			if err != nil {
				app.Display.Report(diag.Warnf(v.Pos, "The value stays masked: %v", err))
			}
			return value.String(string(plain)), err
		}
	}
	if settings.CachedFacts, err = s.UseFactCache(settings.Host); err != nil {
		return err
	}
	explanation, from, err := explain.Variable(program, s.World(false), settings.Options, variable, o.task)
	if err != nil {
		return err
	}
	p := printer{Survey: s}
	p.viewpoint(settings.Host, from)
	p.explanation(explanation, "")
	if settings.CachedFacts {
		p.WriteString("\nFacts are as the cache has them; a run that gathers them may find others.\n")
	}
	if from.Open {
		p.WriteString("\nSomething that could not be read or followed may set these too; playc check names it.\n")
	}
	app.Display.Print(strings.TrimSuffix(p.String(), "\n"), display.Plain)
	if explanation.Missing {
		return cli.Exit(diag.ExitError)
	}
	return nil
}

type printer struct {
	*survey.Survey
	strings.Builder
}

func (p *printer) viewpoint(host string, from explain.Viewpoint) {
	switch {
	case from.Task == nil:
		fmt.Fprintf(p, "For %s, at the end of the play at %s:\n\n", host, p.Place(from.Play.Pos))
	case from.Task.Name == value.None:
		fmt.Fprintf(p, "For %s, at the %s task (%s):\n\n", host, from.Task.Action, p.Place(from.Task.Pos))
	default:
		fmt.Fprintf(p, "For %s, at the task %s (%s):\n\n", host, dump.Value(from.Task.Name), p.Place(from.Task.Pos))
	}
}

func (p *printer) explanation(e *explain.Explanation, indent string) {
	if indent != "" {
		e.Value = shortened(e.Value)
	}
	switch {
	case e.Missing:
		fmt.Fprintf(p, "%s%s is undefined\n", indent, e.Name)
	case e.Value == "":
		fmt.Fprintf(p, "%s%s is only known at run time\n", indent, e.Name)
	case e.Partial:
		fmt.Fprintf(p, "%s%s = %s, in part only known at run time\n", indent, e.Name, e.Value)
	default:
		fmt.Fprintf(p, "%s%s = %s\n", indent, e.Name, e.Value)
	}
	table, verb := tabwriter.NewWriter(p, 0, 0, 2, ' ', 0), "set at"
	for _, d := range e.Definitions {
		fmt.Fprintf(table, "%s  %s\t%s\t%s\t%s\n", indent, verb, cmp.Or(p.Place(d.Pos), "-"), d.Label, shortened(cmp.Or(d.Text, "(at run time)")))
		if verb = "overrides"; d.Alternative {
			verb = "or at"
		}
	}
	_ = table.Flush() // a strings.Builder takes every write
	if len(e.From) > 0 {
		fmt.Fprintf(p, "%s  built from\n", indent)
	}
	for _, part := range e.From {
		p.explanation(part, indent+"    ")
	}
}

// shortened cuts every value but the one that was asked for.
func shortened(text string) string {
	const longest = 100
	if runes := []rune(text); len(runes) > longest {
		return string(runes[:longest]) + " ..."
	}
	return text
}
