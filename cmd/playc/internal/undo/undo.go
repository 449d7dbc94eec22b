// Package undo is `playc undo`. It is an ordinary run of plays that it makes up: one that has each host put back what it
// has kept, the recorded run's own for their handlers alone, and one that settles the services.
package undo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"playc/cmd/playc/internal/cli"
	"playc/cmd/playc/internal/record"
	"playc/cmd/playc/internal/startup"
	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/runtime/display"
	"playc/runtime/history"
	"playc/runtime/ledger"
)

type undoing struct {
	flags      startup.Flags
	yes, force bool

	app         *cli.App
	from        *history.Run
	ledger      *ledger.Ledger
	recorder    *record.Recorder
	playbookDir string
	hosts       []string // within the limit, and with something to put back
	ways        map[string][]ledger.Way
	limited     map[string]bool // nil without a limit
}

// New builds the command.
func New(app *cli.App) *cobra.Command {
	u := &undoing{app: app}
	cmd := &cobra.Command{
		Use:   "undo [flags] [ID]",
		Short: "Take back what a run made with --undoable has changed",
		Long: "Without an ID it is the last run that was started in this folder, unless another may be meant. It first shows what it\n" +
			"will put back and what it cannot, and asks. An undo is itself a run that can be undone, by its ID.",
		Example: "  playc undo --check --diff\n  playc undo 3f09c2 --limit web-01 --yes",
		Args:    cobra.MaximumNArgs(1),
		RunE:    func(cmd *cobra.Command, operands []string) error { return u.run(cmd.Context(), operands) },
	}
	u.flags.AddAgain(cmd)
	cmd.Flags().StringVarP(&u.flags.Limit, "limit", "l", "", "keep only the hosts that match this `pattern`")
	cmd.Flags().BoolVarP(&u.yes, "yes", "y", false, "do not ask")
	cmd.Flags().BoolVar(&u.force, "force", false, "also put back the files that have changed since")
	return cmd
}

func (u *undoing) refuse(format string, args ...any) *diag.Diagnostic {
	return diag.Errorf(diag.Pos{}, "Run %s cannot be undone: %s", u.from.ID, fmt.Sprintf(format, args...))
}

func (u *undoing) pick(operands []string) (err error) {
	folder := history.Locate(u.app.Config)
	if u.from, err = record.Pick(u.app, operands, true); err != nil {
		return err
	} else if len(operands) == 0 {
		if err := u.settleDefault(folder); err != nil {
			return err
		}
	}
	for seen := map[string]bool{}; !seen[u.from.ID]; { // the run that resumed it has the whole ledger
		seen[u.from.ID] = true
		if next, err := folder.Load(folder.Successor(u.from.ID), false); err == nil && folder.Has(next.ID, history.Ledger) {
			u.from = next
		}
	}
	switch {
	case !u.from.Undoable:
		return u.refuse("it was not made with --undoable.").WithHint("`playc runs` shows those that were.")
	case u.from.End != nil && u.from.Findings == nil && !folder.Has(u.from.ID, history.Ledger):
		return u.refuse("it did not start, and changed nothing.")
	case u.from.Running():
		return u.refuse("it is still going on, as process %d.", u.from.PID)
	}
	if u.ledger, err = record.ReadLedger(folder, u.from.ID); err != nil {
		return u.refuse("%v", err)
	}
	return nil
}

// settleDefault never goes back past the last run, which a script may have seen fail, and never makes a change again that has been undone.
func (u *undoing) settleDefault(folder history.Folder) (err error) {
	last := u.from
	switch {
	case last.Running():
		return nil
	case last.Undoes != "" && record.Succeeded(last) && last.Invocation.Limit == "":
		return diag.Errorf(diag.Pos{}, "The last run here has undone run %s, so nothing was done.", last.Undoes).
			WithHint("To make those changes again: playc undo %s. For an earlier run, give its ID, which `playc runs` lists.", last.ID)
	case last.Undoes != "": // it has left something, and is tried again
		if u.from, err = folder.Load(last.Undoes, false); err != nil {
			return err
		}
	}
	if !u.yes || u.flags.Check || !folder.Has(u.from.ID, history.Ledger) { // it changes nothing unasked
		return nil
	}
	var rivals []*history.Run
	if last.Undoes == "" {
		rivals = record.Rivals(folder, last, func(run *history.Run) bool {
			return run.Undoable && run.Undoes == "" && (run.End == nil || run.End.Changed) && folder.Successor(run.ID) == "" && folder.UndoOf(run) == nil
		}, func(*history.Run) bool { return true })
	}
	return record.Doubt(u.app, "undo", last, rivals)
}

