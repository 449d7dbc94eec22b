// Package adhoc holds the commands that run tasks with no playbook: ansible and ansible-console.
package adhoc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"playc/builtins/catalog"
	"playc/cmd/playc/internal/cli"
	"playc/cmd/playc/internal/startup"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/ir/value/pyjson"
	"playc/parse/kv"
	"playc/parse/playbook"
	"playc/runtime/display"
	"playc/runtime/output/grouped"
)

type options struct {
	startup.Flags
	oneLine    bool
	background int
}

// New builds `ansible`.
func New(app *cli.App) *cobra.Command {
	var opts options
	cmd := &cobra.Command{
		Use:   "adhoc [flags] PATTERN",
		Short: "Run one task on the hosts that match a pattern",
		Example: "  playc adhoc web -i inventory -a uptime\n" +
			"  playc adhoc all -i inventory -a 'openssl version' --group\n" +
			"  playc adhoc web -i inventory -m service -a 'name=nginx state=restarted' --become",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: opts.CompleteHosts(app),
		RunE:              func(cmd *cobra.Command, args []string) error { return opts.run(cmd.Context(), app, args[0]) },
	}
	addTaskFlags(app, cmd, &opts.Flags)
	opts.AddWatch(cmd)
	startup.AddLock(cmd)
	startup.AddOwn(cmd, "group")
	flags := cmd.Flags()
	flags.Lookup("group").NoOptDefVal = "text"
	cli.Setting(flags, "module-name", "m", "the `module` to run (default command)", "DEFAULT_MODULE_NAME")
	cli.Setting(flags, "args", "a", "its `arguments`, as key=value or JSON", "DEFAULT_MODULE_ARGS")
	flags.IntVarP(&opts.background, "background", "B", 0, "run it in the background, for at most so many `seconds`")
	cli.Setting(flags, "poll", "P", "with -B, look at it every so many `seconds` (default 15)", "DEFAULT_POLL_INTERVAL")
	flags.BoolVarP(&opts.oneLine, "one-line", "o", false, "print each result on one line")
	cli.Setting(flags, "tree", "t", "also write each host's result to a file in this `folder`", "tree.directory")
	cmd.MarkFlagsMutuallyExclusive("group", "one-line")
	return cmd
}

func addTaskFlags(app *cli.App, cmd *cobra.Command, flags *startup.Flags) {
	flags.AddRun(app, cmd)
	flags.AddPlaybookDir(cmd)
	cli.Setting(cmd.Flags(), "task-timeout", "", "fail a task after so many `seconds`", "TASK_TIMEOUT")
}

// ChooseFormats prints results alone, unless bin_ansible_callbacks lets the playbooks' callbacks in.
func ChooseFormats(app *cli.App, oneLine bool) {
	cfg, format := app.Config, "minimal"
	var enabled []string
	if cfg.Bool("DEFAULT_LOAD_CALLBACK_PLUGINS") {
		enabled = cfg.List("CALLBACKS_ENABLED")
		if chosen := cfg.String("DEFAULT_STDOUT_CALLBACK"); chosen != "default" {
			format = chosen
		}
	}
	if oneLine {
		format = "oneline"
	}
	if _, origin, _ := cfg.Value("tree.directory"); origin == "cli" {
		enabled = append(enabled, "tree")
	}
	app.Config = cfg.With("DEFAULT_STDOUT_CALLBACK", value.String(format)).With("CALLBACKS_ENABLED", value.Strings(enabled))
}

