package postgres

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"playc/ir"
	"playc/ir/value"
	"playc/ir/value/pypath"
	"playc/modules/internal/extended/postgres/libpq"
	"playc/modules/internal/extended/postgres/pg"
	"playc/modules/module"
)

var pingSpec = module.Spec{
	Name:  "community.postgresql.postgresql_ping",
	Doc:   "Tells whether a PostgreSQL server lets a role in, and its version.",
	Check: true, TestedAgainst: pg.Servers,
	Result: &ir.Record{Name: "postgresql_ping", Fields: []ir.Field{{Name: "is_available", Type: ir.Bool}, {Name: "server_version"}, {Name: "conn_err_msg", Type: ir.Str}}},
	Main:   module.Func[pingArgs](runPing),
}

var infoSpec = module.Spec{
	Name:  "community.postgresql.postgresql_info",
	Doc:   "Describes a PostgreSQL server.",
	Check: true, TestedAgainst: pg.Servers,
	Result: &ir.Record{Name: "postgresql_info", Fields: []ir.Field{
		{Name: "version"}, {Name: "in_recovery"}, {Name: "tablespaces"}, {Name: "databases"}, {Name: "replications"},
		{Name: "repl_slots"}, {Name: "settings"}, {Name: "roles"}, {Name: "pending_restart_settings", Type: ir.List},
	}},
	Main: module.Func[infoArgs](runInfo),
}

type pingArgs struct {
	pg.Login
	LoginDB string `aliases:"db" doc:"The database to log in to."`
}

type infoArgs struct {
	pg.Login
	LoginDB string   `doc:"The database to log in to."`
	Filter  []string `doc:"Patterns for the topics to gather or, after a !, to leave out."`
}

func runPing(h *module.Handle, a *pingArgs) *value.Dict {
	a.Screen(h, a.SessionRole)
	conn, why := a.Visit(h, a.LoginDB)
	version := module.Fields()
	if conn != nil {
		defer conn.Close()
		raw := conn.Column("SELECT version()")[0]
		var full string
		var minor int
		_, _ = fmt.Sscanf(raw, "PostgreSQL %s", &full)
		_, _ = fmt.Sscanf(full, "%d.%d", new(int), &minor) // a beta has none
		module.Add(version, "major", conn.Major, "minor", minor, "full", full, "raw", raw)
	}
	return module.Fields("changed", false, "is_available", conn != nil, "server_version", version, "conn_err_msg", why)
}

func runInfo(h *module.Handle, a *infoArgs) *value.Dict {
	a.Screen(h, a.SessionRole)
	conn := a.Connect(h, a.LoginDB)
	defer conn.Close()
	result, pending := module.Fields(), value.NewList()
	listing := func(sql string) func() value.Value { return func() value.Value { return keyed(conn.Rows(sql)) } }
	for _, topic := range []struct {
		name   string
		gather func() value.Value
	}{
		{"version", func() value.Value {
			return conn.Row("SELECT n / 10000 AS major, n % 100 AS minor, NULL AS patch, n / 10000 || '.' || n % 100 AS full, version() AS raw " +
				"FROM CAST(current_setting('server_version_num') AS int) AS n")
		}},
		{"in_recovery", func() value.Value { return conn.Row("SELECT pg_is_in_recovery()").At("pg_is_in_recovery") }},
		{"tablespaces", listing("SELECT spcname, pg_get_userbyid(spcowner) AS spcowner, coalesce(spcacl::text, '') AS spcacl, " +
			"coalesce(spcoptions, '{}') AS spcoptions FROM pg_catalog.pg_tablespace")},
		{"databases", func() value.Value { return a.databases(h, conn) }},
		{"replications", listing("SELECT pid, pg_get_userbyid(usesysid) AS usename, coalesce(application_name, '') AS app_name, client_addr::text, " +
			"coalesce(client_hostname, '') AS client_hostname, backend_start::text, state FROM pg_catalog.pg_stat_replication")},
		{"repl_slots", listing("SELECT slot_name, plugin, slot_type, database, active FROM pg_catalog.pg_replication_slots")},
		{"settings", func() value.Value { return allSettings(conn, pending) }},
		{"roles", func() value.Value { return allRoles(conn) }},
	} {
		if a.wants(topic.name) {
			result.Set(topic.name, topic.gather())
		} else if result.Set(topic.name, module.Fields()); topic.name == "in_recovery" {
			result.Set(topic.name, value.None)
		}
	}
	return result.Set("pending_restart_settings", pending)
}

// wants goes by the patterns that name topics and, only if there are none, by those that leave topics out.
func (a *infoArgs) wants(topic string) bool {
	named := slices.DeleteFunc(slices.Clone(a.Filter), func(pattern string) bool { return strings.HasPrefix(pattern, "!") })
	matches := func(pattern string) bool { return pypath.Match(strings.TrimLeft(pattern, "!"), topic) }
	if len(named) > 0 {
		return slices.ContainsFunc(named, matches)
	}
	return !slices.ContainsFunc(a.Filter, matches)
}

