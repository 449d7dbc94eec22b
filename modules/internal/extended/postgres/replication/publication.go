// Package replication has the modules for PostgreSQL's logical replication.
package replication

import (
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/internal/extended/postgres/libpq"
	"playc/modules/internal/extended/postgres/pg"
	"playc/modules/module"
)

// Publication is the module postgresql_publication.
var Publication = module.Spec{
	Name:  "community.postgresql.postgresql_publication",
	Doc:   "Creates, alters or drops a PostgreSQL publication.",
	Check: true, TestedAgainst: pg.Servers,
	Rules: argspec.Rules{MutuallyExclusive: [][]string{{"tables", "tables_in_schema", "columns"}, {"rowfilters", "tables_in_schema"}}},
	Result: &ir.Record{Name: "postgresql_publication", Fields: []ir.Field{
		{Name: "exists", Type: ir.Bool}, {Name: "alltables", Type: ir.Bool}, {Name: "tables", Type: ir.List}, {Name: "parameters"}, {Name: "owner", Type: ir.Str},
		{Name: "schemas", Type: ir.List}, {Name: "columns"}, {Name: "rowfilters"}, {Name: "comment", Type: ir.Str}, pg.Queries,
	}},
	Main: module.Func[publicationArgs](runPublication),
}

type publicationArgs struct {
	pg.Login
	LoginDB        string              `aliases:"db" doc:"The database."`
	Name           string              `is:"required" doc:"The publication."`
	State          string              `default:"present" choices:"absent|present" doc:"Whether it exists."`
	Tables         []string            `doc:"Its tables. A new one without any has them all."`
	Parameters     *value.Dict         `doc:"Its settings, such as publish."`
	Owner          string              `doc:"The role that owns it."`
	Comment        argspec.Opt[string] `doc:"Its comment."`
	Cascade        bool                `default:"false" doc:"Also drop what depends on it."`
	TablesInSchema []string            `doc:"Schemas whose tables it has."`
	Columns        *value.Dict         `doc:"The columns of each table."`
	Rowfilters     *value.Dict         `doc:"A condition for each table's rows."`
}

// published is a table in a publication.
type published struct {
	table   string   // quoted, with its schema
	columns []string // none stands for all
	filter  string
}

func (p published) spell(h *module.Handle) string {
	columns := make([]string, len(p.columns))
	for i, column := range p.columns {
		columns[i] = pg.Dotted(h, column, "column", 4)
	}
	return p.table + pg.When(len(columns) > 0, " ("+strings.Join(columns, ", ")+")") + pg.When(p.filter != "", " WHERE "+p.filter) // which is SQL, as much as a query is
}

func spellAll(h *module.Handle, tables []published) string {
	spelt := make([]string, len(tables))
	for i, table := range tables {
		spelt[i] = table.spell(h)
	}
	return strings.Join(spelt, ", ")
}

func texts(list value.Value) (all []string) {
	items, _ := value.Items(list) // None has none
	for _, item := range items {
		all = append(all, strings.TrimSpace(value.Text(item)))
	}
	return all
}

func sameMembers(a, b []string) bool {
	return slices.Equal(slices.Compact(slices.Sorted(slices.Values(a))), slices.Compact(slices.Sorted(slices.Values(b))))
}

func (a *publicationArgs) wanted(h *module.Handle) (tables []published) {
	qualified := func(table string) string {
		return pg.Dotted(h, pg.When(!strings.Contains(table, "."), "public.")+strings.TrimSpace(table), "table", 3)
	}
	filters := map[string]string{}
	for table, v := range a.Rowfilters.All() {
		filter := strings.TrimSpace(value.TextOrEmpty(v))
		if strings.HasPrefix(strings.ToLower(filter), "where") {
			filter = strings.TrimSpace(filter[len("where"):])
		}
		filters[qualified(table)] = filter
	}
	for _, table := range a.Tables {
		tables = append(tables, published{qualified(table), nil, filters[qualified(table)]})
	}
	for table, columns := range a.Columns.All() {
		tables = append(tables, published{qualified(table), texts(columns), filters[qualified(table)]})
	}
	return tables
}

