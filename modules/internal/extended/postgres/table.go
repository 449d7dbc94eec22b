package postgres

import (
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/internal/extended/postgres/libpq"
	"playc/modules/internal/extended/postgres/pg"
	"playc/modules/module"
)

var tableSpec = module.Spec{
	Name:  "community.postgresql.postgresql_table",
	Doc:   "Creates, empties, renames or drops a PostgreSQL table. It never alters an existing one's columns.",
	Check: true, TestedAgainst: pg.Servers,
	Result: &ir.Record{Name: "postgresql_table", Fields: []ir.Field{
		{Name: "table", Type: ir.Str}, {Name: "state", Type: ir.Str}, {Name: "owner", Type: ir.Str}, {Name: "tablespace", Type: ir.Str},
		{Name: "storage_params", Type: ir.List}, pg.Queries,
	}},
	Main: module.Func[tableArgs](runTable),
}

type tableArgs struct {
	pg.Login
	LoginDB       string   `aliases:"db" default:"" doc:"The database."`
	Table         string   `aliases:"name" is:"required" doc:"The table, with its schema unless that is public."`
	State         string   `default:"present" choices:"absent|present" doc:"Whether it exists."`
	Columns       []string `doc:"A new table's columns, in SQL."`
	Like          string   `doc:"A table whose columns a new one takes."`
	Including     string   `doc:"What else it takes, such as indexes,comments."`
	Unlogged      bool     `default:"false" doc:"Keep a new table out of the write-ahead log."`
	Owner         string   `doc:"The role that owns it."`
	Tablespace    string   `doc:"Where it is stored."`
	StorageParams []string `doc:"Settings such as fillfactor=10."`
	Rename        string   `doc:"A new name."`
	Truncate      bool     `default:"false" doc:"Delete all its rows."`
	Cascade       bool     `default:"false" doc:"Also drop what depends on it."`
}

func runTable(h *module.Handle, a *tableArgs) *value.Dict {
	a.Screen(h, slices.Concat([]string{a.Table, a.Tablespace, a.Owner, a.Like, a.Including, a.Rename}, a.StorageParams, a.Columns, []string{a.SessionRole})...)
	a.checkArgs(h)
	conn := a.ConnectInside(h, a.LoginDB)
	defer conn.Close()
	conn.Atomic = true
	name, found := pg.Dotted(h, a.Table, "table", 3), describeTable(conn, a.Table)
	switch {
	case a.State == "absent" && found != nil:
		conn.Change("DROP TABLE " + name + pg.When(a.Cascade, " CASCADE"))
	case a.State == "absent":
	case a.Truncate:
		conn.Change("TRUNCATE TABLE " + name)
	case a.Rename != "":
		conn.Change("ALTER TABLE " + name + " RENAME TO " + pg.Dotted(h, a.Rename, "table", 3))
	case found == nil || a.Like != "":
		a.create(h, conn, name)
	default:
		a.alter(h, conn, name, found)
	}
	result := module.Fields("table", a.Table, "state", pg.When(found != nil, "present")).Update(found)
	if conn.Commit(); conn.Changed() {
		if found = describeTable(conn, pg.When(a.Rename == "", a.Table)+a.Rename); found == nil {
			module.Add(result, "state", "absent")
		} else {
			module.Add(result.Update(found), "state", "present")
		}
	}
	return module.Add(result, "queries", conn.Queries, "changed", conn.Changed())
}

func (a *tableArgs) checkArgs(h *module.Handle) {
	if a.State == "present" && a.Cascade {
		h.Warn("cascade=true is ignored when state=present")
	}
	switch shapes := len(a.Columns)+len(a.StorageParams) > 0 || a.Unlogged || a.Like+a.Owner+a.Tablespace+a.Including != ""; {
	case a.State == "absent" && (a.Truncate || a.Rename != "" || shapes):
		h.Fail(a.Table + ": state=absent is mutually exclusive with: truncate, rename, columns, tablespace, including, like, storage_params, unlogged, owner")
	case a.Truncate && (a.Rename != "" || shapes):
		h.Fail(a.Table + ": truncate is mutually exclusive with: rename, columns, like, unlogged, including, storage_params, owner, tablespace")
	case a.Rename != "" && shapes:
		h.Fail(a.Table + ": rename is mutually exclusive with: columns, like, unlogged, including, storage_params, owner, tablespace")
	case a.Like != "" && len(a.Columns) > 0:
		h.Fail(a.Table + ": like and columns params are mutually exclusive")
	case a.Including != "" && a.Like == "":
		h.Fail(a.Table + ": including param needs like param specified")
	}
}

func describeTable(conn *libpq.Conn, name string) *value.Dict {
	parts := strings.Split("public."+name, ".")
	return conn.Row("SELECT pg_get_userbyid(relowner) AS owner, coalesce((SELECT spcname FROM pg_catalog.pg_tablespace t WHERE t.oid = reltablespace), '') AS tablespace, "+
		"coalesce(reloptions, '{}') AS storage_params FROM pg_catalog.pg_class WHERE relkind IN ('r', 'p') AND relname = %s "+
		"AND relnamespace = (SELECT oid FROM pg_catalog.pg_namespace WHERE nspname = %s)", parts[len(parts)-1], parts[len(parts)-2])
}

func (a *tableArgs) storage(h *module.Handle) string {
	return pg.Phrase(h, "storage_params", strings.Join(a.StorageParams, ","))
}

func (a *tableArgs) create(h *module.Handle, conn *libpq.Conn, name string) {
	shape := strings.Join(a.Columns, ",") // which are SQL, as much as a query is
	if a.Like != "" {
		shape = "LIKE " + pg.Dotted(h, a.Like, "table", 3) + pg.When(a.Including != "", " INCLUDING "+strings.ReplaceAll(pg.Phrase(h, "including", a.Including), ",", " INCLUDING "))
	}
	conn.Change("CREATE " + pg.When(a.Unlogged, "UNLOGGED ") + "TABLE " + name + " (" + shape + ")" +
		pg.When(len(a.StorageParams) > 0, " WITH ("+a.storage(h)+")") + pg.Clause("TABLESPACE", a.Tablespace, libpq.Name))
	if a.Owner != "" && a.Like == "" { // the reference leaves a copy to whoever made it
		conn.Change("ALTER TABLE " + name + " OWNER TO " + libpq.Name(a.Owner))
	}
}

func (a *tableArgs) alter(h *module.Handle, conn *libpq.Conn, name string, found *value.Dict) {
	if a.Tablespace != "" && a.Tablespace != pg.Cell(found, "tablespace") {
		conn.Change("ALTER TABLE " + name + " SET TABLESPACE " + libpq.Name(a.Tablespace))
	}
	if a.Owner != "" && a.Owner != pg.Cell(found, "owner") {
		conn.Change("ALTER TABLE " + name + " OWNER TO " + libpq.Name(a.Owner))
	}
	lacks := func(setting string) bool {
		has, _ := value.Contains(found.At("storage_params"), value.String(strings.Trim(setting, " ")))
		return !has
	}
	if len(a.StorageParams) > 0 && slices.ContainsFunc(strings.Split(a.storage(h), ","), lacks) {
		conn.Change("ALTER TABLE " + name + " SET (" + a.storage(h) + ")")
	}
}
