package invoke

import (
	"context"
	"errors"
	"time"

	"playc/builtins/action"
	"playc/builtins/catalog"
	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/modules/module"
	"playc/runtime/event"
	"playc/runtime/internal/pace"
	"playc/runtime/ledger"
	"playc/runtime/project"
	"playc/runtime/transport"
	"playc/vm"
	"playc/vm/play"
)

// Effects is all that a turn does beyond its own variables.
type Effects interface {
	// Start comes before an action runs, and End after it.
	Start(*Call) error
	End(*Call, error)
	// Change comes before anything that may alter a host, other than through Send.
	Change(*Call) error
	// Send gets a module's result. probe says that it may well have nothing to do.
	Send(c *Call, target transport.Target, request *module.Request, streams transport.Streams, probe bool) (*value.Dict, error)
	// UnitStarted hears that a service started during a command line.
	UnitStarted(*Call)
	// Admit comes before a module or action is given its arguments.
	Admit(t *Turn, action string, args *value.Dict) error
	// Impure comes before a builtin that reads the controller, and that may also change something.
	Impure(t *Turn, changes bool) error
	WillRead(path string) error
	Wait(seconds float64) error
	Report(*Turn, play.Progress, *play.Attempt)
	Warn(*diag.Diagnostic)
	// AsVariable is a result as the rest of the play reads it.
	AsVariable(result *value.Dict) value.Value
}

// Call is one call of an action. It is what the action knows as its action.Task.
type Call struct {
	Turn  *Turn
	Found *catalog.Action

	effects  Effects
	ctx      context.Context
	args     *value.Dict
	changing bool // it has been let change a host
	sent     bool // a host may have heard of it
	changed  bool // a module has said that it did
	handOver bool // a native module has refused its arguments or the platform, before any change
	detach   int  // the time limit of a job that Module is to leave running
	asyncDir string
	flight   flight
	step     *ledger.Step // in an undoable run, once it may change a host
}

// IsLocal reports whether the action stays on the controller.
func (c *Call) IsLocal() bool {
	return c.Found.Native != nil && c.Found.Native.Local && c.Found.Plugin == ""
}

// Effects are those of the call's instruction.
func (c *Call) Effects() ir.Effects { return c.Turn.Host.Top().Fn.EffectsAt(c.Turn.frame.PC() - 1) }

// Waits reports whether the call may be tried again until something has come about.
// A package manager that is tried until it succeeds waits for no such thing, but for a mirror or a lock.
func (c *Call) Waits() bool {
	if c.Turn.Keywords.Tries <= 1 {
		return false
	}
	kind, _ := c.pace()
	return kind != pace.Installs || !c.Info().AwaitsSuccess
}

func (c *Call) change() error {
	if c.changing {
		return nil
	}
	err := c.effects.Change(c)
	c.changing = err == nil
	return err
}

// reach returns the context for work on a host. An interrupt withholds the call's first, and lets the rest follow.
// what names the work, unless it is "" for a preparation that may be made again.
func (c *Call) reach(what string) (context.Context, error) {
	ctx := c.ctx
	if !c.sent {
		ctx = transport.Withhold(ctx, c.Turn.Runner.Eager)
	}
	if what == "" {
		return ctx, nil
	}
	return c.flight.follow(ctx, what)
}

// reached hears how that work has ended.
func (c *Call) reached(what string, err error) {
	if what != "" && err == nil {
		c.flight.landed++
	}
	c.sent = c.sent || !errors.Is(err, context.Canceled) || c.ctx.Err() != nil
}

func (c *Call) project() *project.Project { return c.Turn.Runner.Project }

func (c *Call) Context() context.Context   { return c.ctx }
func (c *Call) Env() vm.Env                { return c.Turn.frame.Env() }
func (c *Call) Info() *ir.Task             { return c.Turn.Step.Task }
func (c *Call) Args() *value.Dict          { return c.args }
func (c *Call) Check() bool                { return c.Turn.Keywords.Check }
func (c *Call) Diff() bool                 { return c.Turn.Keywords.Diff }
func (c *Call) Verbosity() int             { return c.Turn.Runner.Verbosity }
func (c *Call) HostEnv() vm.Env            { return c.Turn.hostView().Env() }
func (c *Call) Host() string               { return c.Turn.hostView().Host.Name }
func (c *Call) Reconnect()                 { c.Turn.reconnect() }
func (c *Call) WillRead(path string) error { return c.effects.WillRead(path) }
func (c *Call) Print(text string)          { c.Turn.Shown.Send(&event.Event{Kind: event.Message, Text: text}) }

func (c *Call) Prompt(text string, echo bool, limit time.Duration) (answer string, ended bool, err error) {
	return c.Turn.Runner.Asker.Pause(c.ctx, text, echo, limit)
}

func (c *Call) Connection() (action.Connection, error) {
	target, err := c.Turn.target()
	if err != nil {
		return action.Connection{}, err
	}
	return target.Connection(), nil
}
