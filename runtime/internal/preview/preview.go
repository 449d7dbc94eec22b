// Package preview tells what a task would do on a host, for a person who is deciding whether to run it.
//
// It takes a copy of the host through the task with Effects of its own, which change nothing and run no lookup that could.
package preview

import (
	"context"
	"fmt"
	"strings"

	"playc/ir/diag"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/module"
	"playc/runtime/event"
	"playc/runtime/internal/invoke"
	"playc/runtime/output"
	"playc/runtime/transport"
	"playc/vm/play"
)

const (
	shownItems = 3
	shownWidth = 200
)

// Turn is a host's turn that has not been taken.
type Turn struct {
	Runner *invoke.Runner
	Sites  *invoke.Sites
	Setup  invoke.Setup
}

func (t Turn) take(ctx context.Context, e *effects) *play.Outcome {
	setup := t.Setup
	setup.Host, setup.Vars, setup.Shown.Send = setup.Host.Copy(), setup.Vars.Draft(), func(*event.Event) {}
	// A no_log that is a template counts as true, since the turn may end before that is worked out.
	e.runner, e.hidden = t.Runner, setup.Shown.Task.NoLog
	return t.Sites.Take(ctx, t.Runner, setup, e)
}

// Arguments describes the calls that the task would make. Nothing connects.
func (t Turn) Arguments(ctx context.Context) (lines []string) {
	e := &effects{}
	o := t.take(ctx, e)
	switch {
	case e.hidden:
		return []string{"its arguments are hidden by no_log"}
	case len(e.calls) == 0 && o.Status == play.Skipped && !e.unsure:
		return []string{"it would be skipped"}
	case len(e.calls) == 0:
		lines, e.calls = []string{"as written, since only a run can work them out:"}, []*value.Dict{t.Setup.Step.Task.Args}
		t.Runner.Secrets.AddNamed(e.calls[0])
		e.conceal(t.Setup.Step.Task.Resolved, e.calls[0])
	}
	for i, args := range e.calls[:min(shownItems, len(e.calls))] {
		if len(e.calls) > 1 {
			lines = append(lines, fmt.Sprintf("item %d of %d:", i+1, len(e.calls)))
		}
		for name, v := range args.All() {
			text := strings.ReplaceAll(t.Runner.Secrets.Text(value.Text(t.Runner.Secrets.Value(module.Mask(v, e.secrets)))), "\n", `\n`)
			text = module.HideCredentials(text) // before a cut can take away the @ by which they are known
			if cut := fmt.Sprintf("%.*s", shownWidth, text); cut != text {
				text = cut + "..."
			}
			lines = append(lines, "  "+strings.TrimPrefix(name+": ", "_raw_params: ")+text)
		}
	}
	return lines
}

// Diff is what --check --diff says of the task.
func (t Turn) Diff(ctx context.Context) string {
	e := &effects{looks: true}
	o := t.take(ctx, e)
	var text strings.Builder
	for _, a := range o.Attempts() {
		if a.Status() == play.Changed && !a.NoLog {
			text.WriteString(output.DiffText(a.Data.At("diff")))
		}
	}
	switch {
	case e.hidden:
		return "hidden by no_log"
	case text.Len() > 0:
		return t.Runner.Secrets.Text(strings.TrimRight(text.String(), "\n"))
	case e.unsure || o.Fatal != nil || o.Status == play.Skipped && len(e.calls) > 0:
		return "only running it can tell what it changes"
	case o.Status == play.Skipped:
		return "it would be skipped"
	case o.Status == play.Changed:
		return "it would change, and has no diff to show"
	case o.Status == play.OK:
		return "nothing would change"
	}
	return t.Runner.Secrets.Text("it would fail: " + value.Text(o.Data.At("msg")))
}

// effects stop at a call's arguments or, with looks, let it go on in check mode.
type effects struct {
	runner *invoke.Runner
	looks  bool

	calls          []*value.Dict
	secrets        []string // among their arguments
	hidden, unsure bool
}

func (e *effects) unknown() error {
	e.unsure = true
	return play.ErrUnknown
}

func (e *effects) Admit(t *invoke.Turn, action string, args *value.Dict) error {
	t.LearnSecrets()
	e.runner.Secrets.AddNamed(args)
	e.conceal(action, args)
	if e.calls, e.hidden = append(e.calls, args.Copy()), e.hidden || t.Keywords.NoLog; !e.looks || e.hidden || t.Step.Task.Kind.Includes() {
		return e.unknown()
	}
	checking := *t.Keywords
	checking.Check, checking.Diff, t.Keywords = true, true, &checking
	return nil
}

// conceal notes the arguments that the module's own spec calls secret.
func (e *effects) conceal(action string, args *value.Dict) {
	if found, err := e.runner.Project.Catalog.Action(action, nil); err == nil && found.Module != nil {
		e.secrets = append(e.secrets, argspec.Validate(found.Module.AllParams(), found.Module.Rules, args, nil).Secrets...)
	}
}

func (e *effects) Start(c *invoke.Call) error {
	if c.IsLocal() || !c.Found.IsNative() || c.Turn.Keywords.Async > 0 {
		return e.unknown()
	}
	return nil
}

func (e *effects) Send(c *invoke.Call, target transport.Target, request *module.Request, streams transport.Streams, _ bool) (*value.Dict, error) {
	if !request.Check {
		return nil, e.unknown()
	}
	return e.runner.Pool().Call(e.runner.Eager, target, request, streams)
}

func (e *effects) Impure(_ *invoke.Turn, changes bool) error {
	if changes {
		return e.unknown()
	}
	return nil
}

func (e *effects) Wait(seconds float64) error {
	if seconds > 0 {
		return e.unknown()
	}
	return nil
}

func (*effects) Change(*invoke.Call) error                         { return nil }
func (*effects) End(*invoke.Call, error)                           {}
func (*effects) UnitStarted(*invoke.Call)                          {}
func (*effects) WillRead(string) error                             { return nil }
func (*effects) Report(*invoke.Turn, play.Progress, *play.Attempt) {}
func (*effects) Warn(*diag.Diagnostic)                             {}
func (*effects) AsVariable(result *value.Dict) value.Value         { return result }
