package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/parse/playbook"
	"playc/runtime/engine/internal/serial"
	"playc/runtime/vars"
	"playc/vm"
)

const unsupportedStrategy = "unsupported-strategy"

// plan is a play's own keywords, rendered.
type plan struct {
	name, pattern string
	patterns      []string
	hosts         []string // in the play's order, within --limit
	strategy      string
	serial        []value.Value
	maxFail       value.Value // a percentage, or None
	gather        value.Value // a Bool, or None
	check         bool
	places        []int // of each of the play's own tasks, among those that can get a banner
}

// keywordValue renders a keyword and gives it its type. One that is not set, or omitted, is None.
func keywordValue(env vm.Env, keywords *value.Dict, name string) (value.Value, error) {
	raw := keywords.At(name)
	v := raw
	if value.IsLazy(raw) {
		var err error
		if v, err = env.Resolve(raw); err != nil {
			return nil, diag.Parsef(playbook.PosOf(raw, diag.Pos{}), "Error processing keyword '%s': %w", name, err)
		}
	}
	if v == value.Omit {
		return value.None, nil
	}
	v, err := playbook.FindKeyword(name).Convert(v)
	if err != nil {
		return nil, diag.Parsef(playbook.PosOf(raw, diag.Pos{}), "%w", err)
	}
	return v, nil
}

// Hosts returns a play's name, its pattern and the hosts that it selects, in its order.
func (e *Engine) Hosts(ctx context.Context, play *ir.Play) (name string, patterns, hosts []string, err error) {
	variables := e.store.Play(play)
	variables.Prompted = promptDefaults(play)
	p, err := e.plan(ctx, variables)
	if err != nil {
		return "", nil, nil, err
	}
	return p.name, p.patterns, p.hosts, nil
}

func (e *Engine) plan(ctx context.Context, play *vars.Play) (*plan, error) {
	view, err := e.view(ctx, vars.Place{Play: play})
	if err != nil {
		return nil, err
	}
	env, keywords := view.Env(), play.Keywords.Copy().Set("name", play.Name)
	rendered := &value.Dict{}
	for _, name := range []string{"strategy", "name", "hosts", "serial", "order", "max_fail_percentage", "gather_facts"} {
		v, err := keywordValue(env, keywords, name)
		if err != nil {
			return nil, err
		}
		rendered.Set(name, v)
	}
	p := &plan{serial: playbook.Listed(rendered.At("serial")), maxFail: rendered.At("max_fail_percentage"), gather: rendered.At("gather_facts")}
	if p.strategy, err = e.strategy(play.Play, text(rendered.At("strategy"))); err != nil {
		return nil, err
	}
	for _, pattern := range playbook.Listed(rendered.At("hosts")) {
		if strings.TrimSpace(text(pattern)) == "" || pattern.TypeName() != "str" {
			return nil, diag.Parsef(play.Pos, "Keyword 'hosts' is required, and takes only names and patterns, not %s", value.Repr(pattern))
		}
		p.patterns = append(p.patterns, text(pattern))
	}
	p.pattern = strings.Join(p.patterns, ",")
	p.name = cmp.Or(text(rendered.At("name")), p.pattern)
	if p.check = e.options.Check; !value.IsLazy(play.Scope.Keywords.At("check_mode")) {
		if b, ok := value.ParseBool(play.Scope.Keywords.At("check_mode")); ok {
			p.check = b
		}
	}
	if len(p.patterns) > 0 {
		if p.hosts, err = e.options.Inventory.Match(p.patterns...); err != nil {
			return nil, err
		}
	}
	p.hosts, err = serial.Order(p.hosts, text(rendered.At("order")), play.Pos)
	return p, err
}

// countTasks numbers the tasks that can get a banner, and returns how many there are.
func (p *plan) countTasks(tasks []*ir.Task) (count int) {
	p.places = make([]int, len(tasks))
	for i, t := range tasks {
		if p.places[i] = max(0, count-1); !t.Excluded && (!t.Implicit || t.Resolved != metaAction) {
			p.places[i] = count
			count++
		}
	}
	return count
}

// text is a rendered keyword as text, or "" if it is not set.
func text(v value.Value) string {
	if v == value.None {
		return ""
	}
	return value.Text(v)
}

func (e *Engine) strategy(play *ir.Play, name string) (string, error) {
	name = playbook.ShortName(cmp.Or(name, e.options.Config.String("DEFAULT_STRATEGY")))
	plain, mitogen := strings.CutPrefix(name[strings.LastIndex(name, ".")+1:], "mitogen_")
	if mitogen {
		e.out.warn(diag.Warnf(play.Pos, "the strategy %s runs as %s: playc needs no Mitogen", name, plain))
		name = plain
	}
	if slices.Contains([]string{"linear", "free", "host_pinned", "debug"}, name) {
		return name, nil
	}
	d := diag.Errorf(play.Pos, "Invalid play strategy specified: %s", name).
		WithHint("playc has linear, free, host_pinned and debug, and runs no strategy plugins")
	d.Name = unsupportedStrategy
	return "", d
}
