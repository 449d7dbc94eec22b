// Package rpm has the modules for the packages, repositories and keys of the Red Hat family.
//
// They drive the rpm and dnf programs, not their Python libraries. rpm alone tells that a task
// has nothing to do, which spares the seconds that dnf takes to load its repositories.
package rpm

import (
	"strings"

	"playc/modules/module"
)

// Specs is the family's row in the table of modules.
var Specs = []*module.Spec{&dnfSpec, &dnf5Spec, &repositorySpec, &keySpec}

// Package is one build of a package. Epoch is "" if it has none.
type Package struct{ Name, Epoch, Version, Release, Arch string }

// String is NAME-[EPOCH:]VERSION-RELEASE.ARCH.
func (p Package) String() string {
	epoch := ""
	if p.Epoch != "" && p.Epoch != "0" {
		epoch = p.Epoch + ":"
	}
	return p.Name + "-" + epoch + p.Version + "-" + p.Release + "." + p.Arch
}

// Query runs `rpm -q` with further arguments, and returns the packages that it names.
func Query(h *module.Handle, args ...string) []Package {
	command := append([]string{h.Require("rpm"), "-q", "--qf", `=\t%{NAME}\t%{EPOCH}\t%{VERSION}\t%{RELEASE}\t%{ARCH}\n`}, args...)
	var found []Package
	for line := range strings.SplitSeq(h.Query(command...).Stdout, "\n") {
		if f := strings.Split(strings.ReplaceAll(line, "(none)", ""), "\t"); len(f) == 6 && f[0] == "=" {
			found = append(found, Package{f[1], f[2], f[3], f[4], f[5]})
		}
	}
	return found
}