// keyed files each row under its first value, which it takes out.
func keyed(rows []*value.Dict) *value.Dict {
	all := value.NewDict(len(rows))
	for _, row := range rows {
		key, _ := row.Remove(row.Entries()[0].Key)
		all.Set(value.Text(key), row)
	}
	return all
}

func allSettings(conn *libpq.Conn, pending *value.List) *value.Dict {
	rows := conn.Rows("SELECT name, setting, coalesce(unit, '') AS unit, context, vartype, coalesce(boot_val, '') AS boot_val, coalesce(min_val, '') AS min_val, " +
		"coalesce(max_val, '') AS max_val, coalesce(sourcefile, '') AS sourcefile, current_setting(name) AS pretty_val, pending_restart FROM pg_catalog.pg_settings")
	for _, row := range rows {
		if size := bytesIn(pg.Cell(row, "unit")); size > 1 {
			n, _ := strconv.ParseInt(pg.Cell(row, "setting"), 10, 64)
			module.Add(row, "val_in_bytes", max(n, 0)*size)
		}
		if value.Truth(row.At("pending_restart")) {
			pending.Append(row.At("name"))
		}
	}
	return keyed(rows)
}

func allRoles(conn *libpq.Conn) *value.Dict {
	rows := conn.Rows("SELECT rolname, rolsuper AS superuser, rolcanlogin AS canlogin, rolvaliduntil AS valid_until, " +
		"ARRAY(SELECT g.rolname FROM pg_catalog.pg_auth_members m JOIN pg_catalog.pg_roles g ON g.oid = m.roleid WHERE m.member = r.oid) AS member_of " +
		"FROM pg_catalog.pg_roles r WHERE rolname !~ '^pg_'")
	for _, row := range rows {
		module.Add(row, "valid_until", pg.Cell(row, "valid_until"))
	}
	return keyed(rows)
}

func (a *infoArgs) databases(h *module.Handle, conn *libpq.Conn) *value.Dict {
	rows := conn.Rows("SELECT datname, pg_get_userbyid(datdba) AS owner, pg_encoding_to_char(encoding) AS encoding, datcollate AS collate, datctype AS ctype, " +
		"coalesce(array_to_string(datacl, chr(10)), '') AS access_priv, " +
		"CASE WHEN has_database_privilege(oid, 'CONNECT') THEN pg_database_size(oid)::text ELSE 'No Access' END AS size " +
		"FROM pg_catalog.pg_database WHERE datname <> 'template0'")
	// An ordinary role may read only some of these columns.
	visible := conn.Column("SELECT attname FROM pg_catalog.pg_attribute WHERE attrelid = 'pg_catalog.pg_subscription'::regclass AND attnum > 0 " +
		"AND has_column_privilege(attrelid, attnum, 'SELECT') ORDER BY attnum")
	for _, row := range rows {
		if !a.lookInside(h, row) {
			module.Add(row, "namespaces", module.Fields(), "extensions", module.Fields(), "languages", module.Fields(), "error", "Could not connect to the database.")
			continue
		}
		row.Set("subscriptions", keyed(conn.Rows("SELECT subname, "+libpq.List(visible, libpq.Name)+", pg_get_userbyid(subowner) AS ownername FROM pg_catalog.pg_subscription "+
			"WHERE subdbid = (SELECT oid FROM pg_catalog.pg_database WHERE datname = %s)", pg.Cell(row, "datname"))))
	}
	return keyed(rows)
}

var numberedVersion = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\d+)(?:-(\d+)|\.(\d+)(?:-+\d+)?)?(?:\.\d+(?:-+\d+)?)*$`)
})

func (a *infoArgs) lookInside(h *module.Handle, db *value.Dict) bool {
	conn, _ := a.Visit(h, pg.Cell(db, "datname"))
	if conn == nil {
		return false
	}
	defer conn.Close()
	extensions := conn.Rows("SELECT extname, extversion, nspname, obj_description(e.oid, 'pg_extension') AS description " +
		"FROM pg_catalog.pg_extension e LEFT JOIN pg_catalog.pg_namespace n ON n.oid = extnamespace")
	for _, row := range extensions {
		version := module.Fields("major", nil, "minor", nil, "raw", row.At("extversion"))
		if parts := numberedVersion().FindStringSubmatch(pg.Cell(row, "extversion")); parts != nil {
			for key, digits := range map[string]string{"major": parts[1], "minor": parts[2] + parts[3]} {
				if n, err := strconv.Atoi(digits); err == nil {
					module.Add(version, key, n)
				}
			}
		}
		row.Set("extversion", version)
	}
	module.Add(db,
		"namespaces", keyed(conn.Rows("SELECT nspname, pg_get_userbyid(nspowner) AS nspowner, coalesce(nspacl::text, '') AS nspacl FROM pg_catalog.pg_namespace")),
		"extensions", keyed(extensions),
		"languages", keyed(conn.Rows("SELECT lanname, pg_get_userbyid(lanowner) AS lanowner, coalesce(lanacl::text, '') AS lanacl FROM pg_catalog.pg_language")),
		"publications", keyed(conn.Rows("SELECT pubname, *, pg_get_userbyid(pubowner) AS ownername FROM pg_catalog.pg_publication")))
	return true
}
