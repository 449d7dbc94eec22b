package adhoc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"playc/cmd/playc/internal/cli"
	"playc/cmd/playc/internal/doc"
	"playc/cmd/playc/internal/startup"
	"playc/ir/value"
	"playc/runtime/config"
	"playc/runtime/display"
)

// console is one sitting of ansible-console.
type console struct {
	app     *cli.App
	session *startup.Session
	pattern string
	play    *value.Dict // the keywords that commands have set
}

// NewConsole builds `ansible-console`.
func NewConsole(app *cli.App) *cobra.Command {
	var flags startup.Flags
	cmd := &cobra.Command{
		Use:               "console [flags] [PATTERN]",
		Short:             "Run a task for each line that you type",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: flags.CompleteHosts(app),
		RunE: func(cmd *cobra.Command, args []string) error {
			return runConsole(cmd.Context(), app, &flags, append(args, "all")[0])
		},
	}
	addTaskFlags(app, cmd, &flags)
	cmd.Flags().BoolVar(&flags.Step, "step", false, "ask before each task")
	return cmd
}

func runConsole(ctx context.Context, app *cli.App, flags *startup.Flags, pattern string) error {
	ChooseFormats(app, false)
	session, err := flags.Start(ctx, app, true)
	if err != nil {
		return err
	}
	defer session.Close()
	hosts, err := session.Targets(app, pattern)
	if err != nil {
		return err
	} else if flags.ListHosts {
		PrintHosts(app, hosts)
		return nil
	}
	c := &console{app: app, session: session, pattern: pattern, play: NewPlay("Ansible Shell", pattern)}
	session.Engine.Project().Catalog.AddPlaybookDir(playbookDir(app))
	app.Display.Print("Welcome to the ansible console. Type help or ? to list commands.\n\n", display.Plain)
	read := c.lineReader()
	for {
		line, err := read(ctx, c.prompt())
		if line = strings.TrimSpace(line); errors.Is(err, io.EOF) || line == "exit" {
			app.Display.Print("\nAnsible-console was exited.", display.Plain)
			return nil
		} else if err != nil {
			return err
		}
		err = c.execute(ctx, line)
		if _, failed := errors.AsType[cli.Exit](err); ctx.Err() != nil {
			return err
		} else if err != nil && !failed {
			app.Display.Remark("[ERROR]: "+err.Error(), display.Error) // each time, unlike a run's errors
		}
	}
}

// keyword returns what a command has set, or else a setting.
func (c *console) keyword(name string, setting config.Name) string {
	if v, ok := c.play.Get(name); ok {
		return value.Text(v)
	}
	return c.app.Config.String(setting)
}

func (c *console) hosts() []string {
	hosts, _ := c.session.Inventory.Match(c.pattern) // cd has tried the pattern
	return hosts
}

func (c *console) prompt() string {
	sign, tone := "$ ", display.Prompt
	if c.keyword("become", "DEFAULT_BECOME") == "True" && c.keyword("become_user", "DEFAULT_BECOME_USER") == "root" {
		sign, tone = "# ", display.Error
	}
	user := cmp.Or(c.keyword("remote_user", "DEFAULT_REMOTE_USER"), c.app.User())
	return c.app.Display.Paint(fmt.Sprintf("%s@%s (%d)[f:%d]%s", user, c.pattern, len(c.hosts()), c.app.Config.Int("DEFAULT_FORKS"), sign), tone)
}

type consoleCommand struct {
	name, operand, help string
	run                 func(c *console, name, operand string) error
}

func consoleCommands() []consoleCommand {
	return []consoleCommand{
		{"cd", "[<pattern>]", "choose the hosts", (*console).cd},
		{"list", "[groups]", "list the chosen hosts, or all groups", (*console).list},
		{"become", "yes|no", "run tasks as another user", (*console).toggle},
		{"become_user", "<user>", "the user to become", (*console).set},
		{"become_method", "<method>", "the way to become that user", (*console).set},
		{"remote_user", "<user>", "the user to log in as", (*console).set},
		{"check", "yes|no", "change nothing", (*console).toggle},
		{"diff", "yes|no", "show how files change", (*console).toggle},
		{"collections", "[<name>,...|none]", "look in these collections for short names", (*console).collections},
		{"forks", "<number>", "change at most so many hosts at once", (*console).number},
		{"serial", "<number>", "the same as forks", (*console).number},
		{"timeout", "<seconds>", "fail a task after so long, or never if 0", (*console).number},
		{"verbosity", "<number>", "as so many -v flags", (*console).number},
		{"help", "[<command>|<module>]", "describe a command or a module", (*console).help},
	}
}

