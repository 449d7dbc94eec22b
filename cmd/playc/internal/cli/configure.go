package cli

import (
	"cmp"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"playc/builtins/gate"
	"playc/builtins/outfile"
	"playc/ir"
	"playc/ir/diag"
	"playc/ir/nss"
	"playc/ir/value"
	"playc/runtime/config"
	"playc/runtime/display"
)

const settingsKey = "settings"

// Setting adds a flag that overrides settings in App.Config. The first of them gives its type.
func Setting(flags *pflag.FlagSet, name, short, usage string, settings ...string) {
	switch config.Find(settings[0]).Type {
	case config.Boolean:
		flags.BoolP(name, short, false, usage)
	case config.Integer:
		flags.IntP(name, short, 0, usage)
	default:
		flags.StringP(name, short, "", usage)
	}
	flags.Lookup(name).Annotations = map[string][]string{settingsKey: settings}
}

// Configure loads App.Config and gives App.Display its style and log. It has
// been called when a command runs, but not when a word is being completed.
func (app *App) Configure(cmd *cobra.Command) error {
	cwd, err := os.Getwd()
	if err != nil {
		return diag.Errorf(diag.Pos{}, "The working folder cannot be read: %w", err)
	}
	var warnings diag.List // held back until the display knows how to show them
	cfg, err := config.Load(app.Environ, cwd, func(warning *diag.Diagnostic) { warnings = append(warnings, warning) })
	if err != nil {
		return err
	}
	if app.verbosity > 0 {
		cfg = cfg.With("DEFAULT_VERBOSITY", value.Int(cfg.Int("DEFAULT_VERBOSITY")+app.verbosity))
	}
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if flag.Name == releaseFlag {
			if _, invalid := ir.ParseDialect(flag.Value.String()); invalid != nil {
				err = Usagef("argument --%s: %w", releaseFlag, invalid)
			}
		}
		for _, name := range flag.Annotations[settingsKey] {
			if choices := strings.Fields(config.Find(name).Choices); len(choices) > 0 {
				err = cmp.Or(err, Choice("--"+flag.Name, flag.Value.String(), choices...))
			}
			cfg = cfg.With(config.Name(name), settingValue(cfg, name, flag.Value.String()))
		}
	})
	if err != nil {
		return err
	}
	app.Config, app.command = cfg, cmd
	named := namedInputs(cfg, cmd.Flags())
	cfg.Inputs().Add(named...)

	if err := app.Display.Close(); err != nil {
		return err
	}
	app.Display = display.New(app.Stdout, app.Stderr, display.Style{Config: cfg, Columns: app.Columns()})
	// A command that is safe on a stranger's project must not write where that project says, nor show what its settings expand to.
	trusted := cmd.Context() == nil || !gate.IsShut(cmd.Context())
	filtered := slices.Contains(cfg.List("DEFAULT_LOG_FILTER"), "ansible") // the one logger that playc has
	if path := cfg.String("DEFAULT_LOG_PATH"); path != "" && !filtered && trusted {
		spared := &outfile.Inputs{} // the log is opened before the operands are read
		spared.Add(append(named, cmd.Flags().Args()...)...)
		if err := app.Display.OpenLog(path, app.User(), cfg.Int("LOG_VERBOSITY"), spared); err != nil {
			warnings = append(warnings, diag.Warnf(diag.Pos{}, "Nothing is logged, because log_path cannot be written: %v", err))
		}
	}
	for _, warning := range warnings {
		app.Display.Report(warning)
	}
	if app.Display.Verbosity() > 1 && trusted {
		app.Display.Verbose(2, app.versionText())
	}
	if cfg.File() == "" {
		app.Display.Verbose(1, "No config file found; using defaults")
	} else {
		app.Display.Verbose(1, "Using "+cfg.File()+" as config file")
	}
	return nil
}

// Reconfigure is Configure again, after a change of the working folder.
func (app *App) Reconfigure() error { return app.Configure(app.command) }

func settingValue(cfg *config.Config, name, text string) value.Value {
	switch config.Find(name).Type {
	case config.Boolean:
		return value.Bool(text == "true")
	case config.Integer:
		n, _ := strconv.Atoi(text) // pflag has checked it
		return value.Int(n)
	case config.Path:
		if text != "" && text != "-" {
			text = cfg.Path(text)
		}
	}
	return value.String(text)
}

// Columns is the width of the terminal, or 0 if stdout is none.
func (app *App) Columns() int {
	if file, ok := app.Stdout.(*os.File); ok {
		if width, _, err := term.GetSize(int(file.Fd())); err == nil {
			return cmp.Or(width, 80)
		}
	}
	return 0
}

// User is the name of the user at the controller.
func (app *App) User() string {
	for _, variable := range [...]string{"LOGNAME", "USER", "LNAME", "USERNAME"} {
		if name, _ := app.Config.Env(variable); name != "" {
			return name
		}
	}
	if current := nss.CurrentUser(); current != nil {
		return current.Username
	}
	return "uid=" + strconv.Itoa(os.Getuid())
}
