package vars

import (
	"playc/ir/value"
	"playc/vm"
)

// Written implements vm.Foreign. The members of vars are their reader's own.
func (m variables) Written(name string) (value.Value, vm.Env) {
	raw, ok := m.view.Defined(name)
	if !ok {
		return value.None, nil
	} else if !m.view.foreign || !value.IsLazy(raw) {
		return raw, nil
	}
	return raw, m.env()
}