func (c *console) execute(ctx context.Context, line string) error {
	if line == "" || line[0] == '#' {
		return nil
	} else if line[0] == '?' {
		line = "help " + line[1:]
	}
	name := strings.Fields(line)[0]
	operand := strings.TrimSpace(line[len(name):])
	for _, command := range consoleCommands() {
		if command.name == name && operand == "" && command.operand[0] != '[' {
			c.app.Display.Print("Usage: "+name+" "+command.operand, display.Plain)
			return nil
		} else if command.name == name {
			return command.run(c, name, operand)
		}
	}
	var collections []string
	if list, ok := c.play.At("collections").(*value.List); ok {
		for _, item := range list.Items() {
			collections = append(collections, value.Text(item))
		}
	}
	if _, err := c.session.Engine.Project().Catalog.Action(name, collections); err != nil || strings.ContainsAny(name, "!/") {
		name, operand = "shell", strings.TrimPrefix(line, "!")
	}
	task, err := parseTask(name, operand)
	if err != nil {
		return err
	}
	c.session.Engine.Reset(c.app.Config)
	return RunTask(ctx, c.app, c.session, c.play.Set("hosts", Typed(c.pattern)), task)
}

func (c *console) cd(_, pattern string) error {
	if pattern == "/" || pattern == "*" {
		pattern = "all"
	}
	pattern = cmp.Or(pattern, "*")
	hosts, err := c.session.Inventory.Match(pattern)
	if len(hosts) > 0 {
		c.pattern = pattern
	} else if err == nil {
		c.app.Display.Print("no host matched", display.Plain)
	}
	return err
}

func (c *console) list(_, what string) error {
	names := c.hosts()
	if what == "groups" {
		names = c.session.GroupNames()
	} else if what != "" {
		return errors.New("Usage: list [groups]")
	}
	for _, name := range names {
		c.app.Display.Print(name, display.Plain)
	}
	return nil
}

func (c *console) set(name, text string) error {
	c.play.Set(name, value.String(text))
	return nil
}

func (c *console) toggle(name, text string) error {
	on, ok := value.ParseBool(value.String(text))
	if !ok { // a mistyped "check yes" must not turn check mode off
		return fmt.Errorf("Usage: %s yes|no", name)
	}
	if name != "become" {
		c.app.Display.Print(name+" mode changed to "+value.Text(value.Bool(on)), display.Plain)
	}
	c.play.Set(strings.Replace(name, "check", "check_mode", 1), value.Bool(on))
	return nil
}

func (c *console) collections(name, text string) error {
	known, _ := c.play.At(name).(*value.List)
	if c.play.Delete(name); text != "" && text != "none" {
		added := value.Strings(strings.Fields(strings.ReplaceAll(text, ",", " ")))
		c.play.Set(name, value.NewList(slices.Concat(known.Items(), added.Items())...))
	}
	return nil
}

func (c *console) number(name, text string) error {
	setting, least := config.Name("DEFAULT_FORKS"), 1
	switch name {
	case "timeout":
		setting, least = "TASK_TIMEOUT", 0
	case "verbosity":
		setting, least = "DEFAULT_VERBOSITY", 0
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < least {
		return fmt.Errorf("%s takes a whole number, from %d up", name, least)
	}
	c.app.Config = c.app.Config.With(setting, value.Int(n))
	if name == "verbosity" {
		c.app.Display.SetVerbosity(n)
		c.app.Display.Verbose(1, "verbosity level set to "+text)
	}
	return nil
}

func (c *console) help(_, topic string) error {
	var text string
	for _, command := range consoleCommands() {
		if topic == "" || topic == command.name {
			text += fmt.Sprintf("%-30s %s\n", command.name+" "+command.operand, command.help)
		}
	}
	if topic == "" {
		text += fmt.Sprintf("%-30s run a module\n%-30s run a line in a shell\n%-30s leave\n", "<module> [<arguments>]", "[!]<line>", "exit")
	} else if text == "" {
		var found bool
		if text, found = doc.Summary(c.app, topic); !found {
			return fmt.Errorf("%s is not a valid command, use ? to list all valid commands.", topic)
		}
	}
	c.app.Display.Print(text, display.Plain)
	return nil
}
