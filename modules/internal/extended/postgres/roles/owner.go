package roles

import (
	"slices"
	"strconv"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/internal/extended/postgres/libpq"
	"playc/modules/internal/extended/postgres/pg"
	"playc/modules/module"
)

// Owner is the module postgresql_owner.
var Owner = module.Spec{
	Name:  "community.postgresql.postgresql_owner",
	Doc:   "Gives a PostgreSQL object, or all that some roles own, to a role.",
	Check: true, TestedAgainst: pg.Servers,
	Rules: argspec.Rules{MutuallyExclusive: [][]string{
		{"obj_name", "reassign_owned_by"}, {"obj_type", "reassign_owned_by"}, {"obj_name", "fail_on_role"}, {"obj_type", "fail_on_role"},
	}},
	Result: &ir.Record{Name: "postgresql_owner", Fields: []ir.Field{pg.Queries}},
	Main:   module.Func[ownerArgs](runOwner),
}

type ownerArgs struct {
	pg.Login
	LoginDB         string   `aliases:"db" doc:"The database."`
	NewOwner        string   `is:"required" doc:"The role that is to own it."`
	ObjName         string   `doc:"The object."`
	ObjType         string   `aliases:"type" choices:"aggregate|collation|conversion|database|domain|event_trigger|foreign_data_wrapper|foreign_table|function|language|large_object|matview|procedure|publication|routine|schema|sequence|server|statistics|table|tablespace|text_search_configuration|text_search_dictionary|type|view" doc:"Its kind."`
	ReassignOwnedBy []string `doc:"Roles that give up all their objects."`
	FailOnRole      bool     `default:"true" doc:"If false, a missing one of those is passed over."`
}

// catalog says where objects of a kind are listed. Its columns start with prefix: PREFIXname, PREFIXowner, PREFIXacl.
type catalog struct{ kind, table, prefix, filter string }

var catalogs = [...]catalog{
	{"aggregate", "pg_proc", "pro", ""}, {"function", "pg_proc", "pro", ""}, {"procedure", "pg_proc", "pro", ""}, {"routine", "pg_proc", "pro", ""},
	{"table", "pg_class", "rel", " AND relkind IN ('r', 'p')"}, {"view", "pg_class", "rel", " AND relkind = 'v'"},
	{"matview", "pg_class", "rel", " AND relkind = 'm'"}, {"foreign_table", "pg_class", "rel", " AND relkind = 'f'"},
	{"sequence", "pg_class", "rel", " AND relkind = 'S'"}, {"domain", "pg_type", "typ", ""}, {"type", "pg_type", "typ", ""},
	{"collation", "pg_collation", "coll", ""}, {"conversion", "pg_conversion", "con", ""}, {"database", "pg_database", "dat", ""},
	{"event_trigger", "pg_event_trigger", "evt", ""}, {"foreign_data_wrapper", "pg_foreign_data_wrapper", "fdw", ""},
	{"server", "pg_foreign_server", "srv", ""}, {"foreign_server", "pg_foreign_server", "srv", ""}, {"language", "pg_language", "lan", ""},
	{"large_object", "pg_largeobject_metadata", "lom", ""}, {"parameter", "pg_parameter_acl", "par", ""},
	{"publication", "pg_publication", "pub", ""}, {"schema", "pg_namespace", "nsp", ""}, {"statistics", "pg_statistic_ext", "stx", ""},
	{"tablespace", "pg_tablespace", "spc", ""}, {"text_search_configuration", "pg_ts_config", "cfg", ""}, {"text_search_dictionary", "pg_ts_dict", "dict", ""},
}

func catalogOf(kind string) catalog {
	return catalogs[slices.IndexFunc(catalogs[:], func(c catalog) bool { return c.kind == kind })]
}

// keyword spells a parameter's value as SQL does.
func keyword(text string) string { return strings.ReplaceAll(text, "_", " ") }

func runOwner(h *module.Handle, a *ownerArgs) *value.Dict {
	a.Screen(h, slices.Concat([]string{a.NewOwner, a.ObjName}, a.ReassignOwnedBy, []string{a.SessionRole})...)
	conn := a.ConnectInside(h, a.LoginDB)
	defer conn.Close()
	conn.Atomic = true
	existingRoles(h, conn, []string{a.NewOwner}, true)
	if a.ObjName != "" && a.ObjType == "" {
		h.Fail("obj_name needs obj_type")
	}
	if a.ObjName != "" && !a.owned(h, conn) {
		kind := strings.ToUpper(keyword(strings.Replace(a.ObjType, "matview", "materialized_view", 1)))
		conn.Change("ALTER " + kind + " " + a.object(h) + " OWNER TO " + libpq.Name(a.NewOwner))
	}
	if old := existingRoles(h, conn, a.ReassignOwnedBy, a.FailOnRole); old != nil {
		conn.Change("REASSIGN OWNED BY " + libpq.List(old, libpq.Name) + " TO " + libpq.Name(a.NewOwner))
	}
	conn.Commit()
	return module.Fields("changed", conn.Changed(), "queries", conn.Queries)
}

func existingRoles(h *module.Handle, conn *libpq.Conn, names []string, mustExist bool) (found []string) {
	for _, name := range names {
		switch {
		case roleExists(conn, name):
			found = append(found, name)
		case mustExist:
			h.Failf("Role '%s' does not exist", name)
		default:
			h.Warn("Role '" + name + "' does not exist, pass")
		}
	}
	return found
}

// owned goes by the bare name, as the reference does: one with a schema counts as a change each time.
func (a *ownerArgs) owned(h *module.Handle, conn *libpq.Conn) bool {
	c, name := catalogOf(a.ObjType), a.ObjName
	nameColumn, ownerColumn := c.prefix+"name", c.prefix+"owner"
	switch c.table {
	case "pg_proc":
		name, _, _ = strings.Cut(name, "(")
	case "pg_database":
		ownerColumn = "datdba"
	case "pg_largeobject_metadata":
		if _, err := strconv.ParseUint(name, 10, 32); err != nil {
			h.Fail("the obj_name of a large object is its number, not " + name)
		}
		nameColumn = "oid"
	}
	return conn.Row("SELECT 1 FROM pg_catalog."+c.table+" WHERE "+nameColumn+" = %s AND "+ownerColumn+" = %s::regrole"+c.filter, name, libpq.Name(a.NewOwner)) != nil
}

func (a *ownerArgs) object(h *module.Handle) string {
	switch a.ObjType {
	case "database", "tablespace":
		return libpq.Name(a.ObjName)
	case "function", "aggregate", "language", "large_object":
		return pg.Phrase(h, "obj_name", a.ObjName)
	case "publication":
		return pg.Dotted(h, a.ObjName, a.ObjType, 1)
	case "schema":
		return pg.Dotted(h, a.ObjName, a.ObjType, 2)
	case "sequence":
		return pg.Dotted(h, a.ObjName, a.ObjType, 3)
	}
	return pg.Dotted(h, a.ObjName, "table", 3)
}
