// Package record keeps the record of a command's run, and finds the way from a record back to its project.
package record

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"playc/cmd/playc/internal/cli"
	"playc/cmd/playc/internal/startup"
	"playc/ir"
	"playc/ir/diag"
	"playc/runtime/engine"
	"playc/runtime/history"
	"playc/runtime/ledger"
	"playc/runtime/mask"
)

// Recorder runs a session's programs, and records that.
type Recorder struct {
	// Start may be changed until Run.
	Start   history.Start
	Folder  history.Folder
	Session *startup.Session
	Ledger  *ledger.Writer // during an undoable Run
	// Verdict, if set, has the last word on how the run has ended.
	Verdict func(error) error

	app   *cli.App
	flags *startup.Flags
}

// Begin prepares the record of a run. It writes nothing.
func Begin(app *cli.App, flags *startup.Flags, session *startup.Session) *Recorder {
	now, cfg := time.Now(), app.Config
	return &Recorder{Folder: history.Locate(cfg), Session: session, app: app, flags: flags, Start: history.Start{
		Format: history.Format, ID: history.NewID(now), Started: now, PID: os.Getpid(), Dir: cfg.Dir(), Undoable: cfg.Bool("playc.undoable") && !flags.Check,
	}}
}

// Run is the session's. A record that cannot be written is a warning.
func (r *Recorder) Run(ctx context.Context, programs ...*ir.Program) error {
	if !r.flags.Recorded && !r.Start.Undoable {
		return r.play(ctx, programs)
	}
	writer, unwritten := r.open()
	if r.Start.Undoable {
		file, err := r.openLedger(unwritten)
		if err != nil {
			return diag.Errorf(diag.Pos{}, "Nothing was run, since it could not be undone: %w", err)
		}
		defer file.Close()
	}
	hint := &resumeHint{app: r.app, id: r.Start.ID}
	if !r.flags.Check && r.Start.Undoes == "" && unwritten == nil {
		r.Session.Before = hint
	}
	err := r.play(ctx, programs)
	if unwritten == nil {
		if hint.due || r.Start.Undoes == "" && r.Ledger.Notifies() {
			hint.due = r.keepJournal(ctx, hint.due) && hint.due
		}
		hint.show()
		r.withhold(!hint.due)
		unwritten = writer.Finish(r.end(ctx, err), r.Session.Findings)
	}
	if unwritten != nil {
		r.app.Display.Report(diag.Warnf(diag.Pos{}, "This run is not recorded: %v", unwritten).WithHint("Set PLAYC_STATE_DIR to a folder that can be written, or PLAYC_RECORD=false."))
	}
	// Reading the folder would slow a quick run, so few of those do it.
	if time.Since(r.Start.Started) > time.Second || strings.HasSuffix(r.Start.ID, "00") {
		Prune(r.app)
	}
	return err
}

func (r *Recorder) play(ctx context.Context, programs []*ir.Program) error {
	err := r.Session.Run(ctx, programs...)
	if r.Verdict != nil {
		return r.Verdict(err)
	}
	return err
}

// Prune removes the records that are too old.
func Prune(app *cli.App) {
	history.Locate(app.Config).Prune(time.Now().AddDate(0, 0, -min(max(1, app.Config.Int("playc.record_days")), 1e5)))
}

func (r *Recorder) open() (*history.Writer, error) {
	if !r.flags.Recorded {
		return nil, errors.New("records are turned off. Set PLAYC_RECORD=true, or leave out --undoable")
	}
	return r.write(describe(r.app.Config, r.flags, r.Session.Given, r.app.Display.Secrets, false))
}

func (r *Recorder) write(in history.Invocation) (*history.Writer, error) {
	s := &r.Start
	s.Machine, _ = os.Hostname()
	s.User, s.Version, s.Invocation = person(r.app), cli.Version(), in
	s.Commit = history.Commit(filepath.Dir(r.app.Config.Path(r.flags.Playbooks[0])))
	return r.Folder.Begin(s)
}

// person tells apart those who share root through sudo.
func person(app *cli.App) string {
	if behind, _ := app.Config.Env("SUDO_USER"); behind != "" {
		return app.User() + " (" + behind + ")"
	}
	return app.User()
}

const notStarted = "The run did not start"

// NotStarted records an undoable run that has failed before its first play. An undo that follows it must not take back the run before.
func NotStarted(app *cli.App, flags *startup.Flags, cause error) {
	if r := Begin(app, flags, nil); flags.Recorded && r.Start.Undoable {
		if writer, err := r.write(history.Invocation{Playbooks: flags.Playbooks, Inventory: flags.Inventory, Limit: flags.Limit, Tags: flags.Tags, SkipTags: flags.SkipTags}); err == nil {
			_ = writer.Finish(&history.End{Ended: time.Now(), Code: diag.ExitCode(cause), Headline: notStarted, Invocation: r.Start.Invocation}, nil) // the cause is what to report
		}
	}
}

// withhold takes out of the findings what may be a secret although nothing marks it as one.
func (r *Recorder) withhold(over bool) {
	if found := r.Session.Findings; found != nil {
		found.Withhold(over, func() *mask.Set {
			_, values := mask.WordsIn(r.app.Config.Inputs().Paths()).Environment()
			return values
		})
	}
}

func (r *Recorder) end(ctx context.Context, err error) *history.End {
	end := &history.End{Ended: time.Now(), Headline: notStarted, Invocation: describe(r.app.Config, r.flags, r.Session.Given, r.app.Display.Secrets, true)}
	end.Command = commandLine(r.app, r.flags, end.Invocation)
	if found := r.Session.Findings; found != nil {
		end.Headline, end.Changed = cmp.Or(found.Headline(), "No task ran"), found.Changed()
	}
	if code, plain := errors.AsType[cli.Exit](err); plain || err == nil {
		end.Code = int(code)
	} else if end.Code = diag.ExitCode(err); ctx.Err() != nil || errors.Is(err, engine.ErrInterrupted) {
		end.Code = diag.ExitInterrupted
	}
	return end
}
