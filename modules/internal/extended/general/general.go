// Package general gathers the modules of community.general and ansible.posix that few playbooks call.
package general

import (
	"slices"

	"playc/modules/internal/extended/general/host"
	"playc/modules/internal/extended/general/languages"
	"playc/modules/internal/extended/general/pam"
	"playc/modules/internal/extended/general/repos"
	"playc/modules/internal/extended/general/semanage"
	"playc/modules/internal/extended/general/services"
	"playc/modules/internal/extended/general/xml"
)

// Specs are the family's modules.
var Specs = slices.Concat(host.Specs, languages.Specs, pam.Specs, repos.Specs, semanage.Specs, services.Specs, xml.Specs)
