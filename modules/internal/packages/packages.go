// Package packages has the modules that work with any package manager, and gathers those of each.
package packages

import (
	"slices"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/internal/packages/apt"
	"playc/modules/internal/packages/distros"
	"playc/modules/internal/packages/rpm"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

// Specs is the family's row in the table of modules. Each manager's package has a row of its own.
var Specs = []*module.Spec{&packageSpec, &factsSpec}

type packageArgs struct {
	Name  value.Value `is:"relayed" doc:"The packages."`
	State string      `is:"relayed" doc:"present, absent, or another state that the manager knows, such as latest."`
	Use   string      `default:"auto" is:"relayed" doc:"The manager's module."`
}

var packageSpec = module.Spec{
	Name:  "ansible.builtin.package",
	Doc:   "Installs and removes packages with the host's package manager, whose own parameters it passes on.",
	Check: true, Diff: true,
	Main:          module.Takes[packageArgs]{},
	Result:        &ir.Record{Name: "package", Open: true},
	TestedAgainst: "apt, dnf",
	Backend:       chooseManager,
}

func chooseManager(h *module.Handle, args *value.Dict) *module.Spec {
	manager := "auto"
	if use, ok := args.Delete("use"); ok {
		manager = value.Text(use)
	}
	if manager == "auto" {
		manager = platform.Root.PackageManager(platform.Root.Distribution().Family())
	}
	for _, spec := range slices.Concat(apt.Specs, rpm.Specs, distros.Specs) {
		if spec.Answers(manager) {
			return spec
		}
	}
	h.Failf(`Could not find a matching action for the "%s" package manager.`, manager)
	return nil
}
