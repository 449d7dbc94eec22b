package invoke

import (
	"cmp"
	"context"
	"errors"
	"time"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/modules"
	"playc/modules/module"
	"playc/optimize/check"
	"playc/runtime/event"
	"playc/runtime/internal/emit"
	"playc/runtime/internal/forks"
	"playc/runtime/internal/journal"
	"playc/runtime/internal/pace"
	"playc/runtime/ledger"
	"playc/runtime/transport"
	"playc/vm/play"
)

// Prober gets the results of calls that have nothing to do.
type Prober interface {
	// Probe returns the result of a request that has nothing to do, or nil.
	Probe(t *Turn, target transport.Target, request *module.Request) (*value.Dict, error)
	// Lead comes before a call that may change the host, and returns the probes to send behind it. last says that the change ends with it.
	Lead(t *Turn, target transport.Target, last bool) []transport.Behind
	// Called hears of a call that was let act. probed says that it was worth a probe.
	Called(probed bool, result *value.Dict)
}

// Acting is the Effects of a real turn.
type Acting struct {
	Runner *Runner
	Prober Prober
	Place  *forks.Place[Activity]
	Waves  int      // how many rounds the reference's forks need for the task
	Lag    pace.Lag // the host's, which the turn moves on
	Begun  bool     // the turn may have changed something
	// Flights are the changes whose results have not come: at first an earlier run's, and in the end the turn's own too.
	Flights []journal.Flight

	held      bool // one of the forks
	kind      pace.Kind
	steps     []*ledger.Step // of the attempt in hand
	acted     bool           // the attempt in hand was let change the host
	endChange func()         // set while a call may
	endWait   func()         // set while an attempt waits for its until
}

// Done comes after the turn.
func (a *Acting) Done() {
	a.stopWaiting()
	a.Place.Leave()
}

func (a *Acting) stopWaiting() {
	if a.endWait != nil {
		a.endWait()
		a.endWait = nil
	}
}

// Start counts a call that waits as a change, even if its first try does: what it waits for may just have come.
func (a *Acting) Start(c *Call) error {
	if err := a.Runner.Eager.Err(); err != nil {
		return err
	}
	if a.Runner.Watched { // before a command's output is shown
		c.Turn.noteLogins()
	}
	kind, cost := c.pace()
	if a.kind, a.Lag = kind, a.Lag+cost*pace.Lag(a.Waves); a.endWait == nil && c.Waits() {
		a.endWait = a.Runner.Changes.Begin()
	}
	return a.takeFlight(c)
}

// End closes the call's change, if it had one.
func (a *Acting) End(c *Call, err error) {
	defer a.leaveFlight(c, err)
	if a.endChange == nil {
		return
	}
	a.endChange()
	a.Begun = a.Begun || c.sent || !errors.Is(err, context.Canceled)
	lost, _ := errors.AsType[*transport.UnreachableError](err)
	a.endChange, c.Turn.Attempt.InFlight = nil, lost != nil && lost.InFlight || err != nil && a.Runner.Patient.Err() != nil
}

// Change waits for the reference's pace and for a fork.
func (a *Acting) Change(c *Call) error {
	if a.Place.Behind() && !a.held && c.Found.Module != nil {
		if target, err := c.Turn.target(); err == nil {
			a.Runner.Pool().Warm(a.Runner.Eager, target) // logging in needs no fork
		}
	}
	if err := a.keepPace(c); err != nil {
		return err
	}
	if err := a.hold(c.Turn); err != nil {
		return err
	}
	if err := a.lock(c); err != nil {
		return err
	}
	if err := a.beginStep(c); err != nil {
		return err
	}
	a.endChange, a.acted = a.Runner.Changes.Begin(), !c.Check()
	return nil
}

// hold takes one of the forks, which the turn keeps to its end. From then on an interrupt lets its work finish.
func (a *Acting) hold(t *Turn) error {
	if a.held {
		return a.Runner.Eager.Err()
	}
	if err := a.Place.Hold(a.Runner.Eager, Activity{t.Shown.Task, t.Host.Name}); err != nil {
		return err
	}
	a.held, t.controller.Ctx = true, a.Runner.Patient
	return nil
}

func (a *Acting) keepPace(c *Call) error {
	t, pacer := c.Turn, a.Runner.Pacer
	if a.kind == pace.Harmless || c.Check() {
		return nil
	}
	if a.kind.Disrupts() {
		wait, first := pacer.BatchWait(a.Lag)
		if first {
			a.Warn(diag.Warnf(diag.Pos{}, "Waiting %.1f s before '%s' on %s, so that the batch before can come back into service.",
				wait.Seconds(), t.Shown.Task.Name, t.Host.Name).WithHint("--batch-pause SECONDS sets another time, or none"))
		}
		if err := a.waitFor("pause between batches", wait); err != nil {
			return err
		}
	}
	return a.waitFor("wait for units to settle", pacer.UnitWait(c.Info(), t.Host.Name, a.Lag))
}

