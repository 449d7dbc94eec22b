package playbook

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"playc/cmd/playc/internal/cli"
	"playc/cmd/playc/internal/record"
	"playc/cmd/playc/internal/startup"
	"playc/ir"
	"playc/ir/diag"
	"playc/runtime/display"
	"playc/runtime/engine"
	"playc/runtime/history"
)

type resumption struct {
	startup.Flags
	skipFailed bool

	app  *cli.App
	from *history.Run
}

// NewResume builds `playc resume`.
func NewResume(app *cli.App) *cobra.Command {
	r := &resumption{app: app}
	cmd := &cobra.Command{
		Use:   "resume [flags] [ID]",
		Short: "Take each unfinished host of a run on from where it stopped",
		Long: "Without an ID it is the last run that was started in this folder, unless another may be meant. Its playbooks are read\n" +
			"again, with the inventory, tags and flags that it had. Flags that are given here are laid over those.",
		Example: "  playc resume\n  playc resume 3f09c2 -e port=8080 --check --diff",
		Args:    cobra.MaximumNArgs(1),
		RunE:    func(cmd *cobra.Command, operands []string) error { return r.run(cmd.Context(), operands) },
	}
	r.AddAgain(cmd)
	r.AddBecome(cmd)
	startup.AddOwn(cmd, "strict", "confirm-batches")
	addPlayFlags(cmd.Flags())
	cmd.Flags().BoolVar(&r.skipFailed, "skip-failed", false, "pass over the task that each host failed at")
	return cmd
}

func (r *resumption) run(ctx context.Context, operands []string) error {
	if err := r.pick(operands); err != nil {
		return err
	}
	if err := record.Adopt(r.app, &r.Flags, r.from); err != nil {
		return err
	}
	return run(ctx, r.app, &r.Flags, r.Playbooks, func(recorder *record.Recorder, programs []*ir.Program) error { return r.start(ctx, recorder, programs) })
}

// pick takes the last run only if no other can be meant.
func (r *resumption) pick(operands []string) (err error) {
	if r.from, err = record.Pick(r.app, operands, true); err != nil {
		return err
	}
	folder := history.Locate(r.app.Config)
	var rivals []*history.Run
	if len(operands) == 0 {
		open := func(run *history.Run) bool {
			return run.Running() || (&resumption{app: r.app, from: run}).possible(folder) == nil
		}
		// One that failed with nothing changed, as when a lock kept it out, has not taken the place of an earlier one.
		rivals = record.Rivals(folder, r.from, open, func(run *history.Run) bool {
			return run.Undoes == "" && (record.Succeeded(run) || run.End != nil && run.End.Changed)
		})
		rivals = slices.DeleteFunc(rivals, func(run *history.Run) bool {
			return run.Like(r.from) && run.End != nil && !run.End.Changed && run.Resumes == ""
		})
	}
	switch refusal := r.possible(folder); {
	case refusal != nil && len(rivals) > 0:
		return refusal.WithHint("These earlier runs have not finished:%s", record.Choices("resume", rivals))
	case refusal != nil:
		return refusal
	case len(operands) == 0:
		return record.Doubt(r.app, "resume", r.from, rivals)
	}
	return nil
}

func (r *resumption) refuse(format string, args ...any) *diag.Diagnostic {
	return diag.Errorf(diag.Pos{}, "Run %s cannot be resumed: %s", r.from.ID, fmt.Sprintf(format, args...))
}

const fromTheStart = "Run the playbook from its start."

func (r *resumption) possible(folder history.Folder) *diag.Diagnostic {
	from := r.from
	switch next := folder.Successor(from.ID); {
	case next != "":
		return r.refuse("run %s has taken it up already.", next).WithHint("If that did not finish either: playc resume %s", next)
	case from.Running():
		return r.refuse("it is still going on, as process %d.", from.PID)
	case from.End == nil:
		return r.refuse("it was killed, so nothing says how far its hosts got.").WithHint(fromTheStart)
	case from.Invocation.Check:
		return r.refuse("it was in check mode, and changed nothing.")
	case from.Undoes != "":
		return r.refuse("it is an undo.").WithHint("An undo can be repeated: playc undo %s", from.Undoes)
	case record.Succeeded(from):
		return r.refuse("it has finished, and nothing is left to do.")
	case !folder.Has(from.ID, history.Journal):
		return r.refuse("no host was left in a play.").WithHint(fromTheStart)
	case !r.app.Config.Bool("playc.record"):
		return r.refuse("records are turned off, so nothing would keep it from being resumed twice.").WithHint("Set PLAYC_RECORD=true.")
	}
	if undo := folder.UndoOf(from); undo != nil {
		return r.refuse("run %s has undone the tasks that it had finished.", undo.ID).WithHint(fromTheStart)
	}
	return nil
}

