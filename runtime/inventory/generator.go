package inventory

import (
	"errors"
	"fmt"

	"playc/ir/value"
	"playc/runtime/inventory/internal/address"
	"playc/vm"
)

// parseGenerator makes one host for each combination of the layers' values.
func (g *graph) parseGenerator(src *input) error {
	settings, err := pluginSettings(src, "generator")
	if err != nil {
		return err
	}
	layers, _ := settings.At("layers").(*value.Dict)
	pattern, _ := settings.At("hosts").(*value.Dict)
	if layers == nil || !pattern.Has("name") {
		return errors.New("the generator needs `layers` and `hosts` with a `name`")
	}
	combinations := []*value.Dict{value.NewDict(0)}
	for name, layer := range layers.All() {
		choices, ok := layer.(*value.List)
		if !ok {
			return fmt.Errorf("layer %s must be a list, not a %s", name, layer.TypeName())
		}
		if len(combinations)*choices.Len() > address.MaxHosts {
			return fmt.Errorf("the layers stand for more than %d hosts", address.MaxHosts)
		}
		var longer []*value.Dict
		for _, vars := range combinations {
			for _, choice := range choices.Items() {
				longer = append(longer, vars.Copy().Set(name, choice))
			}
		}
		combinations = longer
	}
	env := g.templates(src)
	for _, vars := range combinations {
		if err := g.generateHost(env(vars), pattern); err != nil {
			return err
		}
	}
	return nil
}

func renderName(env vm.Env, kind string, pattern *value.Dict) (string, error) {
	rendered, err := env.Resolve(pattern.At("name"))
	if err != nil {
		return "", err
	}
	return nameOf(kind, rendered)
}

func (g *graph) generateHost(env vm.Env, pattern *value.Dict) error {
	name, err := renderName(env, "Host name", pattern)
	if err != nil {
		return err
	}
	h, err := g.addHost(name, nil, 0)
	if err != nil {
		return err
	}
	return g.generateParents(env, pattern, func(parent *group) error {
		g.join(parent, h)
		return nil
	})
}

func (g *graph) generateParents(env vm.Env, child *value.Dict, adopt func(parent *group) error) error {
	for _, item := range membersOf(child.At("parents")) {
		pattern, _ := item.(*value.Dict)
		name, err := renderName(env, "Group name", pattern)
		if err != nil {
			return err
		}
		gr, err := g.addGroup(name)
		if err != nil {
			return err
		}
		rendered, err := env.Resolve(pattern.At("vars"))
		if err != nil {
			return err
		}
		vars, _ := rendered.(*value.Dict)
		err = errors.Join(g.setVars(gr.name, vars), adopt(gr),
			g.generateParents(env, pattern, func(parent *group) error { return g.addChild(parent, gr) }))
		if err != nil {
			return err
		}
	}
	return nil
}
