// Package preview is `playc render` and `playc eval`: a template or an expression as a host would have it, with no connection.
package preview

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"playc/cmd/playc/internal/cli"
	"playc/cmd/playc/internal/survey"
	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/optimize/symbolic"
	"playc/optimize/trace"
	"playc/parse/source"
	"playc/runtime/mask"
)

type options struct {
	survey.Flags
	host, task, facts string
	showSecrets       bool

	secrets *mask.Set
	keys    symbolic.Keys
}

func (o *options) add(app *cli.App, cmd *cobra.Command, hostUsage, taskUsage string) {
	o.Add(app, cmd, 1)
	o.Private = &survey.Private{}
	survey.AddFacts(cmd, &o.facts)
	cmd.Flags().StringVar(&o.host, "host", "", hostUsage)
	cmd.Flags().StringVar(&o.task, "task", "", taskUsage)
	cmd.Flags().BoolVar(&o.showSecrets, "show-secrets", false, "show vaulted values, passwords and the values of tasks with no_log")
}

// standIn is the host of a role that is tried with no inventory.
const standIn = "host"

// trace follows all hosts through a playbook or a role. watch sees those that are asked for.
func (o *options) trace(ctx context.Context, app *cli.App, name string, watch func(*trace.Viewpoint)) (*survey.Survey, *trace.Fleet, error) {
	facts, err := o.Facts(app, o.facts)
	if err != nil {
		return nil, nil, err
	}
	if _, origin, _ := app.Config.Value("DEFAULT_HOST_LIST"); len(o.Inventory) == 0 && origin == "default" && source.IsDir(app.Config.Path(name)) {
		o.Inventory = []string{cmp.Or(o.host, standIn) + ","}
	}
	s, err := o.Open(ctx, app)
	if err != nil {
		return nil, nil, err
	}
	defer s.Compiler.Close()
	defer s.WarnOfUnread()
	if o.host != "" {
		if o.host, err = s.NeedHost(o.host); err != nil {
			return nil, nil, err
		}
	}
	program, err := s.CompileOrIdle(name)
	if err != nil {
		return nil, nil, err
	}
	o.secrets = s.Secrets()
	met := false
	fleet, err := s.Trace(survey.Tracing{Keys: &o.keys, Secrets: o.secrets, Root: app.Config.Dir(), Facts: facts, Watch: func(p *trace.Viewpoint) {
		if o.host == "" || p.Host == o.host {
			met = true
			watch(p)
		}
	}}, program)
	if err != nil {
		return nil, nil, err
	} else if !met {
		return nil, nil, diag.Errorf(diag.Pos{}, "no play of %s has %s", name, cmp.Or(o.host, "a host")).WithHint("name the inventory with -i")
	}
	for _, blind := range fleet.Blind {
		app.Display.Report(diag.Warnf(diag.Pos{}, "%s", o.shown(strings.TrimSuffix(fmt.Sprintf("Not followed: %s (%s)", blind.Why, s.Place(blind.Pos)), " ()"))))
	}
	return s, fleet, nil
}

// isNamed reports whether --task names a task.
func (o *options) isNamed(task *ir.Task) bool {
	return task != nil && (value.TextOrEmpty(task.Name) == o.task || task.Title(value.TextOrEmpty(task.Name)) == o.task)
}

func (o *options) shown(spelling string) string {
	if o.showSecrets {
		return symbolic.Plain(spelling)
	}
	return o.secrets.Text(symbolic.Plain(spelling))
}

// failure is an evaluation's error, without the secrets that it may quote.
func (o *options) failure(err error) error {
	if text := diag.Message(err); o.shown(text) != text {
		return diag.Errorf(diag.Pos{}, "%s", o.shown(text))
	}
	return err
}

// playbook is the operand after the first, or else the working folder.
func playbook(args []string) string {
	if len(args) > 1 {
		return args[1]
	}
	return "."
}
