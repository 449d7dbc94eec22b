package postgres

import (
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/internal/extended/postgres/libpq"
	"playc/modules/module"
)

var tablespaceSpec = module.Spec{
	Name:  "community.postgresql.postgresql_tablespace",
	Doc:   "Creates, alters or drops a PostgreSQL tablespace.",
	Check: true, TestedAgainst: servers,
	Result: &ir.Record{Name: "postgresql_tablespace", Fields: []ir.Field{
		{Name: "tablespace", Type: ir.Str}, {Name: "state", Type: ir.Str}, {Name: "owner", Type: ir.Str}, {Name: "location", Type: ir.Str},
		{Name: "options"}, {Name: "comment"}, {Name: "newname", Type: ir.Str}, queriesField,
	}},
	Main: module.Func[tablespaceArgs](runTablespace),
}

type tablespaceArgs struct {
	Login
	LoginDB    string              `aliases:"db" doc:"The database to log in to."`
	Tablespace string              `aliases:"name" is:"required" doc:"The tablespace."`
	State      string              `default:"present" choices:"absent|present" doc:"Whether it exists."`
	Location   string              `type:"path" aliases:"path" doc:"Its folder."`
	Owner      string              `doc:"The role that owns it."`
	Set        *value.Dict         `doc:"Its settings. The value reset removes one."`
	RenameTo   string              `doc:"A new name."`
	Comment    argspec.Opt[string] `doc:"Its comment."`
}

// assignments are a dict's members as NAME = VALUE.
func assignments(settings *value.Dict, spell func(value.Value) string) (all []string) {
	for name, v := range settings.All() {
		all = append(all, name+" = "+spell(v))
	}
	return all
}

func asText(v value.Value) string { return libpq.Text(value.Text(v)) }

func runTablespace(h *module.Handle, a *tablespaceArgs) *value.Dict {
	if a.State == "absent" && (a.Location+a.Owner+a.RenameTo != "" || a.Set.Len() > 0) {
		h.Fail("state=absent is mutually exclusive location, owner, rename_to, and set")
	}
	a.screen(h, append(append([]string{a.Tablespace, a.Location, a.Owner, a.RenameTo, a.SessionRole}, assignments(a.Set, value.Text)...), a.Comment.V)...)
	conn := a.connect(h, a.LoginDB)
	defer conn.Close()
	options, name := module.Fields(), libpq.Name(a.Tablespace)
	result := module.Fields("state", a.State, "tablespace", a.Tablespace, "owner", "", "options", options, "location", "", "comment", nil)
	switch exists := a.look(conn, result); {
	case exists && a.Location != "" && a.Location != cell(result, "location"):
		h.Failf("Tablespace '%s' exists with different location '%s'", a.Tablespace, cell(result, "location"))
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
	options.Update(settingsIn(listed))
	return true
}

// settingsIn reads an array of NAME=VALUE, which may be NULL.
func settingsIn(array value.Value) *value.Dict {
	settings := module.Fields()
	items, _ := value.Items(array)
	for _, item := range items {
		name, text, _ := strings.Cut(value.Text(item), "=")
		module.Add(settings, name, text)
	}
	return settings
}

func (a *tablespaceArgs) alter(h *module.Handle, conn *libpq.Conn, result, options *value.Dict) {
	conn.Atomic = true
	alter := "ALTER TABLESPACE " + libpq.Name(a.Tablespace)
	if a.Owner != "" && a.Owner != cell(result, "owner") {
		conn.Change(alter + " OWNER TO " + libpq.Name(a.Owner))
	}
	for name, v := range a.Set.All() {
		if text := value.Text(v); text == "reset" && options.Has(name) {
			conn.Change(alter + " RESET (" + name + ")")
			options.Set(name, value.None)
		} else if text != "reset" && text != cell(options, name) {
			conn.Change(alter + " SET (" + phrase(h, "a name in set", name) + " = " + asText(v) + ")")
		}
	}
	if conn.Changed() {
		a.look(conn, result)
	}
	if a.Comment.Given && a.Comment.V != cell(result, "comment") {
		if conn.Change(commentOn("TABLESPACE", libpq.Name(a.Tablespace), a.Comment.V)); !h.Check {
			module.Add(result, "comment", a.Comment.V)
		}
	}
	conn.Commit()
}
