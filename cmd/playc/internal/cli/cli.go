// Package cli is the frame around every command: it picks the command by the
// program's name or first argument, reads flags as argparse would, and turns
// errors, panics and signals into exit codes.
//
// A command is a package beside this one with a function
//
//	func New(app *cli.App) *cobra.Command
//
// and a row in main's table. Only the command that is asked for is built. It
// prints through app.Display, takes its context from cobra, and returns an error:
// a diagnostic, a usage error from Usagef, or Exit for a code with no message.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"playc/ir/diag"
	"playc/runtime/config"
	"playc/runtime/display"
)

// Command is one row of the table of commands.
type Command struct {
	Name    string // after "playc"
	Program string // the name under which it stands in for Ansible, if any
	New     func(*App) *cobra.Command
}

// App is what a command has of its process.
type App struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Environ        []string
	Commands       []Command
	// Display buffers stdout, and is also an io.Writer. Use it and not Stdout.
	Display *display.Display
	// Config is loaded before the command runs, and has the flags that stand for settings laid over it.
	Config *config.Config

	invokedAs string // argv[0]
	verbosity int
	command   *cobra.Command // whose flags are in Config
	terminal  *terminal
	patience  *patience
}

// Exit is an exit code whose reason has been printed already.
type Exit int

func (e Exit) Error() string { return fmt.Sprintf("exit code %d", int(e)) }

// usageError is a command line that does not parse.
type usageError struct{ error }

const exitUsage = 2 // as argparse has it

// Usagef returns an error in the command line itself.
func Usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Optionsf returns an error for options that parse but make no sense.
func Optionsf(format string, args ...any) error {
	problem := diag.Errorf(diag.Pos{}, format, args...)
	problem.Exit = diag.ExitOptions
	return problem
}

// Main runs the command that os.Args names, and returns the exit code.
func Main(commands []Command) int {
	app := &App{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Environ: os.Environ(), Commands: commands, terminal: &terminal{}, patience: &patience{}}
	return app.Run(app.watchSignals(), os.Args)
}

// Run runs one command line, whose first word is the program's name, and returns the exit code.
func (app *App) Run(ctx context.Context, args []string) (code int) {
	app.invokedAs, app.terminal = args[0], cmp.Or(app.terminal, &terminal{})
	app.Display = display.New(app.Stdout, app.Stderr, display.Style{})
	defer func() {
		if cause := recover(); cause != nil {
			app.Display.Remark(fmt.Sprintf("[ERROR]: This is a bug in playc: %v\n\n%s", cause, debug.Stack()), display.Error)
			code = diag.ExitBug
		}
		if err := app.Display.Close(); err != nil && code == 0 {
			fmt.Fprintf(app.Stderr, "[ERROR]: The output is incomplete: %v\n", err)
			code = diag.ExitError
		}
	}()
	cmd, err := app.execute(ctx, args[1:])
	return app.exitCode(ctx, cmd, err)
}

func (app *App) exitCode(ctx context.Context, cmd *cobra.Command, err error) int {
	if stop, ok := errors.AsType[interrupt](context.Cause(ctx)); ok {
		return stop.report(app.Display)
	}
	if stop, ok := errors.AsType[interrupt](err); ok {
		return stop.report(app.Display)
	}
	if code, ok := errors.AsType[Exit](err); ok || err == nil {
		return int(code)
	}
	if usage, ok := errors.AsType[usageError](err); ok {
		app.Display.Remark(fmt.Sprintf("usage: %s\n%s: error: %v\nRun '%[2]s --help' for the options.",
			cmd.UseLine(), cmd.CommandPath(), usage), display.Plain)
		return exitUsage
	}
	app.Display.ReportError(err)
	return diag.ExitCode(err)
}

