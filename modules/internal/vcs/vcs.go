// Package vcs has the modules that drive the host's own git and svn.
package vcs

import "playc/modules/module"

// Specs is the family's row in the table of modules.
var Specs = []*module.Spec{&gitSpec, &gitConfig, &subversion}

// noOptions fails for an argument that a program would take for an option.
func noOptions(h *module.Handle, params ...string) {
	for _, name := range params {
		if text := h.Str(name); text != "" && text[0] == '-' {
			h.Failf("%s must not start with a dash: %s", name, text)
		}
	}
}
