// Package postgres has the modules of community.postgresql.
package postgres

import (
	"playc/modules/internal/extended/postgres/hba"
	"playc/modules/internal/extended/postgres/replication"
	"playc/modules/internal/extended/postgres/roles"
	"playc/modules/module"
)

// Specs are the family's modules.
var Specs = []*module.Spec{
	&alterSystemSpec, &dbSpec, &extSpec, &infoSpec, &pingSpec, &querySpec, &schemaSpec, &setSpec, &tableSpec, &tablespaceSpec,
	&hba.Spec, &replication.Publication, &replication.Subscription, &roles.Membership, &roles.Owner, &roles.Privs, &roles.User,
}
