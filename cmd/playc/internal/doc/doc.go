// Package doc is ansible-doc. Every entry, whether it comes from a native
// module's spec or from a plugin's file, is first put into the form that
// `ansible-doc --json` prints; the text views are made from that.
package doc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"playc/cmd/playc/internal/cli"
	"playc/cmd/playc/internal/pager"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/ir/value/pyjson"
	"playc/runtime/display"
)

var kinds = []string{
	"become", "cache", "callback", "cliconf", "connection", "httpapi", "inventory", "lookup", "netconf",
	"shell", "vars", "module", "strategy", "test", "filter", "role", "keyword",
}

type options struct {
	kind, entryPoint, playbookDir  string
	modulePaths, rolePaths         []string
	list, listFiles, snippet, json bool
}

// New builds the command.
func New(app *cli.App) *cobra.Command {
	var opts options
	cmd := &cobra.Command{
		Use:   "doc [flags] [NAME...]",
		Short: "Show the documentation of modules, plugins, roles and keywords",
		Example: "  playc doc copy\n" +
			"  playc doc --list community.general\n" +
			"  playc doc --type role --json my_role",
		RunE: func(cmd *cobra.Command, names []string) error { return run(cmd.Context(), app, opts, names) },
	}
	flags := cmd.Flags()
	flags.StringVarP(&opts.kind, "type", "t", "module", "the `kind` of entry: "+strings.Join(kinds, ", "))
	flags.BoolVarP(&opts.list, "list", "l", false, "list the entries; each NAME is a namespace or a collection to list")
	flags.BoolVarP(&opts.listFiles, "list_files", "F", false, "list the entries with their files")
	flags.BoolVarP(&opts.snippet, "snippet", "s", false, "show a snippet to paste into a playbook")
	flags.BoolVarP(&opts.json, "json", "j", false, "print JSON")
	flags.StringVarP(&opts.entryPoint, "entry-point", "e", "", "show only this `entry` point of a role")
	flags.StringArrayVarP(&opts.modulePaths, "module-path", "M", nil, "look for modules in these `folders` first")
	flags.StringArrayVarP(&opts.rolePaths, "roles-path", "r", nil, "look for roles in these `folders` first")
	flags.StringVar(&opts.playbookDir, "playbook-dir", "", "also look beside a playbook in this `folder`")
	cmd.MarkFlagsMutuallyExclusive("list", "list_files", "snippet", "entry-point")
	return cmd
}

func run(ctx context.Context, app *cli.App, opts options, names []string) error {
	if err := cli.Choice("--type", opts.kind, kinds...); err != nil {
		return err
	}
	entries := newCatalog(ctx, app, opts, names...).entries()
	switch {
	case opts.list || opts.listFiles:
		return list(app.Display, opts, entries, names)
	case len(names) == 0:
		return cli.Optionsf("Missing name(s), incorrect options passed for detailed documentation.")
	case opts.snippet && opts.kind != "module" && opts.kind != "lookup" && opts.kind != "inventory":
		return errors.New("Snippets are only available for the following plugin types: inventory, lookup, module")
	}
	found := value.NewDict(len(names))
	var pages []string
	for _, name := range names {
		e := find(entries, name)
		if e == nil {
			app.Display.Report(notFound(entries, name))
			continue
		}
		page, err := e.load()
		if err != nil {
			return diag.Errorf(diag.Pos{File: e.file}, "The documentation of %s cannot be read: %w", name, err)
		}
		switch {
		case opts.json:
			found.Set(name, page)
		case opts.snippet:
			pages = append(pages, snippet(e, page))
		default:
			pages = append(pages, pageText(opts.kind, e, page))
		}
	}
	if opts.json {
		return printJSON(app.Display, found)
	} else if len(pages) == 0 {
		return nil
	}
	return pager.Show(ctx, app, app.Display.Harmless(strings.Join(pages, "\n")))
}

// Summary returns a module's description and parameters, or false if there is no such module.
func Summary(app *cli.App, name string) (string, bool) {
	if e := find(newCatalog(context.Background(), app, options{kind: "module"}, name).entries(), name); e != nil {
		if page, err := e.load(); err == nil {
			return snippet(e, page), true
		}
	}
	return "", false
}

