// Package diff is `playc diff`: what two revisions of a project do differently, host by host.
package diff

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"playc/cmd/playc/internal/cli"
	"playc/cmd/playc/internal/diff/compare"
	"playc/cmd/playc/internal/diff/report"
	"playc/cmd/playc/internal/diff/revision"
	"playc/cmd/playc/internal/survey"
	"playc/ir/diag"
	"playc/parse/source"
	"playc/runtime/display"
)

// The exit codes of --detailed-exit-code. The first is that of a run which has changed something.
const (
	exitChanged = 10
	exitUnseen  = 11
)

type options struct {
	survey.Flags
	from, facts, format string
	detailed            bool

	revisions string
	open      context.Context // whose gate is not shut, for git alone
}

// New builds the command.
func New(app *cli.App) *cobra.Command {
	var opts options
	cmd := &cobra.Command{
		Use:   "diff [flags] [OLD[..NEW]] PLAYBOOK|ROLE...",
		Short: "Show what a change to the project does to each host, with no connection",
		Example: "  playc diff -i inventory site.yml\n" +
			"  playc diff origin/main...HEAD -i inventory site.yml --format markdown",
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, _ []string) error { return opts.run(cmd.Context(), app) },
	}
	opts.Add(app, cmd, 0)
	check, run := cmd.Args, cmd.RunE
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		opts.open = cmd.Context()
		return check(cmd, opts.playbooks(cmd, args))
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return run(cmd, opts.playbooks(cmd, args)) }
	flags := cmd.Flags()
	flags.StringVar(&opts.from, "from", "", "compare with this `folder`, which stands for the working folder, and not with a revision")
	flags.StringVar(&opts.format, "format", "text", "the `format` of the report: text, json or markdown")
	flags.BoolVar(&opts.detailed, "detailed-exit-code", false, "exit 10 if a host has a change, and 11 if there is none but something was not followed")
	flags.BoolVar(&opts.ListHosts, "list-hosts", false, "list only the hosts for which a run may differ, as --limit @FILE reads them")
	survey.AddFacts(cmd, &opts.facts)
	cmd.MarkFlagsMutuallyExclusive("format", "list-hosts")
	return cmd
}

// playbooks takes the revisions off the operands. As for git, -- after them tells a branch from a file of its name.
func (o *options) playbooks(cmd *cobra.Command, args []string) []string {
	if len(args) < 2 || cmd.ArgsLenAtDash() != 1 && (source.Exists(args[0]) || slices.Contains([]string{".yml", ".yaml"}, filepath.Ext(args[0]))) {
		return args
	}
	o.revisions = args[0]
	return args[1:]
}

func (o *options) run(ctx context.Context, app *cli.App) error {
	if err := cli.Choice("--format", o.format, "text", "json", "markdown"); err != nil {
		return err
	} else if o.from != "" && o.revisions != "" {
		return cli.Usagef("--from compares with a folder, so it takes no revision, and there is no playbook '%s'", o.revisions)
	}
	facts, err := o.Facts(app, o.facts)
	if err != nil {
		return err
	}
	p, remove, err := o.layOut(app)
	defer remove()
	if err != nil {
		return err
	}
	if o.Private, err = o.private(app, p); err != nil {
		return err
	}
	r, err := p.compare(ctx, app, &o.Flags, facts)
	if err != nil {
		return err
	} else if err := o.print(app, r); err != nil || !o.detailed || len(r.Changes)+len(r.CannotTell) == 0 {
		return err
	} else if len(r.Changes) == 0 && !slices.ContainsFunc(r.CannotTell, func(c *compare.Change) bool { return c.Kind == compare.Unknown }) {
		return cli.Exit(exitUnseen)
	}
	return cli.Exit(exitChanged)
}

// layOut finds the folders of both revisions. remove deletes those that it has made.
func (o *options) layOut(app *cli.App) (p *pair, remove func(), err error) {
	cwd := app.Config.Dir()
	if o.from != "" {
		from := filepath.Clean(app.Config.Path(o.from))
		if !source.IsDir(from) {
			return nil, func() {}, diag.Errorf(diag.Pos{}, "--from: %s is not a folder", o.from)
		}
		return &pair{root: cwd, whole: true, before: &revision.Tree{Name: o.from, Root: from}, after: &revision.Tree{Name: "the working folder", Root: cwd}}, func() {}, nil
	}
	repository, err := revision.Open(o.open, cwd, app.Environ)
	if err != nil {
		return nil, func() {}, err
	}
	scratch, err := os.MkdirTemp("", "playc-diff-")
	if err != nil {
		return nil, func() {}, err
	}
	p = &pair{root: repository.Root, repository: repository}
	p.before, p.after, err = repository.Range(cmp.Or(o.revisions, "HEAD"), scratch)
	return p, func() { os.RemoveAll(scratch) }, err
}

func (o *options) print(app *cli.App, r *compare.Report) error {
	var text strings.Builder
	switch {
	case o.ListHosts:
		for _, host := range r.Affected() {
			app.Display.Print(host, display.Plain)
		}
		return nil
	case o.format == "text":
		app.Display.PrintPieces(report.Text(r.Brief()))
		return nil
	case o.format == "markdown":
		text.WriteString(report.Markdown(r.Brief()))
	default:
		encoder := json.NewEncoder(&text)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		versioned := struct {
			Version int `json:"version"`
			*compare.Report
		}{1, r}
		if err := encoder.Encode(versioned); err != nil {
			return err
		}
	}
	_, err := app.Display.Write([]byte(app.Display.Harmless(text.String())))
	return err
}