func runPublication(h *module.Handle, a *publicationArgs) *value.Dict {
	a.Screen(h, slices.Concat([]string{a.Name}, a.Tables, []string{a.Owner, a.SessionRole}, pg.Assignments(a.Parameters, value.Text), []string{a.Comment.V})...)
	conn := a.ConnectInside(h, a.LoginDB)
	defer conn.Close()
	switch conn.Atomic = !h.Check; { // so that no row goes unpublished between two steps
	case conn.Major >= 15:
	case a.TablesInSchema != nil:
		h.Fail("Publication of tables in schema is supported by PostgreSQL 15 or greater")
	case a.Columns.Len() > 0:
		h.Fail("Publication of columns is supported by PostgreSQL 15 or greater")
	case a.Rowfilters != nil:
		h.Fail("Row filtering is supported by PostgreSQL 15 or greater")
	}
	name, wanted := pg.Dotted(h, a.Name, "publication", 1), a.wanted(h)
	found, held := a.look(conn)
	switch exists := value.Truth(found.At("exists")); {
	case a.State == "absent":
		if exists {
			conn.Change("DROP PUBLICATION " + name + pg.When(a.Cascade, " CASCADE"))
		}
		if conn.Commit(); !h.Check {
			found = module.Fields("exists", false)
		}
		return module.Add(found, "changed", exists, "queries", conn.Queries)
	case exists && wanted != nil && (value.Truth(found.At("alltables")) || a.needsNewColumns(conn, wanted, held)):
		conn.Change("ALTER PUBLICATION " + name + " SET TABLE " + spellAll(h, wanted))
		a.alter(h, conn, "ALTER PUBLICATION "+name, found)
	case exists:
		a.alterTables(h, conn, "ALTER PUBLICATION "+name, wanted, held)
		a.alter(h, conn, "ALTER PUBLICATION "+name, found)
	default:
		conn.Change("CREATE PUBLICATION " + name + " FOR " + a.scope(h, wanted) +
			pg.When(a.Parameters.Len() > 0, " WITH ("+pg.Phrase(h, "parameters", strings.Join(pg.Assignments(a.Parameters, pg.AsText), ", "))+")"))
	}
	if a.Owner != "" && a.Owner != pg.Cell(found, "owner") {
		conn.Change("ALTER PUBLICATION " + name + " OWNER TO " + libpq.Name(a.Owner))
	}
	if a.Comment.Given && !value.Equal(value.String(a.Comment.V), found.At("comment")) {
		conn.Change(pg.CommentOn("PUBLICATION", name, a.Comment.V))
	}
	if conn.Commit(); conn.Changed() {
		found, _ = a.look(conn)
	}
	return module.Add(found, "changed", conn.Changed(), "queries", conn.Queries)
}

func (a *publicationArgs) scope(h *module.Handle, wanted []published) string {
	var schemas []string
	for _, schema := range a.TablesInSchema {
		schemas = append(schemas, pg.Dotted(h, schema, "schema", 2))
	}
	switch {
	case wanted != nil:
		return "TABLE " + spellAll(h, wanted)
	case schemas != nil:
		return "TABLES IN SCHEMA " + strings.Join(schemas, ", ")
	}
	return "ALL TABLES"
}