func notFound(entries []*entry, name string) *diag.Diagnostic {
	var known []string
	for _, e := range entries {
		known = append(known, e.name, e.shortName())
	}
	warning := diag.Warnf(diag.Pos{}, "%s was not found", name)
	if nearest := diag.Nearest(name, known); nearest != "" {
		return warning.WithHint("Did you mean %s?", nearest)
	}
	return warning
}

func list(out *display.Display, opts options, entries []*entry, within []string) error {
	entries = slices.DeleteFunc(entries, func(e *entry) bool {
		return len(within) > 0 && !slices.ContainsFunc(within, func(prefix string) bool {
			return strings.HasPrefix(e.name, prefix+".") || prefix == "ansible.legacy" && strings.HasPrefix(e.name, builtin)
		})
	})
	slices.SortStableFunc(entries, func(a, b *entry) int { return cmp.Compare(a.name, b.name) })
	entries = slices.CompactFunc(entries, func(a, b *entry) bool { return a.name == b.name })
	listing, width := value.NewDict(len(entries)), 0
	for _, e := range entries {
		width = max(width, len(e.name))
		if opts.listFiles {
			listing.Set(e.name, value.String(e.origin()))
		} else if page := stub(e.file); page != nil {
			listing.Set(e.name, listed(opts, page))
		} else if page, err := e.load(); err != nil {
			listing.Set(e.name, value.String("UNDOCUMENTED"))
		} else {
			listing.Set(e.name, listed(opts, page))
		}
	}
	if opts.json {
		return printJSON(out, listing)
	} else if opts.kind == "role" && !opts.listFiles {
		listRoles(out, listing)
		return nil
	}
	for name, summary := range listing.All() {
		text, room := []rune(value.Text(summary)), max(0, pageWidth-width-5)
		if !opts.listFiles {
			if text = []rune(plainText(string(text))); len(text) > room {
				text = append(text[:room], '.', '.', '.')
			}
		}
		out.Print(fmt.Sprintf("%-*s %-*s", width, name, room, string(text)), display.Plain)
	}
	return nil
}

func listRoles(out *display.Display, roles *value.Dict) {
	width := 0
	for name := range roles.All() {
		for point := range dictAt(dictAt(roles, name), "entry_points").All() {
			width = max(width, len(point))
		}
	}
	for name := range roles.All() {
		points := dictAt(dictAt(roles, name), "entry_points")
		if points.Len() > 0 {
			name += ":\n  specs:"
		}
		out.Print(name, display.Plain)
		for point, text := range points.All() {
			out.Print(fmt.Sprintf("    %-*s: %s", width, point, plainText(value.Text(text))), display.Plain)
		}
	}
}

// listed is what a listing says of a page.
func listed(opts options, page *value.Dict) value.Value {
	switch opts.kind {
	case "keyword":
		return value.String(joined(page.At("applies_to"), ", "))
	case "role":
		points := value.NewDict(0)
		for name, point := range dictAt(page, "entry_points").All() {
			spec, _ := point.(*value.Dict)
			points.Set(name, value.String(joined(spec.At("short_description"), " ")))
		}
		return value.NewDict(2).Set("collection", page.At("collection")).Set("entry_points", points)
	}
	return value.String(strings.TrimSuffix(strings.TrimSpace(joined(dictAt(page, "doc").At("short_description"), " ")), "."))
}

func printJSON(out *display.Display, v value.Value) error {
	text, err := pyjson.Encode(v, pyjson.Options{Indent: "    ", SortKeys: true})
	if err == nil {
		out.Print(text, display.Plain)
	}
	return err
}

func dictAt(d *value.Dict, key string) *value.Dict {
	inner, _ := d.At(key).(*value.Dict)
	return inner
}

// texts reads a member that is one text, a list of them, or missing.
func texts(v value.Value) (all []string) {
	if list, ok := v.(*value.List); ok {
		for _, item := range list.Items() {
			all = append(all, value.Text(item))
		}
	} else if v != value.None {
		all = []string{value.Text(v)}
	}
	return all
}

func joined(v value.Value, separator string) string { return strings.Join(texts(v), separator) }