func (r *resumption) start(ctx context.Context, recorder *record.Recorder, programs []*ir.Program) error {
	session := recorder.Session
	if lacking := slices.DeleteFunc(slices.Clone(r.from.Invoked().LackingVars), session.ExtraVars.Has); len(lacking) > 0 {
		return r.refuse("its -e gave %s, which may hold a secret and was not stored.", strings.Join(lacking, ", ")).WithHint("Give that again with -e.")
	}
	stored, err := recorder.Journal(r.from.ID)
	if err != nil {
		return r.refuse("%v", err)
	}
	outlook, err := session.Engine.Resume(ctx, stored, r.skipFailed, programs...)
	if _, many := errors.AsType[diag.List](err); many || ctx.Err() != nil {
		return err
	} else if err != nil {
		refusal := diag.From(err, diag.Pos{})
		refusal.Text = r.refuse("%s", refusal.Text).Text
		return refusal
	}
	if len(outlook.Refusals) > 0 {
		return r.refuse("%s", lines(outlook.Refusals)).WithHint("Put the task back under its name; --skip-failed then passes over one that failed. Or run the playbook from its start.")
	}
	r.explain(recorder, outlook)
	if recorder.Start.Resumes, recorder.Start.Undoable = r.from.ID, !r.Check && (recorder.Start.Undoable || r.from.Undoable); r.Check {
		return recorder.Run(ctx, programs...)
	}
	if err := recorder.Folder.Claim(r.from.ID, recorder.Start.ID); errors.Is(err, fs.ErrExist) {
		return r.refuse("another run has just taken it up.")
	} else if err != nil {
		return r.refuse("%v", err)
	}
	if err = recorder.Run(ctx, programs...); !session.Watched { // it did not get as far as a task
		return errors.Join(err, recorder.Folder.Release(r.from.ID))
	}
	recorder.Folder.Discard(r.from.ID, history.Journal) // nothing reads it again, and it may hold secrets
	return err
}

func lines(notes []engine.Note) (text string) {
	for _, n := range notes {
		text += "\n  " + record.Few(n.Hosts) + ": " + n.Text
	}
	return text
}

// explain says where hosts go on, and what has changed since they stopped.
func (r *resumption) explain(recorder *record.Recorder, outlook *engine.Outlook) {
	out := r.app.Display
	out.Remark(out.Secrets.Text("Resuming run "+r.from.ID+" ("+strings.Join(r.Playbooks, " ")+")"+lines(outlook.Starts)), display.Plain)
	var edited []string
	for _, path := range outlook.Files {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.ModTime().After(r.from.End.Ended) {
			edited = append(edited, strings.TrimPrefix(path, r.from.Dir+string(filepath.Separator)))
		}
	}
	if len(edited) > 0 {
		out.Remark("Edited since: "+record.Few(edited), display.Plain)
	}
	if len(outlook.Changes) > 0 {
		out.Report(diag.Warnf(diag.Pos{}, "The playbook has changed behind these hosts:%s", lines(outlook.Changes)))
	}
	if len(outlook.Unwound) > 0 {
		out.Report(diag.Warnf(diag.Pos{}, "An always section ran after the failure on %s. They go on inside its block, and it runs again at the end.", record.Few(outlook.Unwound)).
			WithHint("If it took back something that the rest of the block relies on, run the playbook from its start instead."))
	}
	if len(outlook.Withheld) > 0 {
		out.Report(diag.Warnf(diag.Pos{}, "Secrets in these variables were not stored: %s", strings.Join(outlook.Withheld, ", ")).
			WithHint("A task that needs one fails, unless -e gives it. A run with a vault password stores them encrypted, all but logins."))
	}
	later, _ := recorder.Folder.Latest(func(run *history.Run) bool {
		return run.ID > r.from.ID && run.Dir == r.from.Dir && !run.Invocation.Check && slices.Equal(run.Invocation.Playbooks, r.Playbooks)
	})
	if later != nil {
		out.Report(diag.Warnf(diag.Pos{}, "The playbook has been run since, as %s. What that run did is not taken into account.", later.ID))
	}
}
