// Package module is the form of a native module: a spec and one function.
package module

import "playc/ir"

// Spec describes a module. Validation, the type checker and the documentation all read it.
type Spec struct {
	Name    string // in full, such as ansible.builtin.copy
	Aliases []string
	Doc     string
	Result  *ir.Record
}
