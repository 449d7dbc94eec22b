// Package inventory is ansible-inventory: it prints the inventory as playc has read it.
package inventory

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"playc/builtins/outfile"
	"playc/cmd/playc/internal/cli"
	"playc/cmd/playc/internal/startup"
	"playc/ir/value"
	"playc/runtime/factcache"
)

type options struct {
	startup.Flags
	list, graph, yaml, toml, vars bool
	host, output                  string
}

// New returns the command.
func New(app *cli.App) *cobra.Command {
	var o options
	cmd := &cobra.Command{
		Use:   "inventory [flags] (--list | --host HOST | --graph [GROUP])",
		Short: "Show the inventory's hosts, groups and variables",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := o.check(); err != nil {
				return err
			}
			project, err := o.Open(cmd.Context(), app)
			if err != nil {
				return err
			}
			defer project.Python.Close()
			v := view{Project: project, playbookDir: app.Config.String("PLAYBOOK_DIR"), export: app.Config.Bool("INVENTORY_EXPORT")}
			if app.Config.Bool("INJECT_FACTS_AS_VARS") {
				if v.facts, err = factcache.OpenWith(app.Config, project.Python.FactCache); err != nil {
					return err
				}
			}
			return o.write(app, &v, cmp.Or(strings.Join(args, ""), "all"))
		},
	}
	o.AddInventory(app, cmd)
	o.AddVault(cmd)
	o.AddPlaybookDir(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&o.list, "list", false, "print everything, as an inventory script does")
	flags.StringVar(&o.host, "host", "", "print the variables of one `host`")
	flags.BoolVar(&o.graph, "graph", false, "draw the tree of groups and hosts")
	flags.BoolVar(&o.vars, "vars", false, "with --graph, show the variables too")
	flags.BoolVarP(&o.yaml, "yaml", "y", false, "print YAML instead of JSON")
	flags.BoolVar(&o.toml, "toml", false, "print TOML instead of JSON")
	flags.StringVar(&o.output, "output", "", "write to this `file`")
	cli.Setting(flags, "export", "", "keep each group's variables with the group", "INVENTORY_EXPORT")
	return cmd
}

func (o *options) check() error {
	switch {
	case !o.list && !o.graph && o.host == "":
		return cli.Optionsf("No action selected, at least one of --host, --graph or --list needs to be specified.")
	case o.list && o.graph, o.host != "" && (o.list || o.graph):
		return cli.Optionsf("Conflicting options used, only one of --host, --graph or --list can be used at the same time.")
	}
	return nil
}

func (o *options) write(app *cli.App, v *view, group string) error {
	if o.output == "" {
		return o.render(app.Display, v, group, "\n")
	}
	var text bytes.Buffer
	if err := o.render(&text, v, group, ""); err != nil {
		return err
	}
	// A new file is private, since the variables may have come out of a vault.
	if err := outfile.Write(o.output, text.Bytes(), outfile.Options{Inputs: app.Config.Inputs()}); err != nil {
		return fmt.Errorf("unable to write to the destination file: %w", err)
	}
	return nil
}

// render writes what the flags ask for, and then end unless the text has it.
func (o *options) render(w io.Writer, v *view, group, end string) error {
	var text string
	document, err := o.document(v)
	switch {
	case err != nil:
	case o.graph:
		text, err = v.graph(group, o.vars)
	case o.yaml:
		text, err = asYAML(document)
	case o.toml:
		text, err = asTOML(document)
	default:
		err = writeJSON(w, document, o.list)
	}
	if err == nil {
		_, err = io.WriteString(w, strings.TrimSuffix(text, end)+end)
	}
	return err
}

// document is nil for a graph.
func (o *options) document(v *view) (document *value.Dict, _ error) {
	switch {
	case o.graph:
	case o.host != "":
		hosts, err := v.Inventory.MatchUnlimited(o.host)
		if err != nil {
			return nil, err
		} else if len(hosts) != 1 {
			return nil, cli.Optionsf("You must pass a single valid host to --host parameter")
		}
		document = v.hostVars(hosts[0])
	case o.yaml:
		document = v.nested()
	default:
		document = v.flat(o.toml)
	}
	return document, v.err
}