func (u *undoing) run(ctx context.Context, operands []string) error {
	app, limit := u.app, u.flags.Limit
	if err := u.pick(operands); err != nil {
		return err
	}
	if err := record.Adopt(app, &u.flags, u.from); err != nil {
		return err
	}
	// Delegates may lie outside the run's own limit, and nothing may leave out the undo's own tasks.
	u.flags.Tags, u.flags.SkipTags, u.flags.StartAtTask = nil, nil, ""
	u.flags.Limit, u.flags.Recorded = limit, app.Config.Bool("playc.record")
	session, err := u.flags.Start(ctx, app, false)
	if err != nil {
		return err
	}
	defer session.Close()
	u.recorder, u.playbookDir = record.Begin(app, &u.flags, session), filepath.Dir(app.Config.Path(u.flags.Playbooks[0]))
	u.recorder.Start.Undoes, u.recorder.Start.Undoable, session.HidesDiffs = u.from.ID, !u.flags.Check, true
	if err := u.chooseHosts(session); err != nil {
		return err
	}
	plan, real := newAccount(u.ledger), newAccount(u.ledger)
	recalled, err := u.rehearse(ctx, plan, real)
	if err != nil {
		return err
	}
	if len(plan.done.lines)+len(plan.handlers.lines) == 0 {
		app.Display.Print("\nThere is nothing to put back. For another run, give its ID, which `playc runs` lists.", display.Plain)
		return verdict(plan, nil)
	}
	if err := u.confirm(ctx); err != nil {
		return err
	}
	return u.perform(ctx, real, recalled, plan)
}

// chooseHosts also brings back into the inventory the hosts that only the run had, such as those of add_host.
func (u *undoing) chooseHosts(session *startup.Session) error {
	u.hosts, u.ways = ways(u.ledger)
	for _, host := range u.hosts {
		if _, known := session.Inventory.Host(host); !known {
			if _, err := session.Inventory.AddHost(host, nil, value.NewDict(1).Set("ansible_host", value.String(u.ways[host][0].Address))); err != nil {
				return err
			}
		}
	}
	if u.flags.Limit == "" {
		return nil
	}
	matched, err := session.Inventory.Match("all", "localhost")
	u.limited = map[string]bool{}
	for _, host := range matched {
		u.limited[host] = true
	}
	if u.hosts = slices.DeleteFunc(u.hosts, func(host string) bool { return !u.within(host) }); err == nil && !slices.ContainsFunc(u.ledger.Steps, func(s *ledger.Step) bool { return u.within(s.Host) }) {
		return u.refuse("--limit leaves none of the hosts that it has changed.")
	}
	return err
}

func (u *undoing) within(host string) bool { return u.limited == nil || u.limited[host] }

// rehearse asks each host what it would put back, looks for the handlers, and shows it all. It returns the plays that have those handlers.
func (u *undoing) rehearse(ctx context.Context, plan, real *account) (recalled []*ir.Play, err error) {
	session, out := u.recorder.Session, u.app.Display
	if len(u.hosts) > 0 {
		program, err := u.compile(ctx, session.Engine.Project(), stage{title: "Undo", task: "Look", check: true})
		if err != nil {
			return nil, err
		} else if err := session.Quietly(ctx, plan, program); err != nil {
			return nil, err
		}
	}
	reason := "its play or its host is no longer selected"
	if len(plan.due) > 0 {
		if lacking := slices.DeleteFunc(slices.Clone(u.from.Invoked().LackingVars), session.ExtraVars.Has); len(lacking) > 0 && u.from.End != nil {
			return nil, u.refuse("its handlers may need %s, which may hold a secret and was not stored.", strings.Join(lacking, ", ")).WithHint("Give that again with -e.")
		}
		if recalled, err = u.recall(ctx, plan, real); ctx.Err() != nil {
			return nil, err
		} else if err != nil {
			reason, plan.asked, plan.handlers = diag.Message(err), nil, section{}
		}
	}
	plan.close(u.within, reason)
	about := fmt.Sprintf("Undo of run %s (%s, started %s)", u.from.ID, strings.Join(u.flags.Playbooks, " "), u.from.Started.Local().Format("2006-01-02 15:04"))
	if u.from.Undoes != "" {
		about += ", which undid run " + u.from.Undoes
	}
	if out.Print(about, display.Plain); u.from.Resumes != "" && u.ledger.Key == u.from.ID {
		out.Print("It resumed run "+u.from.Resumes+", which was not undoable, and whose changes stay.", display.Warn)
	}
	plan.done.print(out, "It will:", display.Changed)
	plan.handlers.print(out, "Then it notifies:", display.Changed)
	plan.left.print(out, "It leaves these alone (--force puts back files that have changed):", display.Warn)
	plan.noHandlers.print(out, "It cannot notify:", display.Warn)
	plan.printIrreversible(out, "It cannot take back:")
	return recalled, nil
}

