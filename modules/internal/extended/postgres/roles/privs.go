package roles

import (
	"cmp"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/internal/extended/postgres/libpq"
	"playc/modules/internal/extended/postgres/pg"
	"playc/modules/module"
)

// Privs is the module postgresql_privs.
var Privs = module.Spec{
	Name:  "community.postgresql.postgresql_privs",
	Doc:   "Grants or revokes privileges on PostgreSQL objects.",
	Check: true, TestedAgainst: pg.Servers,
	Result: &ir.Record{Name: "postgresql_privs", Fields: []ir.Field{pg.Queries}},
	Main:   module.Func[privsArgs](runPrivs),
}

type privsArgs struct {
	pg.Login
	LoginDB     string            `aliases:"db database" is:"required" doc:"The database."`
	Roles       string            `aliases:"role" is:"required" doc:"Who gets or loses the privileges, with commas between."`
	Privs       string            `aliases:"priv" doc:"The privileges, with commas between."`
	State       string            `default:"present" choices:"present|absent" doc:"Whether to grant or revoke."`
	Type        string            `default:"table" choices:"table|sequence|function|procedure|database|schema|language|tablespace|group|default_privs|foreign_data_wrapper|foreign_server|type|parameter" doc:"The objects' kind."`
	Objs        string            `aliases:"obj" doc:"The objects, with commas between, or ALL_IN_SCHEMA. A signature has colons between its types."`
	Schema      string            `doc:"Their schema: public if not given, and none if not-specified."`
	TargetRoles string            `doc:"The roles whose future objects default_privs is about."`
	GrantOption argspec.Opt[bool] `aliases:"admin_option" doc:"Whether the roles may pass the privileges on."`
	FailOnRole  bool              `default:"true" doc:"If false, a missing role is passed over."`
}

const (
	allInSchema = "ALL_IN_SCHEMA"
	onTables    = "ALL SELECT INSERT UPDATE DELETE TRUNCATE REFERENCES TRIGGER MAINTAIN"
	privileges  = onTables + " CREATE CONNECT TEMPORARY TEMP EXECUTE USAGE SET ALTER_SYSTEM"
)

// defaultPrivileges are those that future objects of a kind can be given.
func defaultPrivileges(kind string) string {
	return map[string]string{
		"TABLES": onTables, "SEQUENCES": "ALL SELECT UPDATE USAGE", "FUNCTIONS": "ALL EXECUTE", "TYPES": "ALL USAGE", "SCHEMAS": "CREATE USAGE",
	}[kind]
}

var allDefault = []string{"TABLES", "FUNCTIONS", "SEQUENCES", "TYPES"}

// runPrivs lets the server judge: it makes the change in a transaction, and keeps that if the lists of access differ.
func runPrivs(h *module.Handle, a *privsArgs) *value.Dict {
	a.checkArgs(h)
	a.Screen(h, a.Roles, a.TargetRoles, a.SessionRole, a.Schema)
	conn := a.Connect(h, a.LoginDB)
	defer conn.Close()
	conn.Atomic = true
	privs := keywords(a.Privs)
	if unknown := outside(privs, privileges); unknown != nil {
		h.Fail("Invalid privileges specified: " + frozen(unknown))
	}
	objects := a.objects(h, conn, privs)
	grantees := a.grantees(h, conn)
	if a.TargetRoles != "" && a.Type != "default_privs" && grantees != "" {
		h.Warn(`"target_roles" will be ignored Argument "type: default_privs" is required for usage of "target_roles".`)
	}
	changed := false
	if grantees != "" && objects != nil {
		var script string
		if a.Type == "default_privs" {
			script = a.defaultsScript(strings.Join(privs, ","), objects, grantees)
		} else {
			script = a.script(a.subject(h, privs, objects), grantees)
		}
		question := a.accessQuestion(h, conn, objects)
		before := conn.Column(question)
		conn.Change(script)
		if changed = !slices.Equal(before, conn.Column(question)); changed {
			conn.Commit()
		}
	}
	return module.Fields("changed", changed, "queries", conn.Queries)
}

func (a *privsArgs) inSchema() bool {
	return slices.Contains([]string{"table", "sequence", "function", "procedure", "type"}, a.Type)
}

func (a *privsArgs) isRoutine() bool { return a.Type == "function" || a.Type == "procedure" }

