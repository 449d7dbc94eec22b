package postgres

import (
	"strconv"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/internal/extended/postgres/libpq"
	"playc/modules/internal/extended/postgres/pg"
	"playc/modules/module"
)

var dbSpec = module.Spec{
	Name:  "community.postgresql.postgresql_db",
	Doc:   "Creates, alters, renames, drops, dumps or restores a PostgreSQL database.",
	Check: true, TestedAgainst: pg.Servers,
	Result: &ir.Record{Name: "postgresql_db", Fields: []ir.Field{
		{Name: "db", Type: ir.Str}, {Name: "executed_commands", Type: ir.List},
		{Name: "cmd", Type: ir.Str}, {Name: "rc", Type: ir.Int}, {Name: "stdout", Type: ir.Str}, {Name: "stderr", Type: ir.Str},
	}},
	Main: module.Func[dbArgs](runDB),
}

type dbArgs struct {
	pg.Login
	DB             string              `aliases:"name" is:"required" doc:"The database."`
	State          string              `default:"present" choices:"absent|dump|present|rename|restore" doc:"What to do with it."`
	Owner          string              `default:"" doc:"The role that owns it."`
	Template       string              `default:"" doc:"The database that a new one is copied from."`
	Encoding       string              `default:"" doc:"Its encoding."`
	LCCollate      string              `default:"" doc:"The locale for sorting."`
	LCCtype        string              `default:"" doc:"The locale for classes of characters."`
	ICULocale      string              `default:"" doc:"Its ICU locale."`
	LocaleProvider string              `default:"" doc:"libc or icu."`
	ConnLimit      string              `default:"" doc:"How many sessions it admits."`
	Tablespace     string              `type:"path" default:"" doc:"Where its tables go."`
	Comment        argspec.Opt[string] `doc:"Its comment."`
	Force          bool                `default:"false" doc:"End its sessions in order to drop it."`
	MaintenanceDB  string              `default:"postgres" doc:"The database to log in to."`
	Target         string              `type:"path" default:"" doc:"The new name, or the dump, whose extension picks the format."`
	TargetOpts     string              `default:"" doc:"Shell words for pg_dump, pg_restore or psql."`
	DumpExtraArgs  string              `doc:"Shell words for pg_dump."`
}

func runDB(h *module.Handle, a *dbArgs) *value.Dict {
	if a.State == "rename" {
		a.checkRename(h)
	}
	a.Screen(h, a.Owner, a.ConnLimit, a.Encoding, a.DB, a.Template, a.Tablespace, a.SessionRole, a.Comment.V)
	if a.State == "dump" || a.State == "restore" {
		return a.transfer(h)
	}
	conn := a.Connect(h, a.MaintenanceDB)
	defer conn.Close()
	conn.Failure = pg.FailsWith("Database query failed: ")
	var steps []string
	switch found := a.lookUp(conn, a.DB); {
	case a.State == "rename":
		steps = a.rename(h, found != nil, a.lookUp(conn, a.Target) != nil)
	case a.State == "absent" && found != nil:
		if a.Force && conn.Major < 13 && !h.Check {
			h.WillChange("the database")
			conn.Rows("UPDATE pg_database SET datallowconn = false WHERE datname = %[1]s; "+
				"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %[1]s AND pid <> pg_backend_pid()", a.DB)
		}
		steps = []string{"DROP DATABASE " + libpq.Name(a.DB) + pg.When(a.Force && conn.Major >= 13, " WITH (FORCE)")}
	case a.State == "absent":
	case found == nil:
		steps = a.create(h, conn.Major >= 15)
	default:
		if why := a.conflict(found); why != "" && h.Check {
			return module.Fields("changed", true, "db", a.DB, "executed_commands", conn.Queries)
		} else if why != "" {
			h.Fail(why)
		}
		steps = a.alter(h, found)
	}
	for _, step := range steps {
		if !h.Check {
			conn.Change(step)
		}
	}
	return module.Fields("changed", len(steps) > 0, "db", a.DB, "executed_commands", conn.Queries)
}

func (a *dbArgs) lookUp(conn *libpq.Conn, name string) *value.Dict {
	locale, provider := "NULL", "NULL"
	if conn.Major >= 15 {
		locale, provider = "daticulocale", "CASE datlocprovider WHEN 'c' THEN 'libc' WHEN 'i' THEN 'icu' END"
	}
	if conn.Major >= 17 {
		locale = "datlocale"
	}
	// A new session pays for each catalog and function that it touches, so only what the task has is asked for.
	return conn.Row(`SELECT datconnlimit, pg_encoding_to_char(encoding), encoding = pg_char_to_encoding(%s) AS same_encoding,
		datcollate AS "LC_COLLATE", datctype AS "LC_CTYPE", `+locale+` AS "ICU_LOCALE", `+provider+` AS "LOCALE_PROVIDER"`+
		pg.When(a.Owner != "", ", pg_get_userbyid(datdba) AS owner")+
		pg.When(a.Tablespace != "", ", (SELECT spcname FROM pg_catalog.pg_tablespace t WHERE t.oid = dattablespace)")+
		pg.When(a.Comment.Given, ", shobj_description(oid, 'pg_database') AS comment")+
		" FROM pg_catalog.pg_database WHERE datname = %s", a.Encoding, name)
}

