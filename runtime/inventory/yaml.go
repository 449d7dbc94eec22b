package inventory

import (
	"errors"

	"playc/ir/diag"
	"playc/ir/value"
	"playc/runtime/inventory/internal/address"
)

// positionOf is where the author wrote v, if it is a string.
func positionOf(v value.Value) diag.Pos {
	s, _ := v.(value.Str)
	return s.Pos()
}

// nameOf returns the name of a host or group, which YAML may have read as something else than text.
func nameOf(kind string, v value.Value) (string, error) {
	s, ok := v.(value.Str)
	if !ok {
		return "", diag.Errorf(diag.Pos{}, "%s %s must be a string, but is of type %s.", kind, value.Repr(v), v.TypeName()).
			WithHint("Put quotes around it.")
	}
	return s.Text, nil
}

func (g *graph) groupNamed(v value.Value) (*group, error) {
	name, err := nameOf("Group name", v)
	if err != nil {
		return nil, err
	}
	return g.addGroup(name)
}

func (g *graph) parseYAML(src *input) error {
	data, err := src.data()
	if err != nil {
		return err
	}
	return g.addTree(data)
}

// addTree reads groups as YAML and TOML inventories give them.
func (g *graph) addTree(data value.Value) error {
	groups, ok := data.(*value.Dict)
	switch {
	case !value.Truth(data):
		return errors.New("the file is empty")
	case !ok:
		return errors.New("the inventory has invalid structure, it should be a dictionary, got: " + data.TypeName())
	case value.Truth(groups.At("plugin")):
		return errors.New("this is a plugin's configuration file, not an inventory")
	}
	for _, e := range groups.Entries() {
		if err := g.addTreeGroup(nil, e.Key, e.Value); err != nil {
			return err
		}
	}
	return nil
}

func (g *graph) addTreeGroup(parent *group, name, body value.Value) error {
	sections, ok := body.(*value.Dict)
	if !ok && body != value.None {
		g.report(diag.Warnf(positionOf(name), "Skipping '%s' as this is not a valid group definition", value.Text(name)))
		if parent == nil {
			return nil
		} else if g.groups[value.Text(name)] == nil {
			return diag.Errorf(positionOf(name), "%s is not a known host nor group", value.Text(name))
		}
	}
	gr, err := g.groupNamed(name)
	if err != nil {
		return err
	}
	for _, section := range sections.Entries() {
		if err := g.addSection(gr, section.Key, section.Value); err != nil {
			return err
		}
	}
	if parent != nil {
		return g.addChild(parent, gr)
	}
	return nil
}

func (g *graph) addSection(gr *group, key, content value.Value) error {
	kind := value.Text(key)
	if kind != "vars" && kind != "children" && kind != "hosts" {
		if content != value.None {
			g.report(diag.Warnf(positionOf(key), `Skipping unexpected key (%s) in group (%s), only "vars", "children" and "hosts" are valid`, kind, gr.name))
		}
		return nil
	}
	members, ok := content.(*value.Dict)
	if single, isText := content.(value.Str); isText {
		members = value.NewDict(1).Set(single.Text, value.None)
	} else if !ok && content != value.None {
		return diag.Errorf(positionOf(key), `Invalid "%s" entry for "%s" group, requires a dictionary, found "%s" instead.`, kind, gr.name, content.TypeName()).
			WithHint("Write each member as `name:`, without a dash.")
	}
	for _, e := range members.Entries() {
		var err error
		switch kind {
		case "vars":
			err = g.setVar(gr.name, e.Key, e.Value)
		case "children":
			err = g.addTreeGroup(gr, e.Key, e.Value)
		default:
			err = g.addTreeHost(gr, e.Key, e.Value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (g *graph) addTreeHost(gr *group, name, body value.Value) error {
	pattern, err := nameOf("Host pattern", name)
	if err != nil {
		return err
	}
	hostNames, port, err := address.Expand(pattern)
	if err != nil {
		return diag.Errorf(positionOf(name), "%w", err)
	}
	vars, ok := body.(*value.Dict)
	if !ok && value.Truth(body) {
		return diag.Errorf(positionOf(name), "The variables of host '%s' must be a dictionary, not a %s.", pattern, body.TypeName())
	}
	return g.addHosts(hostNames, gr, port, vars)
}