func (a *privsArgs) checkArgs(h *module.Handle) {
	if a.Type == "database" {
		a.Objs = cmp.Or(a.Objs, a.LoginDB)
	}
	switch hasSchema := a.inSchema() || a.Type == "default_privs"; {
	case !hasSchema && a.Schema != "":
		h.Failf(`Argument "schema" is not allowed for type "%s".`, a.Type)
	case a.Objs == allInSchema && (!a.inSchema() || a.Type == "type"):
		h.Failf(`Argument "objs": ALL_IN_SCHEMA can be used only for type: table, sequence, function or procedure, %s was passed.`, a.Type)
	case a.Objs == "":
		h.Failf(`Argument "objs" is required for type "%s".`, a.Type)
	case a.Type == "group" && a.Privs != "":
		h.Fail(`Argument "privs" is not allowed for type "group".`)
	case a.Type != "group" && a.Privs == "":
		h.Failf(`Argument "privs" is required for type "%s".`, a.Type)
	case a.Type == "default_privs" && (a.Objs == "schemas" || a.Schema == "not-specified"):
		a.Schema = ""
	case hasSchema && a.Schema == "not-specified":
		h.Failf(`The type "%s" needs a schema: not-specified is for default_privs.`, a.Type)
	case hasSchema:
		a.Schema = cmp.Or(a.Schema, "public")
	}
}

// keywords splits a list at its commas, into capitals and without repeats.
func keywords(list string) (words []string) {
	for word := range strings.SplitSeq(strings.ToUpper(list), ",") {
		if list != "" && !slices.Contains(words, word) {
			words = append(words, word)
		}
	}
	return words
}

func outside(words []string, known string) (unknown []string) {
	for _, word := range words {
		if !slices.Contains(strings.Fields(known), word) {
			unknown = append(unknown, word)
		}
	}
	return unknown
}

// frozen spells words as the reference's messages do.
func frozen(words []string) string {
	list := value.Repr(value.Strings(words))
	return "frozenset(" + pg.When(words != nil, "{"+list[1:len(list)-1]+"}") + ")"
}

func (a *privsArgs) objects(h *module.Handle, conn *libpq.Conn, privs []string) []string {
	switch {
	case a.Objs == allInSchema:
		if conn.Row("SELECT 1 FROM pg_catalog.pg_namespace WHERE nspname = %s", a.Schema) == nil {
			h.Failf(`Schema "%s" does not exist.`, a.Schema)
		}
		c := catalogOf(a.Type)
		return conn.Column("SELECT " + c.prefix + "name" + a.source(c) + pg.When(a.isRoutine(), " AND prokind = '"+a.Type[:1]+"'"))
	case a.Type != "default_privs":
		return strings.Split(a.Objs, ",")
	}
	kinds := keywords(a.Objs)
	if a.Objs == "ALL_DEFAULT" {
		kinds = allDefault
	}
	if unknown := outside(kinds, "SCHEMAS "+strings.Join(allDefault, " ")); unknown != nil {
		h.Fail("Invalid Object set specified: " + frozen(unknown))
	}
	var fitting []string
	for _, kind := range kinds {
		if outside(privs, defaultPrivileges(kind)) == nil {
			fitting = append(fitting, kind)
		}
	}
	if len(fitting) < len(kinds) {
		h.Failf("Invalid priv specified. Valid object for priv: %s. Objects: %s", frozen(fitting), frozen(kinds))
	}
	return kinds
}

func (a *privsArgs) grantees(h *module.Handle, conn *libpq.Conn) string {
	var quoted []string
	for name := range strings.SplitSeq(a.Roles, ",") {
		switch upper := strings.ToUpper(name); {
		case upper == "PUBLIC" || upper == "CURRENT_USER" || upper == "SESSION_USER" || upper == "CURRENT_ROLE" && conn.Major >= 14:
			quoted = append(quoted, upper)
		case roleExists(conn, name):
			quoted = append(quoted, libpq.Name(name))
		case a.FailOnRole:
			h.Failf("Role '%s' does not exist", name)
		default:
			h.Warn("Role '" + name + "' does not exist, pass it")
		}
	}
	if quoted == nil {
		h.Warn("No valid roles provided, nothing to do")
	}
	return strings.Join(quoted, ",")
}

