// Package engine compiles playbooks and runs them on an inventory.
//
// Each host has a frame: its position in the play's instructions. A strategy
// is a scheduler, which picks the frames that take their next task. A turn runs
// one frame through one task on the VM, and gives an outcome. Outcomes are shown
// in inventory order, and stored once all the hosts of the task have ended, so
// no host sees what another did in the same task.
package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"playc/builtins"
	"playc/builtins/catalog"
	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/lower"
	"playc/lower/jinja"
	"playc/optimize"
	"playc/parse/playbook"
	"playc/runtime/config"
	"playc/runtime/engine/internal/forks"
	"playc/runtime/engine/internal/pace"
	"playc/runtime/engine/internal/recap"
	"playc/runtime/event"
	"playc/runtime/factcache"
	"playc/runtime/files"
	"playc/runtime/inventory"
	"playc/runtime/mask"
	"playc/runtime/python"
	"playc/runtime/transport"
	"playc/runtime/vars"
	"playc/vm"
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

	// Listing is for --syntax-check and the listings: a module or role that exists nowhere is an error of Compile.
	Listing bool
	// NoExec runs no plugin while playbooks are compiled and checked.
	NoExec bool
	// Live asks for the output of running commands, as events.
	Live bool
	// Secrets, if set, is told of the passwords that connections use and that prompts are given.
	Secrets *mask.Set
	// Watched has Secrets told of those in variables and results too, and the account take in plays that never start.
	Watched bool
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
	// It reports whether the person ended the pause. If they abort, it returns ErrAborted.
	Pause(ctx context.Context, prompt string, echo bool, limit time.Duration) (answer string, ended bool, err error)
}

// ErrAborted fails a pause.
var ErrAborted = errors.New("user requested abort!")

// Engine runs playbooks, one at a time. Variables, facts and failures carry over from each to the next.
type Engine struct {
	options  Options
	settings settings
	out      *emitter
	catalog  *catalog.Catalog
	compiler *lower.Compiler
	python   *python.Bridge
	machine  *vm.Machine
	native   vm.Library // without the project's plugins
	store    *vars.Store
	changes  changeCount
	forks    *forks.Line[activity]
	pacer    *pace.Pacer
	lag      pace.Lag // of the host that is furthest on
	profile  profile
	policy   admission

	connectOnce sync.Once
	connected   atomic.Pointer[connections]
	asking      context.Context // of the run, for the questions that connections ask
	patient     context.Context // of the run, for changes: it outlasts an interrupt
	inventoryMu sync.Mutex      // one add_host or group_by at a time
	promptMu    sync.Mutex

	stats       recap.Stats
	unplayed    []*ir.Play
	failed      map[string]bool
	unreachable map[string]bool
	startAt     string // --start-at-task, until it is found
	stepping    bool
	loose       loose
}

// settings are those that are read for every task.
type settings struct {
	forks, width  int
	verbosity     int
	optimize      int
	whenReached   bool
	diff, noLog   bool
	errorsFatal   bool
	debugger      bool
	timeout, poll int
}

// wide is how many hosts are connected to and read at once, unless the user sets forks.
const wide = 64

// New returns an Engine. It connects to nothing.
func New(options Options) *Engine {
	cfg := options.Config
	e := &Engine{
		options: options, out: newEmitter(options.Events), failed: map[string]bool{}, unreachable: map[string]bool{},
		startAt: options.StartAtTask, stepping: options.Step,
	}
	e.configure(cfg)
	e.native = builtins.Library()
	e.machine = &vm.Machine{
		Compiler: jinja.NewCompiler(), Library: &library{Library: e.native, engine: e, found: map[builtinKey]*vm.Builtin{}},
		AllowBrokenConditionals: cfg.Bool("ALLOW_BROKEN_CONDITIONALS"), Recall: e.settings.optimize > 0,
	}
	e.openBridge()
	e.compiler = lower.New(e.lowerOptions())
	e.store = vars.NewStore(vars.Options{
		Inventory: options.Inventory, Files: options.Files, Machine: e.machine, Cache: options.FactCache,
		Extra: options.ExtraVars, Magic: e.runVariables(), Warn: e.out.warn,
		MergeHashes: cfg.String("DEFAULT_HASH_BEHAVIOUR") == "merge", InjectFacts: cfg.Bool("INJECT_FACTS_AS_VARS"),
		VarsRoot: cfg.String("PLAYBOOK_VARS_ROOT"),
	})
	return e
}

