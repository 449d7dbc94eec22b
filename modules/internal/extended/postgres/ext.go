package postgres

import (
	"slices"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/internal/extended/postgres/libpq"
	"playc/modules/internal/extended/postgres/pg"
	"playc/modules/module"
)

var extSpec = module.Spec{
	Name:  "community.postgresql.postgresql_ext",
	Doc:   "Adds, updates or drops an extension in a PostgreSQL database.",
	Check: true, TestedAgainst: pg.Servers,
	Result: &ir.Record{Name: "postgresql_ext", Fields: []ir.Field{
		{Name: "db", Type: ir.Str}, {Name: "ext", Type: ir.Str}, {Name: "prev_version", Type: ir.Str}, {Name: "version", Type: ir.Str}, pg.Queries,
	}},
	Main: module.Func[extArgs](runExt),
}

type extArgs struct {
	pg.Login
	LoginDB string              `aliases:"db" is:"required" doc:"The database."`
	Ext     string              `aliases:"name" is:"required" doc:"The extension."`
	State   string              `default:"present" choices:"absent|present" doc:"Whether the database has it."`
	Version string              `doc:"The version to install or update to, or latest."`
	Schema  string              `doc:"The schema for a new one's objects."`
	Cascade bool                `default:"false" doc:"Also add what it needs, or drop what needs it."`
	Comment argspec.Opt[string] `doc:"Its comment."`
}

func runExt(h *module.Handle, a *extArgs) *value.Dict {
	a.Screen(h, a.Ext, a.Schema, a.Version, a.SessionRole, a.Comment.V)
	if a.Version != "" && a.State == "absent" {
		h.Warn("Parameter version is ignored when state=absent")
	}
	conn := a.ConnectInside(h, a.LoginDB)
	defer conn.Close()
	conn.Failure = pg.FailsWith("Management of PostgreSQL extension failed: ")
	before := pg.Cell(conn.Row("SELECT extversion FROM pg_catalog.pg_extension WHERE extname = %s", a.Ext), "extversion")
	after := before
	// The lists of what is available read every control file on the server, so an extension that is there spares them.
	if before == "" || a.State == "present" && a.Version != "" && a.Version != before {
		after = a.install(h, conn, before)
	} else if a.State == "absent" {
		conn.Change("DROP EXTENSION " + libpq.Name(a.Ext) + pg.When(a.Cascade, " CASCADE"))
		after = ""
	}
	if a.State == "present" && a.Comment.Given {
		found := conn.Row("SELECT obj_description(oid, 'pg_extension') FROM pg_catalog.pg_extension WHERE extname = %s", a.Ext)
		if a.Comment.V != pg.Cell(found, "obj_description") {
			conn.Change(pg.CommentOn("EXTENSION", libpq.Name(a.Ext), a.Comment.V))
		}
	}
	return module.Fields("changed", conn.Changed(), "db", a.LoginDB, "ext", a.Ext, "prev_version", before, "version", after, "queries", conn.Queries)
}

// install creates or updates the extension, and returns its version.
func (a *extArgs) install(h *module.Handle, conn *libpq.Conn, before string) string {
	wanted, named := a.Version, pg.When(a.Version != "latest", a.Version)
	if named == "" {
		found := conn.Row("SELECT default_version FROM pg_catalog.pg_available_extensions WHERE name = %s", a.Ext)
		if wanted = pg.Cell(found, "default_version"); found == nil {
			h.Failf("Extension %s is not available", a.Ext)
		} else if wanted == "" {
			h.Fail("Passed version 'latest' but no default_version available in extension control file")
		}
	}
	which := map[bool]string{true: "Latest", false: "Passed"}[named == ""] + " version '" + wanted + "'"
	switch {
	case a.State == "absent":
		return ""
	case before == wanted:
	case before == "":
		if a.Version != "" && !slices.Contains(conn.Column("SELECT version FROM pg_catalog.pg_available_extension_versions WHERE name = %s", a.Ext), wanted) {
			h.Fail(which + " is not available")
		}
		conn.Change("CREATE EXTENSION " + libpq.Name(a.Ext) + pg.Clause("WITH SCHEMA", a.Schema, libpq.Name) + pg.Clause("VERSION", named, libpq.Text) + pg.When(a.Cascade, " CASCADE"))
	case conn.Row("SELECT 1 FROM pg_extension_update_paths(%s) WHERE source = %s AND target = %s", a.Ext, before, wanted) == nil:
		h.Fail(which + " has no valid update path from the currently installed version '" + before + "'" + pg.When(named != "", " or the passed version is not available"))
	default:
		fresh := a.Connect(h, a.LoginDB) // some, such as TimescaleDB, update only in a session's first statement
		defer fresh.Close()
		fresh.Failure = conn.Failure
		fresh.Change("ALTER EXTENSION " + libpq.Name(a.Ext) + " UPDATE" + pg.Clause("TO", named, libpq.Text))
		conn.Queries = fresh.Queries
	}
	return wanted
}
