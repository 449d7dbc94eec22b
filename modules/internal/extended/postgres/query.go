package postgres

import (
	"errors"
	"strings"
	"time"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/internal/extended/database"
	"playc/modules/internal/extended/postgres/libpq"
	"playc/modules/internal/extended/postgres/pg"
	"playc/modules/module"
)

var querySpec = module.Spec{
	Name:  "community.postgresql.postgresql_query",
	Doc:   "Runs SQL in PostgreSQL. In check mode it runs too, and is rolled back.",
	Check: true, TestedAgainst: pg.Servers,
	Rules: argspec.Rules{MutuallyExclusive: [][]string{{"positional_args", "named_args"}}},
	Result: &ir.Record{Name: "postgresql_query", Fields: []ir.Field{
		{Name: "query", Type: ir.Str}, {Name: "query_list", Type: ir.List}, {Name: "statusmessage", Type: ir.Str}, {Name: "query_result"},
		{Name: "query_all_results", Type: ir.List}, {Name: "rowcount", Type: ir.Int}, {Name: "execution_time_ms", Type: ir.List},
	}},
	Main: module.Func[queryArgs](runQuery),
}

type queryArgs struct {
	pg.Login
	database.Arguments
	LoginDB    string      `aliases:"db" doc:"The database."`
	Query      value.Value `doc:"A query, or a list of them."`
	Autocommit bool        `default:"false" doc:"Run outside a transaction, as VACUUM must."`
	Encoding   string      `doc:"The client's encoding. Text arrives as Unicode with any."`
	SearchPath []string    `doc:"The schemas to look in."`
}

func runQuery(h *module.Handle, a *queryArgs) *value.Dict {
	queries, isList := a.Query.(*value.List)
	if _, isText := a.Query.(value.Str); isText {
		queries = value.NewList(a.Query)
	} else if !isList || queries.Len() == 0 {
		h.Fail("query argument must be of type string or list")
	}
	if a.Screen(h, a.SessionRole); a.Autocommit && h.Check {
		h.Fail("Using autocommit is mutually exclusive with check_mode")
	}
	conn := a.ConnectInside(h, a.LoginDB)
	defer conn.Close()
	a.setUp(h, conn)
	args, result := arraysAsText(a.Given()), module.Fields("query_list", queries)
	changed, count, results, times := false, int64(0), value.NewList(), value.NewList()
	for _, query := range queries.Items() {
		start := time.Now()
		sql, answer, err := ask(conn, value.Text(query), args)
		if err != nil {
			h.Failf("Cannot execute SQL '%s' %s: %s, query list: %s", value.Text(query), value.Text(args), err, value.Text(queries))
		}
		times.Append(database.Milliseconds(start))
		rows := module.Value(answer.Rows)
		if answer.Rows == nil {
			rows = module.Fields()
		}
		results.Append(rows)
		changed, count = changed || isChange(answer), count+answer.Count
		module.Add(result, "query", sql, "statusmessage", answer.Status, "query_result", rows)
	}
	if !a.Autocommit {
		conn.Commit()
	}
	if !changed {
		conn.Queries = nil
	}
	return module.Add(result, "changed", changed, "query_all_results", results, "rowcount", count, "execution_time_ms", times)
}

func (a *queryArgs) setUp(h *module.Handle, conn *libpq.Conn) {
	if a.Encoding != "" {
		switch name := conn.Column("SELECT pg_encoding_to_char(pg_char_to_encoding(%s))", a.Encoding)[0]; {
		case name == "" && a.Encoding != "auto":
			h.Failf(`unable to connect to database: invalid value for parameter "client_encoding": "%s"`, a.Encoding)
		case name != "UTF8" && conn.Parameter("server_encoding") == "SQL_ASCII":
			h.Refuse("the encoding " + a.Encoding + " in a database with SQL_ASCII")
		}
	}
	conn.Atomic = !a.Autocommit
	if conn.Prepare(""); !h.Check {
		h.WillChange("the database") // the query may commit by itself
	}
	if len(a.SearchPath) > 0 {
		conn.Must("SET search_path TO " + libpq.List(a.SearchPath, func(name string) string { return pg.Phrase(h, "search_path", strings.Trim(name, " ")) }))
	}
}

// arraysAsText spells each argument that is a list as the reference does: Python's text, in braces.
func arraysAsText(args value.Value) value.Value {
	spell := func(v value.Value) value.Value {
		if list, ok := v.(*value.List); ok {
			return value.String("{" + strings.Trim(value.Text(list), "[]") + "}")
		}
		return v
	}
	switch given := args.(type) {
	case *value.List:
		spelt := value.NewList()
		for _, item := range given.Items() {
			spelt.Append(spell(item))
		}
		return spelt
	case *value.Dict:
		spelt := given.Copy()
		for _, e := range given.Entries() {
			spelt.Put(e.Key, spell(e.Value))
		}
		return spelt
	}
	return args
}

func ask(conn *libpq.Conn, query string, args value.Value) (sql string, answer libpq.Result, err error) {
	if args != value.None && !conn.QuotesPlainly() {
		return "", answer, errors.New("an earlier query changed standard_conforming_strings or client_encoding, so arguments cannot be quoted: use a task of its own")
	}
	if sql, err = database.Bind(query, args, libpq.Literal); err == nil {
		answer, err = conn.Try(sql)
	}
	if err == nil && answer.Status == "" {
		err = errors.New("can't execute an empty query")
	}
	if words := strings.Join(strings.Fields(strings.ToUpper(query)), " "); strings.HasPrefix(answer.Status, "COPY") && strings.Contains(words, " TO STDOUT") {
		err = errors.New("can't execute COPY TO: a task has no output for its rows")
	}
	return sql, answer, err
}

func isChange(answer libpq.Result) bool {
	switch verb, _, _ := strings.Cut(answer.Status, " "); verb {
	case "SELECT", "SHOW":
		return false
	case "INSERT", "UPDATE", "DELETE":
		return answer.Count > 0
	}
	return true
}