func (e *Engine) configure(cfg *config.Config) {
	e.options.Config = cfg
	e.settings = settings{
		forks: max(1, cfg.Int("DEFAULT_FORKS")), verbosity: cfg.Int("DEFAULT_VERBOSITY"), optimize: cfg.Int("playc.optimize"),
		whenReached: cfg.String("playc.unsupported") == "when-reached", diff: cfg.Bool("DIFF_ALWAYS"), noLog: cfg.Bool("DEFAULT_NO_LOG"),
		errorsFatal: cfg.Bool("ANY_ERRORS_FATAL"), debugger: cfg.Bool("ENABLE_TASK_DEBUGGER"),
		timeout: cfg.Int("TASK_TIMEOUT"), poll: cfg.Int("DEFAULT_POLL_INTERVAL"),
	}
	if e.settings.width = e.settings.forks; !cfg.IsSet("DEFAULT_FORKS") && e.settings.optimize > 0 {
		e.settings.width = wide
	}
	pause := pace.Auto
	if cfg.IsSet("playc.batch_pause") {
		pause = time.Duration(min(max(0, cfg.Float("playc.batch_pause")), 1e9) * float64(time.Second))
	}
	e.forks, e.pacer = forks.NewLine[activity](e.settings.forks), pace.New(pause)
}

// Reset forgets failures and statistics, and takes forks and verbosity from cfg. Variables, facts and connections stay.
func (e *Engine) Reset(cfg *config.Config) {
	e.configure(cfg)
	e.stats, e.store.Magic = recap.Stats{}, e.runVariables()
	clear(e.failed)
	clear(e.unreachable)
}

func (e *Engine) lowerOptions() lower.Options {
	cfg := e.options.Config
	o := lower.Options{
		Files: e.options.Files, Catalog: e.catalog, Warn: e.out.warn,
		Parser:    playbook.Parser{Warn: e.out.warn, Lenient: !cfg.Bool("INVALID_TASK_ATTRIBUTE_FAILED")},
		RolesPath: cfg.List("DEFAULT_ROLES_PATH"), Tags: e.options.Tags, SkipTags: e.options.SkipTags,
		ForceHandlers: cfg.Bool("DEFAULT_FORCE_HANDLERS"), Strict: e.options.Listing, Unrunnable: e.unrunnable,
		HasLookup: func(name string) bool {
			return e.native.Find(vm.Lookup, name) != nil || e.PluginFile(vm.Lookup, name) != ""
		},
	}
	if cfg.IsSet("DEFAULT_PRIVATE_ROLE_VARS") {
		o.PublicRoles = new(!cfg.Bool("DEFAULT_PRIVATE_ROLE_VARS"))
	}
	return o
}

// Catalog finds the actions, roles and collections that the compiled playbooks can name.
func (e *Engine) Catalog() *catalog.Catalog { return e.catalog }

// Compiler lowers what the compiled playbooks include.
func (e *Engine) Compiler() *lower.Compiler { return e.compiler }

// Compile lowers the playbook in a file, or the one with that name in a collection.
func (e *Engine) Compile(ctx context.Context, name string) (*ir.Program, error) {
	defer e.profile.since("compile", time.Now())
	return e.compiler.Playbook(name, e.Renderer(ctx, nil))
}

// CompileData lowers a playbook that is a value. dir is its playbook_dir.
func (e *Engine) CompileData(ctx context.Context, name, dir string, data value.Value) (*ir.Program, error) {
	return e.compiler.Data(name, dir, name, data, e.Renderer(ctx, nil))
}

// Renderer evaluates templates with the variables that belong to no host.
// items are the loop variables of the dynamic includes around them.
func (e *Engine) Renderer(ctx context.Context, items []*value.Dict) lower.Render {
	return func(play *ir.Play, scope *ir.Scope, v value.Value) (value.Value, error) {
		view, err := e.view(ctx, vars.Place{Play: e.store.Play(play), Scope: scope, Items: items})
		if err != nil {
			return nil, err
		}
		return view.Env().Resolve(v)
	}
}

// Variables returns what host sees in a scope of play, before anything has run. host may be "" and scope nil.
func (e *Engine) Variables(ctx context.Context, play *ir.Play, scope *ir.Scope, host string) (*vars.View, error) {
	place := vars.Place{Play: e.store.Play(play), Scope: scope}
	if host != "" {
		place.Host = e.store.Host(host)
	}
	return e.view(ctx, place)
}

