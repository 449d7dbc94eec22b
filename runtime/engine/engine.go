// Package engine compiles playbooks and runs them on an inventory.
//
// It wires the parts together: a project to compile against, the play machine of vm/play, a scheduler that
// gives the machine's turns to workers, and what runs one action on one host.
package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/optimize/check"
	"playc/runtime/config"
	"playc/runtime/event"
	"playc/runtime/factcache"
	"playc/runtime/files"
	"playc/runtime/internal/changes"
	"playc/runtime/internal/emit"
	"playc/runtime/internal/forks"
	"playc/runtime/internal/invoke"
	"playc/runtime/internal/journal"
	"playc/runtime/internal/pace"
	"playc/runtime/internal/prompt"
	"playc/runtime/internal/recap"
	"playc/runtime/internal/replay"
	"playc/runtime/internal/sched"
	"playc/runtime/inventory"
	"playc/runtime/mask"
	"playc/runtime/project"
	"playc/runtime/python"
	"playc/runtime/transport"
	"playc/vm/play"
)

// Options describe a run. Flags that stand for settings come through Config.
type Options struct {
	Config    *config.Config
	Files     *files.Loader
	Inventory *inventory.Inventory // with its limit set
	FactCache *factcache.Cache     // nil keeps facts in memory
	Python    *python.Bridge       // the one that the inventory was read with, if any
	ExtraVars *value.Dict
	Events    event.Consumer
	Terminal  Terminal // nil if nobody can be asked

	Limit          string // only for ansible_limit
	Tags, SkipTags []string
	StartAtTask    string
	Check, Step    bool
	FlushCache     bool
	Connection     transport.Flags

	// Locking, if set, has each host locked before its first change.
	Locking *transport.Locking
	// ConfirmBatches asks the Terminal between serial batches. Attended says that a person is at it, whom Step tells more.
	ConfirmBatches, Attended bool

	// Live asks for the output of running commands, as events.
	Live bool
	// Secrets, if set, is told of the passwords that connections use and that prompts are given.
	Secrets *mask.Set
	// Watched has Secrets told of those in variables and results too, and the account take in plays that never start.
	Watched bool
	// Recorded is the cheaper part of Watched: Secrets is told of those that bear on a change, a failure or a no_log task.
	// It also has a Journal kept.
	Recorded bool
	// Interrupt winds a run down once it is closed: nothing new starts, what is changing a host is waited for, and Run
	// returns ErrInterrupted. Ending Run's context leaves at once, and lets those changes finish on their hosts.
	Interrupt <-chan struct{}
}

// Terminal asks the person who started the run.
type Terminal interface {
	// Interactive reports whether standard input is a terminal.
	Interactive() bool
	// Ask shows a prompt and reads a line, or io.EOF.
	Ask(ctx context.Context, prompt string) (string, error)
	// AskSecret is Ask without echo.
	AskSecret(ctx context.Context, prompt string) (string, error)
}

// Pauser is a Terminal on which the pause action can be cut short with Ctrl+C.
type Pauser interface {
	// Pause shows a prompt and reads a line or, if there is a limit, waits for it to pass.
	// It reports whether the person ended the pause. If they abort, it returns an error.
	Pause(ctx context.Context, prompt string, echo bool, limit time.Duration) (answer string, ended bool, err error)
}

// ErrInterrupted ends a run that was wound down through Options.Interrupt.
var ErrInterrupted = errors.New("the run was interrupted")

// Engine runs playbooks, one at a time. Variables, facts and failures carry over from each to the next.
type Engine struct {
	options Options
	project *project.Project
	runner  *invoke.Runner
	sched   *sched.Scheduler
	ready   map[*ir.Play]bool // checked and optimized
}

// wide is how many hosts are connected to and read at once, unless the user sets forks.
const wide = 64

// New returns an Engine. It connects to nothing.
func New(o Options) *Engine {
	r := &invoke.Runner{Out: emit.New(o.Events).Telling(o.Secrets), Changes: &changes.Count{}, Profile: &recap.Profile{}, Secrets: o.Secrets, Live: o.Live, Watched: o.Watched, Recorded: o.Recorded, Locking: o.Locking}
	r.Asker = &prompt.Asker{Terminal: o.Terminal, Out: r.Out, Changes: r.Changes, Secrets: o.Secrets}
	if pauser, ok := o.Terminal.(Pauser); ok {
		r.Asker.ReadKeys = pauser.Pause
	}
	r.Project = project.Open(project.Options{
		Config: o.Config, Files: o.Files, Inventory: o.Inventory, FactCache: o.FactCache, Python: o.Python, ExtraVars: o.ExtraVars, Warn: r.Out.Problem,
		Limit: o.Limit, Tags: o.Tags, SkipTags: o.SkipTags, StartAtTask: o.StartAtTask, Check: o.Check, Connection: o.Connection, Changing: r.Changes.Begin,
	})
	e := &Engine{options: o, project: r.Project, runner: r, sched: &sched.Scheduler{Runner: r, Stepping: o.Step, Attended: o.Attended, Confirming: o.ConfirmBatches}, ready: map[*ir.Play]bool{}}
	e.configure(o.Config)
	e.sched.Run.StartAt = o.StartAtTask
	return e
}

