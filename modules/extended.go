//go:build !coreagent

package modules

import (
	"playc/modules/internal/extended/docker"
	"playc/modules/internal/extended/general"
	"playc/modules/internal/extended/mysql"
	"playc/modules/internal/extended/pki"
	"playc/modules/internal/extended/postgres"
	"playc/modules/module"
)

// extendedFamilies are those that few playbooks call. The core agent is built without them.
func extendedFamilies() [][]*module.Spec {
	return [][]*module.Spec{
		pki.Specs,
		mysql.Specs,
		postgres.Specs,
		docker.Specs,
		general.Specs,
	}
}