func (u *undoing) recall(ctx context.Context, plan, real *account) ([]*ir.Play, error) {
	if !u.recorder.Folder.Has(u.from.ID, history.Journal) {
		return nil, errors.New("the run has not stored its variables")
	}
	stored, err := u.recorder.Journal(u.from.ID)
	if err != nil {
		return nil, err
	}
	e := u.recorder.Session.Engine
	programs := make([]*ir.Program, len(u.flags.Playbooks))
	for i, name := range u.flags.Playbooks {
		if programs[i], err = e.Compile(ctx, name); err != nil {
			return nil, err
		}
	}
	return e.Recall(ctx, stored, plan, real, programs...)
}

func (u *undoing) confirm(ctx context.Context) error {
	if u.yes || u.flags.Check {
		return nil
	}
	answer, err := u.app.Ask(ctx, "\nUndo this run? [y/N] ")
	switch answer = strings.ToLower(strings.TrimSpace(answer)); {
	case errors.Is(err, io.EOF):
		u.app.Display.Print("", display.Plain)
		return diag.Errorf(diag.Pos{}, "Nothing was undone, since nobody answered.").WithHint("Give --yes.")
	case err == nil && answer != "y" && answer != "yes":
		return errors.New("Nothing was undone.")
	}
	return err
}

func (u *undoing) perform(ctx context.Context, real *account, recalled []*ir.Play, plan *account) error {
	session, out := u.recorder.Session, u.app.Display
	if err := u.chooseHosts(session); err != nil { // the rehearsal may have read the inventory again
		return err
	}
	program, err := u.compile(ctx, session.Engine.Project(), stage{title: "Undo " + u.from.ID, task: "Put back files and services"})
	if err != nil {
		return err
	}
	settle, err := u.compile(ctx, session.Engine.Project(), stage{title: "Finish the undo", task: "Stop the services that handlers have started", settle: true})
	if err != nil {
		return err
	}
	if program.Plays = slices.Concat(program.Plays, recalled); !u.flags.Check {
		program.Plays = append(program.Plays, settle.Plays...)
		if journal, err := u.recorder.Folder.Read(u.from.ID, history.Journal); err == nil && u.flags.Recorded { // for an undo of this undo
			_ = u.recorder.Folder.Write(u.recorder.Start.ID, history.Journal, journal) // without it, that one names the handlers that it cannot run
		}
	}
	real.told = func(step int, notifies []ledger.Notification) { u.recorder.Ledger.Notify(step, notifies) }
	session.Also = real
	u.recorder.Verdict = func(err error) error {
		if real.close(u.within, "the undo did not come to it"); len(plan.noHandlers.lines) > 0 {
			real.noHandlers = plan.noHandlers
		}
		return verdict(real, err)
	}
	err = u.recorder.Run(ctx, program)
	if u.flags.Check || !session.Watched {
		return err
	}
	count := 0
	for _, hosts := range real.done.hosts {
		count += len(hosts)
	}
	out.Print(fmt.Sprintf("Files and services put back: %d. To take back this undo: playc undo %s", count, u.recorder.Start.ID), display.Plain)
	real.left.print(out, "Left alone:", display.Warn)
	real.noHandlers.print(out, "Not notified:", display.Warn)
	real.printIrreversible(out, "Not taken back:")
	return err
}

// verdict fails an undo that has left something which it could have put back, or a handler that is due.
func verdict(a *account, err error) error {
	if code, plain := errors.AsType[cli.Exit](err); (err == nil || plain && code == startup.ExitChanged) && len(a.left.lines)+len(a.noHandlers.lines) > 0 {
		return cli.Exit(diag.ExitFailed)
	}
	return err
}
