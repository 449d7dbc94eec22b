package inputs

import (
	"context"
	"fmt"
	"math"
	"strings"
	"time"

	"playc/builtins/action"
	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/module"
)

var pause = action.Action{
	Name: "ansible.builtin.pause", Spec: &pauseSpec, Local: true,
	Effects: ir.Changes, // anything may happen to the hosts meanwhile
	Run:     runPause,
}

type pauseArgs struct {
	Minutes argspec.Opt[float64] `doc:"How long to wait, in whole minutes."`
	Seconds argspec.Opt[float64] `doc:"How long to wait, in whole seconds."`
	Prompt  string               `doc:"The text to show."`
	Echo    bool                 `default:"true" doc:"Whether what is typed is shown."`
}

var pauseSpec = module.Spec{
	Name: "ansible.builtin.pause", Check: true,
	Doc:   "Wait for a time, or until a line is typed. It runs once for all hosts. On a terminal, Ctrl+C then C cuts it short, and Ctrl+C then A fails it.",
	Main:  module.Takes[pauseArgs]{},
	Rules: argspec.Rules{MutuallyExclusive: [][]string{{"minutes", "seconds"}}},
	Result: &ir.Record{Name: "pause", Fields: []ir.Field{
		{Name: "user_input", Type: ir.Str, Doc: "What was typed."},
		{Name: "start", Type: ir.Str}, {Name: "stop", Type: ir.Str},
		{Name: "delta", Type: ir.Int, Doc: "The seconds that passed."},
		{Name: "echo", Type: ir.Bool}, {Name: "rc", Type: ir.Int},
		{Name: "stdout", Type: ir.Str}, {Name: "stderr", Type: ir.Str},
	}},
}

func runPause(t action.Task) (*value.Dict, error) {
	args, err := module.Validate[pauseArgs](&pauseSpec, t.Args())
	if err != nil {
		return nil, action.Failf("%w", err)
	}
	hidden := ""
	if !args.Echo {
		hidden = " (output is hidden)"
	}
	prompt := args.Prompt
	if prompt == "" {
		prompt = "Press enter to continue, Ctrl+C to interrupt"
	}
	prompt = fmt.Sprintf("[%s]\n%s%s:", taskName(t), prompt, hidden)
	length, unit, unitName := args.Minutes, time.Minute, "minutes"
	if args.Seconds.Given {
		length, unit, unitName = args.Seconds, time.Second, "seconds"
	}
	start, answer := time.Now(), ""
	if length.Given {
		const longest = 100 * 365 * 24 * 3600 // keeps a Duration from overflowing
		seconds := int64(min(max(1, math.Trunc(length.V)*unit.Seconds()), longest))
		t.Print(fmt.Sprintf("Pausing for %d seconds%s", seconds, hidden))
		err = wait(t, args.Prompt != "", prompt, time.Duration(seconds)*time.Second)
	} else {
		var answered bool
		if answer, answered, err = t.Prompt(prompt, args.Echo, 0); !answered && err == nil {
			t.Env().Controller().Warn(diag.Warnf(diag.Pos{}, "Not waiting for response to prompt as stdin is not interactive"))
		}
	}
	if err != nil {
		return nil, err
	}
	const layout = "2006-01-02 15:04:05.000000"
	passed := time.Since(start)
	return module.Fields(
		"changed", false, "rc", 0, "stderr", "",
		"stdout", "Paused for "+value.FormatFloat(math.Round(passed.Seconds()/unit.Seconds()*100)/100)+" "+unitName,
		"start", start.Format(layout), "stop", start.Add(passed).Format(layout), "delta", int(passed.Seconds()),
		"echo", args.Echo, "user_input", answer,
	), nil
}

func taskName(t action.Task) string {
	if name, err := t.Env().Resolve(t.Info().Name); err == nil && value.Truth(name) {
		return strings.TrimSpace(value.Text(name))
	}
	return t.Info().Action
}

// wait lets the time pass, unless the person at the terminal cuts it short.
func wait(t action.Task, showPrompt bool, prompt string, length time.Duration) error {
	done := time.After(length)
	const keys = "(ctrl+C then 'C' = continue early, ctrl+C then 'A' = abort)\r"
	if showPrompt {
		t.Print(keys)
	} else {
		prompt = keys
	}
	if _, ended, err := t.Prompt(prompt, false, length); ended || err != nil {
		return err
	}
	select {
	case <-done:
		return nil
	case <-t.Context().Done():
		return context.Cause(t.Context())
	}
}
