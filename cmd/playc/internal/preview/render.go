package preview

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"playc/cmd/playc/internal/cli"
	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/optimize/symbolic"
	"playc/optimize/trace"
	"playc/parse/source"
)

type renderOptions struct {
	options
	dest string
}

// NewRender builds the command.
func NewRender(app *cli.App) *cobra.Command {
	var opts renderOptions
	cmd := &cobra.Command{
		Use:   "render [flags] TEMPLATE [PLAYBOOK|ROLE]",
		Short: "Print a template as a host would get it",
		Example: "  playc render nginx.conf.j2 --host web1 -i inventory site.yml\n" +
			"  playc render roles/web/templates/nginx.conf.j2",
		Args: cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error { return opts.run(cmd.Context(), app, args) },
	}
	opts.add(app, cmd, "the `host` that gets it (default the first that does)", "take it from the task with this `name`")
	cmd.Flags().StringVar(&opts.dest, "dest", "", "take the one that is written to this `path`, where there are several")
	return cmd
}

// rendering is one text that a template comes to.
type rendering struct {
	host, dest string
	text       value.Value
	hidden     bool
	err        error
}

func (o *renderOptions) run(ctx context.Context, app *cli.App, args []string) error {
	name, book := args[0], playbook(args)
	if path := app.Config.Path(name); source.Exists(path) {
		if role, _, inRole := strings.Cut(path, string(filepath.Separator)+"templates"+string(filepath.Separator)); inRole && len(args) == 1 {
			book = role
		}
		name = path
	}
	var unused *rendering // as it is at the end of a play, if no task renders it
	s, fleet, err := o.trace(ctx, app, book, func(p *trace.Viewpoint) {
		if p.Task == nil && o.task == "" || o.task != "" && o.isNamed(p.Task) {
			if unused == nil || unused.err != nil {
				text, secret, err := p.Template(name, scopeFor(p, name))
				unused = &rendering{host: p.Host, text: text, hidden: secret, err: err}
			}
		}
	})
	if err != nil {
		return err
	}
	found := o.renderings(fleet, name)
	switch {
	case len(found) > 1:
		var others []string
		for _, r := range found[1:] {
			others = append(others, r.dest)
		}
		app.Display.Report(diag.Warnf(diag.Pos{}, "This is %s. It is also written to %s.", o.shown(found[0].dest), o.shown(strings.Join(others, ", "))).WithHint("choose with --dest"))
	case len(found) == 1:
	case o.dest != "":
		return diag.Errorf(diag.Pos{}, "no task writes %s to %s", args[0], o.dest)
	case unused == nil:
		return diag.Errorf(diag.Pos{}, "no task that the host gets to is named '%s'", o.task)
	case unused.err != nil:
		return o.failure(unused.err)
	default:
		app.Display.Report(diag.Warnf(diag.Pos{}, "No task of %s renders it for %s, so it has no task's variables.", s.Place(diag.Pos{File: app.Config.Path(book)}), unused.host))
		found = []rendering{*unused}
	}
	if found[0].err != nil {
		return o.failure(found[0].err)
	} else if found[0].hidden && !o.showSecrets {
		return diag.Errorf(diag.Pos{}, "the template is in a vault, or its task has no_log").WithHint("--show-secrets prints it")
	}
	text := o.shown(symbolic.Spell(found[0].text))
	if app.Columns() > 0 {
		text = app.Display.Harmless(text)
	}
	_, err = app.Display.Write([]byte(text))
	return err
}

// scopeFor is that of the play's role which has the template, or nil for where the host stands.
func scopeFor(p *trace.Viewpoint, name string) *ir.Scope {
	for _, role := range p.Play.Roles {
		if p.Task == nil && (strings.HasPrefix(name, role.Path+string(filepath.Separator)) || source.Exists(filepath.Join(role.Path, "templates", name))) {
			return &ir.Scope{Parent: p.Play.Scope, Role: role, Pos: role.Pos}
		}
	}
	return nil
}

// renderings lists what the tasks of the first host that has any make of a template.
func (o *renderOptions) renderings(fleet *trace.Fleet, name string) (found []rendering) {
	is := func(f *trace.File) bool {
		return f.Path == name || strings.HasSuffix(f.Path, string(filepath.Separator)+name)
	}
	for _, host := range fleet.Order {
		if found != nil || o.host != "" && host != o.host {
			continue
		}
		for _, call := range fleet.Hosts[host].Calls {
			dest := call.Field("dest")
			if call.Action != "template" || dest == nil || o.task != "" && !o.isNamed(call.Turn.Task) {
				continue
			}
			r := rendering{host: host, dest: symbolic.Plain(symbolic.Spell(dest)), hidden: call.NoLog, err: call.Failure}
			if i := slices.IndexFunc(call.Files, is); i >= 0 {
				r.text, r.hidden = call.Files[i].Content, r.hidden || call.Files[i].Secret
			} else if r.err == nil || !slices.ContainsFunc(call.Turn.Files, is) {
				continue
			}
			if o.dest == "" || o.dest == r.dest {
				found = append(found, r)
			}
		}
	}
	return found
}