func (a *Acting) waitFor(reason string, length time.Duration) error {
	if length <= 0 {
		return nil
	}
	defer a.Runner.Profile.Since(reason, time.Now())
	return a.Wait(length.Seconds())
}

// Wait counts as a change. An interrupt ends it.
func (a *Acting) Wait(seconds float64) error {
	if seconds <= 0 {
		return a.Runner.Eager.Err()
	}
	defer a.Runner.Changes.Begin()()
	return sleep(a.Runner.Eager, seconds)
}

// Send takes the result from a probe if that finds nothing to do, and otherwise lets the module act.
func (a *Acting) Send(c *Call, target transport.Target, request *module.Request, streams transport.Streams, probe bool) (result *value.Dict, err error) {
	defer func() {
		if err == nil {
			c.Turn.heraldModules(target)
		}
	}()
	if modules.IsExtended(request.Module) {
		a.Runner.Pool().Extend(target)
	}
	if probe {
		if result, err := a.Prober.Probe(c.Turn, target, request); result != nil || err != nil {
			return result, err
		}
	}
	if err := c.change(); err != nil {
		return nil, err
	}
	ctx, err := c.reach(request.Module)
	if err != nil {
		return nil, err
	}
	c.askToKeep(target, request)
	c.Turn.CountRoundTrip(target)
	last := a.Runner.Probes && c.Found.Plugin == "" && (c.Found.Native == nil || c.Found.Module != nil && c.Found.Module.FreeForm) && request.Async == 0 && c.Turn.Keywords.Timeout == 0
	result, err = a.Runner.Pool().Call(ctx, target, request, streams, a.Prober.Lead(c.Turn, target, last)...)
	c.noteKept(result)
	c.reached(request.Module, err)
	if a.Prober.Called(probe, result); result.Has(module.UnitStarted) {
		a.UnitStarted(c)
	}
	return result, err
}

// UnitStarted gives the unit its moment.
func (a *Acting) UnitStarted(c *Call) {
	a.Runner.Pacer.Started(pace.Start{Task: c.Info(), Host: c.Turn.Host.Name, Lag: a.Lag})
}

// Admit puts a call to the policy, with its real arguments.
func (a *Acting) Admit(t *Turn, action string, args *value.Dict) error {
	task := t.Step.Task
	if a.Runner.Admit == nil || task.Implicit {
		return nil
	}
	become, _ := value.ParseBool(t.chosen(ir.Become, "DEFAULT_BECOME"))
	ignores, unreadable := task.Setting(ir.IgnoreErrors).Value(t.frame.Env().Resolve)
	err := a.Runner.Admit(check.Call{
		Play: t.Play.Play, Task: task, Action: action, Args: args, Host: t.Host.Name, DelegateTo: t.Attempt.DelegateName,
		Become: become, BecomeUser: cmp.Or(value.TextOrEmpty(t.chosen(ir.BecomeUser, "DEFAULT_BECOME_USER")), "root"),
		NoLog: t.Keywords.NoLog, IgnoreErrors: unreadable != nil || ignores == value.True,
	})
	if err != nil {
		a.Runner.Denied.Store(true)
	}
	return err
}

// Impure has a builtin that may change something take a fork.
func (a *Acting) Impure(t *Turn, changes bool) error {
	if !changes {
		return nil
	}
	if !a.held {
		if err := a.hold(t); err != nil {
			return err
		}
	}
	a.Begun = true
	return nil
}

// Report shows a try or an item, and tells the pace how an attempt has ended.
func (a *Acting) Report(t *Turn, progress play.Progress, attempt *play.Attempt) {
	if progress == play.Retrying {
		t.progress(event.Retry, attempt.Data)
		return
	}
	a.stopWaiting()
	if a.acted {
		a.Runner.Pacer.Ended(a.kind, a.Lag, value.Truth(attempt.Data.At("changed")))
	} else if attempt.Reach == play.Never {
		a.Lag += pace.ControllerCost
	}
	a.acted = false
	t.noteSecrets(attempt)
	a.endSteps(attempt)
	if progress == play.ItemEnded {
		shown := emit.Shown(attempt, attempt.Status())
		shown.InLoop = true
		t.Shown.Result(event.ItemResult, attempt, shown)
	}
}

func (a *Acting) Warn(d *diag.Diagnostic)                 { a.Runner.Out.Problem(d) }
func (*Acting) WillRead(string) error                     { return nil }
func (*Acting) AsVariable(result *value.Dict) value.Value { return result }
