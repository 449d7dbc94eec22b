package inventory

import (
	"strings"

	"playc/ir/value"
)

// Layers returns a host's variables from lowest to highest precedence: those of its groups,
// its own with inventory_hostname, inventory_hostname_short and group_names, and its host_vars.
// Each of playbookDirs, unless it is "", is searched after the folders of the sources. Empty layers are
// left out, and an unknown host has none. The caller owns the slice, but not the dicts.
func (inv *Inventory) Layers(host string, playbookDirs ...string) ([]Layer, error) {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	g := inv.graph
	h := g.find(host)
	if h == nil {
		return nil, nil
	}
	m := g.membershipOf(h)
	key := strings.Join(playbookDirs, "\x00")
	shared, ok := m.layers[key]
	if !ok {
		var err error
		if shared, err = g.groupLayers(m, playbookDirs); err != nil {
			return nil, err
		}
		remember(&m.layers, key, shared)
	}
	s := stack{graph: g, layers: append(make([]Layer, 0, len(shared)+3), shared...)}
	s.hostLayers(h, playbookDirs)
	return s.layers, s.err
}

// OwnLayers returns the variables that are set on one host or group itself, without the magic ones.
func (inv *Inventory) OwnLayers(name string, isHost bool, playbookDirs ...string) ([]Layer, error) {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	s := stack{graph: inv.graph}
	var own entity
	if gr := s.graph.groups[name]; gr != nil && !isHost {
		own = gr.entity()
		s.push("inventory vars of group "+name, gr.vars)
	} else if h := s.graph.find(name); h != nil && isHost {
		own = h.entity()
		s.push("inventory vars of the host", h.vars)
	} else {
		return nil, nil
	}
	s.fromSources(own)
	s.besidePlaybook(playbookDirs, own)
	return s.layers, s.err
}

// Merge flattens layers into one dict, as hash_behaviour says.
func (inv *Inventory) Merge(layers []Layer) *value.Dict { return inv.options.merge(layers) }

// AskPluginsAgain forgets what vars plugins have given for tasks, since a task has changed something that they may read.
func (inv *Inventory) AskPluginsAgain() {
	if !inv.options.plugged.Swap(false) {
		return
	}
	inv.mu.Lock()
	defer inv.mu.Unlock()
	for _, dir := range inv.graph.dirs {
		dir.plugged = nil
	}
	for _, m := range inv.graph.memberships {
		m.layers = nil
	}
	inv.version.Add(1)
}
