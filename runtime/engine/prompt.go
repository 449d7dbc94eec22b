package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/ir/value/crypt"
	"playc/parse/playbook"
	"playc/runtime/event"
	"playc/runtime/vars"
)

func (e *Engine) interactive() bool {
	return e.options.Terminal != nil && e.options.Terminal.Interactive()
}

// ask puts one question at a time, after all that has been printed.
func (e *Engine) ask(ctx context.Context, prompt string, echo bool) (string, error) {
	if e.options.Terminal == nil {
		return "", io.EOF
	}
	e.promptMu.Lock()
	defer e.promptMu.Unlock()
	defer e.changes.begin()() // anything may happen while a person thinks
	if err := e.out.flush(); err != nil {
		return "", err
	}
	if echo {
		return e.options.Terminal.Ask(ctx, prompt)
	}
	answer, err := e.options.Terminal.AskSecret(ctx, prompt)
	e.options.Secrets.Add(value.String(answer))
	return answer, err
}

func (c *actionCall) Prompt(text string, echo bool, limit time.Duration) (answer string, ended bool, err error) {
	pauser, readsKeys := c.options.Terminal.(Pauser)
	switch {
	case !c.interactive() || !readsKeys && limit > 0:
		return "", false, nil
	case !readsKeys:
		answer, err = c.ask(c.ctx, text, echo)
		return answer, err == nil, err
	}
	c.promptMu.Lock()
	defer c.promptMu.Unlock()
	if err := c.out.flush(); err != nil {
		return "", false, err
	}
	if answer, ended, err = pauser.Pause(c.ctx, text, echo, limit); !echo {
		c.options.Secrets.Add(value.String(answer))
	}
	return answer, ended, err
}

// promptDefaults stands in for the answers to vars_prompt where nothing runs.
func promptDefaults(play *ir.Play) *value.Dict {
	defaults := &value.Dict{}
	for _, item := range playbook.Listed(play.Keywords.At("vars_prompt")) {
		prompt, _ := item.(*value.Dict)
		defaults.Set(value.Text(prompt.At("name")), prompt.At("default"))
	}
	return defaults
}

// promptVariables asks for each variable of vars_prompt that -e has not given.
func (e *Engine) promptVariables(ctx context.Context, play *ir.Play) (*value.Dict, error) {
	if !play.Keywords.Has("vars_prompt") {
		return nil, nil
	}
	view, err := e.view(ctx, vars.Place{Play: e.store.Play(play)})
	if err != nil {
		return nil, err
	}
	prompts, err := view.Env().Resolve(play.Keywords.At("vars_prompt"))
	if err != nil {
		return nil, err
	}
	answers := &value.Dict{}
	for _, item := range playbook.Listed(prompts) {
		prompt, _ := item.(*value.Dict)
		name := value.Text(prompt.At("name"))
		if given, ok := e.options.ExtraVars.Get(name); ok {
			if private, set := value.ParseBool(prompt.At("private")); private || !set {
				e.options.Secrets.Add(given)
			}
			continue
		}
		e.out.emit(&event.Event{Kind: event.VarsPrompt, Text: name, Outcome: &event.Outcome{Data: prompt}})
		answer, err := e.promptVariable(ctx, name, prompt)
		if err != nil {
			return nil, diag.Errorf(playbook.PosOf(item, play.Pos), "vars_prompt for '%s' failed: %w", name, err)
		}
		answers.Set(name, answer)
		e.options.Secrets.AddNamed(answer)
	}
	return answers, nil
}

func (e *Engine) promptVariable(ctx context.Context, name string, prompt *value.Dict) (value.Value, error) {
	flag := func(key string, fallback bool) bool {
		if b, ok := value.ParseBool(prompt.At(key)); ok {
			return b
		}
		return fallback
	}
	fallback := prompt.At("default")
	question := cmp.Or(text(prompt.At("prompt")), name) + ": "
	if fallback != value.None {
		question = fmt.Sprintf("%s [%s]: ", strings.TrimSuffix(question, ": "), value.Text(fallback))
	}
	answer := ""
	if !e.interactive() {
		e.out.warn(diag.Warnf(diag.Pos{}, "Not prompting as we are not in interactive mode"))
		answer = value.Text(fallback)
	}
	for e.interactive() {
		var err error
		if answer, err = e.ask(ctx, question, !flag("private", true)); err != nil {
			return nil, err
		}
		if !flag("confirm", false) {
			break
		}
		again, err := e.ask(ctx, "confirm "+question, !flag("private", true))
		if err != nil {
			return nil, err
		}
		if again == answer {
			break
		}
		e.out.message(0, "***** VALUES ENTERED DO NOT MATCH ****")
	}
	answer = cmp.Or(answer, text(fallback))
	if scheme := text(prompt.At("encrypt")); scheme != "" {
		size, _ := value.AsInt(prompt.At("salt_size"))
		hash, err := crypt.Hash(scheme, answer, crypt.Settings{Salt: text(prompt.At("salt")), SaltSize: int(size)})
		return value.String(hash), err
	}
	if flag("unsafe", false) {
		return value.String(answer), nil
	}
	typed := value.Authored(answer, diag.Pos{}) // as in the reference, what the operator types may be a template
	typed.Origin.Secret = flag("private", true)
	return typed, nil
}

// takeStep asks whether to run a task, under --step.
func (e *Engine) takeStep(ctx context.Context, task *event.Task, host string) (bool, error) {
	question := "Perform task: " + describe(task) + " "
	if host != "" {
		question += "on " + host + " "
	}
	question += "(N)o/(y)es/(c)ontinue: "
	answer, err := e.ask(ctx, question, true)
	if errors.Is(err, io.EOF) {
		return false, diag.Errorf(diag.Pos{}, "--step needs answers on standard input")
	}
	e.out.message(0, "\n"+strings.TrimSpace(question)+" "+strings.Repeat("*", max(3, 79-len(strings.TrimSpace(question)))))
	switch strings.ToLower(answer) {
	case "c", "continue":
		e.stepping = false
		return true, err
	case "y", "yes":
		return true, err
	}
	return false, err
}

func describe(task *event.Task) string {
	if task.Handler {
		return "HANDLER: " + task.Name
	}
	return "TASK: " + task.Name
}
