// Package config is ansible-config: it shows the table of settings, and their values here and now.
package config

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"playc/cmd/playc/internal/cli"
	"playc/cmd/playc/internal/pager"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/ir/value/shlex"
	"playc/runtime/config"
)

// pluginTypes are the values of --type beside base and all, each with the plugins whose options the table has.
var pluginTypes = [...][2]string{
	{"become", "doas su sudo"}, {"cache", "jsonfile"}, {"callback", "default json junit minimal profile_tasks tree"},
	{"cliconf", ""}, {"connection", "local ssh"}, {"httpapi", ""}, {"inventory", "constructed script yaml"},
	{"lookup", ""}, {"netconf", ""}, {"shell", "sh"}, {"vars", "host_group_vars"}, {"playc", "playc"},
}

// outsideCore are the plugins that show only when they are named, since the reference lists only its own.
var outsideCore = []string{"doas", "json", "profile_tasks", "playc"}

type command struct {
	app                   *cli.App
	file, kind, format    string
	plugins               []string
	onlyChanged, disabled bool
	validating            bool
}

// New returns the command.
func New(app *cli.App) *cobra.Command {
	c := &command{app: app}
	root := &cobra.Command{Use: "config", Short: "Show the settings and where they come from"}
	add := func(name, short string, run func() (string, error), formats ...string) *cobra.Command {
		cmd := &cobra.Command{Use: name + " [PLUGIN]...", Short: short}
		cmd.Flags().StringVarP(&c.file, "config", "c", "", "read this `file` instead of the one that is found")
		cmd.Flags().StringVarP(&c.kind, "type", "t", "base", "the `type` of plugin whose options to take, or base, playc or all")
		var format string
		if len(formats) > 0 {
			cmd.Flags().StringVarP(&format, "format", "f", formats[0], "one of "+strings.Join(formats, ", "))
		}
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			c.format, c.plugins = format, args
			if err := c.prepare(formats); err != nil {
				return err
			}
			text, err := run()
			if err != nil {
				return err
			}
			return pager.Show(cmd.Context(), app, text)
		}
		root.AddCommand(cmd)
		return cmd
	}
	add("list", "Describe every setting", c.list, "yaml", "json")
	dump := add("dump", "Show each setting's value and origin", c.dump, "display", "json", "yaml")
	dump.Flags().BoolVar(&c.onlyChanged, "only-changed", false, "leave out the settings that have their default")
	cli.Alias(dump.Flags(), "only-changed", "changed-only")
	add("view", "Show the configuration file", c.view)
	add("init", "Write a configuration that holds the defaults", c.initial, "ini", "env").
		Flags().BoolVar(&c.disabled, "disabled", false, "comment each setting out")
	add("validate", "Look for unknown and unsupported settings", c.validate, "ini", "env")
	return root
}

func (c *command) prepare(formats []string) (err error) {
	kinds := []string{"all", "base"}
	for _, row := range pluginTypes {
		kinds = append(kinds, row[0])
	}
	if err := cli.Choice("--type", c.kind, kinds...); err != nil {
		return err
	}
	if len(formats) > 0 {
		if err := cli.Choice("--format", c.format, formats...); err != nil {
			return err
		}
	}
	if c.file == "" {
		return nil
	}
	path := c.app.Config.Path(c.file)
	if c.app.Config, err = config.Load(append(c.app.Config.Environ(), "ANSIBLE_CONFIG="+path), c.app.Config.Dir(), nil); err != nil {
		return err
	} else if c.app.Config.File() != path {
		return cli.Optionsf("The provided configuration file is missing or not accessible: %s", path)
	}
	return nil
}

// section is the settings of one plugin, or the base settings if plugin is "".
type section struct {
	kind, plugin string
	rows         []config.Setting
}

func rowsOf(plugin string) []config.Setting {
	rows := slices.DeleteFunc(config.Settings(), func(s config.Setting) bool {
		owner, _, dotted := strings.Cut(s.Name, ".")
		return dotted && owner != plugin || !dotted && plugin != ""
	})
	return sorted(rows)
}

func sorted(rows []config.Setting) []config.Setting {
	slices.SortFunc(rows, func(a, b config.Setting) int { return strings.Compare(a.Name, b.Name) })
	return rows
}

const serverKind = "galaxy_server"

