package startup

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"playc/cmd/playc/internal/cli"
	"playc/ir"
	"playc/ir/value"
	"playc/runtime/display"
	"playc/runtime/engine"
	"playc/runtime/event"
	"playc/runtime/factcache"
	"playc/runtime/output"
	"playc/runtime/output/watch"
	"playc/runtime/project"
	"playc/runtime/transport"
)

// ExitChanged is the exit code of a run that changed something, under --detailed-exit-code.
const ExitChanged = 10

// AddWatch adds the flags that show an operator more than the transcript.
func (f *Flags) AddWatch(cmd *cobra.Command) {
	AddOwn(cmd, "progress", "live", "summary", "summary-json", "detailed-exit-code", "report", "profile")
}

// ProjectOptions are for a command that only compiles.
func (f *Flags) ProjectOptions(app *cli.App, p *Project) project.Options {
	return project.Options{
		Config: app.Config, Python: p.Python, NoExec: f.NoExec, Files: p.Files, Inventory: p.Inventory, ExtraVars: p.ExtraVars, Warn: app.Display.Report,
		Limit: f.Limit, Check: f.Check, StartAtTask: f.StartAtTask,
		Tags: splitTags(app.Config.List("TAGS_RUN"), f.Tags), SkipTags: splitTags(app.Config.List("TAGS_SKIP"), f.SkipTags),
	}
}

// problems prints the warnings that come before a run.
type problems struct{ *display.Display }

func (p problems) Consume(e *event.Event) {
	if e.Kind == event.Problem {
		p.Report(e.Diagnostic)
	}
}

// terminal is the App as the engine asks it. Where keys can be read one by one, it is an engine.Pauser.
type terminal struct{ *cli.App }

// Session is an engine with its output. It must be closed.
type Session struct {
	*Project
	Engine *engine.Engine
	// Also, if set, gets each event too.
	Also event.Consumer
	// Watched says that a run has got far enough to account for itself.
	Watched bool
	// Findings is what the last run changed and failed at, if it was Recorded.
	Findings *watch.Findings
	// HidesDiffs keeps diffs out of the Findings, for a run that does not know the secrets in them.
	HidesDiffs bool
	// Before, if set, gets each event ahead of the formats.
	Before event.Consumer

	app     *cli.App
	flags   *Flags
	formats output.Options
	events  output.Tee // of the run in hand
}

// Start asks for the passwords, opens the project and makes the engine. adHoc says that there is no playbook.
func (f *Flags) Start(ctx context.Context, app *cli.App, adHoc bool) (*Session, error) {
	if app.Config.Int("DEFAULT_FORKS") < 1 {
		return nil, cli.Usagef("The number of processes (--forks) must be >= 1")
	}
	connection, err := connectionFlags(ctx, app)
	if err != nil {
		return nil, err
	}
	opened, err := f.Open(ctx, app)
	if err != nil {
		return nil, err
	}
	s := &Session{Project: opened, app: app, flags: f, formats: output.Options{Check: f.Check, AdHoc: adHoc}}
	s.events = output.Tee{problems{app.Display}}
	app.Display.Secrets = knownSecrets(app.Config, opened, connection)
	o := f.ProjectOptions(app, opened)
	options := engine.Options{
		Config: o.Config, Python: o.Python, Files: o.Files, Inventory: o.Inventory, ExtraVars: o.ExtraVars, Events: &s.events, Terminal: terminal{app},
		Limit: o.Limit, Tags: o.Tags, SkipTags: o.SkipTags, StartAtTask: o.StartAtTask, Check: o.Check, Step: f.Step, FlushCache: f.FlushCache,
		Connection: connection, Live: app.Config.Bool("playc.live"), Secrets: app.Display.Secrets, Interrupt: ctx.Done(),
		Locking: f.Locking(app), ConfirmBatches: app.Config.Bool("playc.confirm_batches"), Attended: f.Step && attended(app) && app.Interactive(),
	}
	options.Watched = options.Live || options.ConfirmBatches || app.Config.Bool("playc.summary") || app.Config.Bool("playc.profile") || app.Config.String("playc.report")+app.Config.String("playc.summary_json") != ""
	options.Recorded = f.Recorded
	if options.FactCache, err = factcache.OpenWith(app.Config, opened.Python.FactCache); err != nil {
		return nil, err
	}
	s.Engine = engine.New(options)
	return s, nil
}

