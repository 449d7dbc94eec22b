// Package runs is `playc runs`, which reads the records of earlier runs.
package runs

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"playc/cmd/playc/internal/cli"
	"playc/cmd/playc/internal/record"
	"playc/cmd/playc/internal/startup"
	"playc/ir/diag"
	"playc/ir/value/pypath"
	"playc/runtime/display"
	"playc/runtime/history"
)

// options are those that the list and show share.
type options struct {
	format, since string
	hosts         []string
}

func (o *options) add(cmd *cobra.Command, since string) {
	cmd.Flags().StringVar(&o.format, "format", "text", "the `form` of the output: text or json")
	cmd.Flags().StringVar(&o.since, "since", "", since)
	cmd.Flags().StringArrayVar(&o.hosts, "host", nil, "keep only what concerns this `host`, whose name may have wildcards; may be repeated")
}

func (o *options) wants(host string) bool {
	return len(o.hosts) == 0 || slices.ContainsFunc(o.hosts, func(pattern string) bool { return pattern == host || pypath.Match(pattern, host) })
}

// New builds the command.
func New(app *cli.App) *cobra.Command {
	var o options
	cmd := &cobra.Command{
		Use:     "runs",
		Short:   "List the recorded runs, newest first",
		Example: "  playc runs --host web-01\n  playc runs show last --since previous",
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return o.list(app) },
	}
	o.add(cmd, "list only the runs after the one with this `ID`")
	cmd.AddCommand(newShow(app))
	return cmd
}

// listed is a run as programs read it.
type listed struct {
	ID        string     `json:"id"`
	State     string     `json:"state"`
	Started   time.Time  `json:"started"`
	Ended     *time.Time `json:"ended"`
	Code      *int       `json:"exit_code"`
	User      string     `json:"user"`
	Machine   string     `json:"machine"`
	Dir       string     `json:"dir"`
	Commit    string     `json:"commit"`
	Command   string     `json:"command"`
	Playbooks []string   `json:"playbooks"`
	Check     bool       `json:"check"`
	Undoable  bool       `json:"undoable"`
	Resumes   string     `json:"resumes"`
	ResumedBy string     `json:"resumed_by"`
	Undoes    string     `json:"undoes"`
	Headline  string     `json:"headline"`
}

func describe(folder history.Folder, run *history.Run) listed {
	l := listed{
		ID: run.ID, State: "killed", Started: run.Started, User: run.User, Machine: run.Machine, Dir: run.Dir, Commit: run.Commit, Playbooks: run.Invocation.Playbooks,
		Check: run.Invocation.Check, Undoable: run.Undoable, Resumes: run.Resumes, ResumedBy: folder.Successor(run.ID), Undoes: run.Undoes,
	}
	if run.End == nil {
		if run.Running() {
			l.State = "running"
		}
		return l
	}
	l.Ended, l.Code, l.Command, l.Headline = &run.End.Ended, &run.End.Code, run.End.Command, run.End.Headline
	switch run.End.Code {
	case 0, startup.ExitChanged:
		l.State = "ok"
	case diag.ExitInterrupted:
		l.State = "interrupted"
	default:
		l.State = "failed"
	}
	return l
}

// what says in a few words what a run was.
func (l listed) what() string {
	what := strings.Join(l.Playbooks, " ")
	for _, mark := range [...]struct {
		holds bool
		text  string
	}{{l.Check, "check"}, {l.Undoable, "undoable"}, {l.Resumes != "", "resumes " + l.Resumes}, {l.Undoes != "", "undoes " + l.Undoes}} {
		if mark.holds {
			what += ", " + mark.text
		}
	}
	return what
}

func (o *options) list(app *cli.App) error {
	if err := cli.Choice("--format", o.format, "text", "json"); err != nil {
		return err
	}
	record.Prune(app)
	folder := history.Locate(app.Config)
	ids, err := folder.IDs()
	if err != nil {
		return err
	}
	if o.since != "" {
		since, err := folder.Find(o.since)
		if err != nil {
			return err
		}
		ids = slices.DeleteFunc(ids, func(id string) bool { return id <= since })
	}
	all := []listed{}
	for _, id := range ids {
		run, err := folder.Load(id, len(o.hosts) > 0)
		switch {
		case errors.Is(err, fs.ErrNotExist), errors.Is(err, history.ErrEmpty):
		case err != nil:
			app.Display.Report(diag.Warnf(diag.Pos{}, "%v", err))
		case len(o.hosts) == 0:
			all = append(all, describe(folder, run))
		case run.Findings != nil && slices.ContainsFunc(run.Findings.Hosts(), o.wants):
			run.End.Headline = run.Findings.Of(o.wants).Headline()
			all = append(all, describe(folder, run))
		}
	}
	if o.format == "json" {
		return printJSON(app, all)
	} else if len(all) == 0 {
		app.Display.Remark("No such run is recorded in "+string(folder)+".", display.Plain)
		return nil
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tSTARTED\tUSER\tCOMMIT\tSTATE\tRUN\tOUTCOME")
	for _, l := range all {
		fmt.Fprintf(table, "%s\t%s\t%s\t%.7s\t%s\t%s\t%s\n", l.ID, l.Started.Local().Format("2006-01-02 15:04"), l.User, l.Commit, l.State, l.what(), strings.Join(strings.Fields(l.Headline), " "))
	}
	err = table.Flush()
	app.Display.Print(text.String(), display.Plain)
	return err
}

func printJSON(app *cli.App, v any) error {
	encoder := json.NewEncoder(app.Display)
	encoder.SetIndent("", "  ")
	return encoder.Encode(v)
}
