package postgres

import (
	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/internal/extended/postgres/libpq"
	"playc/modules/internal/extended/postgres/pg"
	"playc/modules/module"
)

var schemaSpec = module.Spec{
	Name:  "community.postgresql.postgresql_schema",
	Doc:   "Creates, alters or drops a schema in a PostgreSQL database.",
	Check: true, TestedAgainst: pg.Servers,
	Result: &ir.Record{Name: "postgresql_schema", Fields: []ir.Field{{Name: "schema", Type: ir.Str}, pg.Queries}},
	Main:   module.Func[schemaArgs](runSchema),
}

type schemaArgs struct {
	pg.Login
	LoginDB     string              `aliases:"db database" default:"postgres" doc:"The database."`
	Schema      string              `aliases:"name" is:"required" doc:"The schema."`
	State       string              `default:"present" choices:"absent|present" doc:"Whether it exists."`
	Owner       string              `default:"" doc:"The role that owns it."`
	Comment     argspec.Opt[string] `doc:"Its comment."`
	CascadeDrop bool                `default:"false" doc:"Drop what it holds, too."`
}

func runSchema(h *module.Handle, a *schemaArgs) *value.Dict {
	a.Screen(h, a.Schema, a.Owner, a.SessionRole, a.Comment.V)
	conn := a.ConnectInside(h, a.LoginDB)
	defer conn.Close()
	conn.Failure = pg.FailsWith("Database query failed: ")
	found := conn.Row("SELECT schema_owner"+pg.When(a.Comment.Given, ", (SELECT obj_description(oid, 'pg_namespace') FROM pg_catalog.pg_namespace WHERE nspname = %[1]s)")+
		" FROM information_schema.schemata WHERE schema_name = %[1]s", a.Schema)
	name := func() string { return pg.Dotted(h, a.Schema, "schema", 2) }
	switch {
	case a.State == "absent" && found != nil:
		conn.Change("DROP SCHEMA " + name() + pg.When(a.CascadeDrop, " CASCADE"))
	case a.State == "absent":
	case found == nil:
		conn.Change("CREATE SCHEMA " + name() + pg.Clause("AUTHORIZATION", a.Owner, libpq.Name))
	case a.Owner != "" && a.Owner != pg.Cell(found, "schema_owner"):
		conn.Change("ALTER SCHEMA " + name() + " OWNER TO " + libpq.Name(a.Owner))
	}
	if a.State == "present" && a.Comment.Given && (found == nil || a.Comment.V != pg.Cell(found, "obj_description")) {
		conn.Change(pg.CommentOn("SCHEMA", libpq.Name(a.Schema), a.Comment.V))
	}
	result := module.Fields("changed", conn.Changed(), "schema", a.Schema)
	if !h.Check {
		module.Add(result, "queries", conn.Queries)
	}
	return result
}
