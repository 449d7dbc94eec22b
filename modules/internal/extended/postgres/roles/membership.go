package roles

import (
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/internal/extended/postgres/libpq"
	"playc/modules/internal/extended/postgres/pg"
	"playc/modules/module"
)

// Membership is the module postgresql_membership.
var Membership = module.Spec{
	Name:  "community.postgresql.postgresql_membership",
	Doc:   "Adds PostgreSQL roles to groups, or takes them out.",
	Check: true, TestedAgainst: pg.Servers,
	Result: &ir.Record{Name: "postgresql_membership", Fields: []ir.Field{
		{Name: "state", Type: ir.Str}, {Name: "groups", Type: ir.List}, {Name: "target_roles", Type: ir.List}, {Name: "granted"}, {Name: "revoked"}, pg.Queries,
	}},
	Main: module.Func[membershipArgs](runMembership),
}

type membershipArgs struct {
	pg.Login
	LoginDB     string   `aliases:"db" doc:"The database to log in to."`
	Groups      []string `aliases:"group source_role source_roles" is:"required" doc:"The groups."`
	TargetRoles []string `aliases:"target_role user users" is:"required" doc:"The members."`
	State       string   `default:"present" choices:"absent|exact|present" doc:"With exact, the members leave all other groups."`
	FailOnRole  bool     `default:"true" doc:"If false, a missing role is passed over."`
}

func runMembership(h *module.Handle, a *membershipArgs) *value.Dict {
	a.Screen(h, slices.Concat(a.Groups, a.TargetRoles, []string{a.SessionRole})...)
	conn := a.Connect(h, a.LoginDB)
	defer conn.Close()
	conn.Atomic = true
	groups, members := a.existing(h, conn, a.Groups), a.existing(h, conn, a.TargetRoles)
	held := map[string][]string{}
	for _, member := range members {
		held[member] = conn.Column("SELECT DISTINCT pg_get_userbyid(roleid) FROM pg_catalog.pg_auth_members WHERE member = %s::regrole", libpq.Name(member))
	}
	granted, revoked := module.Fields(), module.Fields()
	move := func(group, member string, in bool) {
		if slices.Contains(held[member], group) == in {
			return
		}
		log := granted
		if in {
			conn.Change("GRANT " + libpq.Name(group) + " TO " + libpq.Name(member))
			held[member] = append(held[member], group)
		} else {
			conn.Change("REVOKE " + libpq.Name(group) + " FROM " + libpq.Name(member))
			log, held[member] = revoked, slices.DeleteFunc(slices.Clone(held[member]), func(name string) bool { return name == group })
		}
		earlier, _ := value.Items(log.At(group)) // None has none
		log.Set(group, value.NewList(append(earlier, value.String(member))...))
	}
	result := module.Fields("state", a.State, "groups", groups, "target_roles", members)
	if a.State == "exact" {
		for _, member := range members {
			for _, group := range slices.Concat(held[member], groups) {
				move(group, member, slices.Contains(groups, group))
			}
		}
	} else {
		for _, group := range groups {
			granted.Set(group, value.NewList())
			revoked.Set(group, value.NewList())
			for _, member := range members {
				move(group, member, a.State == "present")
			}
		}
	}
	if conn.Commit(); a.State != "absent" {
		result.Set("granted", granted)
	}
	if a.State != "present" {
		result.Set("revoked", revoked)
	}
	return module.Add(result, "changed", conn.Changed(), "queries", conn.Queries)
}

func (a *membershipArgs) existing(h *module.Handle, conn *libpq.Conn, names []string) (found []string) {
	for _, name := range names {
		switch name = strings.TrimSpace(name); {
		case roleExists(conn, name):
			found = append(found, name)
		case a.FailOnRole:
			h.Failf("Role %s does not exist", name)
		default:
			h.Warn("Role " + name + " does not exist, pass")
		}
	}
	return found
}

func roleExists(conn *libpq.Conn, name string) bool {
	return name != "" && conn.Column("SELECT to_regrole(%s)", libpq.Name(name))[0] != ""
}