// sections returns what --type and the arguments select.
func (c *command) sections() []section {
	var chosen []section
	if c.kind == "base" || c.kind == "all" {
		chosen = append(chosen, section{rows: rowsOf("")})
		for _, server := range c.app.Config.List("GALAXY_SERVER_LIST") {
			rows := config.ServerSettings(server)
			if c.format == "display" {
				sorted(rows)
			}
			chosen = append(chosen, section{serverKind, server, rows})
		}
	}
	for _, row := range pluginTypes {
		for plugin := range strings.FieldsSeq(row[1]) {
			named := func(name string) bool { return shortName(name) == plugin }
			listed := len(c.plugins) == 0 && (!slices.Contains(outsideCore, plugin) || c.kind == plugin || c.validating)
			if (c.kind == "all" || c.kind == row[0]) && (listed || slices.ContainsFunc(c.plugins, named)) {
				chosen = append(chosen, section{row[0], plugin, rowsOf(plugin)})
			}
		}
	}
	return chosen
}

func shortName(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }

func (c *command) rows() []config.Setting {
	var rows []config.Setting
	for _, s := range c.sections() {
		rows = append(rows, s.rows...)
	}
	return rows
}

func (c *command) view() (string, error) {
	if c.app.Config.File() == "" {
		return "", diag.Errorf(diag.Pos{}, "Invalid or no config file was supplied")
	}
	data, err := os.ReadFile(c.app.Config.File())
	return string(data), err
}

func (c *command) validate() (string, error) {
	c.validating = true
	cfg, rows := c.app.Config, append(c.rows(), rowsOf("playc")...)
	var problems diag.List
	if c.format == "ini" {
		problems = cfg.Unknown(rows)
	} else {
		known := []string{"ANSIBLE_CONFIG", "ANSIBLE_DEV_HOME"}
		for _, s := range rows {
			known = append(known, strings.Fields(s.Env)...)
		}
		for _, pair := range cfg.Environ() {
			name, _, _ := strings.Cut(pair, "=")
			foreign := strings.HasPrefix(name, "ANSIBLE_TEST_") || strings.HasPrefix(name, "ANSIBLE_LINT_")
			if strings.HasPrefix(name, "ANSIBLE_") && !foreign && !slices.Contains(known, name) {
				problems = append(problems, diag.Errorf(diag.Pos{}, "Found unknown environment variable '%s'.", name))
			}
		}
	}
	if problems = append(problems, cfg.Refused()...); len(problems) > 0 {
		c.app.Display.ReportError(problems)
		return "", cli.Exit(diag.ExitError)
	}
	return "All configurations seem valid!", nil
}

// initial writes one entry for each option or variable. One without a default is always commented out.
func (c *command) initial() (string, error) {
	var order []string
	entries, seen := map[string][]string{}, map[string]bool{}
	for _, s := range c.rows() {
		heading, key, comment := "", "", "#"
		text, hasDefault := s.DefaultText()
		if on := text == "true"; s.Type == config.Boolean && hasDefault && c.format == "ini" {
			text = value.Text(value.Bool(on))
		} else if s.Type == config.Boolean && hasDefault {
			text = map[bool]string{false: "0", true: "1"}[on]
		}
		if c.format == "ini" {
			for section, option := range s.Keys() {
				heading, key, comment = "["+section+"]\n", option, ";"
			}
		} else if names := strings.Fields(s.Env); len(names) > 0 {
			if key = names[len(names)-1]; text != "" {
				text = shlex.Quote(text)
			}
		}
		if key == "" || seen[heading+key] {
			continue
		}
		if seen[heading+key] = true; entries[heading] == nil {
			order = append(order, heading)
		}
		if hasDefault && text != "" && !c.disabled {
			comment = ""
		}
		entries[heading] = append(entries[heading], fmt.Sprintf("# (%s) %s: %s\n%s%s=%s\n\n", s.Type, s.Name, describe(&s), comment, key, text))
	}
	if len(order) == 0 {
		return "", errors.New("no setting of that type and name is built into playc")
	}
	var b strings.Builder
	for _, heading := range order {
		b.WriteString(heading + strings.Join(entries[heading], ""))
	}
	return b.String(), nil
}

func describe(s *config.Setting) string {
	if s.Note == "" {
		return s.State.String()
	}
	return s.State.String() + "; " + s.Note
}
