package mysql

import (
	"slices"
	"strings"
	"time"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/internal/extended/database"
	"playc/modules/internal/extended/mysql/client"
	"playc/modules/module"
)

var querySpec = module.Spec{
	Name: "community.mysql.mysql_query", Aliases: []string{"ansible.mysql.mysql_query"},
	Doc: "Runs SQL in MariaDB or MySQL.", TestedAgainst: servers,
	Rules: argspec.Rules{MutuallyExclusive: [][]string{{"positional_args", "named_args"}}},
	Result: &ir.Record{Name: "mysql_query", Fields: []ir.Field{
		{Name: "executed_queries", Type: ir.List}, {Name: "query_result", Type: ir.List}, {Name: "rowcount", Type: ir.List}, {Name: "execution_time_ms", Type: ir.List},
	}},
	Main: module.Func[queryArgs](runQuery),
}

type queryArgs struct {
	client.Login
	database.Arguments
	Query             value.Value `is:"required" doc:"A statement, or a list of them."`
	LoginDB           string      `doc:"The database."`
	SingleTransaction bool        `default:"false" doc:"Commit only once all have run."`
	SessionVars       *value.Dict `doc:"Variables to set first."`
}

var (
	changingRows   = []string{"INSERT", "UPDATE", "DELETE", "REPLACE"}
	changingSchema = []string{"CREATE", "DROP", "ALTER", "RENAME", "TRUNCATE"}
)

func runQuery(h *module.Handle, a *queryArgs) *value.Dict {
	queries := a.statements(h)
	conn, _ := connect(h, &a.Login, a.LoginDB, false, badLogin)
	defer conn.Close()
	if h.WillChange("the database"); a.SingleTransaction {
		h.Must(conn.Change("SET autocommit = 0"))
	}
	setSession(h, conn, a.SessionVars)
	changed, executed, results, counts, times := false, []string{}, value.NewList(), value.NewList(), value.NewList()
	for _, query := range queries {
		start := time.Now()
		sql, rows, count, err := ask(conn, query, a.Given())
		if err != nil {
			h.Failf("Cannot execute SQL '%s' args [%s]: %s", query, value.Text(a.Given()), err)
		}
		times.Append(database.Milliseconds(start))
		results.Append(module.Value(rows))
		counts.Append(value.Int(count))
		executed, changed = append(executed, sql), changed || opensWith(query, changingSchema...) || opensWith(query, changingRows...) && count > 0
	}
	if a.SingleTransaction {
		h.Must(conn.Change("COMMIT"))
	}
	conn.Wrote = changed
	return module.Fields("changed", changed, "executed_queries", executed, "query_result", results, "rowcount", counts, "execution_time_ms", times)
}

func (a *queryArgs) statements(h *module.Handle) (queries []string) {
	if text, ok := a.Query.(value.Str); ok {
		return []string{text.Text}
	}
	list, ok := a.Query.(*value.List)
	if !ok {
		h.Failf("the query option value must be a string or list, passed <class '%s'>", a.Query.TypeName())
	}
	for _, item := range list.Items() {
		text, ok := item.(value.Str)
		if !ok {
			h.Failf("the elements in query list must be strings, passed '%s' <class '%s'>", value.Text(item), item.TypeName())
		}
		queries = append(queries, text.Text)
	}
	return queries
}

// opensWith looks for a word in the first eight characters, by which the reference tells a change.
func opensWith(query string, words ...string) bool {
	query = strings.TrimSpace(query)
	opening := strings.ToUpper(query[:min(len(query), 8)])
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(opening, word) })
}

// ask chooses between rows and their count beforehand, since the driver gives only one. In doubt, a second question gets the count.
func ask(conn *client.Conn, query string, args value.Value) (sql string, rows []*value.Dict, count int64, err error) {
	if sql, err = database.Bind(query, args, conn.Literal); err != nil {
		return sql, nil, 0, err
	}
	upper := strings.ToUpper(strings.TrimSpace(query))
	rowless := slices.ContainsFunc(slices.Concat(changingRows, changingSchema, []string{"SET"}), func(word string) bool { return strings.HasPrefix(upper, word) })
	if rowless && !strings.Contains(upper, "RETURNING") && !strings.HasPrefix(upper, "SET STATEMENT") && !strings.Contains(upper, "PARTITION") {
		count, err = conn.Exec(sql)
		return sql, nil, count, err
	}
	if rows, err = conn.Ask(sql); err != nil || rows != nil {
		return sql, rows, int64(len(rows)), err
	}
	count, err = conn.Affected()
	return sql, nil, count, err
}
