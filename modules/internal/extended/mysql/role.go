package mysql

import (
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/internal/extended/mysql/client"
	"playc/modules/module"
)

var roleSpec = module.Spec{
	Name: "community.mysql.mysql_role", Aliases: []string{"ansible.mysql.mysql_role"},
	Doc:   "Creates, alters or drops a role of MariaDB or MySQL, with its privileges and members.",
	Check: true, TestedAgainst: servers,
	Rules: argspec.Rules{MutuallyExclusive: [][]string{
		{"append_members", "detach_members"}, {"admin", "members"}, {"admin", "append_members"}, {"admin", "detach_members"}, {"append_privs", "subtract_privs"},
	}},
	Result: &ir.Record{Name: "mysql_role"},
	Main:   module.Func[roleArgs](runRole),
}

type roleArgs struct {
	client.Login
	Privileges
	Name               string   `is:"required" doc:"The role."`
	State              string   `default:"present" choices:"absent|present" doc:"Whether it exists."`
	Admin              string   `doc:"Who manages a new role, in MariaDB."`
	Members            []string `doc:"The users and roles that have it, as name or name@host."`
	AppendMembers      bool     `default:"false" doc:"Keep its other members."`
	DetachMembers      bool     `default:"false" doc:"Take it from these members instead."`
	MembersMustExist   bool     `default:"true" doc:"If false, a missing member is passed over."`
	SetDefaultRoleAll  bool     `default:"true" doc:"In MySQL, a new member's roles are all active from its login."`
	CheckImplicitAdmin bool     `default:"false" doc:"First try root with no password."`
	SQLLogBin          bool     `default:"true" doc:"If false, the changes stay out of the binary log."`
}

func runRole(h *module.Handle, a *roleArgs) *value.Dict {
	conn, _ := connect(h, &a.Login, "", a.CheckImplicitAdmin, badLogin)
	defer conn.Close()
	if !a.SQLLogBin {
		keepOutOfBinlog(h, conn)
	}
	role, wanted := account{h, conn, a.Name, when(!conn.MariaDB, "%")}, a.parse(h, conn)
	if a.Admin != "" && !conn.MariaDB {
		h.Fail(`The "admin" option can be used only with MariaDB.`)
	}
	var admins []account
	if a.Admin != "" {
		admins = role.others([]string{a.Admin}, "%", true)
	}
	members, exists := role.others(a.Members, role.host, a.MembersMustExist), role.row("1") != nil
	changed := exists == (a.State == "absent")
	switch {
	case a.State == "absent" && exists:
		role.change("DROP ROLE " + role.String())
	case a.State == "absent":
	case !exists:
		create := "CREATE ROLE " + role.String()
		for _, admin := range admins {
			create += " WITH ADMIN " + admin.String()
		}
		role.change(create)
		a.updateMembers(role, members, nil)
		a.grantNew(role, wanted)
	default:
		if members != nil {
			changed = a.updateMembers(role, members, role.members(""))
		}
		if wanted != nil {
			mended, _ := a.update(role, wanted)
			changed = changed || mended
		}
		if admins != nil && !slices.Contains(role.members(" AND Admin_option = 'Y'"), admins[0]) {
			h.Warn(`The "admin" option value and the current roles admin do not match. Ignored. To change the admin, you need to drop and create the role again.`)
		}
	}
	return module.Fields("changed", changed)
}

// others finds accounts by name or name@host.
func (a account) others(names []string, usualHost string, mustExist bool) (found []account) {
	for _, name := range names {
		var hasHost bool
		if a.user, a.host, hasHost = strings.Cut(name, "@"); !hasHost {
			a.host = usualHost
		}
		switch {
		case a.user == "":
			a.h.Fail("Member's name cannot be empty.")
		case a.row("1") != nil:
			found = append(found, a)
		case mustExist:
			a.h.Failf("User / role `%s` with host `%s` does not exist", a.user, a.host)
		}
	}
	return found
}

func (a account) members(condition string) (found []account) {
	question := "SELECT TO_USER AS name, TO_HOST AS host FROM mysql.role_edges WHERE FROM_USER = "
	if a.conn.MariaDB {
		question = "SELECT User AS name, Host AS host FROM mysql.roles_mapping WHERE Role = "
	}
	for _, row := range a.ask(question + a.conn.Text(a.user) + condition) {
		found = append(found, account{a.h, a.conn, cell(row, "name"), cell(row, "host")})
	}
	return found
}

func (a *roleArgs) updateMembers(role account, named, held []account) (changed bool) {
	for _, member := range named {
		if !a.DetachMembers && !slices.Contains(held, member) {
			if role.change("GRANT " + role.String() + " TO " + member.String()); a.SetDefaultRoleAll && !role.conn.MariaDB {
				role.change("SET DEFAULT ROLE ALL TO " + member.String())
			}
			changed = true
		}
	}
	for _, member := range held {
		leaves := slices.Contains(named, member)
		if !a.DetachMembers {
			leaves = !leaves && !a.AppendMembers && (member.user != "root" || member.host != "localhost")
		}
		if leaves {
			role.change("REVOKE " + role.String() + " FROM " + member.String())
			changed = true
		}
	}
	return changed
}
