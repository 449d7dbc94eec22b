// Package repos has the modules for repositories of packages and applications.
package repos

import (
	"fmt"
	"slices"

	"playc/modules/module"
)

// Specs are the package's modules.
var Specs = []*module.Spec{&zypperSpec, &coprSpec, &flatpakSpec}

// isOlder reports whether a program's "NAME 1.2.3" is before a release.
func isOlder(banner string, release ...int) bool {
	have := make([]int, 3)
	_, _ = fmt.Sscanf(banner, "%s %d.%d.%d", new(string), &have[0], &have[1], &have[2]) // what is missing counts as 0
	return slices.Compare(have, release) < 0
}
