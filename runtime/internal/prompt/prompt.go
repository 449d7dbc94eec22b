// Package prompt asks the person who started a run.
package prompt

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"playc/ir/diag"
	"playc/ir/value"
	"playc/runtime/event"
	"playc/runtime/internal/changes"
	"playc/runtime/internal/emit"
	"playc/runtime/mask"
)

// Terminal is what engine.Terminal describes.
type Terminal interface {
	Interactive() bool
	Ask(ctx context.Context, prompt string) (string, error)
	AskSecret(ctx context.Context, prompt string) (string, error)
}

// Asker puts one question at a time, after all that has been printed. Anything may happen while a person thinks, so each counts as a change.
type Asker struct {
	Terminal Terminal // nil if nobody can be asked
	// ReadKeys is set if the terminal can let Ctrl+C cut a pause short.
	ReadKeys func(ctx context.Context, prompt string, echo bool, limit time.Duration) (answer string, ended bool, err error)
	Out      *emit.Emitter
	Changes  *changes.Count
	Secrets  *mask.Set

	mu sync.Mutex
}

// Interactive reports whether a person is there.
func (a *Asker) Interactive() bool { return a.Terminal != nil && a.Terminal.Interactive() }

func (a *Asker) question(echo bool, ask func() (string, error)) (string, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	defer a.Changes.Begin()()
	if err := a.Out.Flush(); err != nil {
		return "", err
	}
	answer, err := ask()
	if !echo {
		a.Secrets.Add(value.String(answer))
	}
	return answer, err
}

// Ask reads a line, or gives io.EOF.
func (a *Asker) Ask(ctx context.Context, prompt string, echo bool) (string, error) {
	if a.Terminal == nil {
		return "", io.EOF
	}
	return a.question(echo, func() (string, error) {
		if echo {
			return a.Terminal.Ask(ctx, prompt)
		}
		return a.Terminal.AskSecret(ctx, prompt)
	})
}

// Pause is action.Task's Prompt.
func (a *Asker) Pause(ctx context.Context, prompt string, echo bool, limit time.Duration) (answer string, ended bool, err error) {
	switch {
	case !a.Interactive() || a.ReadKeys == nil && limit > 0:
		return "", false, nil
	case a.ReadKeys == nil:
		answer, err = a.Ask(ctx, prompt, echo)
		return answer, err == nil, err
	}
	answer, err = a.question(echo, func() (answer string, err error) {
		answer, ended, err = a.ReadKeys(ctx, prompt, echo, limit)
		return answer, err
	})
	return answer, ended, err
}

// Describe names a task in a question.
func Describe(task *event.Task) string {
	if task.Handler {
		return "HANDLER: " + task.Name
	}
	return "TASK: " + task.Name
}

// Details is what a person is told of a task, beyond the question that programs match on.
type Details struct {
	Lines []string
	Diff  func() []string
}

// Step asks whether to run a task, under --step, and whether to go on asking. details may be nil.
func (a *Asker) Step(ctx context.Context, task *event.Task, host string, details *Details) (take, again bool, err error) {
	question := "Perform task: " + Describe(task) + " "
	if host != "" {
		question += "on " + host + " "
	}
	question += "(N)o/(y)es/(c)ontinue: "
	if details != nil {
		a.Out.Message(0, "\n"+strings.Join(details.Lines, "\n")+"\nAnswer d to see its diff first.")
	}
	answer, err := a.Ask(ctx, question, true)
	for details != nil && err == nil && slices.Contains([]string{"d", "diff"}, strings.ToLower(answer)) {
		a.Out.Message(0, strings.Join(details.Diff(), "\n"))
		answer, err = a.Ask(ctx, question, true)
	}
	if errors.Is(err, io.EOF) {
		return false, false, diag.Errorf(diag.Pos{}, "--step needs answers on standard input")
	}
	a.Out.Message(0, "\n"+strings.TrimSpace(question)+" "+strings.Repeat("*", max(3, 79-len(strings.TrimSpace(question)))))
	switch strings.ToLower(answer) {
	case "c", "continue":
		return true, false, err
	case "y", "yes":
		return true, true, err
	}
	return false, true, err
}