func (app *App) execute(ctx context.Context, args []string) (*cobra.Command, error) {
	root := app.root(args)
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetIn(app.Stdin)
	root.SetOut(displayWriter{app})
	root.SetErr(app.Stderr)
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return usageError{err} })
	root.CompletionOptions.DisableDefaultCmd = true
	root.InitDefaultHelpCmd()
	root.SetHelpFunc(printHelp)
	if len(args) > 0 && strings.HasPrefix(args[0], cobra.ShellCompRequestCmd) {
		root.SetArgs(args)
		return root.ExecuteContextC(ctx)
	}

	cmd, _, err := root.Find(args)
	if err != nil {
		return root, usageError{err}
	}
	args, version, err := spellOut(cmd, args)
	if err != nil {
		return cmd, err
	} else if version {
		return cmd, app.printVersion(cmd, args)
	}
	app.prepare(cmd)
	root.SetArgs(args)
	return root.ExecuteContextC(ctx)
}

// printHelp starts with the usage, as argparse does.
func printHelp(cmd *cobra.Command, _ []string) {
	_, details, _ := strings.Cut(cmd.UsageString(), "\n\n")
	usage := cmd.UseLine()
	if cmd.HasAvailableSubCommands() {
		usage = cmd.CommandPath() + " COMMAND [flags]"
	}
	fmt.Fprintf(cmd.OutOrStdout(), "usage: %s\n\n%s.\n", usage, cmd.Short)
	if cmd.Long != "" {
		fmt.Fprintln(cmd.OutOrStdout(), cmd.Long)
	}
	fmt.Fprint(cmd.OutOrStdout(), "\n"+details)
}

// displayWriter follows app.Display, which is replaced when the settings have been read.
type displayWriter struct{ app *App }

func (w displayWriter) Write(p []byte) (int, error) { return w.app.Display.Write(p) }

// prepare has cobra check the command line, and then load the configuration, before it runs cmd.
func (app *App) prepare(cmd *cobra.Command) {
	if !cmd.Runnable() {
		cmd.RunE = func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return Usagef("unknown command %q", args[0])
			}
			return Usagef("a command is required")
		}
	}
	check := cmd.Args
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		if err == nil && check != nil {
			err = check(cmd, args)
		}
		if err != nil {
			return usageError{err}
		}
		return app.Configure(cmd)
	}
}

// Program is the name that the binary was started under.
func (app *App) Program() string {
	return strings.TrimSuffix(filepath.Base(app.invokedAs), ".exe")
}

// root builds the command that the program's name or first argument asks for, or else all of them.
func (app *App) root(args []string) *cobra.Command {
	for _, command := range app.Commands {
		if command.Program == app.Program() {
			return app.standalone(command)
		}
	}
	for _, command := range app.Commands {
		if len(args) > 0 && command.Name == args[0] {
			return app.tree([]Command{command})
		}
	}
	if len(args) == 1 && args[0] == "--version" {
		return app.tree(nil)
	}
	return app.Tree()
}

// standalone builds a command under its Ansible name.
func (app *App) standalone(command Command) *cobra.Command {
	cmd := command.New(app)
	cmd.Use = command.Program + strings.TrimPrefix(cmd.Use, cmd.Name())
	app.addCommonFlags(cmd)
	return cmd
}

// Tree builds playc with all its commands.
func (app *App) Tree() *cobra.Command { return app.tree(app.Commands) }

func (app *App) tree(commands []Command) *cobra.Command {
	root := &cobra.Command{
		Use:   "playc",
		Short: "Compile and run Ansible playbooks",
		Long:  "Started under the name of an Ansible command, playc stands in for that command.",
	}
	app.addCommonFlags(root)
	for _, command := range commands {
		root.AddCommand(command.New(app))
	}
	return root
}

func (app *App) addCommonFlags(cmd *cobra.Command) {
	cmd.PersistentFlags().CountVarP(&app.verbosity, "verbose", "v", "show more; repeat it for more still")
	cmd.PersistentFlags().Bool("version", false, "show the version, the configuration file and the search paths")
	Setting(cmd.PersistentFlags(), releaseFlag, "", config.Find(string(config.Release)).Note, string(config.Release))
	Own(cmd.PersistentFlags(), releaseFlag)
}
