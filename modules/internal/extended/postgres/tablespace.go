package postgres

import (
	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/internal/extended/postgres/libpq"
	"playc/modules/internal/extended/postgres/pg"
	"playc/modules/module"
)

var tablespaceSpec = module.Spec{
	Name:  "community.postgresql.postgresql_tablespace",
	Doc:   "Creates, alters or drops a PostgreSQL tablespace.",
	Check: true, TestedAgainst: pg.Servers,
	Result: &ir.Record{Name: "postgresql_tablespace", Fields: []ir.Field{
		{Name: "tablespace", Type: ir.Str}, {Name: "state", Type: ir.Str}, {Name: "owner", Type: ir.Str}, {Name: "location", Type: ir.Str},
		{Name: "options"}, {Name: "comment"}, {Name: "newname", Type: ir.Str}, pg.Queries,
	}},
	Main: module.Func[tablespaceArgs](runTablespace),
}

type tablespaceArgs struct {
	pg.Login
	LoginDB    string              `aliases:"db" doc:"The database to log in to."`
	Tablespace string              `aliases:"name" is:"required" doc:"The tablespace."`
	State      string              `default:"present" choices:"absent|present" doc:"Whether it exists."`
	Location   string              `type:"path" aliases:"path" doc:"Its folder."`
	Owner      string              `doc:"The role that owns it."`
	Set        *value.Dict         `doc:"Its settings. The value reset removes one."`
	RenameTo   string              `doc:"A new name."`
	Comment    argspec.Opt[string] `doc:"Its comment."`
}

func runTablespace(h *module.Handle, a *tablespaceArgs) *value.Dict {
	if a.State == "absent" && (a.Location+a.Owner+a.RenameTo != "" || a.Set.Len() > 0) {
		h.Fail("state=absent is mutually exclusive location, owner, rename_to, and set")
	}
	a.Screen(h, append(append([]string{a.Tablespace, a.Location, a.Owner, a.RenameTo, a.SessionRole}, pg.Assignments(a.Set, value.Text)...), a.Comment.V)...)
	conn := a.Connect(h, a.LoginDB)
	defer conn.Close()
	options, name := module.Fields(), libpq.Name(a.Tablespace)
	result := module.Fields("state", a.State, "tablespace", a.Tablespace, "owner", "", "options", options, "location", "", "comment", nil)
	switch exists := a.look(conn, result); {
	case exists && a.Location != "" && a.Location != pg.Cell(result, "location"):
		h.Failf("Tablespace '%s' exists with different location '%s'", a.Tablespace, pg.Cell(result, "location"))
	case exists && a.State == "absent":
		conn.Change("DROP TABLESPACE " + name)
	case a.State == "absent":
	case exists && a.RenameTo != "" && a.RenameTo != a.Tablespace:
		conn.Change("ALTER TABLESPACE " + name + " RENAME TO " + libpq.Name(a.RenameTo))
		module.Add(result, "newname", a.RenameTo)
	case exists:
		a.alter(h, conn, result, options)
	case a.RenameTo != "":
		h.Failf("Tablespace %s does not exist, nothing to rename", a.Tablespace)
	case a.Location == "":
		h.Fail("'location' parameter must be passed with state=present if the tablespace doesn't exist")
	default:
		if conn.Change("CREATE TABLESPACE " + name + " LOCATION " + libpq.Text(a.Location)); a.look(conn, result) {
			a.alter(h, conn, result, options)
		}
	}
	return module.Add(result, "changed", conn.Changed(), "queries", conn.Queries)
}

// look adds the tablespace to the result, if it exists.
func (a *tablespaceArgs) look(conn *libpq.Conn, result *value.Dict) bool {
	row := conn.Row("SELECT spcoptions, pg_get_userbyid(spcowner) AS owner, pg_tablespace_location(oid) AS location, "+
		"coalesce(shobj_description(oid, 'pg_tablespace'), '') AS comment FROM pg_catalog.pg_tablespace WHERE spcname = %s", a.Tablespace)
	if row == nil {
		return false
	}
	listed, _ := row.Delete("spcoptions")
	options, _ := result.Update(row).At("options").(*value.Dict)
	options.Update(pg.SettingsIn(listed))
	return true
}

func (a *tablespaceArgs) alter(h *module.Handle, conn *libpq.Conn, result, options *value.Dict) {
	conn.Atomic = true
	alter := "ALTER TABLESPACE " + libpq.Name(a.Tablespace)
	if a.Owner != "" && a.Owner != pg.Cell(result, "owner") {
		conn.Change(alter + " OWNER TO " + libpq.Name(a.Owner))
	}
	for name, v := range a.Set.All() {
		if text := value.Text(v); text == "reset" && options.Has(name) {
			conn.Change(alter + " RESET (" + name + ")")
			options.Set(name, value.None)
		} else if text != "reset" && text != pg.Cell(options, name) {
			conn.Change(alter + " SET (" + pg.Phrase(h, "a name in set", name) + " = " + pg.AsText(v) + ")")
		}
	}
	if conn.Changed() {
		a.look(conn, result)
	}
	if a.Comment.Given && a.Comment.V != pg.Cell(result, "comment") {
		if conn.Change(pg.CommentOn("TABLESPACE", libpq.Name(a.Tablespace), a.Comment.V)); !h.Check {
			module.Add(result, "comment", a.Comment.V)
		}
	}
	conn.Commit()
}
