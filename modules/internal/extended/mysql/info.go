package mysql

import (
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/ir/value/pystr"
	"playc/modules/internal/extended/mysql/client"
	"playc/modules/internal/extended/mysql/grants"
	"playc/modules/module"
)

var infoSpec = module.Spec{
	Name: "community.mysql.mysql_info", Aliases: []string{"ansible.mysql.mysql_info"},
	Doc:   "Describes a MariaDB or MySQL server.",
	Check: true, TestedAgainst: servers,
	Result: &ir.Record{Name: "mysql_info", Fields: []ir.Field{
		{Name: "server_engine", Type: ir.Str}, {Name: "connector_name", Type: ir.Str}, {Name: "connector_version", Type: ir.Str},
		{Name: "version"}, {Name: "databases"}, {Name: "settings"}, {Name: "global_status"}, {Name: "engines"}, {Name: "users"},
		{Name: "users_info"}, {Name: "master_status"}, {Name: "slave_hosts"}, {Name: "slave_status"},
	}},
	Main: module.Func[infoArgs](runInfo),
}

type infoArgs struct {
	client.Login
	LoginDB        string   `doc:"The database to log in to."`
	Filter         []string `doc:"The topics to gather or, after a !, to leave out."`
	ExcludeFields  []string `doc:"db_size or db_table_count, which are slow on a large server."`
	ReturnEmptyDbs bool     `default:"false" doc:"List databases without tables too."`
}

var topics = []string{"version", "databases", "settings", "global_status", "engines", "users", "users_info", "master_status", "slave_hosts", "slave_status"}

func runInfo(h *module.Handle, a *infoArgs) *value.Dict {
	conn, _ := connect(h, &a.Login, a.LoginDB, false, badLogin)
	defer conn.Close()
	// Roles branch on the connector's name. This is the one whose behaviour the modules have.
	result := module.Fields("changed", false, "server_engine", map[bool]string{true: "MariaDB", false: "MySQL"}[conn.MariaDB],
		"connector_name", "pymysql", "connector_version", "Unknown")
	for _, topic := range a.chosen(h) {
		result.Set(topic, a.gather(h, conn, topic))
	}
	return result
}

func (a *infoArgs) chosen(h *module.Handle) []string {
	var named, barred []string
	for _, word := range a.Filter {
		word = strings.TrimSpace(word)
		switch topic := strings.TrimLeft(word, "!"); {
		case !slices.Contains(topics, topic):
			h.Warn("filter element: " + word + " is not allowable, ignored")
		case topic == word:
			named = append(named, topic)
		default:
			barred = append(barred, topic)
		}
	}
	if named != nil {
		barred = without(topics, named)
	}
	return without(topics, barred)
}

func (a *infoArgs) gather(h *module.Handle, conn *client.Conn, topic string) value.Value {
	switch topic {
	case "version":
		n, parts := conn.Release(), strings.SplitN(conn.Version+"..", ".", 4)
		_, suffix, _ := strings.Cut(parts[2], "-")
		return module.Fields("major", n[0], "minor", n[1], "release", n[2], "suffix", suffix, "full", conn.Version)
	case "databases":
		return a.databases(conn)
	case "settings", "global_status":
		all := module.Fields()
		for _, row := range conn.Rows("SHOW GLOBAL " + map[string]string{"settings": "VARIABLES", "global_status": "STATUS"}[topic]) {
			all.Put(row.At("Variable_name"), numbered(row.At("Value")))
		}
		return all
	case "engines":
		return nested(conn.Rows("SHOW ENGINES"), "Engine")
	case "users":
		return nested(conn.Rows("SELECT * FROM mysql.user"), "Host", "User")
	case "users_info":
		return describeUsers(h, conn)
	case "master_status":
		return nested(conn.Rows(primaryStatusQuestion(conn)))
	case "slave_hosts":
		if conn.MariaDB {
			return nested(conn.Rows("SHOW REPLICA HOSTS"), "Server_id")
		}
		return nested(conn.Rows("SHOW REPLICAS"), "Server_Id")
	}
	source := map[bool]string{true: "Master_", false: "Source_"}[conn.MariaDB]
	return nested(conn.Rows("SHOW REPLICA STATUS"), source+"Host", source+"Port", source+"User")
}

// numbered makes a whole number of text that is one.
func numbered(v value.Value) value.Value {
	if text, isText := v.(value.Str); isText {
		if n, ok := pystr.ParseInt(text.Text, 10); ok {
			return n
		}
	}
	return v
}

// nested files each row under the values of some columns, one level for each.
func nested(rows []*value.Dict, keys ...string) *value.Dict {
	all := module.Fields()
	for _, row := range rows {
		level := all
		for _, column := range keys {
			key, _ := row.Delete(column)
			name := value.Text(key) // JSON has made text of the reference's keys
			next, ok := level.At(name).(*value.Dict)
			if !ok {
				next = module.Fields()
				level.Set(name, next)
			}
			level = next
		}
		for column, v := range row.All() {
			level.Set(column, numbered(v))
		}
	}
	return all
}

func (a *infoArgs) databases(conn *client.Conn) *value.Dict {
	wants := func(field string) bool {
		return !slices.ContainsFunc(a.ExcludeFields, func(word string) bool { return strings.TrimSpace(word) == field })
	}
	size, count := wants("db_size"), wants("db_table_count")
	all := nested(conn.Rows("SELECT table_schema AS name"+when(size, ", CAST(IFNULL(SUM(data_length + index_length), 0) AS UNSIGNED) AS size")+
		when(count, ", COUNT(table_name) AS `tables`")+" FROM information_schema.TABLES GROUP BY table_schema"), "name")
	if a.ReturnEmptyDbs {
		empty := conn.Rows("SELECT schema_name AS name" + when(size, ", 0 AS size") + when(count, ", 0 AS `tables`") + " FROM information_schema.SCHEMATA")
		all.Update(nested(slices.DeleteFunc(empty, func(row *value.Dict) bool { return all.Has(cell(row, "name")) }), "name"))
	}
	return all
}

// describeUsers gives each account in the parameters of mysql_user.
func describeUsers(h *module.Handle, conn *client.Conn) *value.List {
	users := value.NewList()
	for _, row := range conn.Rows("SELECT * FROM mysql.user") {
		a := account{h, conn, cell(row, "User"), cell(row, "Host")}
		user := module.Fields("name", a.user, "host", a.host, "priv", privText(a.grants()))
		limits := module.Fields()
		for name, n := range a.limits().All() {
			if value.Truth(n) {
				limits.Set(name, n)
			}
		}
		if limits.Len() > 0 {
			user.Set("resource_limits", limits)
		}
		if required := requirements(row); required.Len() > 0 {
			user.Set("tls_requires", required)
		}
		module.Add(user, "plugin", row.At("plugin"), "plugin_hash_string", row.At("authentication_string"))
		if cell(row, "is_role") == "N" {
			module.Add(user, "locked", a.locked())
		}
		users.Append(user)
	}
	return users
}

func privText(held grants.List) string {
	var items []string
	for _, grant := range held {
		if !slices.Contains(grant.Privileges, "PROXY") {
			items = append(items, strings.NewReplacer("`", "", "'", "").Replace(grant.On)+":"+strings.Join(grant.Privileges, ","))
		}
	}
	if len(items) > 1 {
		items = without(items, []string{"*.*:USAGE"})
	}
	return strings.Join(items, "/")
}
