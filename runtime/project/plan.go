package project

import (
	"context"

	"playc/ir"
	"playc/ir/value"
	"playc/runtime/vars"
	"playc/vm/play"
)

// Plan renders a play's keywords, and returns the hosts that its pattern selects within the limit.
func (p *Project) Plan(ctx context.Context, variables *vars.Play) (plan *play.Plan, hosts []string, err error) {
	view, err := p.View(ctx, vars.Place{Play: variables})
	if err != nil {
		return nil, nil, err
	}
	if plan, err = play.NewPlan(variables.Play, view.Env().Resolve, p.Config.String("DEFAULT_STRATEGY")); err != nil {
		return nil, nil, err
	}
	if plan.Warning != nil {
		p.Warn(plan.Warning)
	}
	if len(plan.Patterns) > 0 {
		hosts, err = p.Inventory.Match(plan.Patterns...)
	}
	return plan, hosts, err
}

// Hosts is Plan for a play that is not being run: its prompts have their defaults. The hosts are in the play's order.
func (p *Project) Hosts(ctx context.Context, written *ir.Play) (plan *play.Plan, hosts []string, err error) {
	variables := p.Store.Play(written)
	variables.Prompted = &value.Dict{}
	for _, item := range value.Listed(written.Setting(ir.VarsPrompt).Written) {
		prompt, _ := item.(*value.Dict)
		variables.Prompted.Set(value.Text(prompt.At("name")), prompt.At("default"))
	}
	if plan, hosts, err = p.Plan(ctx, variables); err == nil {
		hosts, err = plan.Order(hosts)
	}
	return plan, hosts, err
}
