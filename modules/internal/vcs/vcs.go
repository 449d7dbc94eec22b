// Package vcs has the modules that drive the host's own git and svn.
package vcs

import (
	"strings"

	"playc/modules/module"
)

// Specs is the family's row in the table of modules.
var Specs = []*module.Spec{&gitSpec, &gitConfig, &subversion}

// noOptions fails for an argument that a program would take for an option. The pairs are parameter, argument.
func noOptions(h *module.Handle, pairs ...string) {
	for i := 0; i < len(pairs); i += 2 {
		if strings.HasPrefix(pairs[i+1], "-") {
			h.Failf("%s must not start with a dash: %s", pairs[i], pairs[i+1])
		}
	}
}
