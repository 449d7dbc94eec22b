// Package playbook is ansible-playbook.
package playbook

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"playc/builtins/catalog"
	"playc/cmd/playc/internal/check"
	"playc/cmd/playc/internal/cli"
	"playc/cmd/playc/internal/record"
	"playc/cmd/playc/internal/startup"
	"playc/ir"
	"playc/runtime/output/watch"
)

type options struct {
	startup.Flags
	syntaxCheck, listTasks, listTags bool
}

// New builds the command.
func New(app *cli.App) *cobra.Command {
	var opts options
	cmd := &cobra.Command{
		Use:   "run [flags] PLAYBOOK...",
		Short: "Run playbooks",
		Example: "  playc run -i inventory site.yml\n" +
			"  playc run -i inventory site.yml --check --diff --summary",
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, names []string) error {
			if opts.syntaxCheck || opts.listTasks || opts.listTags || opts.ListHosts {
				return opts.list(cmd.Context(), app, names)
			}
			opts.EmptyLimit = opts.Limit == "" && cmd.Flags().Changed("limit")
			return Run(cmd.Context(), app, &opts.Flags, names)
		},
	}
	opts.AddRun(app, cmd)
	opts.AddTags(cmd)
	opts.AddWatch(cmd)
	startup.AddLock(cmd)
	startup.AddOwn(cmd, "strict", "confirm-batches")
	opts.CompleteTags(app, cmd)
	flags := cmd.Flags()
	addPlayFlags(flags)
	cli.Setting(flags, "undoable", "", "keep on each host what the run replaces, for playc undo", "playc.undoable")
	cli.Own(flags, "undoable")
	flags.BoolVar(&opts.Step, "step", false, "ask before each task")
	flags.StringVar(&opts.StartAtTask, "start-at-task", "", "start at the task with this `name`")
	flags.BoolVar(&opts.syntaxCheck, "syntax-check", false, "load the playbooks, and run nothing")
	flags.BoolVar(&opts.listTasks, "list-tasks", false, "list the tasks, and run nothing")
	flags.BoolVar(&opts.listTags, "list-tags", false, "list the tags, and run nothing")
	return cmd
}

func addPlayFlags(flags *pflag.FlagSet) {
	cli.Setting(flags, "force-handlers", "", "run notified handlers even on a host that has failed", "DEFAULT_FORCE_HANDLERS")
	cli.Setting(flags, "enforce-policy", "", "run nothing if a task breaks a rule of the policy", "playc.enforce_policy")
	cli.Setting(flags, "policy", "", "the policy `file` (default the nearest .playc.yml)", "playc.policy")
	cli.Setting(flags, "batch-pause", "", "wait this many `seconds` between the restarts of two serial batches (default the reference's pace)", "playc.batch_pause")
	cli.Own(flags, "enforce-policy", "policy", "batch-pause")
}

// Run compiles playbooks and runs them.
func Run(ctx context.Context, app *cli.App, flags *startup.Flags, names []string) error {
	started := false
	err := run(ctx, app, flags, names, func(r *record.Recorder, programs []*ir.Program) error {
		started = true
		return r.Run(ctx, programs...)
	})
	if !started {
		record.NotStarted(app, flags, err)
	}
	return err
}

// run opens the project, compiles the playbooks and hands them to start.
func run(ctx context.Context, app *cli.App, flags *startup.Flags, names []string, start func(*record.Recorder, []*ir.Program) error) error {
	flags.Playbooks, flags.Recorded = names, app.Config.Bool("playc.record")
	session, err := flags.Start(ctx, app, false)
	defer func() {
		if session == nil || !session.Watched {
			if unwritten := errors.Join(watch.RetractReport(app.Config.String("playc.report")), watch.RetractSummary(app.Config.String("playc.summary_json"))); unwritten != nil {
				app.Display.ReportError(unwritten)
			}
		}
	}()
	if err != nil {
		return err
	}
	defer session.Close()
	session.Engine.WarmLocal(ctx)
	programs, err := compile(ctx, app, session.Project, session.Engine.Project().Catalog, session.Engine.Compile, names)
	if err != nil {
		return err
	}
	if app.Config.Bool("playc.strict") {
		if err := beStrict(ctx, app, flags, session, programs); err != nil {
			return err
		}
	}
	if app.Config.Bool("playc.enforce_policy") {
		if err := check.Enforce(ctx, app, session, names[0], programs); err != nil {
			return err
		}
	}
	return start(record.Begin(app, flags, session), programs)
}

// compiler is an engine's Compile, or a project's.
type compiler func(ctx context.Context, name string) (*ir.Program, error)

func compile(ctx context.Context, app *cli.App, opened *startup.Project, installed *catalog.Catalog, lower compiler, names []string) ([]*ir.Program, error) {
	for _, name := range names {
		info, err := os.Stat(name)
		switch {
		case installed.Playbook(name) != "":
		case errors.Is(err, fs.ErrNotExist):
			return nil, fmt.Errorf("the playbook: %s could not be found", name)
		case err != nil:
			return nil, err
		case !info.Mode().IsRegular() && info.Mode()&fs.ModeNamedPipe == 0:
			return nil, fmt.Errorf("the playbook: %s does not appear to be a file", name)
		}
	}
	if _, err := opened.Targets(app, "all"); err != nil {
		return nil, err
	}
	programs := make([]*ir.Program, len(names))
	for i, name := range names {
		var err error
		if programs[i], err = lower(ctx, name); err != nil {
			return nil, err
		}
	}
	return programs, nil
}
