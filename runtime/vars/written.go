package vars

import (
	"playc/ir/value"
	"playc/vm"
)

// Written implements vm.Foreign, for another host's variables.
func (m variables) Written(name string) (value.Value, vm.Env) {
	if raw, ok := m.view.Defined(name); ok && m.view.foreign {
		return raw, m.env
	}
	return value.None, nil
}