func (e *Engine) configure(cfg *config.Config) {
	s, r := e.sched, e.runner
	s.Run = play.NewRun(play.Options{
		Dialect:   cfg.Dialect(),
		Gathering: cfg.String("DEFAULT_GATHERING"), ErrorsFatal: cfg.Bool("ANY_ERRORS_FATAL"), MissingHandlers: !cfg.Bool("ERROR_ON_MISSING_HANDLER"),
		Defaults: play.Keywords{
			Check: e.options.Check, Diff: cfg.Bool("DIFF_ALWAYS"), NoLog: cfg.Bool("DEFAULT_NO_LOG"), Timeout: cfg.Int("TASK_TIMEOUT"), Poll: cfg.Int("DEFAULT_POLL_INTERVAL"),
		},
	})
	s.Stats, s.Forks, s.Debugger = recap.Stats{}, max(1, cfg.Int("DEFAULT_FORKS")), cfg.Bool("ENABLE_TASK_DEBUGGER")
	r.Verbosity, r.Probes = cfg.Int("DEFAULT_VERBOSITY"), cfg.Int("playc.optimize") > 0
	if s.Width = s.Forks; !cfg.IsSet("DEFAULT_FORKS") && r.Probes {
		s.Width = wide
	}
	pause := pace.Auto
	if cfg.IsSet("playc.batch_pause") {
		pause = time.Duration(min(max(0, cfg.Float("playc.batch_pause")), 1e9) * float64(time.Second))
	}
	r.Forks, r.Pacer = forks.NewLine[invoke.Activity](s.Forks), pace.New(pause)
}

// Reset forgets failures and statistics, and takes forks and verbosity from cfg. Variables, facts and connections stay.
func (e *Engine) Reset(cfg *config.Config) {
	e.project.Reconfigure(cfg)
	e.configure(cfg)
}

// Project is what the engine compiles against.
func (e *Engine) Project() *project.Project { return e.project }

// Admit has each call put to admit, with its real arguments, before anything of it is done.
// An error fails the task and the run. Call it before Run; admit is called concurrently.
func (e *Engine) Admit(admit func(check.Call) error) { e.runner.Admit = admit }

// Compile lowers the playbook in a file, or the one with that name in a collection.
func (e *Engine) Compile(ctx context.Context, name string) (*ir.Program, error) {
	defer e.runner.Profile.Since("compile", time.Now())
	return e.project.Compile(ctx, name)
}

// Run checks the programs, optimizes them and runs them in order. It returns the
// reference's exit code, or the error that stopped the run. Nothing connects before the pre-flight passes.
func (e *Engine) Run(ctx context.Context, programs ...*ir.Program) (code int, err error) {
	r, run := e.runner, e.sched.Run
	defer func() {
		if flushErr := r.Out.Flush(); err == nil && flushErr != nil && !errors.Is(flushErr, io.ErrClosedPipe) {
			code, err = diag.ExitError, fmt.Errorf("the output cannot be written: %w", flushErr)
		}
	}()
	eager, stopWatching := e.sched.WatchInterrupt(ctx, e.options.Interrupt)
	defer stopWatching()
	r.Eager, r.Patient = eager, ctx
	if err := e.prepare(eager, programs); err != nil {
		return diag.ExitCode(err), err
	}
	e.project.WarmBridge(playsOf(programs))
	if kept := &e.sched.Replay; e.options.Recorded && kept.Mode == replay.Fresh && !e.options.Check {
		kept.Journal = &journal.Journal{}
		_ = kept.Journal.Open(playsOf(programs)) // it has no play that could be missing
	}
	defer e.sched.OpenAccount(eager, programs)(&err)
	for _, program := range programs {
		if err = e.sched.Playbook(eager, program); err != nil {
			if ctx.Err() == nil && eager.Err() != nil {
				return diag.ExitInterrupted, ErrInterrupted
			}
			return diag.ExitCode(err), err
		}
		if code = run.Code; code != 0 {
			break
		}
	}
	if code == 0 && r.Denied.Load() { // whatever ignored or rescued the task
		code = diag.ExitFailed
	}
	if run.StartAt != "" {
		r.Out.Problem(diag.Errorf(diag.Pos{}, "No matching task %q found. Note: --start-at-task can only follow static includes.", run.StartAt))
	}
	return code, nil
}

func (e *Engine) prepare(ctx context.Context, programs []*ir.Program) error {
	defer e.runner.Profile.Since("compile", time.Now())
	var fresh []*ir.Program
	for _, program := range programs {
		plays := slices.DeleteFunc(slices.Clone(program.Plays), func(p *ir.Play) bool { return e.ready[p] })
		fresh = append(fresh, &ir.Program{Path: program.Path, Plays: plays})
	}
	if err := e.project.Prepare(ctx, fresh...); err != nil {
		return err
	}
	for _, p := range playsOf(fresh) {
		e.ready[p] = true
	}
	if !e.options.FlushCache {
		return nil
	}
	e.options.FlushCache = false
	for _, host := range append([]string{"localhost"}, e.project.Inventory.Hosts()...) {
		if err := e.project.Store.Host(host).ClearFacts(); err != nil {
			return err
		}
	}
	return nil
}

// Close ends every connection.
func (e *Engine) Close() {
	e.runner.Close()
	e.project.Close()
	_ = e.runner.Out.Flush() // Run has reported an output that fails
}