func (opts *options) run(ctx context.Context, app *cli.App, pattern string) error {
	ChooseFormats(app, opts.oneLine)
	session, err := opts.Start(ctx, app, true)
	if err != nil {
		return err
	}
	defer session.Close()
	if app.Config.String("playc.group") != "off" && !opts.oneLine {
		session.Print(grouped.New(app.Display, app.Config, session.Inventory.Fold))
	}
	hosts, err := session.Targets(app, pattern)
	if err != nil && opts.Limit == "" {
		warning := diag.Warnf(diag.Pos{}, "No hosts matched, nothing to do")
		if !errors.Is(err, startup.ErrNoHosts) {
			warning.Hint = err.Error()
		}
		app.Display.Report(warning)
	} else if err != nil {
		return err
	}
	if opts.ListHosts {
		PrintHosts(app, hosts)
		return nil
	}

	module, arguments := app.Config.String("DEFAULT_MODULE_NAME"), app.Config.String("DEFAULT_MODULE_ARGS")
	if isFreeForm(module) && arguments == "" {
		advice := ""
		if strings.HasSuffix(pattern, ".yml") {
			advice = " (did you mean to run ansible-playbook?)"
		}
		return cli.Optionsf("No argument passed to %s module%s", module, advice)
	}
	task, err := parseTask(module, arguments)
	if err != nil {
		return err
	}
	// The reference finds this out on each host, and callers read its exit code and result.
	session.Engine.Project().Catalog.AddPlaybookDir(playbookDir(app))
	if _, err := session.Engine.Project().Catalog.Action(module, nil); errors.Is(err, catalog.ErrNotFound) && !strings.Contains(module, "{{") {
		app.Display.ReportError(err)
		task = NewTask("ansible.builtin.fail", value.NewDict(1).Set("msg", value.String("Task failed: Cannot resolve '"+module+"' to an action or module.")))
	} else if opts.background > 0 {
		task.Set("async", value.Int(opts.background)).Set("poll", value.Int(app.Config.Int("DEFAULT_POLL_INTERVAL")))
	}
	return RunTask(ctx, app, session, NewPlay("Ansible Ad-Hoc", pattern), task)
}

// PrintHosts is --list-hosts.
func PrintHosts(app *cli.App, hosts []string) {
	app.Display.Print(strings.Join(append([]string{fmt.Sprintf("  hosts (%d):", len(hosts))}, hosts...), "\n    "), display.Plain)
}

func isFreeForm(module string) bool {
	return slices.Contains([]string{"command", "shell", "raw", "script"}, playbook.ShortName(module))
}

// Typed returns text from the command line, which may be a template as a playbook's may.
func Typed(text string) value.Str { return value.Authored(text, diag.Pos{File: "<command line>"}) }

func parseTask(module, arguments string) (*value.Dict, error) {
	if playbook.ShortName(module) == "import_playbook" {
		return nil, cli.Optionsf("'%s' is not a valid action for ad-hoc commands", module)
	}
	var args value.Value
	var err error
	if strings.HasPrefix(arguments, "{") && strings.HasSuffix(arguments, "}") {
		args, err = pyjson.DecodeAuthored(arguments, "<command line>")
	}
	if args == nil || err != nil { // "{{ command }}" is no JSON
		if args, err = kv.Parse(Typed(arguments), isFreeForm(module)); err != nil {
			return nil, diag.Parsef(diag.Pos{}, "The arguments of %s cannot be read: %w", module, err)
		}
	}
	return NewTask(module, args), nil
}

// NewTask returns a task as a playbook would hold it.
func NewTask(module string, args value.Value) *value.Dict {
	return value.NewDict(4).Set("action", Typed(module)).Set("args", args)
}

// NewPlay returns a play without tasks, which gathers no facts.
func NewPlay(name, pattern string) *value.Dict {
	return value.NewDict(8).Set("name", value.String(name)).Set("hosts", Typed(pattern)).Set("gather_facts", value.False)
}

func playbookDir(app *cli.App) string {
	return cmp.Or(app.Config.String("PLAYBOOK_DIR"), app.Config.Dir())
}

// RunTask runs one task in a copy of play.
func RunTask(ctx context.Context, app *cli.App, session *startup.Session, play, task *value.Dict) error {
	program, err := session.Engine.Project().CompileData(ctx, "__adhoc_playbook__", playbookDir(app), value.NewList(play.Copy().Set("tasks", value.NewList(task))))
	if err != nil {
		return err
	}
	return session.Run(ctx, program)
}
