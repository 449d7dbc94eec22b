package preview

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"playc/cmd/playc/internal/cli"
	"playc/ir/diag"
	"playc/ir/secret"
	"playc/ir/value"
	"playc/optimize/symbolic"
	"playc/optimize/trace"
	"playc/runtime/display"
)

// NewEval builds the command.
func NewEval(app *cli.App) *cobra.Command {
	var opts options
	cmd := &cobra.Command{
		Use:   "eval [flags] EXPRESSION [PLAYBOOK|ROLE]",
		Short: "Print the value of an expression for one host, or for each",
		Example: "  playc eval 'http_port + 1' --host web1 -i inventory site.yml\n" +
			"  playc eval 'workers * 2' roles/web",
		Args: cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			return opts.eval(cmd.Context(), app, args[0], playbook(args))
		},
	}
	opts.add(app, cmd, "the `host` to evaluate it for (default all, grouped by value)", "evaluate it before the task with this `name` (default the end of the first play that defines it)")
	return cmd
}

type result struct {
	value value.Value
	err   error
}

func (o *options) eval(ctx context.Context, app *cli.App, expression, book string) error {
	text := value.Authored(expression, diag.Pos{File: "<expression>", Line: 1, Col: 1})
	results := map[string]*result{}
	var hosts []string
	_, _, err := o.trace(ctx, app, book, func(p *trace.Viewpoint) {
		earlier := results[p.Host]
		if o.task == "" && p.Task != nil || o.task != "" && !o.isNamed(p.Task) || earlier != nil && !errors.Is(earlier.err, value.ErrUndefined) {
			return
		} else if earlier == nil {
			hosts = append(hosts, p.Host)
		}
		r := &result{}
		if r.value, r.err = p.Expression(text); r.err == nil && secret.Name(strings.TrimSpace(expression)) {
			o.secrets.Add(r.value)
		}
		results[p.Host] = r
	})
	switch {
	case err != nil:
		return err
	case hosts == nil:
		return diag.Errorf(diag.Pos{}, "no task that a host gets to is named '%s'", o.task)
	case len(hosts) == 1 && results[hosts[0]].err != nil:
		return o.failure(results[hosts[0]].err)
	case len(hosts) == 1:
		app.Display.Print(o.spell(results[hosts[0]]), display.Plain)
		return nil
	}
	// Hosts are grouped by what they have, and not by what is shown of it.
	groups, failed := map[symbolic.Key][]string{}, false
	var order []symbolic.Key
	for _, host := range hosts {
		key := o.keys.Of(results[host].value)
		if err := results[host].err; err != nil {
			key, failed = o.keys.Text(diag.Message(err)), true
		}
		if groups[key] = append(groups[key], host); len(groups[key]) == 1 {
			order = append(order, key)
		}
	}
	for _, key := range order {
		app.Display.Print(fmt.Sprintf("%s\n  %s", strings.Join(groups[key], ", "), o.spell(results[groups[key][0]])), display.Plain)
	}
	if failed {
		return cli.Exit(diag.ExitError)
	}
	return nil
}

func (o *options) spell(r *result) string {
	if r.err != nil {
		return o.shown("fails: " + diag.Message(r.err))
	} else if o.showSecrets {
		return o.shown(symbolic.Literal(r.value))
	}
	o.secrets.AddNamed(r.value)
	return o.shown(symbolic.Literal(o.secrets.Value(r.value)))
}