func (a *dbArgs) limit(h *module.Handle) string {
	if _, err := strconv.Atoi(strings.TrimSpace(a.ConnLimit)); err != nil && a.ConnLimit != "" {
		h.Fail("Database query failed: conn_limit must be a whole number, and is " + a.ConnLimit)
	}
	return pg.When(a.ConnLimit != "", " CONNECTION LIMIT "+a.ConnLimit)
}

func (a *dbArgs) create(h *module.Handle, hasICU bool) []string {
	steps := []string{"CREATE DATABASE " + libpq.Name(a.DB) + pg.Clause("OWNER", a.Owner, libpq.Name) + pg.Clause("TEMPLATE", a.Template, libpq.Name) +
		pg.Clause("ENCODING", a.Encoding, libpq.Text) + pg.Clause("LC_COLLATE", a.LCCollate, libpq.Text) + pg.Clause("LC_CTYPE", a.LCCtype, libpq.Text) +
		pg.When(hasICU, pg.Clause("ICU_LOCALE", a.ICULocale, libpq.Text)+pg.Clause("LOCALE_PROVIDER", a.LocaleProvider, libpq.Text)) +
		pg.Clause("TABLESPACE", a.Tablespace, libpq.Name) + a.limit(h)}
	if a.Comment.V != "" {
		steps = append(steps, pg.CommentOn("DATABASE", libpq.Name(a.DB), a.Comment.V))
	}
	return steps
}

// conflict names a difference that only a new database could mend.
func (a *dbArgs) conflict(found *value.Dict) string {
	if a.Encoding != "" && !value.Truth(found.At("same_encoding")) {
		return "Changing database encoding is not supported. Current encoding: " + pg.Cell(found, "pg_encoding_to_char")
	}
	for i, pair := range [...][2]string{{"LC_COLLATE", a.LCCollate}, {"LC_CTYPE", a.LCCtype}, {"ICU_LOCALE", a.ICULocale}, {"LOCALE_PROVIDER", a.LocaleProvider}} {
		if name, wanted := pair[0], pair[1]; wanted != "" && wanted != pg.Cell(found, name) {
			return "Changing " + name + " is not supported." + pg.When(i == 0, " ") + "Current " + name + ": " + value.Text(found.At(name))
		}
	}
	return ""
}

func (a *dbArgs) alter(h *module.Handle, found *value.Dict) (steps []string) {
	alter := "ALTER DATABASE " + libpq.Name(a.DB)
	if a.Owner != pg.Cell(found, "owner") {
		steps = append(steps, alter+" OWNER TO "+libpq.Name(a.Owner))
	}
	if a.ConnLimit != "" && a.ConnLimit != pg.Cell(found, "datconnlimit") {
		steps = append(steps, alter+a.limit(h))
	}
	if a.Tablespace != pg.Cell(found, "spcname") {
		steps = append(steps, alter+" SET TABLESPACE "+libpq.Name(a.Tablespace))
	}
	if a.Comment.V != pg.Cell(found, "comment") {
		steps = append(steps, pg.CommentOn("DATABASE", libpq.Name(a.DB), a.Comment.V))
	}
	return steps
}

func (a *dbArgs) checkRename(h *module.Handle) {
	h.Warn("The rename choice of the state option is deprecated and will be removed in version 5.0.0. Use the community.postgresql.postgresql_query module instead.")
	switch {
	case a.Target == "":
		h.Fail(`The "target" option must be defined when the "rename" option is used.`)
	case a.DB == a.Target:
		h.Fail(`The "name/db" option and the "target" option cannot be the same.`)
	case a.DB == a.MaintenanceDB:
		h.Fail(`The "maintenance_db" option and the "name/db" option cannot be the same.`)
	}
}

func (a *dbArgs) rename(h *module.Handle, hasOld, hasNew bool) []string {
	switch {
	case hasOld && hasNew:
		h.Fail("Both the source and the target databases exist.")
	case hasOld:
		return []string{"ALTER DATABASE " + libpq.Name(a.DB) + " RENAME TO " + libpq.Name(a.Target)}
	case !hasNew:
		h.Fail("The source and the target databases do not exist.")
	}
	return nil
}
