// Package record keeps the record of a command's run, and finds the way from a record back to its project.
package record

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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
			r.keepJournal(ctx)
		}
		hint.show()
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
	s, cfg := &r.Start, r.app.Config
	s.Machine, _ = os.Hostname()
	s.User, s.Version, s.Commit = r.app.User(), cli.Version(), history.Commit(filepath.Dir(cfg.Path(r.flags.Playbooks[0])))
	if person, _ := cfg.Env("SUDO_USER"); person != "" {
		s.User += " (" + person + ")"
	}
	s.Invocation = describe(cfg, r.flags, r.Session.Given, r.app.Display.Secrets, false)
	return r.Folder.Begin(s)
}

func (r *Recorder) end(ctx context.Context, err error) *history.End {
	end := &history.End{Ended: time.Now(), Headline: "The run did not start", Invocation: describe(r.app.Config, r.flags, r.Session.Given, r.app.Display.Secrets, true)}
	end.Command = commandLine(r.app, r.flags, end.Invocation)
	if found := r.Session.Findings; found != nil {
		end.Headline = cmp.Or(found.Headline(), "No task ran")
	}
	if code, plain := errors.AsType[cli.Exit](err); plain || err == nil {
		end.Code = int(code)
	} else if end.Code = diag.ExitCode(err); ctx.Err() != nil || errors.Is(err, engine.ErrInterrupted) {
		end.Code = diag.ExitInterrupted
	}
	return end
}

// Pick returns the run that an operand names: by a part of its ID, or as "last". Without one, it is the last wanted run that was started in this folder.
func Pick(app *cli.App, operands []string, wanted func(*history.Run) bool) (*history.Run, error) {
	folder := history.Locate(app.Config)
	if len(operands) > 0 && operands[0] != "last" {
		id, err := folder.Find(operands[0])
		if err != nil {
			return nil, err
		}
		return folder.Load(id, true)
	}
	run, err := folder.Latest(func(run *history.Run) bool { return run.Dir == app.Config.Dir() && wanted(run) })
	if err != nil {
		return nil, err
	} else if run == nil {
		return nil, diag.Errorf(diag.Pos{}, "No such run that was started in %s is recorded.", app.Config.Dir()).WithHint("`playc runs` lists the runs of every folder. Give the ID of one.")
	}
	return folder.Load(run.ID, true)
}

// Few lists names, and counts those beyond the first few.
func Few(names []string) string {
	const few = 8
	if len(names) > few {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:few], ", "), len(names)-few)
	}
	return strings.Join(names, ", ")
}
