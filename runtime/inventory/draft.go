package inventory

import "playc/ir/value"

// Draft tries AddHost on copies of the hosts that it names, and leaves the inventory as it is.
type Draft struct {
	from    *Inventory
	scratch Inventory
}

// Draft returns one without any edit.
func (inv *Inventory) Draft() *Draft {
	d := &Draft{from: inv}
	d.scratch.graph = newGraph(&inv.options)
	return d
}

// AddHost reports what the inventory's would, after the draft's earlier edits.
func (d *Draft) AddHost(name string, groups []string, vars *value.Dict) (changed bool, err error) {
	d.from.mu.Lock()
	defer d.from.mu.Unlock()
	d.scratch.graph.warned = d.from.graph.warned
	if h := d.from.graph.hosts[name]; h != nil && d.scratch.graph.hosts[name] == nil {
		var own []string
		for _, group := range h.groups {
			own = append(own, group.name)
		}
		if _, err := d.scratch.AddHost(name, own, h.vars); err != nil {
			return false, err
		}
	}
	return d.scratch.AddHost(name, groups, vars)
}