// source is the FROM and WHERE that find the objects of the task's kind and schema.
func (a *privsArgs) source(c catalog) string {
	if a.Type == "table" {
		c.filter = " AND relkind IN ('r', 'p', 'v', 'm', 'f')"
	}
	return " FROM pg_catalog." + c.table + " WHERE true" + c.filter +
		pg.When(a.inSchema(), " AND "+c.prefix+"namespace = to_regnamespace("+libpq.Text(libpq.Name(a.Schema))+")")
}

// accessQuestion lists who may do what with the objects, in an order that no change alters.
func (a *privsArgs) accessQuestion(h *module.Handle, conn *libpq.Conn, objects []string) string {
	names := libpq.List(objects, func(name string) string {
		if a.isRoutine() {
			name, _, _ = strings.Cut(name, "(")
		}
		return libpq.Text(name)
	})
	switch {
	case a.Type == "group":
		return "SELECT (roleid, grantor, member, admin_option)::text FROM pg_catalog.pg_auth_members WHERE pg_get_userbyid(roleid) IN (" + names + ") ORDER BY 1"
	case a.Type == "default_privs":
		return "SELECT (defaclrole, defaclnamespace, defaclobjtype, defaclacl)::text FROM pg_catalog.pg_default_acl" +
			pg.When(a.Schema != "", " WHERE defaclnamespace = to_regnamespace("+libpq.Text(libpq.Name(a.Schema))+")") + " ORDER BY 1"
	case a.Type == "parameter" && conn.Major < 15:
		h.Fail("PostgreSQL version must be >= 15 for type=parameter. Exit")
	}
	c := catalogOf(a.Type)
	return "SELECT " + c.prefix + "acl::text" + a.source(c) + " AND " + c.prefix + "name IN (" + names + ") ORDER BY oid"
}

// subject is what stands between GRANT and TO.
func (a *privsArgs) subject(h *module.Handle, privs, objects []string) string {
	schema := pg.When(a.inSchema(), libpq.Name(a.Schema)+".")
	on := keyword(strings.Join(privs, ",")) + " ON "
	switch {
	case a.Type == "group":
		return libpq.List(objects, libpq.Name)
	case a.Objs == allInSchema:
		return on + "ALL " + strings.ToUpper(a.Type) + "S IN SCHEMA " + libpq.Name(a.Schema)
	}
	return on + keyword(a.Type) + " " + libpq.List(objects, func(object string) string {
		if !a.isRoutine() {
			return schema + libpq.Name(object)
		}
		name, types, ok := strings.Cut(strings.ReplaceAll(object, ":", ","), "(")
		if !ok {
			h.Failf(`Illegal function / procedure signature: "%s".`, name)
		}
		return schema + libpq.Name(name) + pg.Phrase(h, "a signature in objs", "("+types)
	})
}

func (a *privsArgs) script(subject, grantees string) string {
	if a.State == "absent" {
		return "REVOKE " + subject + " FROM " + grantees + ";"
	}
	option := "GRANT OPTION"
	if a.Type == "group" {
		option = "ADMIN OPTION"
	}
	return "GRANT " + subject + " TO " + grantees + pg.When(a.GrantOption.V, " WITH "+option) + ";" +
		pg.When(a.GrantOption.Given && !a.GrantOption.V, "\nREVOKE "+option+" FOR "+subject+" FROM "+grantees+";")
}

// defaultsScript replaces the grantees' default privileges. Taking them away clears every kind, as in the reference.
func (a *privsArgs) defaultsScript(privs string, kinds []string, grantees string) string {
	alter := "ALTER DEFAULT PRIVILEGES" + pg.When(a.TargetRoles != "", " FOR ROLE "+libpq.List(strings.Split(a.TargetRoles, ","), libpq.Name)) +
		pg.Clause("IN SCHEMA", a.Schema, libpq.Name)
	cleared := kinds
	if a.State == "absent" {
		cleared, kinds = allDefault, nil
	}
	var lines []string
	for _, kind := range cleared {
		lines = append(lines, alter+" REVOKE ALL ON "+kind+" FROM "+grantees+";")
	}
	for _, kind := range kinds {
		lines = append(lines, alter+" GRANT "+privs+" ON "+kind+" TO "+grantees+pg.When(a.GrantOption.V, " WITH GRANT OPTION")+";")
	}
	return strings.Join(lines, "\n")
}
