package prompt

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/ir/value/crypt"
	"playc/runtime/event"
)

// Variables asks for each variable of vars_prompt that -e has not given.
func (a *Asker) Variables(ctx context.Context, play *ir.Play, render ir.Render, extra *value.Dict) (*value.Dict, error) {
	setting := play.Setting(ir.VarsPrompt)
	if !setting.IsSet() {
		return nil, nil
	}
	prompts, err := render(setting.Written)
	if err != nil {
		return nil, err
	}
	answers := &value.Dict{}
	for _, item := range value.Listed(prompts) {
		prompt, _ := item.(*value.Dict)
		name := value.Text(prompt.At("name"))
		if given, ok := extra.Get(name); ok {
			if private, set := value.ParseBool(prompt.At("private")); private || !set {
				a.Secrets.Add(given)
			}
			continue
		}
		a.Out.Emit(&event.Event{Kind: event.VarsPrompt, Text: name, Outcome: &event.Outcome{Data: prompt}})
		answer, err := a.variable(ctx, name, prompt)
		if err != nil {
			return nil, diag.Errorf(value.PosOf(item, play.Pos), "vars_prompt for '%s' failed: %w", name, err)
		}
		answers.Set(name, answer)
		a.Secrets.AddNamed(answer)
	}
	return answers, nil
}

func (a *Asker) variable(ctx context.Context, name string, prompt *value.Dict) (value.Value, error) {
	flag := func(key string, fallback bool) bool {
		if b, ok := value.ParseBool(prompt.At(key)); ok {
			return b
		}
		return fallback
	}
	fallback := prompt.At("default")
	question := cmp.Or(value.TextOrEmpty(prompt.At("prompt")), name) + ": "
	if fallback != value.None {
		question = fmt.Sprintf("%s [%s]: ", strings.TrimSuffix(question, ": "), value.Text(fallback))
	}
	answer := ""
	if !a.Interactive() {
		a.Out.Problem(diag.Warnf(diag.Pos{}, "Not prompting as we are not in interactive mode"))
		answer = value.Text(fallback)
	}
	for a.Interactive() {
		var err error
		if answer, err = a.Ask(ctx, question, !flag("private", true)); err != nil {
			return nil, err
		}
		if !flag("confirm", false) {
			break
		}
		again, err := a.Ask(ctx, "confirm "+question, !flag("private", true))
		if err != nil {
			return nil, err
		}
		if again == answer {
			break
		}
		a.Out.Message(0, "***** VALUES ENTERED DO NOT MATCH ****")
	}
	answer = cmp.Or(answer, value.TextOrEmpty(fallback))
	if scheme := value.TextOrEmpty(prompt.At("encrypt")); scheme != "" {
		size, _ := value.AsInt(prompt.At("salt_size"))
		hash, err := crypt.Hash(scheme, answer, crypt.Settings{Salt: value.TextOrEmpty(prompt.At("salt")), SaltSize: int(size)})
		return value.String(hash), err
	}
	if flag("unsafe", false) {
		return value.String(answer), nil
	}
	typed := value.Authored(answer, diag.Pos{}) // as in the reference, what the operator types may be a template
	typed.Origin.Secret = flag("private", true)
	return typed, nil
}