func (e *Engine) view(ctx context.Context, place vars.Place) (*vars.View, error) {
	place.Controller = &controller{engine: e, ctx: ctx, dir: place.Play.Dir, scope: place.Scope}
	view := &vars.View{}
	return view, e.store.Open(view, place)
}

// Run checks the programs, optimizes them and runs them in order. It returns the
// reference's exit code, or the error that stopped the run. Nothing connects before the pre-flight passes.
func (e *Engine) Run(ctx context.Context, programs ...*ir.Program) (code int, err error) {
	defer func() {
		if flushErr := e.out.flush(); err == nil && flushErr != nil && !errors.Is(flushErr, io.ErrClosedPipe) {
			code, err = diag.ExitError, fmt.Errorf("the output cannot be written: %w", flushErr)
		}
	}()
	e.patient = ctx
	ctx, stopWatching := e.watchInterrupt(ctx)
	defer stopWatching()
	e.asking = ctx
	if err := e.prepare(ctx, programs); err != nil {
		return diag.ExitCode(err), err
	}
	defer e.openAccount(ctx, programs)(&err)
	for _, program := range programs {
		if code, err = e.runProgram(ctx, program); err != nil {
			if e.reportLoose(); e.patient.Err() == nil && ctx.Err() != nil {
				return diag.ExitInterrupted, ErrInterrupted
			}
			return diag.ExitCode(err), err
		}
		if code != 0 {
			break
		}
	}
	if code == 0 && e.policy.denied.Load() { // whatever ignored or rescued the task
		code = diag.ExitFailed
	}
	if e.startAt != "" {
		e.out.problem(diag.Errorf(diag.Pos{}, "No matching task %q found. Note: --start-at-task can only follow static includes.", e.startAt))
	}
	return code, nil
}

func (e *Engine) prepare(ctx context.Context, programs []*ir.Program) error {
	defer e.profile.since("compile", time.Now())
	if !e.settings.whenReached {
		if findings := e.preflight(ctx, true, programs); len(findings) > 0 {
			return refusal(findings)
		}
	}
	for _, program := range programs {
		if err := optimize.Program(program, e.OptimizeOptions()); err != nil {
			return err
		}
	}
	if e.options.FlushCache {
		e.options.FlushCache = false
		for _, host := range append([]string{"localhost"}, e.options.Inventory.Hosts()...) {
			if err := e.store.Host(host).ClearFacts(); err != nil {
				return err
			}
		}
	}
	return nil
}

// Close ends every connection.
func (e *Engine) Close() {
	if c := e.connected.Load(); c != nil {
		c.pool.Close()
	}
	e.python.Close()
	_ = e.out.flush() // Run has reported an output that fails
}

// FailedHosts lists the hosts that have failed or are unreachable, in no order.
func (e *Engine) FailedHosts() []string {
	var names []string
	for _, set := range []map[string]bool{e.failed, e.unreachable} {
		for name := range set {
			names = append(names, name)
		}
	}
	return names
}

func (e *Engine) runVariables() *value.Dict {
	o, cfg := e.options, e.options.Config
	version := value.NewDict(5).Set("string", value.String("2.20.3")).Set("full", value.String("2.20.3")).
		Set("major", value.Int(2)).Set("minor", value.Int(20)).Set("revision", value.Int(3))
	file, interpreter, tags := value.None, "/usr/bin/python3", o.Tags
	if cfg.File() != "" {
		file = value.String(cfg.File())
	}
	if own := cfg.String("playc.python"); own != "" && own != "none" {
		interpreter = own
	}
	if len(tags) == 0 {
		tags = []string{"all"}
	}
	magic := value.NewDict(12).Set("ansible_playbook_python", value.String(interpreter)).Set("ansible_config_file", file).
		Set("ansible_version", version).Set("ansible_check_mode", value.Bool(o.Check)).Set("ansible_diff_mode", value.Bool(e.settings.diff)).
		Set("ansible_forks", value.Int(e.settings.forks)).Set("ansible_inventory_sources", value.Strings(o.Inventory.Sources())).
		Set("ansible_skip_tags", value.Strings(o.SkipTags)).Set("ansible_run_tags", value.Strings(tags)).
		Set("ansible_verbosity", value.Int(e.settings.verbosity))
	if o.Limit != "" {
		magic.Set("ansible_limit", value.String(o.Limit))
	}
	return magic
}