func (a *publicationArgs) look(conn *libpq.Conn) (found *value.Dict, held []published) {
	row := conn.Row("SELECT *, pg_get_userbyid(pubowner), obj_description(oid, 'pg_publication') FROM pg_catalog.pg_publication WHERE pubname = %s", a.Name)
	all, tables, columns, filters, parameters := value.Truth(row.At("puballtables")), value.NewList(), module.Fields(), module.Fields(), module.Fields()
	found = module.Fields("exists", row != nil, "alltables", all, "tables", tables, "parameters", parameters, "owner", pg.Cell(row, "pg_get_userbyid"),
		"schemas", []string{}, "columns", columns, "rowfilters", filters)
	if row == nil {
		return found, nil
	}
	publish := module.Fields("insert", row.At("pubinsert"), "update", row.At("pubupdate"), "delete", row.At("pubdelete"))
	if parameters.Set("publish", publish); value.Truth(row.At("pubtruncate")) {
		publish.Set("truncate", value.True)
	}
	if conn.Major >= 15 {
		module.Add(found, "schemas", conn.Column("SELECT nspname FROM pg_catalog.pg_namespace n JOIN pg_catalog.pg_publication_namespace ON pnnspid = n.oid WHERE pnpubid = %s", pg.Cell(row, "oid")))
	}
	for _, table := range conn.Rows("SELECT * FROM pg_catalog.pg_publication_tables WHERE pubname = %s"+pg.When(all, " AND false"), a.Name) {
		p := published{libpq.Name(pg.Cell(table, "schemaname")) + "." + libpq.Name(pg.Cell(table, "tablename")), texts(table.At("attnames")), pg.Cell(table, "rowfilter")}
		if tables.Append(value.String(p.table)); conn.Major >= 15 {
			module.Add(columns, p.table, p.columns)
		}
		if held = append(held, p); p.filter != "" {
			module.Add(filters, p.table, p.filter)
		}
	}
	return module.Add(found, "comment", pg.Cell(row, "obj_description")), held
}

func findTable(tables []published, name string) (table published, ok bool) {
	if at := slices.IndexFunc(tables, func(p published) bool { return p.table == name }); at >= 0 {
		return tables[at], true
	}
	return table, false
}

// sameFilter overlooks the spaces and quotes that the server puts in.
func (p published) sameFilter(other published) bool {
	even := strings.NewReplacer(`"`, "", " ", "")
	return even.Replace(p.filter) == even.Replace(other.filter)
}

func (a *publicationArgs) needsNewColumns(conn *libpq.Conn, wanted, held []published) bool {
	return a.Columns.Len() > 0 && slices.ContainsFunc(wanted, func(p published) bool {
		has, ok := findTable(held, p.table)
		if ok && p.columns == nil {
			p.columns = conn.Column("SELECT attname FROM pg_catalog.pg_attribute WHERE attrelid = %s::regclass AND attnum > 0 AND NOT attisdropped", p.table)
		}
		return ok && (!sameMembers(p.columns, has.columns) || p.filter != "" && !p.sameFilter(has))
	})
}

func (a *publicationArgs) alterTables(h *module.Handle, conn *libpq.Conn, alter string, wanted, held []published) {
	for _, p := range wanted {
		has, ok := findTable(held, p.table)
		if ok && (a.Columns.Len() > 0 || p.sameFilter(has)) {
			continue
		} else if ok {
			conn.Change(alter + " DROP TABLE " + p.table)
		}
		conn.Change(alter + " ADD TABLE " + p.spell(h))
	}
	for _, p := range held {
		if _, stays := findTable(wanted, p.table); !stays && wanted != nil {
			conn.Change(alter + " DROP TABLE " + p.table)
		}
	}
}

// alter mends the schemas and the settings.
func (a *publicationArgs) alter(h *module.Handle, conn *libpq.Conn, alter string, found *value.Dict) {
	schemas := texts(found.At("schemas"))
	for _, schema := range a.TablesInSchema {
		if !slices.Contains(schemas, schema) {
			conn.Change(alter + " ADD TABLES IN SCHEMA " + pg.Dotted(h, schema, "schema", 2))
		}
	}
	for _, schema := range schemas {
		if a.TablesInSchema != nil && !slices.Contains(a.TablesInSchema, schema) {
			conn.Change(alter + " DROP TABLES IN SCHEMA " + libpq.Name(schema))
		}
	}
	for name, v := range a.Parameters.All() {
		differs := name != "publish" // of the others, the reference knows nothing
		publish, _ := value.GetItem(found.At("parameters"), value.String("publish")).(*value.Dict)
		for action, on := range publish.All() {
			differs = differs || value.Truth(on) != slices.Contains(strings.Split(value.Text(v), ","), action)
		}
		if differs {
			conn.Change(alter + " SET (" + pg.Phrase(h, "a name in parameters", name) + " = " + pg.AsText(v) + ")")
		}
	}
}
