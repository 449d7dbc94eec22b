package runs

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"playc/cmd/playc/internal/cli"
	"playc/cmd/playc/internal/record"
	"playc/cmd/playc/internal/startup"
	"playc/ir/diag"
	"playc/runtime/display"
	"playc/runtime/history"
	"playc/runtime/output/watch"
)

type showOptions struct {
	options
	tasks, detailed bool
	page            string
}

func newShow(app *cli.App) *cobra.Command {
	var o showOptions
	cmd := &cobra.Command{
		Use:   "show [flags] [ID]",
		Short: "Show what a run changed, and where it failed",
		Long:  "The start or the end of an ID will do. Without one, or with `last`, it is the last run that was started in this folder.",
		Example: "  playc runs show --host web-01 --tasks\n" +
			"  playc runs show last --since previous --detailed-exit-code",
		Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, operands []string) error { return o.show(app, operands) },
	}
	o.add(cmd, "leave out what the run with this `ID` had too; previous is the one before with the same playbooks, hosts and mode")
	cmd.Flags().BoolVar(&o.tasks, "tasks", false, "in place of the summary, report each change and failure by task and host")
	cmd.Flags().StringVar(&o.page, "report", "", "also write an HTML page to this `file`")
	cmd.Flags().BoolVar(&o.detailed, "detailed-exit-code", false, "exit with 2 if a failure is shown, with 1 if the run is incomplete, and with 10 if a change is shown")
	return cmd
}

func (o *showOptions) show(app *cli.App, operands []string) error {
	if err := cli.Choice("--format", o.format, "text", "json"); err != nil {
		return err
	}
	run, err := record.Pick(app, operands, false)
	if err != nil {
		return err
	}
	about := describe(history.Locate(app.Config), run)
	found, err := o.findings(app, run, about.State)
	if err != nil {
		return err
	}
	if o.page != "" {
		if err := found.WritePage(app.Config.Path(o.page), about.Playbooks, run.Started, ended(run), app.Config.Inputs()); err != nil {
			return err
		}
	}
	summary := found.Summary()
	if o.format == "json" {
		err = printJSON(app, struct {
			Run     listed              `json:"run"`
			Summary watch.Summary       `json:"summary"`
			Tasks   []watch.TaskFinding `json:"tasks"`
		}{about, summary, found.Tasks})
	} else if printAbout(app.Display, about, ended(run)); o.tasks {
		app.Display.Print("\n"+summary.Headline, display.Plain)
		found.PrintTasks(app.Display)
	} else {
		found.PrintSummary(app.Display)
	}
	switch {
	case err != nil || !o.detailed:
		return err
	case summary.Failed:
		return cli.Exit(diag.ExitFailed)
	case !summary.Complete:
		return cli.Exit(diag.ExitError)
	case summary.Changed:
		return cli.Exit(startup.ExitChanged)
	}
	return nil
}

func ended(run *history.Run) time.Time {
	if run.End == nil {
		return run.Started
	}
	return run.End.Ended
}

func (o *showOptions) findings(app *cli.App, run *history.Run, state string) (*watch.Findings, error) {
	found := run.Findings
	if found == nil {
		why := "No results are recorded, since the run is " + state
		if run.End != nil {
			why = "No results are recorded. " + run.End.Headline
		}
		return &watch.Findings{Blind: why, Endings: []watch.HostsEnding{}, Tasks: []watch.TaskFinding{}}, nil
	}
	if len(o.hosts) > 0 && !slices.ContainsFunc(found.Hosts(), o.wants) {
		return nil, fmt.Errorf("No host of run %s matches %s.", run.ID, strings.Join(o.hosts, " or "))
	}
	if found = found.Of(o.wants); o.since == "" {
		return found, nil
	}
	earlier, err := o.earlier(app, run)
	switch {
	case err != nil:
		return nil, err
	case earlier == nil: // a job's first night
		app.Display.Report(diag.Warnf(diag.Pos{}, "No like run before %s is recorded, so all of it is new.", run.ID))
		return found, nil
	case earlier.Findings == nil:
		return nil, fmt.Errorf("Run %s has no results to compare with. Give --since another.", earlier.ID)
	}
	return found.Without(earlier.Findings, earlier.ID), nil
}

func (o *showOptions) earlier(app *cli.App, run *history.Run) (*history.Run, error) {
	if o.since != "previous" {
		return record.Pick(app, []string{o.since}, false)
	}
	folder := history.Locate(app.Config)
	earlier, err := folder.Latest(func(r *history.Run) bool {
		// One that failed before it was opened has no command.
		return r.ID < run.ID && r.End != nil && r.Like(run) && (r.Resumes+r.Undoes == "") == (run.Resumes+run.Undoes == "") && r.End.Command != ""
	})
	if earlier == nil {
		return nil, err
	}
	return folder.Load(earlier.ID, true)
}

func printAbout(out *display.Display, l listed, ended time.Time) {
	state := l.State
	if l.Code != nil {
		state += fmt.Sprintf(", exit code %d, after %s", *l.Code, ended.Sub(l.Started).Round(time.Millisecond))
	}
	for _, line := range [...][2]string{
		{"Run", l.ID + ": " + l.what()}, {"Command", l.Command}, {"Folder", l.Dir}, {"Commit", l.Commit},
		{"Started", l.Started.Local().Format("2006-01-02 15:04:05 MST") + " by " + l.User + " on " + l.Machine}, {"State", state}, {"Resumed by", l.ResumedBy},
	} {
		if line[1] != "" {
			out.Print(fmt.Sprintf("%-11s %s", line[0], line[1]), display.Plain)
		}
	}
}
