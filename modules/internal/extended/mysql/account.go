package mysql

import (
	"slices"
	"strings"

	"playc/ir/value"
	"playc/ir/value/pyjson"
	"playc/modules/internal/extended/mysql/client"
	"playc/modules/internal/extended/mysql/grants"
	"playc/modules/module"
)

// account is a user at a host. Its methods fail the module, and those that change it do nothing in check mode.
type account struct {
	h          *module.Handle
	conn       *client.Conn
	user, host string
}

func (a account) isRole() bool { return a.conn.MariaDB && a.host == "" }

func (a account) String() string {
	return a.conn.Text(a.user) + when(!a.isRole(), "@"+a.conn.Text(a.host))
}

func (a account) ask(sql string) []*value.Dict {
	rows, err := a.conn.Ask(sql)
	a.h.Must(err)
	return rows
}

func (a account) where() string {
	return " WHERE User = " + a.conn.Text(a.user) + " AND Host = " + a.conn.Text(a.host)
}

// row has columns of mysql.user. It is nil if there is no such account.
func (a account) row(columns string) *value.Dict {
	if rows := a.ask("SELECT " + columns + " FROM mysql.user" + a.where()); len(rows) > 0 {
		return rows[0]
	}
	return nil
}

func (a account) change(sql string) {
	if !a.h.Check {
		a.h.Must(a.conn.Change(sql))
	}
}

func (a account) alter(clause string) { a.change("ALTER USER " + a.String() + " " + clause) }

func (a account) locked() bool {
	if !a.conn.MariaDB {
		return cell(a.row("account_locked"), "account_locked") == "Y"
	}
	return strings.Contains(firsts(a.ask("SHOW CREATE USER " + a.String()))[0], " ACCOUNT LOCK")
}

// attributes is nil if there are none.
func (a account) attributes() *value.Dict {
	found := firsts(a.ask("SELECT attribute FROM information_schema.USER_ATTRIBUTES" + a.where()))
	decoded, _ := pyjson.Decode(strings.Join(found, "")) // NULL is no JSON
	if dict, _ := decoded.(*value.Dict); dict.Len() > 0 {
		return dict
	}
	return nil
}

func (a account) grants() grants.List {
	list, err := grants.Shown(firsts(a.ask("SHOW GRANTS FOR "+a.String())), a.isRole())
	a.h.Must(err)
	return list
}

func (a account) grant(on string, privileges []string) {
	if a.h.Check {
		return
	}
	list, err := grants.SQL(privileges)
	if list == "" {
		list = "USAGE"
	}
	option := when(slices.Contains(privileges, grants.Option), " WITH GRANT OPTION")
	if err == nil {
		err = a.conn.Change("GRANT " + list + " ON " + on + " TO " + a.String() + option)
	}
	if err != nil {
		list = strings.Join(without(privileges, []string{grants.Option}), ",")
		a.h.Failf("Error granting privileges, invalid priv string: %[1]s , params: %[2]s, query: GRANT %[1]s ON %[3]s TO %%s@%%s%[4]s , exception: %[5]s.",
			list, value.Repr(value.NewTuple(value.String(a.user), value.String(a.host))), on, option, err)
	}
}

func (a account) revoke(on string, privileges []string, option bool) {
	list, err := grants.SQL(privileges)
	if a.h.Must(err); option {
		a.change("REVOKE GRANT OPTION ON " + on + " FROM " + a.String())
	}
	if list != "" && (!option || list != "USAGE") {
		a.change("REVOKE " + list + " ON " + on + " FROM " + a.String())
	}
	a.change("FLUSH PRIVILEGES")
}

func without(all, unwanted []string) (rest []string) {
	for _, item := range all {
		if !slices.Contains(unwanted, item) && !slices.Contains(rest, item) {
			rest = append(rest, item)
		}
	}
	return rest
}

const tlsColumns = "ssl_type, ssl_cipher, x509_issuer, x509_subject"

// requirements are what a row of mysql.user asks of TLS, in the form of tls_requires.
func requirements(row *value.Dict) *value.Dict {
	required := module.Fields()
	if kind := map[string]string{"ANY": "SSL", "X509": "X509"}[cell(row, "ssl_type")]; kind != "" {
		required.Set(kind, value.None)
	}
	for _, pair := range [...][2]string{{"CIPHER", "ssl_cipher"}, {"ISSUER", "x509_issuer"}, {"SUBJECT", "x509_subject"}} {
		if cell(row, pair[1]) != "" {
			required.Set(pair[0], row.At(pair[1]))
		}
	}
	return required
}

// require spells requirements for SQL, in one way. The strictest kind among them counts.
func (a account) require(required *value.Dict) string {
	var parts, unknown []string
	kind := "NONE"
	for name, v := range required.All() {
		switch name = strings.ToUpper(name); {
		case name == "CIPHER" || name == "ISSUER" || name == "SUBJECT":
			parts = append(parts, name+" "+a.conn.Text(value.Text(v)))
		case name != "SSL" && name != "X509":
			unknown = append(unknown, name)
			fallthrough
		case kind != "X509":
			kind = map[bool]string{true: "X509", false: "SSL"}[name == "X509" || kind == "X509"]
		}
	}
	if slices.Sort(parts); parts == nil {
		return "REQUIRE " + kind
	} else if unknown != nil {
		a.h.Failf("tls_requires has %s: it takes SSL, X509, CIPHER, ISSUER and SUBJECT", unknown[0])
	}
	return "REQUIRE " + strings.Join(parts, " AND ")
}

// limits is nil if there is no such account.
func (a account) limits() *value.Dict {
	return a.row("max_questions AS MAX_QUERIES_PER_HOUR, max_updates AS MAX_UPDATES_PER_HOUR, max_connections AS MAX_CONNECTIONS_PER_HOUR, " +
		"max_user_connections AS MAX_USER_CONNECTIONS" + when(a.conn.MariaDB, ", max_statement_time AS MAX_STATEMENT_TIME"))
}