// connectionFlags picks out what the command line itself says of connections, which outranks every other setting.
func connectionFlags(ctx context.Context, app *cli.App) (flags transport.Flags, err error) {
	given := func(setting string) string {
		if v, origin, _ := app.Config.Value(setting); origin == "cli" {
			return value.Text(v)
		}
		return ""
	}
	flags = transport.Flags{
		Connection: given("DEFAULT_TRANSPORT"), User: given("DEFAULT_REMOTE_USER"), PrivateKeyFile: given("DEFAULT_PRIVATE_KEY_FILE"),
		SSHCommonArgs: given("ssh.ssh_common_args"), SSHExtraArgs: given("ssh.ssh_extra_args"),
		Become: given("DEFAULT_BECOME") == "True", BecomeMethod: given("DEFAULT_BECOME_METHOD"), BecomeUser: given("DEFAULT_BECOME_USER"),
	}
	if given("DEFAULT_TIMEOUT") != "" {
		flags.Timeout = app.Config.Int("DEFAULT_TIMEOUT")
	}
	flags.Password, flags.BecomePassword, err = passwords(ctx, app)
	return flags, err
}

// Run runs programs in the formats that the App's settings choose. An exit code other than 0 comes back as a cli.Exit.
func (s *Session) Run(ctx context.Context, programs ...*ir.Program) error {
	app := s.app
	if report := app.Config.String("playc.report"); report != "" {
		if err := watch.CheckReport(report, app.Config.Inputs()); err != nil {
			return cli.Optionsf("%v", err)
		}
	}
	if err := watch.CheckSummary(app.Config.String("playc.summary_json"), app.Config.Inputs()); err != nil {
		return cli.Optionsf("%v", err)
	}
	s.formats.Config, s.formats.Foreign = app.Config, s.Python.Callback
	s.formats.Hidden = func(name string) bool {
		return s.Engine.Project().Catalog.OwnFile("callback", strings.TrimPrefix(name, "ansible.legacy.")) != ""
	}
	formats, err := output.New(app.Display, s.formats)
	if err != nil {
		return err
	}
	watcher := watch.New(app.Display, s.watchOptions())
	if s.events = (output.Tee{watcher.Attend(formats), watcher}); s.Also != nil {
		s.events = append(s.events, s.Also)
	}
	if s.Before != nil {
		s.events = append(output.Tee{s.Before}, s.events...)
	}
	if unnamed, err := s.Python.UnnamedCallbacks(); err != nil {
		return err
	} else if unnamed != nil && !s.formats.AdHoc {
		s.events = append(s.events, unnamed)
	}
	s.Watched = true
	patient, done := app.Patient(ctx)
	code, err := s.Engine.Run(patient, programs...)
	done()
	if err = errors.Join(err, watcher.Close()); s.flags.Recorded {
		s.Findings = watcher.Findings()
	}
	if err != nil {
		return err
	}
	detailed := app.Config.Bool("playc.detailed_exit_code")
	if err := watcher.Blind(); err != nil && code == 0 && (detailed || watcher.Summary || watcher.SummaryJSON != "") {
		return err
	} else if code == 0 && detailed && watcher.Changed() {
		code = ExitChanged
	}
	if code != 0 {
		return cli.Exit(code)
	}
	return nil
}

// Quietly runs programs for a consumer of the caller's, with no transcript. Failures do not carry over to the next run.
func (s *Session) Quietly(ctx context.Context, events event.Consumer, programs ...*ir.Program) error {
	before := s.events
	defer func() { s.events = before; s.Engine.Reset(s.app.Config) }()
	s.events = output.Tee{events}
	_, err := s.Engine.Run(ctx, programs...)
	return err
}

func (s *Session) watchOptions() watch.Options {
	cfg := s.app.Config
	opts := watch.Options{
		Live: cfg.Bool("playc.live"), Summary: cfg.Bool("playc.summary"), Profile: cfg.Bool("playc.profile"), Report: cfg.String("playc.report"),
		SummaryJSON: cfg.String("playc.summary_json"), Keep: s.flags.Recorded, KeepDiffs: s.flags.Recorded && cfg.Bool("DIFF_ALWAYS") && !s.HidesDiffs,
		Aside: strings.Contains(cfg.String("DEFAULT_STDOUT_CALLBACK"), "json"), Secrets: s.app.Display.Secrets,
		Inputs: cfg.Inputs(), Unparsed: s.Inventory.Unparsed, Hosts: s.Inventory.Hosts, Fold: s.Inventory.Fold, Batches: cfg.Bool("playc.confirm_batches"),
	}
	if cfg.Bool("playc.progress") && attended(s.app) {
		opts.Columns = s.app.Columns
	}
	return opts
}

// Close ends the connections.
func (s *Session) Close() { s.Engine.Close() }
