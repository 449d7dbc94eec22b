package inventory

import "playc/ir/value"

// SuggestsLocal reports whether the sources have no host but the implicit localhost, or give one the local connection.
// It reads no group_vars or host_vars, so it is only a hint.
func (inv *Inventory) SuggestsLocal() bool {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	isLocal := func(vars *value.Dict) bool {
		connection, _ := vars.At("ansible_connection").(value.Str)
		return connection.Text == "local"
	}
	for _, group := range inv.graph.groupOrder {
		if isLocal(group.vars) {
			return true
		}
	}
	for _, host := range inv.graph.hosts {
		if isLocal(host.vars) {
			return true
		}
	}
	return len(inv.graph.hosts) == 0
}
